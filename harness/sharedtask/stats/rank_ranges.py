"""The ranks that each run may truly have. `ahead` is true at [i, j] where run i is shown to beat run j."""

from collections.abc import Sequence

import numpy as np

from sharedtask.stats.randomised import Values


def _bounds(ahead: Values) -> tuple[Values, Values]:
    return 1 + ahead.sum(axis=0), len(ahead) - ahead.sum(axis=1)


def told_apart_by_mean_rank(by_dataset: Sequence[Values]) -> Values:
    """True where run i has the better mean rank under all rankings that the datasets' claims allow."""
    most_behind = np.zeros(by_dataset[0].shape, dtype=int)
    for ahead in by_dataset:
        best, worst = _bounds(ahead)
        behind = worst[:, None] - best[None, :]
        most_behind += np.where(ahead, np.minimum(behind, -1), behind)
    return np.asarray(most_behind < 0)


def rank_ranges(ahead: Values) -> list[tuple[int, int]]:
    """The best and the worst rank of each run, for runs in the order of their scores."""
    # Where runs are defined on different units, a pair's test can contradict the order of the table.
    ahead = np.triu(ahead, 1)
    best, worst = _bounds(ahead)
    # So that the ranges that start at 1 are exactly those of the runs that cannot be told from the first.
    best[~ahead[0]] = 1
    return list(zip(best.tolist(), worst.tolist(), strict=True))
