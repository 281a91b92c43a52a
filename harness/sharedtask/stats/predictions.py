"""Measures of numbers and of probabilities. Each sorts once, and gives a function of a mask of the rows.

None stands for a value that is undefined, such as the correlation with a constant.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

OnRows = Callable[[Any], float | None]
# scikit-learn's bound, for which one confident mistake costs 36.04.
LEAST_PROBABILITY = float(np.finfo(float).eps)


def rmse(truth: Any, predicted: Any) -> OnRows:
    squares = (truth - predicted) ** 2
    return lambda kept: math.sqrt(squares[kept].mean())


def r2(truth: Any, predicted: Any) -> OnRows:
    squares = (truth - predicted) ** 2
    return lambda kept: 1 - squares[kept].mean() / truth[kept].var() if np.ptp(truth[kept]) else None


def _correlation(first: Any, second: Any) -> float | None:
    if not (np.ptp(first) and np.ptp(second)):
        return None
    first, second = first - first.mean(), second - second.mean()
    lengths = math.sqrt((first * first).sum()) * math.sqrt((second * second).sum())
    return float(np.clip((first * second).sum() / lengths, -1, 1))


def pearson(truth: Any, predicted: Any) -> OnRows:
    return lambda kept: _correlation(truth[kept], predicted[kept])


def _levels(values: Any) -> Any:
    """Each value's place among the distinct values."""
    return np.unique(values, return_inverse=True)[1]


class _Ranking:
    """Values in their order, and their ranks when some rows are left out. Equal values share a rank."""

    def __init__(self, values: Any) -> None:
        self.order = np.argsort(values)
        self.place_of_row = np.empty_like(self.order)
        self.place_of_row[self.order] = np.arange(len(values))
        ordered = values[self.order]
        # At each place, where the values that are equal to its own start and end.
        self._starts = np.searchsorted(ordered, ordered, side="left")
        self._ends = np.searchsorted(ordered, ordered, side="right")
        self._doubled = (self._starts + self._ends).astype(float)

    def centred(self, left_out: Any) -> Any:
        """At each place, twice the rank less twice the mean rank, which is whole. It is 0 if left out."""
        places, size = self.place_of_row[left_out], len(self.order)
        # A row that is left out lowers the ranks of its equals by a half, and all later ones by 1.
        steps = np.sort(np.concatenate([[0, size], self._starts[places], self._ends[places]]))
        lowered = np.repeat(np.arange(len(steps) - 1.0) + size - len(places), np.diff(steps))
        found = np.subtract(self._doubled, lowered, out=lowered)
        found[places] = 0
        return found


def _dot(first: Any, second: Any) -> float:
    """Not by BLAS, whose threads would compete with those that score other runs."""
    return float(np.einsum("i,i", first, second))


def spearman(truth: Any, predicted: Any) -> OnRows:
    true, given = _Ranking(truth), _Ranking(predicted)
    in_given_order = true.place_of_row[given.order]

    def on_rows(kept: Any) -> float | None:
        left_out = np.flatnonzero(~kept)
        first, second = true.centred(left_out).take(in_given_order), given.centred(left_out)
        lengths = math.sqrt(_dot(first, first)) * math.sqrt(_dot(second, second))
        return min(max(_dot(first, second) / lengths, -1), 1) if lengths else None

    return on_rows


def kendall(truth: Any, predicted: Any) -> OnRows:
    """Kendall's tau-b."""
    from scipy.stats import kendalltau

    # scipy sorts by both, which is quick for rows that are sorted already.
    order = np.argsort(predicted)
    first, second = truth[order], predicted[order]

    def on_rows(kept: Any) -> float | None:
        kept = kept[order]
        if not (np.ptp(first[kept]) and np.ptp(second[kept])):
            return None
        return float(
            kendalltau(first[kept], second[kept], method="asymptotic" if kept.sum() > 2 else "auto")[0]
        )

    return on_rows


def _area_under_roc(is_member: Any, scores: Any) -> OnRows:
    """From the members' ranks, as Mann and Whitney's U. A tie counts a half."""
    ranking = _Ranking(scores)
    members = is_member[ranking.order].astype(float)

    def on_rows(kept: Any) -> float | None:
        positives = np.count_nonzero(is_member & kept)
        pairs = int(positives) * int(np.count_nonzero(kept) - positives)
        lead = _dot(ranking.centred(np.flatnonzero(~kept)), members)
        return (pairs + lead) / (2 * pairs) if pairs else None

    return on_rows


def _average_precision(is_member: Any, scores: Any) -> OnRows:
    order = np.argsort(-scores)
    members, levels = is_member[order], _levels(-scores[order])

    def on_rows(kept: Any) -> float | None:
        present = kept[order]
        positives = np.bincount(levels, present & members)
        if not positives.any():
            return None
        precision = np.cumsum(positives) / np.maximum(np.cumsum(np.bincount(levels, present)), 1)
        return float((positives * precision).sum() / positives.sum())

    return on_rows


def _by_class(of_class: Callable[[Any, Any], OnRows], truth: Any, predicted: Any) -> OnRows:
    """Both have a column for each class. The mean is over the classes that have a value."""
    classes = list(map(of_class, np.ascontiguousarray(truth.T), predicted.T))

    def on_rows(kept: Any) -> float | None:
        defined = [value for each in classes if (value := each(kept)) is not None]
        return sum(defined) / len(defined) if defined else None

    return on_rows


def auc(truth: Any, predicted: Any) -> OnRows:
    return _by_class(_area_under_roc, truth, predicted)


def average_precision(truth: Any, predicted: Any) -> OnRows:
    return _by_class(_average_precision, truth, predicted)
