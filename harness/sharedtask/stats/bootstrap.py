"""Tests and intervals from bootstrap resamples.

With few units, resamples vary less than new samples would, and the plain bootstrap rejects too often. All
levels are therefore corrected by the amount that turns a normal test of a mean into Student's.
"""

import math

import numpy as np
from scipy import special

from sharedtask.stats.randomised import Values

Interval = tuple[float, float]


def corrected_level(alpha: float, units: int) -> float:
    """The share of resamples to leave outside an interval that should miss with the probability alpha."""
    return float(2 * special.ndtr(special.stdtrit(units - 1, alpha / 2) * math.sqrt(units / (units - 1))))


def _deviations(difference: float, resampled: Values) -> Values:
    """An undefined resample counts as far away."""
    return np.asarray(np.nan_to_num(np.abs(resampled - difference), nan=np.inf))


def p_value(difference: float, resampled: Values, units: int, randomised: float = 0) -> float | None:
    """Two-sided: how often a resampled difference is as far from the observed one as that is from 0.

    No resample can show a run wrong on a rare class whose few items it got right, so the bootstrap rejects
    too often there. The result is therefore never below `randomised`, the randomisation test's p.
    """
    if units < 2 or math.isnan(difference):
        return None
    as_far = int((_deviations(difference, resampled) >= abs(difference) * (1 - 1e-9) - 1e-12).sum())
    share = (as_far + 1) / (len(resampled) + 1)
    student = special.ndtri(share / 2) * math.sqrt((units - 1) / units)
    return max(float(2 * special.stdtr(units - 1, student)), float(randomised))


def difference_interval(difference: float, resampled: Values, units: int, alpha: float) -> Interval | None:
    """Centred on the observed difference, as the test is. None where the units are too few."""
    if units < 2 or math.isnan(difference):
        return None
    outside = int(corrected_level(alpha, units) * (len(resampled) + 1))
    if not outside:
        return None
    half = float(np.sort(_deviations(difference, resampled))[-outside])
    return (difference - half, difference + half) if math.isfinite(half) else None


def value_interval(resampled: Values, units: int, alpha: float) -> Interval | None:
    """The percentile interval of one run's value, which stays within the measure's range."""
    if units < 2 or np.isnan(resampled).any():
        return None
    outside = int(corrected_level(alpha, units) / 2 * (len(resampled) + 1))
    ordered = np.sort(resampled)
    return (float(ordered[outside - 1]), float(ordered[-outside])) if outside else None
