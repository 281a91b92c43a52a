"""Normalised accuracy."""

from typing import Any

from numpy.typing import NDArray


def nacc(truth: NDArray[Any], predicted: NDArray[Any]) -> float | None:
    """(TPR + TNR) / 2 of two rows of 0 and 1. None where the truth has only one class."""
    relevant = truth == 1
    if relevant.all() or not relevant.any():
        return None
    return float(predicted[relevant].mean() + 1 - predicted[~relevant].mean()) / 2
