"""The best, the median and the worst of all runs: for each measure, and on each unit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from sharedtask.model.records import Measure, Scores
from sharedtask.stats.measured import unit_values, value_of


@dataclass(frozen=True)
class Summary:
    best: float
    median: float
    worst: float


@dataclass(frozen=True)
class UnitResult:
    """One run on one unit, beside all runs."""

    unit: str
    score: float
    others: Summary

    @property
    def gap(self) -> float:
        return self.score - self.others.median


def _summary(values: Sequence[float], measure: Measure) -> Summary:
    ordered = sorted(values, reverse=measure.higher_is_better)
    return Summary(best=ordered[0], median=median(ordered), worst=ordered[-1])


class AllRuns:
    """The ranked runs of a table, of which it tells nothing but summaries."""

    def __init__(self, measures: Sequence[Measure], runs: Sequence[Scores]) -> None:
        self._measures, self._runs = measures, runs
        self.count = len(runs)

    @cached_property
    def by_measure(self) -> Mapping[str, Summary]:
        found = {}
        for measure in self._measures:
            values = [value for run in self._runs if (value := value_of(measure, run)) is not None]
            if values and not measure.descriptive:
                found[measure.name] = _summary(values, measure)
        return found

    @property
    def unit_measure(self) -> Measure:
        """The official measure or, where that is a function of all units, the next one that is not."""
        return next((measure for measure in self._measures if not measure.is_function), self._measures[0])

    @cached_property
    def by_unit(self) -> Mapping[str, Summary]:
        """Of `unit_measure`, where it has a value for each unit."""
        measure = self.unit_measure
        values: dict[str, list[float]] = {}
        for run in self._runs if measure.tested else ():
            for unit, value in unit_values(measure, run).items():
                if value is not None:
                    values.setdefault(unit, []).append(value)
        return {unit: _summary(found, measure) for unit, found in values.items()}

    def worst_first(self, run: Scores) -> list[UnitResult]:
        """By the loss against the median run, and then against the best. A unit that all fail is no loss."""
        measure = self.unit_measure
        sign = 1 if measure.higher_is_better else -1
        found = [
            UnitResult(unit, value, self.by_unit[unit])
            for unit, value in unit_values(measure, run).items()
            if value is not None and unit in self.by_unit
        ]
        return sorted(
            found, key=lambda result: (sign * result.gap, sign * (result.score - result.others.best))
        )
