"""A content-based ItemKNN on the selected features, computed a block of rows at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from sharedtask.model.records import UnitScores
from sharedtask.quantumclef.kinds.recommendation_features.interactions import Interactions
from sharedtask.reading.arrays import Array
from sharedtask.retrieval.measures.ranking import score_rankings

CELLS_AT_ONCE = 500_000
# Equal sums can differ in their last bits with the order of their terms, and must still be ties.
DECIMALS = 12


def _blocks(rows: Array, width: int) -> Iterator[Array]:
    step = max(1, CELLS_AT_ONCE // max(width, 1))
    return (rows[start : start + step] for start in range(0, len(rows), step))


def _highest(values: Array, count: int) -> Array:
    """The places of the highest values, best first. Ties go to the lower place."""
    # Partitioning is slow where most values are equal, so the maxima of groups give a floor instead.
    groups = 4 * count
    maxima = values[: len(values) // groups * groups].reshape(-1, groups).max(axis=0, initial=-np.inf)
    floor = np.sort(maxima)[-count]
    above = np.flatnonzero(values > floor)
    best = above[np.argsort(-values[above], kind="stable")[:count]]
    return (
        best if len(best) == count else np.append(best, np.flatnonzero(values == floor)[: count - len(best)])
    )


def _neighbours(icm: csr_array, count: int, shrink: float) -> csr_array:
    """Each item's row holds its nearest items' similarities."""
    described = np.flatnonzero(np.diff(icm.indptr))
    content = icm[described]
    squares, by_feature = (content * content).sum(axis=1), content.T.tocsr()
    alike = defaultdict(list)
    for item in range(len(described)):
        span = slice(content.indptr[item], content.indptr[item + 1])
        alike[content.indices[span].tobytes(), content.data[span].tobytes()].append(item)
    groups = list(alike.values())
    columns, weights = [described[:0]] * icm.shape[0], [np.empty(0)] * icm.shape[0]
    # Items with the same features have the same similarities, which are computed once.
    for block in _blocks(np.arange(len(groups)), len(described)):
        products = content[[groups[group][0] for group in block]] @ by_feature
        for group, shared in zip(block, products.toarray(), strict=True):
            # One root of the product, since a product of roots would break exact ties by its rounding.
            similarities = shared / (np.sqrt(squares[groups[group][0]] * squares) + shrink)
            nearest = _highest(similarities, count + 1)
            for item in groups[group]:
                others = nearest[nearest != item][:count]
                columns[described[item]], weights[described[item]] = described[others], similarities[others]
    starts = np.cumsum([0, *map(len, columns)])
    return csr_array((np.concatenate(weights), np.concatenate(columns), starts), (icm.shape[0], icm.shape[0]))


def _items(matrix: csr_array, user: int) -> Array:
    return np.asarray(matrix.indices[matrix.indptr[user] : matrix.indptr[user + 1]])


def score_features(
    data: Interactions,
    features: Sequence[int],
    measures: Sequence[str],
    *,
    neighbours: int,
    shrink: float,
    length: int,
) -> UnitScores:
    weights = _neighbours(data.icm[:, list(features)], neighbours, shrink).T.tocsr()
    unit = 2.0 ** np.frexp(weights.data.max(initial=0))[1]
    rankings, qrels = {}, {}
    for block in _blocks(np.flatnonzero(np.diff(data.test.indptr)), weights.shape[0]):
        predicted = data.train[block] @ weights
        predicted.data = (predicted.data / unit).round(DECIMALS)
        for user, scores in zip(block, predicted.toarray(), strict=True):
            scores[_items(data.train, user)] = -1
            name = str(data.users[user])
            rankings[name] = [str(item) for item in _highest(scores, length) if scores[item] >= 0]
            qrels[name] = dict.fromkeys(map(str, _items(data.test, user)), 1)
    return score_rankings(rankings, qrels, measures)
