"""Annealing's cells and grids: types, twins, a run's ledger and participation."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import median

from sharedtask.analysis.model import Row, Table
from sharedtask.errors import count
from sharedtask.quantumclef.annealing.records import Anneal
from sharedtask.quantumclef.annealing.rows import CLOCKS, SERVICE_CLOCKS, annealed_row, clock_of, type_of
from sharedtask.quantumclef.annealing.twins import Twin, twins_of
from sharedtask.render import cells, notes
from sharedtask.render.layout import Cell, Grid, grid_of

MOST_LEDGER_ROWS = 500
MOST_ROWS_UNFOLDED = 10
TYPE_NAMES = {"S": "simulated", "E": "emulated", "Q": "quantum", "H": "hybrid"}


def type_cell(row: Row) -> Cell:
    marks = "".join(flag.mark for flag in row.flags if not flag.beside_name)
    return Cell(type_of(row) or cells.MISSING.text, marks=marks)


def _twin_line(table: Table, twin: Twin) -> dict[str, Cell]:
    tests = cells.of_comparison(table, twin.comparison)
    return {
        "SA twin": Cell(twin.simulated.name, row=twin.simulated),
        "run": cells.name(twin.quantum),
        "type": type_cell(twin.quantum),
        "seeds": cells.whole(twin.seeds),
        **{name: tests[name] for name in ("difference", "p", "adj. p")},
        "time (µs)": cells.cost(twin.times_us[0], ",.0f"),
        "twin's time (µs)": cells.cost(twin.times_us[1], ",.0f"),
        "time ratio": cells.cost(twin.time_ratio, ".3g"),
        "best energy": cells.cost(twin.energies[0], ".6g"),
        "twin's energy": cells.cost(twin.energies[1], ".6g"),
        "same QUBO": Cell({True: "yes", False: "no", None: "unknown"}[twin.same_qubos]),
    }


def twin_grids(table: Table) -> list[Grid]:
    twins = twins_of(table)
    if not twins:
        return []
    tested = any(twin.comparison and twin.comparison.p is not None for twin in twins)
    apart = any(twin.comparison and not twin.in_matrix for twin in twins)
    test = f": {notes.test_sentence(table, table.method.test if apart else None)}" if tested else ""
    caption = (
        f"{table.official.name} of each run minus that of its twin, and its annealing time over the twin's, "
        f"as means over seeds{test}. Energies are summed over a run's problems."
    )
    if tested and apart:
        caption += " Comparisons that the main table does not make are corrected as a family of their own."
    if any(twin.time_ratio is None and all(twin.times_us) for twin in twins):
        caption += " There is no ratio of times that were taken by two different clocks."
    if any(twin.time_ratio and annealed_row(twin.quantum).clock in SERVICE_CLOCKS for twin in twins):
        caption += " For types Q and H, the time is the one that D-Wave's service reports."
    if any(twin.seeds == 1 for twin in twins):
        caption += " One seed compares two answers, not two annealers."
    return [grid_of("Against simulated annealing", caption, [_twin_line(table, t) for t in twins], left=2)]


def _ledger_line(number: int, problem: Anneal, parts: Sequence[str]) -> dict[str, Cell]:
    return {
        "problem": Cell(problem.problem_id or str(number), number, low_is_best=True),
        "type": Cell(problem.type),
        "solver": cells.text(problem.solver),
        "variables": cells.whole(problem.variables),
        "reads": cells.whole(problem.reads),
        "time (µs)": cells.cost(problem.time_us, ",.0f"),
        **{
            f"{part.replace('_', ' ')} (µs)": cells.cost(problem.timing_us.get(part), ",.0f")
            for part in parts
        },
        "best energy": cells.cost(problem.best_energy, ".6g") if problem.solved else Cell("not solved"),
        "QUBO hash": cells.text(problem.qubo_hash[:12]),
    }


def _ledger_summary(ledger: Sequence[Anneal]) -> Grid:
    solved = [problem for problem in ledger if problem.solved]
    figures: dict[str, list[float]] = {
        "variables": [problem.variables for problem in ledger],
        "reads": [problem.reads for problem in ledger],
        "time (µs)": [problem.time_us for problem in ledger],
    }
    summaries: dict[str, Callable[[list[float]], float]] = {
        "total": sum,
        "least": min,
        "median": median,
        "most": max,
    }
    lines = [
        {"for each problem": Cell(name)}
        | {header: cells.number(of(values), ",.0f") for header, of in summaries.items()}
        for name, values in figures.items()
    ]
    caption = (
        f"{len(solved):,} of {len(ledger):,} problems were solved, with "
        f"{count(len({problem.qubo_hash for problem in solved}), 'different QUBO')}. "
        f"The time is {CLOCKS[clock_of(ledger[0])]}."
    )
    return grid_of("Annealer ledger", caption, lines)


def ledger_grids(ledger: Sequence[Anneal]) -> list[Grid]:
    if not ledger:
        return []
    shown = ledger[:MOST_LEDGER_ROWS]
    parts = list(dict.fromkeys(part for problem in shown for part in problem.timing_us))
    lines = [_ledger_line(number, problem, parts) for number, problem in enumerate(shown, 1)]
    if len(ledger) <= MOST_ROWS_UNFOLDED:
        return [grid_of("Annealer ledger", f"The time is {CLOCKS[clock_of(ledger[0])]}.", lines)]
    title = (
        f"All {len(ledger):,} problems" if len(shown) == len(ledger) else f"The first {len(shown)} problems"
    )
    return [_ledger_summary(ledger), replace(grid_of(title, "", lines), folded=True)]


def _seconds(rows: Sequence[Row]) -> dict[tuple[str, str], float]:
    """For each type and clock, with the runs' repeats."""
    found: dict[tuple[str, str], float] = {}
    for seed in (annealed_row(seed) for row in rows for seed in (row, *row.repeats)):
        for kind, time in seed.times_us.items():
            key = kind, seed.clock or ""
            found[key] = found.get(key, 0) + time / 1e6
    return found


def participation_cells(rows: Sequence[Row], everyone: Sequence[Row]) -> dict[str, Cell]:
    types = sorted({kind for row in everyone if (kind := type_of(row))})
    line = {f"type {kind}": cells.whole(sum(type_of(row) == kind for row in rows)) for kind in types}
    seconds = _seconds(rows)
    for kind, clock in sorted(_seconds(everyone), key=lambda key: (list(TYPE_NAMES).index(key[0]), key[1])):
        line[f"{TYPE_NAMES[kind]}, {CLOCKS[clock]} (s)"] = cells.number(seconds.get((kind, clock)), ",.3f")
    return line
