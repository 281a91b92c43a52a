"""One task on several datasets: a row for each run, and a column for each dataset."""

from dataclasses import replace

from sharedtask.analysis.combined import Combined, JoinedRow
from sharedtask.analysis.model import Row, Table
from sharedtask.render import cells, notes
from sharedtask.render.cells import MISSING
from sharedtask.render.layout import Cell, Document, Grid, Note
from sharedtask.render.naming import table_key
from sharedtask.render.verdict import combined_verdict


def _score(table: Table, row: Row | None) -> Cell:
    if row is None:
        return MISSING
    shown = cells.score(table, row, table.official)
    return replace(shown, marks=shown.marks + cells.marks(row), row=row)


def _rank(row: Row | None) -> Cell:
    if not (row and row.rank):
        return MISSING
    within = f" ({cells.rank_range(row.rank_range).text})" if row.rank_range else ""
    return Cell(f"{row.rank}{within}", row.rank, marks=cells.marks(row), low_is_best=True)


def _has_own_ranks(combined: Combined) -> bool:
    """Without an overall rank, each dataset's are shown."""
    return not (combined.overall or combined.tables[0].view.team)


def _overall(combined: Combined, joined: JoinedRow) -> Cell:
    if joined.overall is None:
        return MISSING
    return Cell(
        cells.overall_figure(combined.overall, joined.overall),
        joined.overall,
        bold=joined.rank == 1 and len(combined.rows) > 1,
        low_is_best=not combined.higher_is_better,
    )


def _names(combined: Combined) -> list[str]:
    shown = {
        "rank": any(joined.rank for joined in combined.rows),
        "range": any(joined.rank_range for joined in combined.rows),
        "team": any(joined.team for joined in combined.rows),
        "run": True,
    }
    return [header for header, wanted in shown.items() if wanted]


def _line(combined: Combined, joined: JoinedRow, names: list[str]) -> list[Cell]:
    known = {
        "rank": cells.rank(joined.rank),
        "range": cells.rank_range(joined.rank_range),
        "team": cells.text(joined.team),
        "run": Cell(joined.name),
    }
    overall = [_overall(combined, joined)] if combined.overall else []
    ranks = map(_rank, joined.rows) if _has_own_ranks(combined) else []
    return [
        *(known[header] for header in names),
        *overall,
        *map(_score, combined.tables, joined.rows),
        *ranks,
    ]


def _basis_of_ranges(combined: Combined) -> str:
    first = combined.tables[0]
    units = first.scoring.unit[1]
    if first.has_first_method:
        return f"by jackknife resampling of the {units} within each dataset, with Holm's correction"
    if combined.test is None:
        return "from each dataset's own tests of all pairs, with α divided among the datasets"
    correction = notes.CORRECTIONS[first.scoring.table.correction]
    return (
        f"from the {notes.TESTS[combined.test]} of all pairs, over every dataset's {units}, with {correction}"
    )


def overall_method(combined: Combined) -> list[str]:
    if not combined.overall:
        return []
    first = combined.tables[0]
    if combined.overall == "mean":
        measure = combined.measure_name or "score, by each dataset's official measure"
        parts = [f"Runs are ranked by their mean {measure}. All datasets count equally."]
    else:
        parts = [
            "Runs are ranked by their mean rank on the datasets, among the runs that are ranked here. "
            "Tied runs share the mean of their places."
        ]
    parts.append("A run that is missing or not ranked on any dataset gets no overall rank.")
    if any(joined.rank_range for joined in combined.rows):
        parts.append(f"{notes.range_meaning(first)}, {_basis_of_ranges(combined)}.")
    elif combined.no_ranges:
        parts.append(f"There are no rank ranges, because {combined.no_ranges}.")
    return parts


def _caption(combined: Combined) -> str:
    first = combined.tables[0]
    measures = {table.official.name: table.official for table in combined.tables}
    parts = [*notes.subject(first, list(measures.values())), *overall_method(combined)]
    if _has_own_ranks(combined) and any(row.rank_range for table in combined.tables for row in table.ranked):
        parts.append(f"Each dataset's ranks have their ranges in brackets. {notes.range_meaning(first)}.")
    if first.view.per_team:
        parts.append("A team's run is chosen on each dataset.")
    return " ".join(parts)


def _footer(combined: Combined) -> list[Note]:
    tables = combined.tables
    footer = []
    for table in tables:
        footer += notes.legend(table, [row for row in table.rows if row.run])
    footer.append(notes.BOLD)
    for table in tables:
        test = f"On {table.scoring.dataset}: {notes.test_sentence(table)}, as a family of its own."
        footer += [replace(note, text=f"{note.text} {test}") for note in notes.arrows(table)]
    shared = [
        note for note in tables[0].scoring.notes if all(note in table.scoring.notes for table in tables)
    ]
    for table in tables:
        own = [note for note in table.scoring.notes if note not in shared]
        sentences = [f"Dataset {table.scoring.dataset}.", *own, *notes.warnings(table), notes.origin(table)]
        footer.append(Note(" ".join(sentences)))
    return list(dict.fromkeys([*footer, *map(Note, shared)]))


def side_by_side(combined: Combined) -> Document:
    first, names = combined.tables[0], _names(combined)
    scoring, ranked = first.scoring, len(combined.ranked)
    variant = f", {scoring.variant_label} {scoring.variant}" if scoring.variant else ""
    overall = [combined.overall_name] if combined.overall else []
    datasets = [table.scoring.dataset for table in combined.tables]
    ranks = [f"rank on {dataset}" for dataset in datasets] if _has_own_ranks(combined) else []
    if not combined.measure_name:
        datasets = [f"{table.scoring.dataset} ({table.official.name})" for table in combined.tables]
    grid = Grid(
        title=f"Task {scoring.task}{variant}: {combined.measure_name or 'scores'} by dataset",
        caption=_caption(combined),
        headers=[*names, *overall, *datasets, *ranks],
        rows=[_line(combined, joined, names) for joined in combined.rows],
        left=len(names),
        rule_before=ranked if 0 < ranked < len(combined.rows) else None,
        team_column=names.index("team") if "team" in names else None,
    )
    footer = [
        note for note in _footer(combined) if note.explains(cell for line in grid.rows for cell in line)
    ]
    return Document(table_key(first, combined=True), [grid], footer, verdict=combined_verdict(combined))
