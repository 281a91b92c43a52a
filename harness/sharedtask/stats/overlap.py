"""Which of many sets of mistakes are too much alike. docs/fair-play.md has the rule and its evidence."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

# The least share of the better run's mistakes that the other makes too.
THRESHOLD = 0.9
# It must also lie two standard errors above this, so that a few shared mistakes mean nothing.
SURELY_ABOVE = 0.75
# A much worse run makes most of a good one's mistakes without having seen it.
MOST_TIMES_WORSE = 4
# With this many teams, the pair must also leave this many times fewer unshared than its runs usually do.
TEAMS_FOR_USUAL = 5
TIMES_CLOSER = 2
# Past this, all runs are compared on the same random part of the mistakes.
MOST_MISTAKES = 3_000_000
DENSE_COLUMNS = 2000


def _incidence(sets: Sequence[NDArray[np.uint64]]) -> Any:
    every = max(1, -(-sum(map(len, sets)) // MOST_MISTAKES))
    kept = [each[each % np.uint64(every) == 0] for each in sets]
    found, columns = np.unique(np.concatenate(kept), return_inverse=True)
    rows = np.repeat(np.arange(len(kept)), list(map(len, kept)))
    return sparse.csc_array((np.ones(len(rows), np.float32), (rows, columns)), (len(kept), len(found)))


def shared_counts(sets: Sequence[NDArray[np.uint64]]) -> NDArray[np.float32]:
    """How many mistakes each two runs share. The diagonal has each run's own."""
    matrix = _incidence(sets)
    # A sparse product takes the square of a mistake's runs, so the common ones are multiplied as blocks.
    is_common = np.diff(matrix.indptr) > len(sets) / 30
    rare, common = matrix[:, np.flatnonzero(~is_common)], matrix[:, np.flatnonzero(is_common)]
    shared: NDArray[np.float32] = (rare @ rare.T).toarray()
    for start in range(0, common.shape[1], DENSE_COLUMNS):
        block = common[:, start : start + DENSE_COLUMNS].toarray()
        shared += block @ block.T
    return shared


def shares(shared: NDArray[np.float32]) -> NDArray[np.float32]:
    """Of the mistakes of the run that has fewer."""
    own = np.diag(shared)
    return np.asarray(shared / np.maximum(np.minimum.outer(own, own), 1))


def are_alike(shared: NDArray[np.float32]) -> NDArray[np.bool_]:
    own, share = np.diag(shared), shares(shared)
    fewer = np.maximum(np.minimum.outer(own, own), 1)
    standard_error = np.sqrt(SURELY_ABOVE * (1 - SURELY_ABOVE) / fewer)
    is_high = share >= np.maximum(THRESHOLD, SURELY_ABOVE + 2 * standard_error)
    return np.asarray(is_high & (np.maximum.outer(own, own) <= MOST_TIMES_WORSE * fewer))


def usual_shares(shared: NDArray[np.float32], teams: NDArray[np.int_]) -> NDArray[np.float32]:
    """Each run's median share with other teams' runs, or 0 where too few teams have any mistakes."""
    share, counted = shares(shared), np.diag(shared) > 0
    if len(set(teams[counted])) < TEAMS_FOR_USUAL:
        return np.zeros(len(teams), np.float32)
    return np.array(
        [np.median(row[counted & (teams != team)]) for row, team in zip(share, teams, strict=True)]
    )


def stand_out(shared: NDArray[np.float32], usual: NDArray[np.float32]) -> NDArray[np.bool_]:
    is_unusual = TIMES_CLOSER * (1 - shares(shared)) < 1 - np.maximum.outer(usual, usual)
    return np.asarray(are_alike(shared) & is_unusual)
