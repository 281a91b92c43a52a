"""An embedded dataset: search by image in scikit-learn's handwritten digits."""

import numpy as np

from sharedtask.kinds.splits import shuffled
from sharedtask.quantumclef.kinds.ranking_features.letor import Rows
from sharedtask.reading.arrays import Array

QUERIES = (150, 60, 150)
CANDIDATES = 30


def rows(part: int, seed: int) -> list[Rows]:
    """Training (0), validation (1) or test (2) rows. The parts share no image."""
    from sklearn.datasets import load_digits

    digits = load_digits()
    images = digits.images.astype(np.int64)
    own = shuffled(range(len(images)), seed)[part::3]
    queries, collection = own[: QUERIES[part]], own[QUERIES[part] :]
    found = np.array([shuffled(collection, f"{seed}:{query}")[:CANDIDATES] for query in queries]).ravel()
    asked = np.repeat(queries, CANDIDATES)
    relevant = digits.target[asked] == digits.target[found]
    return [Rows(_features(images[asked], images[found]), relevant.astype(np.int32), asked.astype(str))]


def _features(query: Array, image: Array) -> Array:
    """40 features, in whole numbers so that every machine gets the same."""
    gap = np.abs(query - image)
    halves = (slice(0, 4), slice(4, 8))
    ink_gap = query.sum((1, 2)) - image.sum((1, 2))
    regions = [
        *(gap[:, rows, columns].sum((1, 2)) for rows in halves for columns in halves),
        *gap.sum(2).T,
        *gap.sum(1)[:, 1:7].T,
    ]
    profiles = [np.abs(query.sum(axis) - image.sum(axis)).sum(1) for axis in (1, 2)]
    redundant = [
        *((gap[:, rows, columns] ** 2).sum((1, 2)) for rows in halves for columns in halves),
        *((gap[:, rows] > 8).sum((1, 2)) for rows in halves),
    ]
    weak = [
        ink_gap,
        np.abs(ink_gap),
        gap.max((1, 2)),
        image.sum((1, 2)),
        query.sum((1, 2)),
        (image > 8).sum((1, 2)),
        np.abs(image - image[:, :, ::-1]).sum((1, 2)),
        gap[:, :, 7].sum(1),
        *(gap[:, row, column] for row, column in ((0, 3), (1, 1), (3, 3), (4, 4), (6, 6), (7, 1))),
    ]
    return np.stack([*regions, *profiles, *redundant, *weak], axis=1)
