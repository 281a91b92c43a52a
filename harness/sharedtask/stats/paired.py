"""Tests and intervals on two runs' differences, unit by unit."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from sharedtask.model.spec import TestName
from sharedtask.stats import bootstrap, sign_flip
from sharedtask.stats.randomised import Values, sign_flip_p_values
from sharedtask.stats.resampling import Resampler

# Differences below this are rounding, not results.
TIE = 1e-12
POWER = 0.8


def differences(first: Values, second: Values) -> Values:
    found = first - second
    return np.where(np.abs(found) < TIE, 0.0, found)


@dataclass(frozen=True)
class Method:
    """How one table tests. `test_to_train` is given for scores by fold, which are not independent."""

    test: TestName
    alpha: float = 0.05
    test_to_train: float | None = None
    permutations: int = 10_000

    def standard_error(self, values: Values) -> float | None:
        """Of the mean, with Nadeau and Bengio's correction under the tests for folds."""
        if len(values) < 2:
            return None
        overlap = self.test_to_train if self.test in ("corrected-t", "5x2cv") else None
        return math.sqrt(float(values.var(ddof=1)) * (1 / len(values) + (overlap or 0)))

    def p_value(self, found: Values) -> float | None:
        """Two-sided. None where the test is undefined: one unit, or differences that never vary."""
        if not found.any():
            return 1.0 if len(found) else None
        if len(found) < 2:
            return None
        if self.test == "sign-flip":
            return float(sign_flip.p_values(found[None])[0])
        if self.test == "randomisation":
            return self._randomised(found)
        if self.test == "bootstrap":
            return bootstrap.p_value(found.mean(), self._means(found), len(found), self._randomised(found))
        if self.test == "wilcoxon":
            from scipy.stats import wilcoxon

            # Rounded, so that equal differences share a rank.
            return float(wilcoxon(np.round(found[found != 0], 12)).pvalue)
        if self.test == "5x2cv":
            noise = _within_repetitions(found)
            return float(special.fdtrc(10, 5, (found**2).sum() / noise)) if noise else None
        error = self.standard_error(found)
        if not error or error < TIE:
            return None
        return float(2 * special.stdtr(len(found) - 1, -abs(found.mean()) / error))

    def _randomised(self, found: Values) -> float:
        return sign_flip_p_values(np.stack([found, np.zeros_like(found)], 1), [(0, 1)], self.permutations)[0]

    def _means(self, values: Values) -> Values:
        """Of bootstrap resamples."""
        from scipy import sparse

        resampler = Resampler([sparse.csr_array(values[:, None])])
        return resampler.bootstrap([lambda sums: sums[0] / len(values)], self.permutations)[0][:, 0]

    def direction(self, found: Values) -> int:
        """The sign of the difference that the test speaks for, which is not always the mean's."""
        if self.test == "wilcoxon" and found.any():
            from scipy.stats import rankdata

            changed = np.round(found[found != 0], 12)
            return int(np.sign(np.sign(changed) @ rankdata(np.abs(changed))))
        return int(np.sign(found.sum()))

    def interval(self, values: Values) -> tuple[float, float] | None:
        """For the mean, at the level 1 - alpha."""
        mean, error = float(values.mean()) if len(values) else 0.0, self.standard_error(values)
        if error is None:
            return None
        if self.test == "bootstrap":
            return bootstrap.difference_interval(mean, self._means(values), len(values), self.alpha)
        if self.test == "5x2cv":
            if len(values) != 10:
                return None
            # The shifts that the F test would not reject. It may reject all.
            room = (
                special.fdtri(10, 5, 1 - self.alpha) * _within_repetitions(values)
                - ((values - mean) ** 2).sum()
            )
            if room < -TIE:
                return None
            half = math.sqrt(max(room, 0) / 10)
        else:
            half = float(special.stdtrit(len(values) - 1, 1 - self.alpha / 2)) * error
        return mean - half, mean + half

    def non_inferiority_p(self, gains: Values, margin: float) -> float | None:
        """One-sided t-test of the hypothesis that the run is worse by the margin or more."""
        error = self.standard_error(gains)
        if error is None:
            return None
        if error < TIE:
            return None if gains.any() else 0.0
        return float(special.stdtr(len(gains) - 1, -(gains.mean() + margin) / error))

    def detectable(self, found: Values, tests: int) -> float | None:
        """The true difference that a t-test at alpha / tests finds with 80% power."""
        error = self.standard_error(found)
        if not error or error < TIE:
            return None
        freedom = len(found) - 1
        critical = special.stdtrit(freedom, 1 - self.alpha / tests / 2)
        shift = float(special.nctdtrinc(freedom, 1 - POWER, critical))
        return shift * error if math.isfinite(shift) else None


def _within_repetitions(values: Values) -> float:
    """The denominator of Alpaydin's F, for ten values with each repetition's two folds together."""
    if len(values) != 10:
        return 0.0
    return float((differences(values[0::2], values[1::2]) ** 2).sum())


def effect_size(found: Values) -> float | None:
    """Cohen's d_z: the mean difference in standard deviations of the differences."""
    if len(found) and not found.any():
        return 0.0
    spread = float(found.std(ddof=1)) if len(found) > 1 else 0.0
    return float(found.mean()) / spread if spread > TIE else None
