"""What a run's page says."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sharedtask.analysis.model import Row, Table
from sharedtask.analysis.summaries import UnitResult
from sharedtask.errors import count
from sharedtask.model.records import CaseRecord, Outcome, Run
from sharedtask.render import cells, notes
from sharedtask.render.classes import class_sections
from sharedtask.render.hooks import hooks_of
from sharedtask.render.layout import Cell, Grid, grid_of
from sharedtask.render.spreadsheets import as_csv

MOST_UNITS = 250


@dataclass(frozen=True)
class RunPage:
    name: str
    description: str
    facts: dict[str, Cell]
    troubles: Sequence[str]
    units: Sequence[UnitResult]
    units_grid: Grid | None
    sections: Sequence[Grid]
    notes: Sequence[str]


def _standing(table: Table, row: Row) -> str:
    if row.status != "ranked":
        return f"not ranked ({row.status})"
    if not row.rank:
        return "scored"
    standing = f"rank {row.rank} of {len(table.ranked):,}"
    if row.rank_range:
        standing += f" (range: {cells.rank_range(row.rank_range).text})"
    return standing


def _facts(table: Table, row: Row, run: Run) -> dict[str, Cell]:
    team = f"{row.team} (its primary run)" if row.primary else row.team
    facts = {
        "Team": cells.text(team),
        "Origin": Cell("run file" if run.origin == "file" else run.origin, marks=cells.marks(row)),
        "Outcome": cells.text(row.outcome),
        "Standing": Cell(_standing(table, row)),
    }
    facts |= {measure.name: cells.measured(row.mean(measure.name), measure) for measure in table.measures}
    if table.scoring.size_label:
        facts[table.scoring.size_label.capitalize()] = cells.size(row.size)
    if row.about.tags:
        facts["Tags"] = Cell(", ".join(f"{key} = {value}" for key, value in row.about.tags.items()))
    for hooks in hooks_of(table):
        facts |= hooks.run_facts(table, row)
    if run.created:
        facts["Stored"] = Cell(f"{run.created[:16].replace('T', ' ')} UTC")
    if "program" in run.hashes:
        facts["Program hash"] = Cell(run.hashes["program"][:16])
    return facts


def _hash(case: CaseRecord) -> Cell:
    return cells.text((case.answer_hash or "")[:16])


def _case_line(name: str, case: CaseRecord) -> dict[str, Cell]:
    usage = case.usage
    return {
        "case": Cell(name),
        "outcome": Cell(case.outcome.value),
        "wall (s)": cells.number(usage.wall_seconds if usage else None, ".2f"),
        "CPU (s)": cells.number(usage.cpu_seconds if usage else None, ".2f"),
        "peak memory (MB)": cells.number(usage.peak_memory_bytes / 1e6 if usage else None, ".0f"),
        "sandbox": cells.text(case.isolation),
        "answer hash": _hash(case),
    }


def _troubles(row: Row, run: Run) -> list[str]:
    lines = []
    for name, case in run.cases.items():
        where = f"Case {name}: " if len(run.cases) > 1 else ""
        if case.message and case.outcome != Outcome.INVALID:
            lines.append(where + case.message)
        lines += [where + problem.located(case.file or "answer.txt") for problem in case.problems]
    if row.withheld:
        lines.append(
            f"Withheld: {count(row.withheld, 'message')}. A program's warnings and errors may repeat hidden "
            "input, so only a report that is made with --program-output shows them."
        )
    return lines + [f"Warning: {warning}" for warning in row.warnings]


def _units_grid(table: Table, results: Sequence[UnitResult]) -> Grid:
    unit, units = table.scoring.unit
    measure = table.all_runs.unit_measure
    cell = cells.number if measure.higher_is_better else cells.cost
    lines = [
        {
            "unit": Cell(each.unit),
            "this run": cell(each.score, ".4f"),
            "best": cell(each.others.best, ".4f"),
            "median": cell(each.others.median, ".4f"),
            "worst": cell(each.others.worst, ".4f"),
            "minus median": cell(each.gap, "+.4f"),
        }
        for each in results[:MOST_UNITS]
    ]
    caption = (
        f"{measure.name} on each {unit}, beside the best, the median and the worst of all runs. "
        f"The {units} on which this run loses most against the median come first."
    )
    if measure.formula:
        caption += f" Each {unit} is scored alone, so these values do not average to the run's score."
    if len(results) > MOST_UNITS:
        caption += f" These are the worst {MOST_UNITS} of {len(results):,}. The download has all."
    grid = grid_of(f"{units[:1].upper()}{units[1:]}, worst first", caption, lines)
    return replace(grid, headers=[unit, *grid.headers[1:]])


def units_csv(table: Table, results: Sequence[UnitResult]) -> str:
    name = table.all_runs.unit_measure.name
    closing = notes.unreleased_column(table)
    return as_csv([{"unit": each.unit, name: each.score, **vars(each.others), **closing} for each in results])


class RunPages:
    """The pages of one table's runs."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._closing = [*notes.selection(table), *notes.provenance(table)]

    def _notes(self, row: Row, run: Run) -> list[str]:
        table = self._table
        lines = [note.text for note in notes.legend(table, [row])]
        if run.origin != "file" and not table.view.program_output:
            lines.append("Text that the program wrote, such as its warnings, is left out of this report.")
        if row.scores and not table.view.by_unit:
            lines.append(
                f"The score of each {table.scoring.unit[0]} is left out, since it gives the truth away."
            )
        return lines + self._closing

    def of(self, row: Row) -> RunPage:
        table, run = self._table, row.run
        assert run, "only a stored run has a page"
        sections = class_sections(table, row)
        sections += [grid for hooks in hooks_of(table) for grid in hooks.run_sections(table, row)]
        if run.origin != "file" and run.cases:
            lines = [_case_line(name, case) for name, case in run.cases.items()]
            sections.append(grid_of("Cases and resources", "", lines))
        elif run.cases:
            lines = [{"case": Cell(name), "answer hash": _hash(case)} for name, case in run.cases.items()]
            sections.append(grid_of("Cases", "", lines))
        listed = row.scores and table.view.by_unit and row.status == "ranked"
        units = table.all_runs.worst_first(row.scores) if row.scores and listed else []
        return RunPage(
            name=row.name,
            description=row.about.description,
            facts=_facts(table, row, run),
            troubles=_troubles(row, run),
            units=units,
            units_grid=_units_grid(table, units) if units else None,
            sections=sections,
            notes=self._notes(row, run),
        )
