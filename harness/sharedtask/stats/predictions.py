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


def _ranks(levels: Any) -> Any:
    """Equal values share the mean of their ranks."""
    sizes = np.bincount(levels)
    return (np.cumsum(sizes) - (sizes - 1) / 2)[levels]


def spearman(truth: Any, predicted: Any) -> OnRows:
    order = np.argsort(predicted)
    first, second = _levels(truth[order]), _levels(predicted[order])

    def on_rows(kept: Any) -> float | None:
        kept = kept[order]
        return _correlation(_ranks(first[kept]), _ranks(second[kept]))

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


def _area_under_roc(positives: Any, negatives: Any) -> float | None:
    """Both count the items at each distinct score, from the highest down. A tie counts a half."""
    pairs = positives.sum() * negatives.sum()
    return float((negatives * (np.cumsum(positives) - positives / 2)).sum() / pairs) if pairs else None


def _average_precision(positives: Any, negatives: Any) -> float | None:
    if not positives.any():
        return None
    precision = np.cumsum(positives) / np.maximum(np.cumsum(positives + negatives), 1)
    return float((positives * precision).sum() / positives.sum())


def _by_class(of_counts: Callable[[Any, Any], float | None], truth: Any, predicted: Any) -> OnRows:
    """Both have a column for each class. The mean is over the classes that have a value."""
    columns = []
    for is_member, scores in zip(truth.T, predicted.T, strict=True):
        order = np.argsort(-scores)
        columns.append((order, is_member[order], _levels(-scores[order])))

    def on_rows(kept: Any) -> float | None:
        values = []
        for order, is_member, levels in columns:
            present = kept[order]
            positives = np.bincount(levels, present & is_member)
            values.append(of_counts(positives, np.bincount(levels, present) - positives))
        defined = [value for value in values if value is not None]
        return sum(defined) / len(defined) if defined else None

    return on_rows


def auc(truth: Any, predicted: Any) -> OnRows:
    return _by_class(_area_under_roc, truth, predicted)


def average_precision(truth: Any, predicted: Any) -> OnRows:
    return _by_class(_average_precision, truth, predicted)
