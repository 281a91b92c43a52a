"""Any measure as one vector for each run: its mean is the score, and its spread shows how that could vary."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sharedtask.errors import SharedTaskError
from sharedtask.model.formula import Formula
from sharedtask.model.records import Measure, Scores
from sharedtask.model.units import Units
from sharedtask.stats.formulas import BOUNDS
from sharedtask.stats.measured import distinct_rows, jackknife_of, values_of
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

    @cached_property
    def _codes(self) -> Values | None:
        """Whole numbers that are equal where two runs did the same. Few distinct values compare faster so."""
        if self.answers is not None:
            return self.answers
        if all(((run == 0) | (run == 1)).all() for run in self.values):
            return self.values.astype(bool)
        distinct = np.unique(self.values)
        if len(distinct) > 2**16 or np.isnan(distinct).any() or (np.diff(distinct) < TIE).any():
            return None
        return np.array([_places(run, distinct) for run in self.values])

    def differing(self, first: Values, second: Values) -> Values:
        """On how many units each pair differs. Pseudo-values cannot tell: one answer moves them all."""
        if self._codes is None:
            return count_marks(np.abs(self.values[first] - self.values[second]) >= TIE)
        return count_marks(self._codes[first] != self._codes[second])


def count_marks(marks: Values) -> Values:
    """How many of each row are true. Several times as fast as `count_nonzero` along an axis."""
    return np.asarray(np.bitwise_count(np.packbits(marks, axis=1)).sum(axis=1))


def pseudo_values(score: float, without: Values) -> Values:
    """The jackknife's, from the measure without each unit or group, and shifted to have the score as mean."""
    return np.asarray(score + (len(without) - 1) * (without.mean() - without))


def _of_means(measure: Measure, runs: Sequence[Scores]) -> Values:
    by_unit = [values_of(measure.name, run) for run in runs]
    units, *others = dict.fromkeys(values.units for values in by_unit)
    if others:
        units = Units.of(dict.fromkeys(itertools.chain(units, *others)))
    return np.array([values.on(units) for values in by_unit], dtype=float)


def _of_counts(measure: Measure, formula: Formula, runs: Sequence[Scores]) -> tuple[Values, Values]:
    first = runs[0].counts[measure.counts_name]
    sums, size = first.totals
    weights = np.random.RandomState(0).random_sample(len(sums))
    step = max(1, SUMS_AT_ONCE // len(sums))
    values = np.empty((len(runs), size))
    signatures, rows_of_units = [], []
    for place, run in enumerate(runs):
        counts = run.counts[measure.counts_name]
        units, rows, row_of_unit = distinct_rows(counts)
        if not counts.has_columns_of(first) or (units != first.units and set(units) != set(first.units)):
            raise SharedTaskError(f"The kind's counts for {measure.name} differ in their units or labels.")
        if units != first.units:
            row_of_unit = row_of_unit[[units.places[unit] for unit in first.units]]
        own = np.array(counts.totals[0], dtype=float)[:, None]
        # Units with the same counts leave the same sums behind, so each distinct row is left out once.
        blocks = (own - rows[start : start + step].toarray().T for start in range(0, rows.shape[0], step))
        without = np.concatenate([formula(block, first.widths, size - 1) for block in blocks])
        values[place] = pseudo_values(formula(own, first.widths, size)[0], without[row_of_unit])
        signatures.append(rows @ weights)
        rows_of_units.append(row_of_unit.astype(np.min_scalar_type(rows.shape[0])))
    distinct = np.unique(np.concatenate(signatures))
    answers = [_places(own, distinct)[rows] for own, rows in zip(signatures, rows_of_units, strict=True)]
    return values, np.array(answers)


def _places(values: Values, distinct: Values) -> Values:
    return np.searchsorted(distinct, values).astype(np.min_scalar_type(len(distinct)))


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
