"""What the feature selection baselines share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sharedtask.participant.case import Case


def training_rows(case: Case, most: int = 100_000) -> tuple[NDArray[Any], NDArray[Any]]:
    """Evenly spaced training rows and their labels, with each missing value as its feature's median."""
    features, labels = case.array("train-features"), case.array("train-labels")
    step = -(-len(labels) // most)
    rows = np.array(features[::step], dtype=np.float64)
    for column in rows.T:
        if (missing := np.isnan(column)).any():
            column[missing] = 0 if missing.all() else np.median(column[~missing])
    return rows, np.array(labels[::step])


def binned(features: NDArray[Any], bins: int = 10) -> NDArray[Any]:
    """Each feature as the number of its quantile."""
    edges = np.quantile(features, np.linspace(0, 1, bins + 1)[1:-1], axis=0)
    return np.stack(
        [np.searchsorted(np.unique(e), c) for e, c in zip(edges.T, features.T, strict=True)], axis=1
    )


def mutual_information(first: NDArray[Any], second: NDArray[Any]) -> float:
    """In nats, between two columns of small whole numbers."""

    def entropy(values: NDArray[Any]) -> float:
        counts = np.bincount(values)
        shares = counts[counts > 0] / len(values)
        return float(-(shares * np.log(shares)).sum())

    return entropy(first) + entropy(second) - entropy(first * (int(second.max()) + 1) + second)
