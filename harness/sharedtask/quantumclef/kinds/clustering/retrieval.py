"""Search within the nearest cluster, and the Davies–Bouldin index."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from sharedtask.kinds.search import nearest
from sharedtask.model.records import UnitScores
from sharedtask.quantumclef.kinds.clustering.answers import Clusters
from sharedtask.quantumclef.kinds.clustering.corpus import Corpus
from sharedtask.reading.arrays import Array
from sharedtask.retrieval.measures.ranking import score_rankings
from sharedtask.retrieval.ranking_measures import list_length


@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    list_length: int
    gain_is_label_minus_1: bool


def davies_bouldin(vectors: Array, members: Array) -> float:
    """Infinite where two clusters have the same mean. scikit-learn would count that pair as perfect."""
    means, spreads = [], []
    for cluster in np.unique(members):
        points = vectors[members == cluster].astype(np.float64)
        means.append(points.mean(axis=0))
        spreads.append(np.linalg.norm(points - means[-1], axis=1).mean())
    worst = []
    for cluster, mean in enumerate(means):
        gaps = np.delete(cdist([mean], means)[0], cluster)
        worst.append(
            ((spreads[cluster] + np.delete(spreads, cluster)) / gaps).max() if gaps.all() else np.inf
        )
    return float(np.mean(worst))


def _search(
    settings: SearchSettings, corpus: Corpus, members: Array, routes: Array, measures: Sequence[str]
) -> UnitScores:
    documents, queries = corpus.test_documents or corpus.documents, corpus.hidden
    rankings, length = {}, list_length(measures, settings.list_length)
    for cluster in np.unique(routes):
        rows, asking = np.flatnonzero(members == cluster), np.flatnonzero(routes == cluster)
        found = nearest(documents.vectors[rows], queries.vectors[asking], length, "cosine")[1]
        for query, ranking in zip(asking, rows[found], strict=True):
            rankings[queries.ids[query]] = [documents.ids[row] for row in ranking]
    shares = np.bincount(members, minlength=routes.max() + 1)[routes] / len(members)
    return {
        **score_rankings(rankings, corpus.gains(settings.gain_is_label_minus_1), measures),
        "searched": dict(zip(queries.ids, shares.tolist(), strict=True)),
    }


def score_clusters(
    settings: SearchSettings, corpus: Corpus, clusters: Clusters, measures: Sequence[str]
) -> UnitScores:
    def routed(vectors: Array) -> Array:
        return nearest(clusters.directions, vectors, 1, "cosine")[1][:, 0]

    members = routed(corpus.test_documents.vectors) if corpus.test_documents else clusters.members
    return {
        **_search(settings, corpus, members, routed(corpus.hidden.vectors), measures),
        "DBI": {"all": davies_bouldin(corpus.documents.vectors, clusters.members)},
    }


def score_exhaustive(settings: SearchSettings, corpus: Corpus, measures: Sequence[str]) -> UnitScores:
    members, routes = (
        np.zeros(len(part.ids), int) for part in (corpus.test_documents or corpus.documents, corpus.hidden)
    )
    return _search(settings, corpus, members, routes, measures)
