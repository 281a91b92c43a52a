"""Each quantum or emulated run beside the simulated run of the same program."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean

from sharedtask.analysis.comparing import compare, correct, paired
from sharedtask.analysis.inference import comparison_of
from sharedtask.analysis.model import Comparison, Row, Table
from sharedtask.errors import SharedTaskError, match
from sharedtask.quantumclef.annealing.rows import (
    DOUBTFUL_TYPE,
    SERVICE_CLOCKS,
    SIMULATED,
    annealed_row,
    time_of,
    type_of,
    whole_ledger,
)

TWINS = "twins"


@dataclass(frozen=True)
class Twin:
    quantum: Row
    simulated: Row
    seeds: int
    comparison: Comparison | None
    in_matrix: bool
    """With one seed, the twins are two ranked rows, and their test is the table's own."""
    times_us: tuple[float | None, float | None]
    time_ratio: float | None
    """None where this machine timed the two by different clocks."""
    energies: tuple[float | None, float | None]
    same_qubos: bool | None


def twins_of(table: Table) -> Sequence[Twin]:
    found: Sequence[Twin] = table.findings[TWINS]
    return found


def _submission(row: Row) -> object:
    run = row.run
    return run and ((run.team or "").casefold(), run.submission.casefold(), run.origin)


def _qubos(row: Row) -> list[str]:
    return sorted(problem.qubo_hash for problem in whole_ledger(row.run))


def _team(row: Row) -> str:
    return (row.run.team or "").casefold() if row.run else ""


def _partner(row: Row, simulated: Collection[Row]) -> Row | None:
    """The run of the same id. For a run file, one of its team with the same QUBOs comes before that."""
    same_id = [other for other in simulated if _submission(other) == _submission(row)]
    qubos = _qubos(row) if row.run and row.run.origin == "file" else []
    if qubos:
        # By name, so that no score has a say in the choice.
        own = sorted((other for other in simulated if _team(other) == _team(row)), key=lambda each: each.name)
        for other in (*same_id, *own):
            if _qubos(other) == qubos:
                return other
    return next(iter(same_id), None)


def pair_twins(table: Table) -> list[Twin]:
    sound = [row for row in table.ranked if type_of(row) and DOUBTFUL_TYPE not in row.flags]
    simulated = {row.name: row for row in sound if type_of(row) in SIMULATED}
    named = table.scoring.table.twins
    twins = []
    for row in sound:
        if type_of(row) in SIMULATED:
            continue
        if written := match(row.name, named):
            partner = simulated.get(match(named[written], simulated) or "")
            if not partner and match(named[written], (other.name for other in table.ranked)):
                raise SharedTaskError(
                    f"{named[written]} is not a run of simulated annealing, so it cannot be a twin."
                )
        else:
            partner = _partner(row, simulated.values())
        if partner:
            twins.append(_twin(table, row, partner))
    correct(table, [twin.comparison for twin in twins if twin.comparison and not twin.in_matrix])
    return twins


def _by_seed(row: Row) -> dict[int, Row]:
    return {
        draw.run.seed: draw for draw in (row, *row.repeats) if draw.run and DOUBTFUL_TYPE not in draw.flags
    }


def _mean(values: Sequence[float | None]) -> float | None:
    return None if None in values else fmean(value or 0 for value in values)


def mean_time(seeds: Sequence[Row]) -> float | None:
    """None where a time is unknown, or where the seeds were timed by different clocks."""
    if len({annealed_row(seed).clock for seed in seeds}) > 1:
        return None
    return _mean([time_of(seed) for seed in seeds])


def _energy(row: Row) -> float | None:
    """The sum of each problem's best energy."""
    ledger = whole_ledger(row.run)
    return sum(entry.best_energy or 0 for entry in ledger) if ledger else None


def _from_matrix(table: Table, quantum: Row, simulated: Row) -> Comparison | None:
    if table.has_first_method or table.official.name not in table.matrices:
        return None
    found = comparison_of(table, table.official, table.ranked.index(quantum), table.ranked.index(simulated))
    return found if found and found.p is not None else None


def _twin(table: Table, quantum: Row, simulated: Row) -> Twin:
    seeds = sorted(_by_seed(quantum).keys() & _by_seed(simulated).keys())
    sides = [[_by_seed(row)[seed] for seed in seeds] for row in (quantum, simulated)]
    scores, times, energies, hashes = [], [], [], []
    for draws in sides:
        units = [draw.defined(table.official.name) for draw in draws]
        scores.append(
            {unit: fmean(draw[unit] for draw in units) for unit in units[0] if all(unit in d for d in units)}
        )
        times.append(mean_time(draws))
        energies.append(_mean([_energy(draw) for draw in draws]))
        hashes.append([_qubos(draw) for draw in draws])
    clocks = {annealed_row(draw).clock for draws in sides for draw in draws}
    one_clock = len(clocks - SERVICE_CLOCKS) == 1
    from_matrix = _from_matrix(table, quantum, simulated) if sides == [[quantum], [simulated]] else None
    return Twin(
        quantum,
        simulated,
        seeds=len(seeds),
        comparison=from_matrix or compare(table, table.official, paired(*scores)),
        in_matrix=from_matrix is not None,
        times_us=(times[0], times[1]),
        time_ratio=times[0] / times[1] if one_clock and times[0] is not None and times[1] else None,
        energies=(energies[0], energies[1]),
        same_qubos=hashes[0] == hashes[1] if hashes[0][0] and hashes[1][0] else None,
    )
