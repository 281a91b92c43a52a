"""Any measure as one vector for each run: its mean is the score, and its spread shows how that could vary."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sharedtask.errors import SharedTaskError
from sharedtask.model.formula import Formula
from sharedtask.model.records import Measure, Scores
from sharedtask.stats.formulas import BOUNDS
from sharedtask.stats.measured import distinct_rows, jackknife_of
from sharedtask.stats.paired import TIE, differences
from sharedtask.stats.randomised import Values

SUMS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Sample:
    """The runs' vectors on one dataset."""

    values: Values
    """Runs × units, or runs × groups of units. NaN is undefined."""
    overlap: float = 0
    """For folds, the size of the test part over that of the training part."""
    answers: Values | None = None
    """For pseudo-values, a number for each of them that is equal where two runs did the same."""

    def of(self, runs: Sequence[int]) -> "Sample":
        answers = None if self.answers is None else self.answers[list(runs)]
        return Sample(self.values[list(runs)], self.overlap, answers)

    def gaps(self, first: Any, second: Any) -> Values:
        """One run minus another, or the same for arrays of runs."""
        return differences(self.values[first], self.values[second])

    def paired(self, first: int, second: int) -> Values:
        """One run minus another, on the units that both have."""
        gaps = self.gaps(first, second)
        return np.asarray(gaps[~np.isnan(gaps)])

    def differing(self, first: Values, second: Values) -> Values:
        """On how many units each pair differs. Pseudo-values cannot tell: one answer moves them all."""
        if self.answers is None:
            return np.asarray(np.count_nonzero(np.abs(self.gaps(first, second)) > 0, axis=1))
        return np.asarray(np.count_nonzero(self.answers[first] != self.answers[second], axis=1))


def pseudo_values(score: float, without: Values) -> Values:
    """The jackknife's, from the measure without each unit or group, and shifted to have the score as mean."""
    return np.asarray(score + (len(without) - 1) * (without.mean() - without))


def _of_means(measure: Measure, runs: Sequence[Scores]) -> Values:
    by_unit = [run.values.get(measure.name, {}) for run in runs]
    units = list(by_unit[0])
    if all(list(values) == units for values in by_unit):
        return np.array([list(values.values()) for values in by_unit], dtype=float)
    units = list(dict.fromkeys(unit for values in by_unit for unit in values))
    return np.array([list(map(values.get, units)) for values in by_unit], dtype=float)


def _of_counts(measure: Measure, formula: Formula, runs: Sequence[Scores]) -> tuple[Values, Values]:
    first = runs[0].counts[measure.counts_name]
    width = sum(first.widths.values())
    weights = np.random.RandomState(0).random_sample(width)
    step = max(1, SUMS_AT_ONCE // width)
    order: list[str] = []
    values, answers = [], []
    for run in runs:
        counts = run.counts[measure.counts_name]
        units, rows, row_of_unit = distinct_rows(counts)
        order = order or units
        if not counts.has_columns_of(first) or (units != order and set(units) != set(order)):
            raise SharedTaskError(f"The kind's counts for {measure.name} differ in their units or labels.")
        if units != order:
            places = {unit: place for place, unit in enumerate(units)}
            row_of_unit = row_of_unit[[places[unit] for unit in order]]
        sums = (np.bincount(row_of_unit, minlength=rows.shape[0]) @ rows).reshape(width, 1)
        # Units with the same counts leave the same sums behind, so each distinct row is left out once.
        blocks = (sums - rows[start : start + step].toarray().T for start in range(0, rows.shape[0], step))
        without = np.concatenate([formula(block, first.widths, len(units) - 1) for block in blocks])
        values.append(pseudo_values(formula(sums, first.widths, len(units))[0], without[row_of_unit]))
        answers.append((rows @ weights)[row_of_unit])
    return np.array(values), np.array(answers)


def _of_function(measure: Measure, runs: Sequence[Scores]) -> tuple[Values, Values]:
    found = [jackknife_of(measure, run) for run in runs]
    defined = {place: each for place, each in enumerate(found) if each.value is not None and not each.fault}
    if len({each.grouping for each in defined.values()}) > 1:
        raise SharedTaskError(f"The kind's predictions for {measure.name} differ in their units.")
    groups = max((len(each.without) for each in defined.values()), default=0)
    values, answers = np.full((len(runs), groups), np.nan), np.zeros((len(runs), groups), dtype=np.int64)
    for place, each in defined.items():
        values[place] = pseudo_values(each.value or 0, np.array(each.without, dtype=float))
        answers[place] = each.answers
    return values, answers


def sample_of(measure: Measure, runs: Sequence[Scores], overlap: float = 0) -> Sample:
    if measure.is_function:
        values, answers = _of_function(measure, runs)
    elif measure.formula:
        values, answers = _of_counts(measure, Formula(measure.formula), runs)
    else:
        return Sample(_of_means(measure, runs), overlap)
    return Sample(values, overlap, answers)


def bounds_of(measure: Measure, sample: Sample) -> tuple[float, float]:
    """The lowest and the highest value that the measure can have. An undeclared mean's follow its values."""
    if measure.bounds:
        lowest, highest = measure.bounds
        return -math.inf if lowest is None else lowest, math.inf if highest is None else highest
    if not measure.is_mean or (sample.values < 0).any():
        return BOUNDS.get(measure.formula or "", (-math.inf, math.inf))
    return 0.0, math.inf if (sample.values > 1 + TIE).any() else 1.0
