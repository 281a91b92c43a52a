"""All that annealing adds to tables and pages."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from sharedtask.analysis.model import Flag, Row, Table
from sharedtask.model.records import CaseRecord, Entry, Run, Scoring
from sharedtask.quantumclef.annealing import grids
from sharedtask.quantumclef.annealing.records import annealer_of, annealing_of, ledger_of
from sharedtask.quantumclef.annealing.rows import (
    CLOCKS,
    DECLARED,
    annealed_row,
    flag_shared_problems,
    flags_of,
    time_of,
    type_of,
)
from sharedtask.quantumclef.annealing.twins import TWINS, Twin, mean_time, pair_twins, twins_of
from sharedtask.render import cells
from sharedtask.render.hooks import TableHooks
from sharedtask.render.layout import Cell, Columns, Grid

if TYPE_CHECKING:
    from sharedtask.render.canvas import Drawing

TYPES = {
    "S": "simulated annealing",
    "Q": "a QPU",
    "H": "a hybrid solver",
    "E": "quantum annealing emulated on a CPU, not a QPU",
    "SA": "simulated, by the file's name",
    "QA": "a QPU or a hybrid solver, by the file's name",
}


def _twin_json(twin: Twin) -> dict[str, Any]:
    return {
        "run": twin.quantum.name,
        "twin": twin.simulated.name,
        "type": type_of(twin.quantum),
        "seeds": twin.seeds,
        "comparison": asdict(twin.comparison) if twin.comparison else None,
        "time_ratio": twin.time_ratio,
        "best_energy": twin.energies[0],
        "twin_best_energy": twin.energies[1],
        "same_qubo": twin.same_qubos,
    }


def _clock_cell(row: Row) -> Cell:
    clock = annealed_row(row).clock
    return cells.text(CLOCKS[clock].removesuffix(" time") if clock else None)


def _clocks(rows: Sequence[Row]) -> list[str]:
    """Names the clock of each type that these rows have."""
    types: dict[str, set[str]] = {}
    for found in map(annealed_row, rows):
        if found.type and found.clock and found.clock != "declared":
            types.setdefault(CLOCKS[found.clock], set()).add(found.type)
    parts = [f"{clock} for {' and '.join(sorted(kinds))}" for clock, kinds in sorted(types.items())]
    if not parts:
        return []
    caution = " These clocks measure different things." if len(parts) > 1 else ""
    return [f"Annealing time is {', and '.join(parts)}.{caution}"]


@dataclass(frozen=True)
class AnnealingHooks(TableHooks):
    annealing_task: bool

    def flags(self, entry: Entry) -> Sequence[Flag]:
        return flags_of(entry)

    def setting(self, run: Run) -> Hashable:
        methods = (annealing_of(case).method for case in run.cases.values())
        return annealer_of(run) or next(methods, None)

    def analyse(self, table: Table) -> None:
        flag_shared_problems(table)
        table.findings[TWINS] = pair_twins(table)

    def without_text(self, case: CaseRecord) -> CaseRecord:
        facts = annealing_of(case)
        ledger = [problem.model_copy(update={"label": ""}) for problem in facts.ledger]
        return case.with_extra(facts.model_copy(update={"ledger": ledger}))

    def renamed(self, scoring: Scoring, rename: Callable[[str], str]) -> Scoring:
        twins = {rename(quantum): rename(simulated) for quantum, simulated in scoring.table.twins.items()}
        return scoring.model_copy(update={"table": scoring.table.model_copy(update={"twins": twins})})

    def columns(self, table: Table) -> Columns:
        if not any(type_of(row) or grids.type_cell(row).marks for row in table.rows):
            return {}
        columns: Columns = {
            "annealing time (µs)": lambda row: replace(cells.cost(time_of(row), ",.0f"), with_next=True),
            "type": grids.type_cell,
        }
        # The legend names each type's clock, which is enough unless one type has two.
        timed = {(found.type, found.clock) for found in map(annealed_row, table.rows) if found.clock}
        measured = [kind for kind, clock in timed if clock != "declared"]
        if len(measured) > len(set(measured)):
            columns["clock"] = _clock_cell
        return columns

    def seed_columns(self, table: Table) -> Columns:
        if not any(map(type_of, table.ranked)):
            return {}
        return {"mean time (µs)": lambda row: cells.cost(mean_time([row, *row.repeats]), ",.0f")}

    def grids(self, table: Table) -> Sequence[Grid]:
        return grids.twin_grids(table)

    def legend(self, rows: Sequence[Row]) -> Sequence[str]:
        present = {kind for row in rows for kind in (type_of(row) or "").split("+")}
        explained = [f"{kind} is {meaning}" for kind, meaning in TYPES.items() if kind in present]
        return [f"Type {'; '.join(explained)}.", *_clocks(rows)] if explained else []

    def row_fields(self, row: Row) -> Mapping[str, Any]:
        found = annealed_row(row)
        source = "declared" if DECLARED in row.flags else "measured"
        return {
            "type": found.type,
            "annealing_us": None if found.time_us is None else round(found.time_us),
            "annealing": source if found.type else None,
            "annealing_clock": found.clock,
        }

    def flat_fields(self, table: Table, row: Row) -> Mapping[str, Any]:
        return self.row_fields(row) if self.annealing_task or any(map(type_of, table.rows)) else {}

    def table_fields(self, table: Table) -> Mapping[str, Any]:
        return {"twins": [_twin_json(twin) for twin in twins_of(table)]}

    def drawings(self, table: Table) -> "Mapping[str, Callable[[], Drawing]]":
        from sharedtask.quantumclef.annealing import plots

        return {"time": partial(plots.by_time, table), "twins": partial(plots.twins, table)}

    def run_facts(self, table: Table, row: Row) -> Mapping[str, Cell]:
        found = annealed_row(row)
        if not found.type:
            return {}
        time = f"{found.time_us:,.0f} µs of {CLOCKS[found.clock]}" if found.clock else "time unknown"
        facts = {"Annealing": Cell(f"type {found.type}, {time}", marks=grids.type_cell(row).marks)}
        for twin in twins_of(table):
            if row is twin.quantum:
                facts["Simulated twin"] = cells.name(twin.simulated)
            elif row is twin.simulated:
                label = f"Twin of type {type_of(twin.quantum)}"
                facts[f"{label} ({len(facts)})" if label in facts else label] = cells.name(twin.quantum)
        return facts

    def run_sections(self, table: Table, row: Row) -> Sequence[Grid]:
        return grids.ledger_grids(ledger_of(row.run) if row.run else [])

    def participation(self, rows: Sequence[Row], everyone: Sequence[Row]) -> Mapping[str, Cell]:
        return grids.participation_cells(rows, everyone)

    def participation_notes(self, everyone: Sequence[Row]) -> Sequence[str]:
        types = self.legend(everyone)[:1]
        return ["Times that are unknown are left out.", *types] if types else []
