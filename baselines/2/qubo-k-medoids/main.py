"""k-medoids as a QUBO, over few enough candidates to fit a QPU."""

import faiss
import numpy as np

from sharedtask.participant import Case
from sharedtask.participant.clusters import answer_with, assign, medoids, unit_documents
from sharedtask.participant.qubo import select

CANDIDATES = 100


def costs(candidates, documents, size):
    """Medoids should be close to the documents, and far from each other."""
    return -(candidates @ documents.mean(axis=0)), candidates @ candidates.T / size


if __name__ == "__main__":
    case = Case()
    documents, size = unit_documents(case), case.parameters["clusters"]
    count = min(len(documents), max(CANDIDATES, 2 * size))
    means = faiss.Kmeans(documents.shape[1], count, spherical=True, seed=case.seed, min_points_per_centroid=1)
    means.train(documents)
    candidates = documents[medoids(documents, assign(documents, means.centroids))]
    # Rounded, so that twins on different machines solve the same QUBO.
    linear, pairs = (np.round(part.astype(float), 6) for part in costs(candidates, documents, size))
    answer_with(case, documents, candidates[select(linear, pairs, size, num_reads=100)])
