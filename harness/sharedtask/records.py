"""What the store holds. These models are the stored format: see docs/store.md before changing one."""

from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, ConfigDict

from sharedtask.problems import Problem
from sharedtask.spec import TableSettings, TestName

FORMAT = 1
BASELINE_TEAM = "baseline"
AnnealerType = Literal["S", "Q", "H", "E"]
Role = Literal["ranked", "repeat", "matched", "chance"]
# measure -> unit -> value, with None where the measure is undefined
UnitScores = dict[str, dict[str, float | None]]


class Outcome(StrEnum):
    OK = "ok"
    INVALID = "invalid"
    CRASHED = "crashed"
    TIMEOUT = "timeout"
    OUT_OF_MEMORY = "out-of-memory"
    OUTPUT_TOO_LARGE = "output-too-large"
    OVER_BUDGET = "over-budget"


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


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
    charged_us: float
    timing_us: dict[str, float] = {}
    best_energy: float | None = None
    label: str = ""


class Usage(Record):
    wall_seconds: float
    cpu_seconds: float
    peak_memory_bytes: int


class CaseRecord(Record):
    outcome: Outcome = Outcome.OK
    message: str = ""
    input_hash: str
    answer_hash: str | None = None
    file: str | None = None
    problems: list[Problem] = []
    usage: Usage | None = None
    isolation: str | None = None
    ledger: list[Anneal] = []
    problem_ids: list[str] = []
    method: str | None = None
    """SA or QA, as a run file's name says."""
    declared: dict[str, tuple[AnnealerType, float]] = {}
    """The type and microseconds of each problem id, as the organiser's list gives them."""
    conflict: bool = False
    """A QA name on problems that SA solved, or the reverse."""


class Run(Record):
    """The content of run.json."""

    format: int = FORMAT
    task: str
    dataset: str
    variant: str | None
    name: str
    team: str | None
    submission: str
    """The id that a team's SA and QA runs share."""
    origin: Literal["baseline", "program", "file"]
    role: Role = "ranked"
    created: str
    outcome: Outcome
    cases: dict[str, CaseRecord]
    annealer: AnnealerType | None = None
    seed: int = 0
    wanted_size: int | None = None
    saw_other_cases: bool = False
    hashes: dict[str, str]
    versions: dict[str, str]

    @property
    def is_submission(self) -> bool:
        return self.origin != "baseline" and self.role == "ranked"

    @property
    def ledger(self) -> list[Anneal]:
        return [entry for case in self.cases.values() for entry in case.ledger]


class Scores(Record):
    """One run's scores under one scoring."""

    values: UnitScores
    size: float | None = None
    answer_key: str = ""
    """Equal for answers that say the same, however they are written."""
    refusal: str | None = None
    """Why this scoring cannot score the stored answer."""


class Measure(Record):
    """A measure, and how tables treat it."""

    name: str
    higher_is_better: bool = True
    tested: bool = True
    """False for a measure with one value for the whole run, and for a descriptive one."""
    descriptive: bool = False
    """True for a value that describes a run, and of which none is the best."""


class Plot(Record):
    """A plot that a kind asks for: `y` against the measure `x`, or `y@1`, `y@2`... along `x` as a curve."""

    shape: Literal["scatter", "curve"]
    x: str
    y: str


class Scoring(Record):
    """One way to score a dataset's runs, with all that a table needs to describe it."""

    format: int = FORMAT
    key: str
    task: str
    title: str
    dataset: str
    variant: str | None
    variant_label: str
    measures: list[Measure]
    input_hashes: dict[str, str]
    unit: tuple[str, str]
    size_label: str | None
    default_test: TestName
    test_to_train: float | None
    reference: str | None
    table: TableSettings
    notes: list[str]
    plots: list[Plot]
    context: dict[str, UnitScores]
    hashes: dict[str, str]
    versions: dict[str, str]


class Entry(Record):
    run: Run
    scores: Scores | None
    withdrawn: bool = False


class Sheet(Record):
    """Everything behind one table."""

    scoring: Scoring
    entries: list[Entry]

    def identical_answers(self) -> list[list[str]]:
        """The names of runs in which more than one team gave the same answer."""
        groups: dict[str, list[Run]] = {}
        for entry in self.entries:
            run = entry.run
            if entry.scores and entry.scores.answer_key and not entry.withdrawn and run.is_submission:
                groups.setdefault(entry.scores.answer_key, []).append(run)
        shared = [
            runs for runs in groups.values() if len({(run.team or run.name).casefold() for run in runs}) > 1
        ]
        return [[run.name for run in runs] for runs in shared]


class Freeze(Record):
    format: int = FORMAT
    name: str
    created: str
    sheets: list[Sheet]
