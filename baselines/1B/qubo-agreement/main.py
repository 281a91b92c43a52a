"""A QUBO that keeps the features on which content similarity agrees with collaborative similarity."""

import numpy as np

from sharedtask.participant import Case
from sharedtask.participant.features import interaction_matrices
from sharedtask.participant.qubo import select


def costs(urm, icm, size):
    """Over pairs of items that share features: collaborative cosine beyond what chance would give."""
    taste = urm / np.sqrt(np.maximum(urm.sum(axis=0), 1))
    has = (icm > 0).astype(float)
    listened = taste.sum(axis=0) > 0
    # For features f and g, the sum of the cosines between two different items, one with f and one with g.
    profile = taste @ has
    together = (profile.T @ profile - has[listened].T @ has[listened]).toarray()
    counts = has.sum(axis=0)
    pairs = np.outer(counts, counts) - (has.T @ has).toarray()
    items = icm.shape[0]
    chance = ((taste.sum(axis=1) ** 2).sum() - listened.sum()) / max(1, items * (items - 1))
    agreement = (together - chance * pairs) / np.maximum(np.sqrt(np.outer(counts, counts)), 1)
    # Features that agree with each other find the same neighbours, so a pair gains less than its parts.
    return -np.diag(agreement), agreement / max(1, size - 1)


if __name__ == "__main__":
    case = Case()
    size = case.wanted(case.parameters["features"])
    case.answer(select(*costs(*interaction_matrices(case), size), size, num_reads=100))
