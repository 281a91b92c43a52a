"""Adjusting a family of p-values for the number of tests."""

import math
from collections.abc import Sequence

import numpy as np

from sharedtask.model.spec import Correction
from sharedtask.stats.randomised import Values


def adjusted(p_values: Values, correction: Correction, tests: int = 0) -> Values:
    """A test that could not be made is NaN, and does not count in the family.

    `tests` is the size of the family, where these were chosen from more. The others count as p = 1.
    """
    made = int((~np.isnan(p_values)).sum())
    size = float(max(tests, made))
    places = np.argsort(p_values)[:made]
    ascending = p_values[places]
    if correction == "holm":
        ascending = np.maximum.accumulate(ascending * (size - np.arange(made)))
    elif correction == "bonferroni":
        ascending = ascending * size
    elif correction == "bh":
        ascending = np.minimum.accumulate((ascending * size / np.arange(1, made + 1))[::-1])[::-1]
    found = np.full(len(p_values), np.nan)
    found[places] = np.minimum(ascending, 1)
    return found


def adjust(p_values: Sequence[float | None], correction: Correction) -> list[float | None]:
    """Like `adjusted`, with None for a test that could not be made."""
    found = adjusted(np.array(p_values, dtype=float), correction)
    return [None if math.isnan(p) else p for p in found.tolist()]
