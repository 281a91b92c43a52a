"""Lays a table out as its main grid and the further ones, which every format for people then draws."""

from dataclasses import replace

from sharedtask.analysis.model import Table
from sharedtask.model.records import Measure
from sharedtask.render import cells, notes, pairs
from sharedtask.render.cells import MISSING
from sharedtask.render.hooks import hooks_of
from sharedtask.render.layout import Cell, Document, Grid, grid_of
from sharedtask.render.main_grid import main_grid
from sharedtask.render.naming import table_key
from sharedtask.render.verdict import verdict


def _against_reference(table: Table, measure: Measure) -> Grid | None:
    compared = [
        (row, row.comparisons[measure.name]) for row in table.ranked if measure.name in row.comparisons
    ]
    if not (compared and table.reference):
        return None
    test, tested = table.test_of(measure), notes.was_tested(table, measure)
    caption = f"Each run minus {table.reference.name}"
    caption += f": {notes.test_sentence(table, test)}." if tested else "."
    if tested and table.scoring.table.family == "all" and not table.has_first_method:
        caption += " p is adjusted for all pairs of runs."
    if any(comparison.interval for _, comparison in compared):
        caption += " The interval is not adjusted"
        if table.is_bootstrapped(measure):
            caption += ", and is the paired bootstrap's."
        else:
            caption += (
                "." if test in ("t", "corrected-t", "5x2cv") or not tested else ", and is the t-test's."
            )
    left_out = [] if tested else ["p", "adj. p"]
    if not measure.is_mean:
        left_out += ["effect size", "W/T/L"]
    else:
        caption += " The effect size is Cohen's d for pairs. W/T/L counts wins, ties and losses."
    body = [
        {"run": cells.name(row), **cells.of_comparison(table, comparison)} for row, comparison in compared
    ]
    body = [{header: cell for header, cell in line.items() if header not in left_out} for line in body]
    if any(comparison.non_inferiority_p is not None for _, comparison in compared):
        basis = "bootstrap test" if measure.formula and table.has_first_method else "t-test"
        caption += (
            f" No worse is yes where a one-sided {basis}, adjusted, "
            f"shows that the run loses less than {table.scoring.table.margin:g}. Otherwise it may lose more."
        )
        for line, (_, comparison) in zip(body, compared, strict=True):
            p = comparison.non_inferiority_p_adjusted
            line["no worse"] = (
                MISSING
                if p is None
                else Cell("yes" if p <= table.method.alpha else "inconclusive", p, low_is_best=True)
            )
    return Grid(
        f"{measure.name} against the reference",
        caption,
        list(body[0]),
        [list(line.values()) for line in body],
    )


def _repeats(table: Table) -> Grid | None:
    further = {
        header: cell for hooks in hooks_of(table) for header, cell in hooks.seed_columns(table).items()
    }
    lines = [
        {
            "run": cells.name(row),
            "seeds": cells.whole(row.over_seeds.count),
            "mean": cells.number(row.over_seeds.mean),
            "sd": cells.number(row.over_seeds.sd),
            "lowest": cells.number(row.over_seeds.lowest),
            "highest": cells.number(row.over_seeds.highest),
            **{header: cell(row) for header, cell in further.items()},
        }
        for row in table.ranked
        if row.over_seeds
    ]
    caption = "The ranking and its tests use each run's first seed."
    return grid_of(f"{table.official.name} over seeds", caption, lines) if lines else None


def _same_size(table: Table) -> Grid | None:
    body = []
    for row in table.ranked:
        if found := row.same_size:
            tests, chance = cells.of_comparison(table, found.comparison), found.chance
            body.append(
                [
                    cells.name(row),
                    cells.size(row.size),
                    cells.number(found.baseline_score),
                    tests["difference"],
                    tests["p"],
                    cells.number(chance.mean if chance else None),
                    cells.number(chance.sd if chance else None),
                    Cell(f"{found.chance_as_good}/{chance.count}", found.chance_as_good)
                    if chance
                    else MISSING,
                ]
            )
    baseline = next(
        (row.run.submission for row in table.auxiliary if row.status == "matched" and row.run), "baseline"
    )
    headers = [
        "run",
        table.scoring.size_label or "size",
        baseline,
        "difference",
        "p",
        "random mean",
        "random sd",
        "random as good",
    ]
    compared = [row.same_size.comparison for row in table.ranked if row.same_size]
    tested = any(comparison and comparison.p is not None for comparison in compared)
    test = f" ({notes.test_sentence(table, table.method.test, corrected=False)})" if tested else ""
    caption = (
        f"Each run against {baseline} at its own size{test}, and against "
        "random answers of that size. The last column counts those that score at least as well."
    )
    return Grid(f"{table.official.name} at the same size", caption, headers, body) if body else None


def _descriptions(table: Table) -> Grid | None:
    lines = [
        {"run": cells.name(row), "description": Cell(row.about.description)}
        for row in table.rows
        if row.about.description
    ]
    return replace(grid_of("Descriptions of the runs", "", lines), prose=[1]) if lines else None


def lay_out(table: Table) -> Document:
    main = main_grid(table)
    further = [
        *(pairs.matrix(table, measure) for measure in table.tested),
        *(_against_reference(table, measure) for measure in table.tested),
        *(grid for hooks in hooks_of(table) for grid in hooks.grids(table)),
        _repeats(table),
        _same_size(table),
        _descriptions(table),
    ]
    shown = [cell for line in main.rows for cell in line]
    marks = [note for note in (notes.BOLD, *notes.arrows(table)) if note.explains(shown)]
    footer = [*marks, *pairs.pairs_notes(table), *notes.footer(table)]
    return Document(table_key(table), [main, *filter(None, further)], footer, verdict=verdict(table))
