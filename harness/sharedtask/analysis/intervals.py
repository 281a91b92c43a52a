"""Intervals for a score and for a difference. They stay within the measure's bounds."""

import numpy as np
from scipy import special

from sharedtask.analysis import resampled
from sharedtask.analysis.model import Comparison, Table
from sharedtask.model.records import Measure
from sharedtask.stats.bootstrap import Interval
from sharedtask.stats.randomised import Pair


def _within(ends: Interval | None, lowest: float, highest: float) -> Interval | None:
    return ends and (max(ends[0], lowest), min(ends[1], highest))


def score_interval(table: Table, place: int) -> Interval | None:
    """For the official score of a ranked row."""
    measure = table.official
    if table.is_bootstrapped(measure) and not measure.is_function:
        ends = resampled.interval(table, measure, place) if table.units > 1 else None
    else:
        values = table.sample(measure).values[place]
        ends = table.method.interval(values[~np.isnan(values)])
    return _within(ends, *table.bounds[measure.name])


def _agreeing(ends: Interval, comparison: Comparison, alpha: float, raw: bool) -> Interval:
    """Student's interval can disagree with another test about 0. Its end towards 0 then follows the test."""
    low, high = ends
    p, difference = comparison.p, comparison.difference
    if p is None:
        return ends
    if p >= alpha:
        return (min(low, 0.0), max(high, 0.0)) if raw else ends
    if low > 0 or high < 0 or comparison.direction * difference <= 0:
        return ends
    # Where a normal test with this p would put it.
    near = difference * float(1 - special.ndtri(alpha / 2) / special.ndtri(p / 2))
    return (near, high) if difference > 0 else (low, near)


def difference_interval(
    table: Table, measure: Measure, pair: Pair, comparison: Comparison
) -> Interval | None:
    test = table.test_of(measure)
    if test == "bootstrap" and resampled.shares_draws(table, measure, test):
        ends = resampled.difference_interval(table, measure, pair)
    else:
        ends = table.method.interval(table.sample(measure).paired(*pair))
    lowest, highest = table.bounds[measure.name]
    widest = highest - lowest
    return _within(
        ends and _agreeing(ends, comparison, table.method.alpha, "tukey" not in test), -widest, widest
    )
