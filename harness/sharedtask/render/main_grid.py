"""The main table: a row for each run, with its rank and its scores."""

from collections.abc import Mapping, Sequence
from functools import partial

from sharedtask.analysis.model import Row, Table
from sharedtask.model.records import Measure
from sharedtask.render import cells, notes
from sharedtask.render.cells import MISSING
from sharedtask.render.hooks import hooks_of
from sharedtask.render.layout import Cell, Columns, Grid
from sharedtask.render.naming import measure_column
from sharedtask.render.pairs import shows_letters

MOST_TAG_COLUMNS = 3


def _names(table: Table) -> Columns:
    columns: Columns = {}
    if any(row.rank for row in table.rows):
        columns["rank"] = lambda row: cells.rank(row.rank)
    if any(row.rank_range for row in table.rows):
        columns["range"] = lambda row: cells.rank_range(row.rank_range)
    if any(row.team for row in table.rows) and not table.view.team:
        columns["team"] = lambda row: cells.text(row.team)
    return {**columns, "run": cells.name}


def _p(table: Table, header: str, row: Row) -> Cell:
    if row is table.reference and header == "p":
        return Cell("ref.")
    return cells.of_comparison(table, row.comparisons.get(table.official.name))[header]


def _tag(key: str, row: Row) -> Cell:
    return cells.text(row.about.tags.get(key))


def _figures(table: Table) -> Columns:
    columns: Columns = {}
    for hooks in hooks_of(table):
        columns |= hooks.columns(table)
    if table.scoring.size_label:
        columns[table.scoring.size_label] = lambda row: cells.size(row.size)
    if notes.was_tested(table, table.official):
        columns |= {header: partial(_p, table, header) for header in ("p", "adj. p")}
    if shows_letters(table):
        columns["group"] = lambda row: cells.letters(row.groups.get(table.official.name, ()))
    return columns


def _summary_lines(table: Table, headers: Sequence[str], scored: Mapping[str, Measure]) -> list[list[Cell]]:
    lines, summaries = [], table.all_runs.by_measure
    for which in ("best", "median", "worst"):
        line = {
            header: cells.measured(getattr(summaries[measure.name], which), measure)
            for header, measure in scored.items()
            if measure.name in summaries
        }
        line["run"] = Cell(f"{which} of all runs")
        lines.append([line.get(header, MISSING) for header in headers])
    return lines


def main_grid(table: Table) -> Grid:
    names = _names(table)
    figures = _figures(table)
    scored = {measure_column(m.name, [*names, *figures, "submitted"]): m for m in table.measures}
    scores: Columns = {header: partial(cells.score, table, measure=m) for header, m in scored.items()}
    columns = names | scores | figures
    settled = [key for key, values in table.view.where.items() if len(values) == 1]
    keys = sorted({key for row in table.rows for key in row.about.tags if key not in settled})
    for key in keys[:MOST_TAG_COLUMNS]:
        columns[f"tag {key}" if key in columns else key] = partial(_tag, key)
    if table.view.dated:
        columns["submitted"] = lambda row: Cell(f"{row.sent:%Y-%m-%d %H:%M} UTC" if row.sent else "")
    lines = [[cell(row) for cell in columns.values()] for row in table.rows]
    rule_before = len(table.ranked) if 0 < len(table.ranked) < len(lines) else None
    if table.view.team and table.all_runs.by_measure:
        rule_before = len(lines)
        lines += _summary_lines(table, list(columns), scored)
    caption = notes.caption(table)
    if shows_letters(table):
        test = notes.test_sentence(table, table.test_of(table.official, among_pairs=True))
        caption += f" Runs that share a letter do not differ in {table.official.name}"
        caption += f": {test}." if table.has_first_method else "."
    return Grid(
        title=table.title,
        caption=caption,
        headers=list(columns),
        rows=lines,
        left=len(names),
        rule_before=rule_before,
        team_column=list(names).index("team") if "team" in names else None,
    )
