"""Every run against every other, and the letters that sum it up."""

import itertools
import math
import string
from collections.abc import Collection, Sequence

import numpy as np

from sharedtask.spec import Correction
from sharedtask.stats.corrections import adjust
from sharedtask.stats.paired import TIE, Method, differences
from sharedtask.stats.randomised import Pair, Values, randomised_tukey_p_values, sign_flip_p_values


def tukey_p_values(scores: Values, pairs: Sequence[Pair]) -> list[float | None]:
    """Tukey's HSD, with the error of the two-way ANOVA of units (rows) and runs (columns)."""
    from scipy.stats import studentized_range

    units, runs = scores.shape
    means = scores.mean(axis=0)
    residuals = scores - means - scores.mean(axis=1, keepdims=True) + scores.mean()
    freedom = (units - 1) * (runs - 1)
    error = math.sqrt(float((residuals**2).sum()) / freedom / units)

    def p_value(gap: float) -> float | None:
        if gap < TIE:
            return 1.0
        # The integral is good to about 1e-12, and would otherwise come out as 0.
        return max(float(studentized_range.sf(gap / error, runs, freedom)), 1e-12) if error > TIE else None

    return [p_value(abs(means[first] - means[second])) for first, second in pairs]


def adjusted_p_values(scores: Values, method: Method, correction: Correction) -> dict[Pair, float | None]:
    """For each pair of columns, the lower first. Tukey's tests need no further correction."""
    pairs = list(itertools.combinations(range(scores.shape[1]), 2))
    found: Sequence[float | None]
    if len(scores) < 2 or not pairs:
        found = [None] * len(pairs)
    elif method.test == "tukey":
        found = tukey_p_values(scores, pairs)
    elif method.test == "randomised-tukey":
        found = randomised_tukey_p_values(scores, pairs, method.permutations)
    elif method.test == "randomisation":
        found = adjust(sign_flip_p_values(scores, pairs, method.permutations), correction)
    else:
        found = adjust(
            [method.p_value(differences(scores[:, i], scores[:, j])) for i, j in pairs], correction
        )
    return dict(zip(pairs, found, strict=True))


def group_letters(runs: int, differing: Collection[Pair]) -> list[list[str]]:
    """Letters for each run, such that two runs share one exactly when they do not differ."""
    alike = np.ones((runs, runs), dtype=bool)
    for first, second in differing:
        alike[first, second] = alike[second, first] = False
    covered = np.zeros_like(alike)
    groups: list[list[int]] = []
    for first in range(runs):
        while len(left := np.flatnonzero(alike[first] & ~covered[first])):
            members, fitting = [], alike[first] & alike[left[0]]
            for candidate in range(runs):
                if fitting[candidate]:
                    members.append(candidate)
                    fitting = fitting & alike[candidate]
            covered[np.ix_(members, members)] = True
            groups.append(members)
    names = [
        string.ascii_lowercase[n % 26] + (str(n // 26 + 1) if n >= 26 else "") for n in range(len(groups))
    ]
    return [
        [name for name, group in zip(names, sorted(groups), strict=True) if run in group]
        for run in range(runs)
    ]
