"""Resampling for any function of summed counts. One matrix product serves all runs and measures.

The draws depend on the number of units alone, so a run's results do not change when others join the table.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sharedtask.stats.randomised import Pair, Values

# Sums with the counts on the first axis, to values with the remaining axes. NaN is undefined.
Statistic = Callable[[Values], Values]
WEIGHTS_AT_ONCE = 2_000_000
# Small enough for a formula's intermediate results to stay in the processor's cache.
SUMS_AT_ONCE = 100_000
# The share of cells that are not 0 from which a dense product is faster, also on a busy machine.
DENSE_FROM = 0.2
EXACT_IN_SINGLE_PRECISION = 2**24
# Two values that are this close differ by rounding alone.
LEAST_SLACK = 1e-15


def _swaps(units: int, rounds: int, exact: bool, step: int) -> Iterator[Values]:
    """Blocks of units × rounds, with 1 where two runs exchange a unit. `sign_flip_p_values` draws alike."""
    random = np.random.RandomState(0)
    unit = np.arange(units)
    for start in range(0, rounds, step):
        size = min(step, rounds - start)
        if exact:
            yield (np.arange(start, start + size) >> unit[:, None]) & 1
        else:
            words = random.randint(0, 2**32, (size, -(-units // 32)), dtype=np.uint32).astype("<u4")
            octets = np.ascontiguousarray(words.view(np.uint8).T)
            bits = (octets[:, None] >> np.arange(7, -1, -1, dtype=np.uint8)[:, None]) & 1
            yield bits.reshape(-1, size)[:units]


def _draws(units: int, rounds: int, step: int, seed: int) -> Iterator[Values]:
    """Blocks of units × rounds, with the number of times that each unit is drawn."""
    random = np.random.RandomState(seed)
    for start in range(0, rounds, step):
        size = min(step, rounds - start)
        drawn = random.randint(0, units, (size, units), dtype=np.int32)
        times = np.empty((size, units), dtype=np.float32)
        for row, chosen in zip(times, drawn, strict=True):
            row[:] = np.bincount(chosen, minlength=units)
        yield times.T


class Resampler:
    """The counts of several runs on the same units, each a sparse matrix of units × counts."""

    def __init__(self, runs: Sequence[Any]) -> None:
        self._runs = runs
        self.units, self._width = runs[0].shape
        self.sums: Values = np.stack([run.sum(axis=0) for run in runs], axis=1).astype(float)
        """Counts × runs."""

    @cached_property
    def _stacked(self) -> Any:
        """The first run, then each run less the first. Runs agree on most units, so little is left."""
        from scipy import sparse

        first = self._runs[0]
        # By columns, so that a product reads each unit's weights once.
        stacked = sparse.vstack([first.T, *((run - first).T for run in self._runs)], format="csc")
        whole = bool((stacked.data % 1 == 0).all())
        if whole and np.abs(stacked.data).max(initial=0) * self.units < EXACT_IN_SINGLE_PRECISION:
            stacked = stacked.astype(np.float32)
        return stacked.toarray() if stacked.nnz > DENSE_FROM * np.prod(stacked.shape) else stacked

    @property
    def _step(self) -> int:
        return max(8, WEIGHTS_AT_ONCE // max(self.units, self.sums.size, 1))

    def _weighted(self, matrix: Any, weights: Values) -> Values:
        """Counts × runs × rounds."""
        sums = matrix @ np.ascontiguousarray(weights, dtype=matrix.dtype)
        by_run = sums.reshape(-1, self._width, weights.shape[1])
        return np.ascontiguousarray(by_run.transpose(1, 0, 2), dtype=float)

    def bootstrap(self, statistics: Sequence[Statistic], rounds: int, seed: int = 0) -> list[Values]:
        """For each statistic, rounds × runs. A round draws units with replacement, the same for all runs."""
        blocks: list[list[Values]] = [[] for _ in statistics]
        for weights in _draws(self.units, rounds, self._step, seed):
            weighted = self._weighted(self._stacked, weights)
            sums = weighted[:, :1] + weighted[:, 1:]
            for found, statistic in zip(blocks, statistics, strict=True):
                found.append(statistic(sums).T)
        return [np.concatenate(found) for found in blocks]

    def randomisation(self, statistics: Sequence[Statistic], pairs: Sequence[Pair], rounds: int) -> Values:
        """Two-sided p, statistics × pairs, with NaN where a run's value is undefined.

        The test is exact where all ways to exchange units fit in `rounds`.
        """
        exact = self.units < 64 and 2**self.units <= rounds
        first, second = np.array(pairs, dtype=int).reshape(-1, 2).T
        observed = np.array([statistic(self.sums) for statistic in statistics])
        # A difference that falls short of the observed one by rounding alone counts as equal to it.
        slack = 1e-11 * np.fmax(np.abs(observed[:, first]), np.abs(observed[:, second])) + LEAST_SLACK
        threshold = np.abs(observed[:, first] - observed[:, second]) - slack
        as_extreme = np.zeros(threshold.shape)
        differences = self._stacked[self._width :]
        for swaps in _swaps(self.units, 2**self.units if exact else rounds, exact, self._step):
            swapped = self._weighted(differences, swaps)
            at_once = max(1, SUMS_AT_ONCE // swapped[:, 0].size)
            for start in range(0, len(first), at_once):
                part = slice(start, start + at_once)
                moved = swapped[:, second[part]] - swapped[:, first[part]]
                one, other = self.sums[:, first[part], None] + moved, self.sums[:, second[part], None] - moved
                for place, statistic in enumerate(statistics):
                    # A round with an undefined value counts against significance.
                    smaller = np.abs(statistic(one) - statistic(other)) < threshold[place, part, None]
                    as_extreme[place, part] += (~smaller).sum(axis=1)
        p = as_extreme / 2**self.units if exact else (as_extreme + 1) / (rounds + 1)
        return np.where(np.isnan(threshold), np.nan, p)
