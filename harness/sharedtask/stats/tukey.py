"""Tukey's HSD, and the tail of the studentized range for many points at once.

scipy integrates each point by itself, which takes seconds for a table and warns for many runs.
"""

import math
from typing import Any

import numpy as np
from scipy import special

from sharedtask.stats.paired import TIE
from sharedtask.stats.randomised import Values

# The range of any number of runs that fits in memory exceeds this with a chance below 1e-30.
WIDEST = 20.0
KNOTS = 600
NEGLIGIBLE = 1e-16
# The integral is not good far below this, and would come out as 0.
LOWEST_P = 1e-9


def _spline(knots: Values, values: Values) -> Any:
    from scipy.interpolate import CubicSpline

    return CubicSpline(knots, values)


def _normal_range(runs: int) -> Any:
    """The logarithm of the chance that the range of standard normal values exceeds a width."""
    widths = np.linspace(0, WIDEST, KNOTS)
    highest, step = np.linspace(-9, 19, 1401, retstep=True)
    below = special.ndtr(highest)
    density = runs * below ** (runs - 1) * np.exp(-(highest**2) / 2) / np.sqrt(2 * np.pi)
    with np.errstate(divide="ignore"):
        all_within = (runs - 1) * np.log1p(-special.ndtr(highest - widths[:, None]) / below)
    return _spline(widths, np.log(-np.expm1(all_within) @ density * step))


def tail(points: Values, runs: int, freedom: int) -> Values:
    # The estimated standard deviation over the true one, on an even grid of its logarithm.
    lowest = special.gammaincinv(freedom / 2, NEGLIGIBLE) / (freedom / 2)
    highest = special.gammainccinv(freedom / 2, NEGLIGIBLE) / (freedom / 2)
    logs = np.linspace(np.log(lowest) / 2, np.log(highest) / 2, 1500)
    weights = np.exp(freedom * (logs - np.expm1(2 * logs) / 2))
    # Knots are dense where the tail bends, and sparse far out, where few degrees of freedom make it long.
    knots = np.linspace(0, np.arcsinh(max(points.max(initial=0), 1) / 4), KNOTS)
    widths = np.minimum(4 * np.sinh(knots)[:, None] * np.exp(logs), WIDEST)
    tails = np.exp(_normal_range(runs)(widths)) @ weights / weights.sum()
    found = _spline(knots, np.log(np.maximum(tails, NEGLIGIBLE)))(np.arcsinh(points / 4))
    return np.asarray(np.minimum(np.exp(found), 1))


def ranges(scores: Values, pairs: Values) -> tuple[Values, int]:
    """Each pair's studentized range, NaN where nothing varies, and the degrees of freedom.

    The error is that of the two-way ANOVA of units (rows) and runs (columns).
    """
    units, runs = scores.shape
    means = scores.mean(axis=0)
    residuals = scores - means - scores.mean(axis=1, keepdims=True) + scores.mean()
    freedom = (units - 1) * (runs - 1)
    error = math.sqrt(float((residuals**2).sum()) / freedom / units)
    gaps = np.abs(means[pairs[:, 0]] - means[pairs[:, 1]])
    return np.where(gaps < TIE, 0, gaps / error if error > TIE else np.nan), freedom


def p_values(scores: Values, pairs: Values) -> Values:
    points, freedom = ranges(scores, pairs)
    found = np.maximum(tail(np.nan_to_num(points), scores.shape[1], freedom), LOWEST_P)
    found[points == 0] = 1
    found[np.isnan(points)] = np.nan
    return np.asarray(found)
