"""How a table's run annealed: its type, its time, and how far they can be trusted."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from sharedtask.analysis.model import Flag, Row, Table
from sharedtask.model.records import Entry, Outcome, Run
from sharedtask.quantumclef.annealing.records import Anneal, annealing_of, ledger_of

DECLARED = Flag("declared", "‡", "Annealing type and time are declared, not measured.", beside_name=False)
DOUBTFUL_TYPE = Flag(
    "doubtful-type",
    "¶",
    "The name and the problem ids disagree, or the annealer left a problem unsolved. "
    "The run stays out of the comparison of annealers.",
    beside_name=False,
)
UNKNOWN_PROBLEM = Flag(
    "unknown-problem",
    "?",
    "Cites a problem that the server did not solve for its team, so its annealing time is unknown.",
    beside_name=False,
)
SHARED_PROBLEM = Flag(
    "shared-problem",
    "‖",
    "Cites a problem that another run of this table also cites. Each is given the problem's whole time.",
    beside_name=False,
)
OTHER_FOLDS = Flag(
    "other-folds",
    "!",
    "May have been made for other folds, which number other rows. If so, its scores and tests mean nothing.",
)
SIMULATED = ("S", "SA")
# What each clock is called. Times on two clocks are never added.
CLOCKS = {
    "cpu": "CPU time",
    "elapsed": "elapsed time",
    "qpu": "QPU time",
    "hybrid": "charged time",
    "declared": "declared time",
}
# D-Wave's service reports these. Its machines have no CPU time to set beside a twin's.
SERVICE_CLOCKS = {"qpu", "hybrid"}
# The first release named no clock, and timed each type by this one.
FIRST_CLOCKS = {"S": "elapsed", "E": "cpu", "Q": "qpu", "H": "hybrid"}


@dataclass(frozen=True)
class Annealed:
    type: str | None = None
    clock: str | None = None
    times_us: Mapping[str, float] = field(default_factory=dict)
    """For each type of annealer, where the times are known."""

    @property
    def time_us(self) -> float | None:
        return sum(self.times_us.values()) if self.times_us else None


def clock_of(problem: Anneal) -> str:
    return problem.clock or FIRST_CLOCKS[problem.type]


def _measured(ledger: Sequence[Anneal]) -> Annealed:
    first = next((problem for problem in ledger if problem.solved), None)
    if first is None:
        return Annealed()
    return Annealed(first.type, clock_of(first), {first.type: sum(problem.time_us for problem in ledger)})


def whole_ledger(run: Run | None) -> list[Anneal]:
    """Every problem of the run. Empty for a run file that also cites some which were not measured."""
    if run is None:
        return []
    if run.origin == "file":
        for case in map(annealing_of, run.cases.values()):
            measured = {problem.problem_id.lower() for problem in case.ledger}
            if not measured or any(name.lower() not in measured for name in case.problem_ids):
                return []
    return ledger_of(run)


def _cited(ledger: Sequence[Anneal]) -> Annealed:
    """Unlike a program, a run file may mix types, and so clocks."""
    times: dict[str, float] = {}
    for problem in ledger:
        times[problem.type] = times.get(problem.type, 0) + problem.time_us
    types, clocks = "+".join(sorted(times)), set(map(clock_of, ledger))
    return Annealed(types, clocks.pop(), times) if len(clocks) == 1 else Annealed(types)


def annealed(run: Run | None) -> Annealed:
    if run is None:
        return Annealed()
    if run.origin != "file":
        return _measured(ledger_of(run))
    if ledger := whole_ledger(run):
        return _cited(ledger)
    cases = [annealing_of(case) for case in run.cases.values()]
    declared = {name.lower(): problem for case in cases for name, problem in case.declared.items()}
    if declared and all(case.problem_ids and len(case.declared) == len(case.problem_ids) for case in cases):
        times: dict[str, float] = {}
        for kind, time in declared.values():
            times[kind] = times.get(kind, 0) + time
        return Annealed("+".join(sorted(times)), "declared", times)
    return Annealed(next((case.method for case in cases if case.method), None))


_by_row: WeakKeyDictionary[Row, Annealed] = WeakKeyDictionary()


def annealed_row(row: Row) -> Annealed:
    """Remembered, since a ledger may have 100,000 problems and a page asks many times."""
    if row not in _by_row:
        _by_row[row] = annealed(row.run)
    return _by_row[row]


def type_of(row: Row) -> str | None:
    return annealed_row(row).type


def time_of(row: Row) -> float | None:
    return annealed_row(row).time_us


def flags_of(entry: Entry) -> Sequence[Flag]:
    run, flags = entry.run, []
    cases = [annealing_of(case) for case in run.cases.values()]
    if run.origin == "file" and not whole_ledger(run) and annealed(run).type:
        flags.append(DECLARED)
    if any(case.unknown_ids for case in cases):
        flags.append(UNKNOWN_PROBLEM)
    if any(case.other_folds for case in cases):
        flags.append(OTHER_FOLDS)
    conflict = any(case.conflict for case in cases)
    unsolved = not all(problem.solved for problem in ledger_of(run))
    if entry.outcome == Outcome.OK and (conflict or unsolved):
        flags.append(DOUBTFUL_TYPE)
    return flags


def flag_shared_problems(table: Table) -> None:
    rows = dict.fromkeys([*table.rows, *table.submitted])
    files = {row: ledger_of(row.run) for row in rows if row.run and row.run.origin == "file"}
    uses = Counter(problem.problem_id for ledger in files.values() for problem in ledger)
    for row, ledger in files.items():
        if any(uses[problem.problem_id] > 1 for problem in ledger):
            row.flags.append(SHARED_PROBLEM)
