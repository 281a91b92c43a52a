"""What annealing keeps in a stored run, as further keys of its records."""

from typing import Literal

from sharedtask.model.records import CaseRecord, Record, Run

AnnealerType = Literal["S", "Q", "H", "E"]
# The type and the microseconds of each problem id.
Declared = dict[str, tuple[AnnealerType, float]]


class Anneal(Record):
    """One problem in a run's annealer ledger."""

    problem_id: str
    type: AnnealerType
    solver: str
    variables: int
    reads: int
    qubo_hash: str
    solved: bool
    time_us: float
    clock: str | None = None
    """What `time_us` was measured by. The first release named none."""
    charged_us: float
    timing_us: dict[str, float] = {}
    best_energy: float | None = None
    label: str = ""


class CaseAnnealing(Record):
    """How one case was annealed: by a program's ledger, or by what a run file says."""

    ledger: list[Anneal] = []
    """Of a run file, the problems that it cites and that the server solved for its team."""
    problem_ids: list[str] = []
    method: str | None = None
    """SA or QA, as a run file's name says."""
    declared: Declared = {}
    """As the organiser's list of problems gives them."""
    conflict: bool = False
    """A QA name on problems that SA solved, or the reverse."""
    unknown_ids: list[str] = []
    """Those that the server did not issue to the file's team."""
    other_folds: bool = False
    """Whether the file may have been made for folds that are not the task's."""


class RunAnnealing(Record):
    annealer: AnnealerType | None = None
    """The type that the organiser chose for a program."""
    largest_clique: int = 180
    """The size at which the program was told to split its problems."""


def annealing_of(case: CaseRecord) -> CaseAnnealing:
    return case.extra(CaseAnnealing)


def annealer_of(run: Run) -> AnnealerType | None:
    """A program that had nothing to do with annealing records none, and had the default."""
    return run.extra(RunAnnealing).annealer or (None if run.origin == "file" else "S")


def ledger_of(run: Run) -> list[Anneal]:
    entries = [entry for case in run.cases.values() for entry in annealing_of(case).ledger]
    if run.origin == "file":
        # The files of several cases may cite one problem.
        return list({entry.problem_id: entry for entry in entries}.values())
    return entries
