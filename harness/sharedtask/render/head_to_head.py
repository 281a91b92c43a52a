"""The answer to whether one run is really better than another, for people and for programs."""

from collections.abc import Sequence
from dataclasses import asdict

from sharedtask.analysis.head_to_head import HeadToHead, UnitGap
from sharedtask.errors import count
from sharedtask.render import cells, notes
from sharedtask.render.data import Fields
from sharedtask.render.layout import Cell, Document, Grid, Note, grid_of
from sharedtask.render.naming import table_key

MOST_UNITS = 10


def answer(found: HeadToHead) -> str:
    name, first, second = found.table.official.name, found.first.name, found.second.name
    if found.comparison.p_adjusted is None:
        return f"No test can say whether {first} and {second} differ in {name}."
    p = cells.p_value(found.comparison.p_adjusted, found.table.method.alpha).text
    basis = f"adjusted p {p.replace('<', '< ') if p.startswith('<') else f'= {p}'}"
    if found.better is None:
        return f"{first} and {second} cannot be told apart in {name} ({basis})."
    worse = second if found.better is found.first else first
    return f"{found.better.name} is significantly better than {worse} in {name} ({basis})."


def caption(found: HeadToHead) -> str:
    table = found.table
    every_pair = table.scoring.table.family == "all" and not table.has_first_method
    reference = table.reference if table.reference and not table.has_first_method else found.second
    family = "all pairs of runs" if every_pair else f"the comparisons with {reference.name}"
    parts = [
        *notes.subject(table, [table.official]),
        f"The difference is {found.first.name} minus {found.second.name}: {notes.test_sentence(table)}.",
        f"p is adjusted for {family}, and the interval is not.",
    ]
    if table.official.is_mean:
        parts.append("W/T/L counts wins, ties and losses.")
    return " ".join([*parts, *notes.on_pseudo_values(table, [table.official])])


def _main_grid(found: HeadToHead) -> Grid:
    table, measure = found.table, found.table.official
    tests = cells.of_comparison(table, found.comparison)
    del tests["effect size"]
    if not measure.is_mean:
        del tests["W/T/L"]
    lines = [
        {
            "run": cells.name(row),
            measure.name: cells.measured(row.mean(measure.name), measure),
            **(tests if row is found.first else dict.fromkeys(tests, Cell())),
        }
        for row in (found.first, found.second)
    ]
    return grid_of(table.title, caption(found), lines)


def _units_grid(found: HeadToHead, winner: str, gaps: Sequence[UnitGap]) -> Grid:
    unit, units = found.table.scoring.unit
    body = [
        [
            Cell(gap.unit),
            *(cells.measured(value, found.table.official) for value in (gap.first, gap.second)),
            cells.difference(gap.first - gap.second),
        ]
        for gap in gaps[:MOST_UNITS]
    ]
    title = f"{winner} wins on {count(len(gaps), unit, units)}"
    caption = f"These {MOST_UNITS} have the largest gaps." if len(gaps) > MOST_UNITS else ""
    return Grid(title, caption, [unit, found.first.name, found.second.name, "difference"], body)


def _notes(found: HeadToHead) -> list[Note]:
    table = found.table
    lines = [*notes.selection(table), *notes.on_tests(table), *found.cautions]
    if not table.view.by_unit:
        lines.append(
            f"The {table.scoring.unit[1]} that each run wins are left out, as they give the truth away."
        )
    return [*notes.legend(table, [found.first, found.second]), *map(Note, [*lines, *notes.provenance(table)])]


def lay_out(found: HeadToHead) -> Document:
    sides = ((found.first.name, found.won), (found.second.name, found.lost))
    grids = [_main_grid(found), *(_units_grid(found, name, gaps) for name, gaps in sides if gaps)]
    return Document(table_key(found.table), grids, _notes(found), verdict=answer(found))


def fields(found: HeadToHead) -> Fields:
    table, name = found.table, found.table.official.name
    tests = asdict(found.comparison)
    tests["low"], tests["high"] = found.comparison.interval or (None, None)
    shown = ("difference", "low", "high", "p", "p_adjusted", "significant", "wins", "ties", "losses")
    return {
        "task": table.scoring.task,
        "dataset": table.scoring.dataset,
        "variant": table.scoring.variant,
        "measure": name,
        "first": found.first.name,
        "second": found.second.name,
        "first_score": found.first.mean(name),
        "second_score": found.second.mean(name),
        **{key: tests[key] for key in shown},
        "better": found.better.name if found.better else None,
        "test": table.test_of(table.official),
        "units": table.units,
        "units_won": None if found.won is None else [gap.unit for gap in found.won],
        "units_lost": None if found.lost is None else [gap.unit for gap in found.lost],
        "verdict": answer(found),
        "notes": [caption(found), *(note.text for note in _notes(found))],
    }
