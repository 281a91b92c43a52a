"""What the store holds. These models are the stored format: see docs/store.md before changing one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Annotated, Any, Literal, Self, TypeVar, cast

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from sharedtask.errors import count, some
from sharedtask.model.by_unit import ByUnit, StoredValues
from sharedtask.model.counts import Counts
from sharedtask.model.old_data import KEYS_OF_FROZEN_TABLES, is_from_version_0_2
from sharedtask.model.spec import TableSettings, TestName
from sharedtask.reading.problems import Problem
from sharedtask.reading.text import normal

FORMAT = 3
# How a table's tests are made. A freeze keeps its number, so a change to any p or range needs a new one.
FIRST_METHOD = 1
METHOD = 2
# Among a run's counts, the units on which its functions were computed.
FUNCTION_UNITS = "(units of functions)"
# Two faults of a jackknife.
PENDING = "the tests are still being computed"
SHUFFLED = "the score changes when the units are shuffled, so the spec's `units` does not fit the scorer"
BASELINE_TEAM = "baseline"
# Ends the name of a baseline whose own name an earlier submission has taken.
BASELINE_SUFFIX = "+baseline"
ALL_ZERO = "every score is 0. Check that the file writes its ids as the task's data does."
Role = Literal["ranked", "repeat", "matched", "chance"]
# measure -> unit -> value, with None where the measure is undefined
UnitScores = dict[str, dict[str, float | None]]
# A table's task, dataset and variant, in a form that compares.
Place = tuple[str, str, str | None]


def place_of(task: str, dataset: str, variant: str | None) -> Place:
    return task.casefold(), dataset.casefold(), variant


class Outcome(StrEnum):
    OK = "ok"
    INVALID = "invalid"
    CRASHED = "crashed"
    TIMEOUT = "timeout"
    OUT_OF_MEMORY = "out-of-memory"
    OUTPUT_TOO_LARGE = "output-too-large"
    OVER_BUDGET = "over-budget"
    # These are never in run.json. They are found when a run is read or scored.
    DAMAGED = "damaged"
    SCORER_FAILED = "scorer-failed"


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


Extra = TypeVar("Extra", bound=Record)


@cache
def _blank(model: type[Record]) -> Record:
    """Most runs have no keys of an extension's, and a table asks for them many times."""
    return model()


class Extensible(Record):
    """A record to which an extension may add keys of its own. The core only passes them on."""

    model_config = ConfigDict(extra="allow")

    def extra(self, model: type[Extra]) -> Extra:
        return model.model_validate(self.model_extra) if self.model_extra else cast(Extra, _blank(model))

    def with_extra(self, facts: Record) -> Self:
        return self.model_copy(update=facts.model_dump(mode="json"))


class ResourceUsage(Record):
    wall_seconds: float
    cpu_seconds: float
    peak_memory_bytes: int


class CaseRecord(Extensible):
    outcome: Outcome = Outcome.OK
    message: str = ""
    input_hash: str
    answer_hash: str | None = None
    file: str | None = None
    problems: list[Problem] = []
    usage: ResourceUsage | None = None
    isolation: str | None = None


class Run(Extensible):
    """The content of run.json."""

    format: int = FORMAT
    task: str
    dataset: str
    variant: str | None
    name: str
    team: Annotated[str, AfterValidator(normal)] | None
    submission: str
    """The id that the team gave. Runs of one program, or of one idea, may share it."""
    origin: Literal["baseline", "program", "file"]
    role: Role = "ranked"
    created: str
    outcome: Outcome
    cases: dict[str, CaseRecord]
    seed: int = 0
    wanted_size: int | None = None
    saw_other_cases: bool = False
    phase: str | None = None
    """None for a baseline, and in a campaign that had no phases."""
    receipt: str | None = None
    """The server's receipt, by which a worker that was killed finds that it had stored this."""
    hashes: dict[str, str]
    versions: dict[str, str]

    @property
    def is_submission(self) -> bool:
        return self.origin != "baseline" and self.role == "ranked"


class Jackknife(Record):
    """A function's value on some units, and what its tests need."""

    value: float | None
    without: list[float | None]
    """Its value without each random group of those units."""
    answers: list[int]
    """For each group, a number that is equal for runs that gave it the same answers."""
    grouping: str
    """Equal for runs whose groups are the same."""
    fault: str | None = None
    """Why a scoring program's value cannot be tested."""


class Scores(Record):
    """One run's scores under one scoring."""

    values: Mapping[str, StoredValues]
    counts: dict[str, Counts] = {}
    """For the measures that have a formula."""
    functions: dict[str, Jackknife] = {}
    subsets: dict[str, dict[str, Jackknife]] = {}
    """The functions on some of the units, such as those that count in a frozen phase, by `units_key`."""
    reported: dict[str, float | None] = {}
    """A scoring program's scores for the whole run. Its scores by unit, in `values`, serve the tests."""
    without_units: dict[str, str] = {}
    """For each reported measure that has no scores by unit, the reason."""
    size: float | None = None
    answer_key: str = ""
    """Equal for answers that say the same, however they are written."""
    refusal: str | None = None
    """Why this scoring cannot score the stored answer."""
    failed: bool = False
    """The scorer raised. What it said may hold the truth, so it is in a private log."""

    def lacks_units_of(self, others: Mapping[str, "Scores"]) -> str | None:
        """For declared scores, so that no run wins by leaving out the hard units."""
        own = next(iter(self.values.values()), {})
        for name, scores in others.items():
            if lacking := next(iter(scores.values.values()), {}).keys() - own.keys():
                return (
                    f"it lacks {count(len(lacking), 'id')} that the run {name} has: {some(sorted(lacking))}. "
                    "Give all runs the same ids, or list the dataset's in a file and set ids."
                )
        return None

    @property
    def is_pending(self) -> bool:
        """It has its values, and not yet what their tests need."""
        return any(each.fault == PENDING for each in self.functions.values())

    def all_zero(self, measures: Sequence["Measure"]) -> bool:
        """Whether nothing was right, which hints at ids in the wrong form. A loss of 0 is no such hint."""
        if not self.values or not all(measure.higher_is_better for measure in measures):
            return False
        if self.counts or any(self.reported.values()):
            return False
        return not any((abs(ByUnit.of(units).floats) > 0).any() for units in self.values.values())


class Measure(Record):
    """A measure, and how tables treat it."""

    name: str
    higher_is_better: bool = True
    tested: bool = True
    """False for a measure with one value for the whole run, and for a descriptive one."""
    descriptive: bool = False
    """True for a value that describes a run, and of which none is the best."""
    formula: str | None = None
    """For a measure that is not a mean, how it follows from counts that are summed over the units."""
    counts: str | None = None
    """The name under which `Kind.score` gives those counts, where several measures share them."""
    function: Callable[[Any, Any], Any] | None = Field(None, exclude=True)
    """Any function of two arrays, the truth and the predictions. `Kind.score` then gives `Predictions`."""
    prepare: Callable[[Any, Any], Callable[[Any], Any]] | None = Field(None, exclude=True)
    """A faster form of it, which sorts or the like once, and returns a function of a mask of the rows."""
    is_function: bool = False
    """Set by either of them. It is all that is stored of them."""
    bounds: tuple[float | None, float | None] | None = None
    """The lowest and the highest value that the measure can have, with None for no limit."""

    @model_validator(mode="before")
    @classmethod
    def _mark_functions(cls, given: Any) -> Any:
        if isinstance(given, dict) and (given.get("function") or given.get("prepare")):
            return {**given, "is_function": True}
        return given

    @property
    def is_mean(self) -> bool:
        return not (self.formula or self.is_function)

    @property
    def counts_name(self) -> str:
        return self.counts or self.name


class Plot(Record):
    """A plot that a kind asks for: `y` against the measure `x`, or `y@1`, `y@2`... along `x` as a curve."""

    shape: Literal["scatter", "curve"]
    x: str
    y: str


class Shown(Record):
    """How a phase shows a table's results."""

    phase: str
    counting: str | None = None
    """The sentence that says which of a team's runs counts. None in a release of store format 2."""
    chosen_by_these_scores: bool = True
    """Whether the scores in the table had a say in which run counts."""
    freeze: str | None = None
    """The freeze that published the table. None until then."""
    unreleased: bool = False
    """The table holds what only the organiser may see so far."""
    one_team: bool = False
    """The table has one team's runs, and nothing of the others."""
    renamed: dict[str, str] = {}
    """The present name of each team that has had another, by that one in small letters."""
    follows: str | None = None
    """The released phase whose official runs stand beside the late ones."""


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
    units_reveal_truth: bool = False
    """A unit's score gives its truth away, so lists of such scores are not for participants."""
    awaits_truth: bool = False
    """The spec names no truth yet, so no run has scores."""
    demonstration: bool = False
    """The dataset comes with the package, so its truth is no secret."""
    indivisible: str | None = None
    """Why the units cannot be divided into a public and a private share."""
    public_units: list[str] | None = None
    """The public share, where the truth names it. It is as secret as a share that is drawn."""
    declared: bool = False
    """The runs declared their scores."""
    dataset_note: str = ""
    """The one of the notes that the organiser wrote. The kind's own may count hidden units."""
    shown: Shown | None = None
    input_as_released: bool = False
    """Teams had this dataset's input from version 0.2.0, so it is still made in that way."""
    size_label: str | None
    default_test: TestName
    test_to_train: float | None
    reference: str | None
    reference_is_baseline: bool = False
    """The reference comes from the spec's list of baselines, so no other run of that name will do."""
    table: TableSettings
    notes: list[str]
    plots: list[Plot]
    context: dict[str, UnitScores]
    hashes: dict[str, str]
    versions: dict[str, str]
    method: int = METHOD

    @field_validator("measures")
    @classmethod
    def _without_code(cls, measures: list[Measure]) -> list[Measure]:
        """So that a scoring equals its stored copy."""
        return [measure.model_copy(update={"function": None, "prepare": None}) for measure in measures]

    @property
    def place(self) -> Place:
        return place_of(self.task, self.dataset, self.variant)


LONGEST_TAG = 60
MOST_TAGS = 20


class About(Record):
    """What a team or the organiser says about a run. Unlike the run, it can change."""

    description: str = ""
    tags: dict[str, str] = {}
    named_primary: str | None = None
    """When it was last named its team's primary run. Of a team's runs, the one named last is primary."""


class Entry(Record):
    run: Run
    scores: Scores | None
    withdrawn: bool = False
    about: About = About()
    damage: str | None = None
    """What is wrong with the run's files. Where run.json cannot be read, `run` holds little but the name."""
    accepted: dict[str, str] | None = None
    """The hash of each case's input, where the organiser accepted the answers for a later input."""
    changed_inputs: list[str] = []
    """The input files that differ from those that the run answered, where that is known."""
    preference: int | None = None
    """Its place in the order in which its team's runs count, from 0."""
    late: bool = False
    """It came after the release of the table beside whose runs it is shown."""

    @property
    def outcome(self) -> Outcome:
        if self.damage:
            return Outcome.DAMAGED
        if self.scores and self.scores.failed:
            return Outcome.SCORER_FAILED
        return self.run.outcome

    @property
    def is_scored(self) -> bool:
        return self.outcome == Outcome.OK and self.scores is not None and not self.scores.refusal

    @property
    def input_hashes(self) -> dict[str, str]:
        """The input that each answer counts for."""
        return self.accepted or {case: record.input_hash for case, record in self.run.cases.items()}


class TrackResults(Record):
    """Everything behind one table."""

    scoring: Scoring
    entries: list[Entry]
    phase: str | None = None
    """Set where the entries are those of one phase."""
    units: list[str] | None = None
    """The units that count, where the phase has a public share. The scores still hold all of them."""

    def named(self, name: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.run.name.casefold() == name.casefold()), None)

    def reference(self) -> str | None:
        """The name of the run to test against."""
        wanted = self.scoring.reference
        if not (wanted and self.scoring.reference_is_baseline):
            return wanted
        names = (wanted.casefold(), f"{wanted}{BASELINE_SUFFIX}".casefold())
        baselines = (entry.run.name for entry in self.entries if entry.run.origin == "baseline")
        return next((name for name in baselines if name.casefold() in names), None)

    @property
    def is_for_the_organiser(self) -> bool:
        """False for what a phase shows to visitors or to a team."""
        return self.scoring.shown is None or self.scoring.shown.unreleased

    def identical_answers(self) -> list["IdenticalAnswers"]:
        """Groups of runs with the same answer, unless they are all one team's."""
        groups: dict[str, list[Run]] = {}
        for entry in self.entries:
            run = entry.run
            if entry.scores and entry.scores.answer_key and not entry.withdrawn and run.is_submission:
                groups.setdefault(entry.scores.answer_key, []).append(run)
        shared = [
            runs for runs in groups.values() if len({(run.team or run.name).casefold() for run in runs}) > 1
        ]
        return [IdenticalAnswers(runs=runs) for runs in shared]


@dataclass(frozen=True)
class IdenticalAnswers:
    runs: list[Run]

    @property
    def sentence(self) -> str:
        teams = {run.team.casefold() for run in self.runs if run.team}
        who = "Different teams" if len(teams) > 1 else "These runs"
        return f"{who} gave identical answers: {some([run.name for run in self.runs], 10)}."


class Freeze(Record):
    format: int = FORMAT
    name: str
    created: str
    reason: str = ""
    """Why a released table was corrected."""
    tables: list[TrackResults] = Field(validation_alias=KEYS_OF_FROZEN_TABLES)

    @model_validator(mode="after")
    def _with_its_method(self) -> Self:
        """Formats 1 and 2 record no method, since there was only one."""
        for place, table in enumerate(self.tables if is_from_version_0_2(self.format) else ()):
            scoring = table.scoring.model_copy(update={"method": FIRST_METHOD})
            self.tables[place] = table.model_copy(update={"scoring": scoring})
        return self
