"""Exact nearest neighbours. faiss finds them in single precision, and their distances are then refined."""

from typing import Literal

import faiss
import numpy as np
from scipy.spatial.distance import cdist

from sharedtask.reading.arrays import Array, unit_rows

Metric = Literal["l2", "cosine", "canberra", "chebyshev"]
METRICS = {
    "l2": (faiss.METRIC_L2, "sqeuclidean"),
    "cosine": (faiss.METRIC_L2, "cosine"),
    "canberra": (faiss.METRIC_Canberra, "canberra"),
    "chebyshev": (faiss.METRIC_Linf, "chebyshev"),
}
CELLS_AT_ONCE = 32_000_000
QUERIES_AT_ONCE = 4096
# More neighbours than asked for, so that rounding cannot push a true one off the end.
SPARE = 8
# Up to this squared offset, in variances, vectors are searched as they lie, with no centred copies.
NEAR_ORIGIN = 4


def _prepared(vectors: Array, metric: Metric) -> Array:
    if metric == "canberra":
        # faiss divides 0 by 0 where both values are 0. With this in their place, the term is 0.
        return np.where(vectors == 0, np.float32(1e-36), vectors)
    return unit_rows(vectors) if metric == "cosine" else vectors


def _candidates(vectors: Array, queries: Array, count: int, metric: Metric) -> Array:
    asked, code = _prepared(queries, metric), METRICS[metric][0]
    # faiss expands the square, which loses digits far from the origin.
    centre = asked.mean(axis=0) if code == faiss.METRIC_L2 else np.float32(0)
    if metric == "l2" and np.square(centre).sum() <= NEAR_ORIGIN * asked.var(axis=0).sum():
        return np.sort(faiss.knn(asked, vectors, count)[1], axis=1)
    best, step = faiss.ResultHeap(len(queries), count), max(count, CELLS_AT_ONCE // vectors.shape[1])
    for start in range(0, len(vectors), step):
        block = _prepared(vectors[start : start + step], metric) - centre
        distances, rows = faiss.knn(asked - centre, block, min(count, len(block)), code)
        best.add_result(distances, rows + start)
    best.finalize()
    return np.sort(best.I, axis=1)


def nearest(vectors: Array, queries: Array, count: int, metric: Metric) -> tuple[Array, Array]:
    """Each query's distances and rows, nearest first. Ties go to the lower row. The L2 is squared."""
    count = min(count, len(vectors))
    distances, rows = np.empty((len(queries), count)), np.empty((len(queries), count), np.int64)
    for start in range(0, len(queries) if count else 0, QUERIES_AT_ONCE):
        batch = queries[start : start + QUERIES_AT_ONCE]
        for query, found in enumerate(
            _candidates(vectors, batch, min(count + SPARE, len(vectors)), metric), start
        ):
            exact = cdist(queries[query : query + 1], vectors[found], METRICS[metric][1])[0]
            order = np.argsort(exact, kind="stable")[:count]
            distances[query], rows[query] = exact[order], found[order]
    return distances, rows
