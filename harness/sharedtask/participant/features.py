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


def interaction_matrices(case: Case) -> tuple[Any, Any]:
    """Task 1B's sparse users × items and items × features matrices."""
    from scipy.sparse import csr_array

    seen, described = case.array("urm-pairs"), case.array("icm-pairs")
    items = 1 + max(seen[:, 1].max(), described[:, 0].max(initial=0))
    urm = csr_array((np.ones(len(seen)), tuple(seen.T)), (1 + seen[:, 0].max(), items))
    return urm, csr_array(
        (np.array(case.array("icm-values")), tuple(described.T)), (items, case.parameters["features"])
    )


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
