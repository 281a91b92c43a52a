"""A table of results: its rows, and everything that was inferred about them."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

import numpy as np

from sharedtask.analysis.summaries import AllRuns
from sharedtask.model.by_unit import ByUnit
from sharedtask.model.records import (
    FIRST_METHOD,
    About,
    CaseRecord,
    Entry,
    IdenticalAnswers,
    Measure,
    Run,
    Scores,
    Scoring,
)
from sharedtask.model.spec import TestName
from sharedtask.stats.measured import Measured, count_units
from sharedtask.stats.paired import Method
from sharedtask.stats.randomised import Values
from sharedtask.stats.samples import Sample, bounds_of, sample_of

PerTeam = Literal["primary", "best", "primary-or-best", "chosen"]
Overall = Literal["mean", "rank"]


@dataclass(frozen=True)
class Flag:
    """Something that a reader must know about a run."""

    name: str
    mark: str
    meaning: str
    beside_name: bool = True
    """False where a hook's own column shows the mark."""


class AnalysisHooks:
    """What an extension adds to the analysis of a table. `render.hooks.TableHooks` adds how it is drawn."""

    def flags(self, entry: Entry) -> Sequence[Flag]:
        return ()

    def setting(self, run: Run) -> Hashable:
        """What, besides its program and input, a run must share with its repeats."""
        return None

    def analyse(self, table: "Table") -> None:
        """Called when the rows are ranked and tested. Keep what is found in `table.findings`."""

    def without_text(self, case: CaseRecord) -> CaseRecord:
        """The case without any text that a participant chose, for a page that must not show it."""
        return case

    def renamed(self, scoring: Scoring, rename: Callable[[str], str]) -> Scoring:
        """The settings, with each run that they name under its pseudonym."""
        return scoring


@dataclass(frozen=True)
class View:
    """What the reader asked for."""

    measures: Sequence[str] = ()
    all_pairs: bool = False
    teams: Mapping[str, str] = field(default_factory=dict)
    freeze: str | None = None
    official: Collection[str] | None = None
    """When the runs of the latest freeze were made. None where the table is the freeze itself."""
    program_output: bool = True
    """Whether the table may hold text that a program wrote."""
    by_unit: bool = True
    """Whether pages may list scores by unit."""
    per_team: PerTeam | None = None
    overall: Overall | None = None
    team: str | None = None
    """The team that the table is for. It has that team's runs, and of the others only summaries."""
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The tags by which the runs were chosen."""
    all_units: int | None = None
    """How many units there are, where the scores cover only some."""
    registered: int | None = None
    """The number of teams that registered."""
    hooks: Sequence[AnalysisHooks] = ()
    unreleased: bool = False
    """The table holds what only the organiser may see so far."""
    dated: bool = False
    """Whether a column says when each run was sent."""
    all_tested: bool = True
    """False lets a table of very many runs go without its tests, which would take gigabytes."""

    @property
    def is_frozen(self) -> bool:
        return bool(self.freeze) and self.official is None


@dataclass
class Comparison:
    difference: float
    interval: tuple[float, float] | None = None
    effect_size: float | None = None
    wins: int | None = None
    """None, like the ties and losses, for a measure that is not a mean."""
    ties: int | None = None
    losses: int | None = None
    p: float | None = None
    direction: int = 0
    """1 where the test speaks for a higher value, -1 for a lower one, and else 0."""
    p_adjusted: float | None = None
    significant: bool = False
    detectable: float | None = None
    non_inferiority_p: float | None = None
    non_inferiority_p_adjusted: float | None = None


@dataclass(frozen=True)
class Matrix:
    """The tests of one measure between ranked rows, by their places. NaN is no test."""

    p: Values
    adjusted: Values
    direction: Values
    """At [i, j], 1 where the test speaks for a higher value of row i, -1 for a lower one, and else 0."""
    tests: int
    """The size of the family."""

    def of(self, places: Sequence[int]) -> "Matrix":
        if list(places) == list(range(len(self.p))):
            return self
        kept = np.ix_(places, places)
        return Matrix(self.p[kept], self.adjusted[kept], self.direction[kept], self.tests)

    def favours(self, measure: Measure, alpha: float) -> Values:
        """True at [i, j] where the test shows that row i is better than row j."""
        return np.asarray(
            (self.adjusted < alpha) & (self.direction == (1 if measure.higher_is_better else -1))
        )


@dataclass(frozen=True)
class Spread:
    count: int
    mean: float
    sd: float | None
    lowest: float
    highest: float


@dataclass
class SameSize:
    """A run against the resizable baseline and against chance, at its own size."""

    baseline: str | None = None
    baseline_score: float | None = None
    comparison: Comparison | None = None
    chance: Spread | None = None
    chance_as_good: int | None = None


@dataclass(eq=False)
class Row:
    name: str
    team: str | None
    status: str
    """ranked, failed, incomplete, stale, unscored, undefined, context, repeat, matched or chance."""
    values: Mapping[str, Mapping[str, float | None]]
    entry: Entry | None = None
    """None for a row that a kind gives for comparison."""
    outcome: str | None = None
    size: float | None = None
    flags: list[Flag] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """Those that follow from the current scores. The run's cases hold the stored ones."""
    withheld: int = 0
    """How many messages with text of the program's were left out."""
    totals: dict[str, float | None] = field(default_factory=dict)
    """Each measure's value for the whole run."""
    rank: int | None = None
    rank_range: tuple[int, int] | None = None
    primary: bool = False
    chosen_from: int = 1
    """The number of its team's runs whose scores had a say in choosing it."""
    interval: tuple[float, float] | None = None
    """For the official score."""
    comparisons: dict[str, Comparison] = field(default_factory=dict)
    groups: dict[str, list[str]] = field(default_factory=dict)
    repeats: list["Row"] = field(default_factory=list)
    """The same program's scored runs with further seeds."""
    over_seeds: Spread | None = None
    same_size: SameSize | None = None

    @property
    def run(self) -> Run | None:
        return self.entry.run if self.entry else None

    @property
    def is_late(self) -> bool:
        return bool(self.entry and self.entry.late)

    @property
    def sent(self) -> datetime | None:
        """None for a baseline, and for a damaged run, whose date is lost."""
        if self.run and self.run.is_submission and self.run.created:
            return datetime.fromisoformat(self.run.created)
        return None

    @property
    def about(self) -> About:
        return self.entry.about if self.entry else About()

    @property
    def scores(self) -> Scores | None:
        """None where the run has none that count."""
        counts = self.entry and self.status in (self.entry.run.role, "undefined")
        return self.entry.scores if self.entry and counts else None

    def defined(self, measure: str) -> dict[str, float]:
        return {unit: value for unit, value in self.values.get(measure, {}).items() if value is not None}

    def mean(self, measure: str) -> float | None:
        """The run's value, also of a measure that is not a mean."""
        if measure in self.totals:
            return self.totals[measure]
        return ByUnit.of(self.values.get(measure, {})).mean


@dataclass
class Table:
    scoring: Scoring
    view: View
    measures: list[Measure]
    method: Method
    rows: list[Row]
    """Ranked rows, best first, then the unranked ones that a reader should see."""
    auxiliary: list[Row]
    """Repeats, size-matched and random runs. They are in no family of tests."""
    reference: Row | None
    withdrawn: int
    identical: list[IdenticalAnswers]
    all_runs: AllRuns
    submitted: list[Row]
    """The participants' runs, also those that a table with one row for each team leaves out."""
    no_ranges: str | None = None
    """Why the ranks have no ranges."""
    family_runs: int = 0
    """The number of runs in the family, where only the pairs of some of them are tested."""
    all_pairs: bool = False
    """Whether the table shows the p of every pair, and letters."""
    tests: dict[str, TestName] = field(default_factory=dict)
    other_pair_tests: dict[str, TestName] = field(default_factory=dict)
    """Only a freeze of the first method tests all pairs otherwise than it tests against the reference."""
    matrices: dict[str, Matrix] = field(default_factory=dict)
    samples: dict[str, Sample] = field(default_factory=dict)
    """Those that `sample` has made so far."""
    contrary: list[tuple[int, int]] = field(default_factory=list)
    """The places of each row that the test favours over one whose score is no worse, and of that one."""
    detectable: list[float] = field(default_factory=list)
    """The difference from the reference that each run's test could detect, smallest first."""
    untested: dict[str, str] = field(default_factory=dict)
    """The measures that would have tests if the scorer allowed it, each with the reason."""
    cautions: list[str] = field(default_factory=list)
    pair_cautions: list[str] = field(default_factory=list)
    """Those that are about particular pairs of runs."""
    findings: dict[str, Any] = field(default_factory=dict)
    """What the hooks found, each under a key of its own."""

    @cached_property
    def best(self) -> dict[str, float]:
        """The best mean of each measure on which runs compete."""
        found = {}
        for measure in self.measures:
            means = [mean for row in self.ranked if (mean := row.mean(measure.name)) is not None]
            if len(means) > 1 and not (measure.descriptive or self.view.team):
                found[measure.name] = max(means) if measure.higher_is_better else min(means)
        return found

    @cached_property
    def ranked(self) -> list[Row]:
        return [row for row in self.rows if row.status == "ranked"]

    @property
    def official(self) -> Measure:
        return self.measures[0]

    @property
    def tested(self) -> list[Measure]:
        return [measure for measure in self.measures if measure.tested]

    @cached_property
    def measured(self) -> Measured:
        """The ranked runs, in their order, for resampling."""
        return Measured(self.tested, [row.scores for row in self.ranked if row.scores])

    @property
    def has_first_method(self) -> bool:
        return self.scoring.method == FIRST_METHOD

    @property
    def pairs(self) -> dict[str, Values]:
        """For each measure, the adjusted p of each pair of ranked rows, where the table shows them."""
        return {name: matrix.adjusted for name, matrix in self.matrices.items() if self.all_pairs}

    def sample(self, measure: Measure) -> Sample:
        """The vectors of the ranked runs, in their order."""
        if measure.name not in self.samples:
            runs = [row.scores for row in self.ranked if row.scores]
            self.samples[measure.name] = sample_of(measure, runs, self.scoring.test_to_train or 0)
        return self.samples[measure.name]

    @cached_property
    def bounds(self) -> dict[str, tuple[float, float]]:
        """Of the measures that have tests."""
        tested = (m for m in self.tested if m == self.official or self.reference)
        return {measure.name: bounds_of(measure, self.sample(measure)) for measure in tested}

    def test_of(self, measure: Measure, among_pairs: bool = False) -> TestName:
        tests = self.other_pair_tests if among_pairs and self.other_pair_tests else self.tests
        return tests[measure.name]

    def method_of(self, measure: Measure) -> Method:
        return replace(self.method, test=self.test_of(measure))

    def is_bootstrapped(self, measure: Measure) -> bool:
        """Whether the measure's intervals come from the bootstrap, and not from Student's t."""
        return self.test_of(measure) == "bootstrap" or bool(self.has_first_method and measure.formula)

    @cached_property
    def units(self) -> int:
        first = [row.scores for row in self.ranked[:1] if row.scores]
        return max((count_units(measure, run) for run in first for measure in self.measures), default=0)

    @property
    def title(self) -> str:
        scoring = self.scoring
        variant = f", {scoring.variant_label} {scoring.variant}" if scoring.variant else ""
        return f"Task {scoring.task} on {scoring.dataset}{variant}"
