"""The commonest measures for all of a run's topics at once. They equal those of ir_measures."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Array = NDArray[Any]
NAMES = ("AP", "P", "R", "RR", "nDCG", "Judged")


def computes(measure: Any) -> bool:
    return measure.NAME in NAMES and measure.params.keys() <= {"cutoff", "rel"}


def _places(topics: Array) -> Array:
    """Each row's place in its topic, from 1, where the rows are ordered by topic."""
    return np.asarray(np.arange(1, len(topics) + 1) - np.searchsorted(topics, topics))


def _share(part: Array, whole: Array) -> Array:
    return np.asarray(part / np.where(whole > 0, whole, 1))


class Labels:
    """Documents' labels in rankings, ordered by topic and then by rank."""

    def __init__(self, topics: Array, ranks: Array, labels: Array, topic_count: int) -> None:
        self.topics, self.ranks, self.labels, self._topic_count = topics, ranks, labels, topic_count

    def where(self, cutoff: float = np.inf, least: float = -np.inf) -> "Labels":
        kept = (self.ranks <= cutoff) & (self.labels >= least)
        return Labels(self.topics[kept], self.ranks[kept], self.labels[kept], self._topic_count)

    def total(self, values: Array | None = None) -> Array:
        """For each topic, the sum of its rows' values, or else their number."""
        return np.bincount(self.topics, values, self._topic_count)

    def dcg(self) -> Array:
        return self.total(self.labels / np.log2(self.ranks + 1))


class QrelsIndex:
    """The relevant documents as arrays. They are far fewer than the judged ones. Make it once."""

    def __init__(self, qrels: Mapping[str, Mapping[str, int]]) -> None:
        self.qrels, self.topics = qrels, list(qrels)
        relevant = [{id_: label for id_, label in own.items() if label > 0} for own in qrels.values()]
        topics = np.repeat(np.arange(len(qrels)), [len(own) for own in relevant])
        labels = np.array([label for own in relevant for label in own.values()], np.int64)
        ids = pa.array([id_ for own in relevant for id_ in own], pa.string()).dictionary_encode()
        self._ids = ids.dictionary
        keys = topics << 32 | ids.indices.to_numpy()
        order = np.argsort(keys)
        self._keys, self._labels = keys[order], labels[order]
        self.ideal = Labels(topics, _places(topics), labels[np.lexsort((-labels, topics))], len(qrels))

    def relevant(self, documents: pa.ChunkedArray, starts: Array, lengths: Array) -> Labels:
        """The relevant documents of a run, in which each topic has `lengths` rows from its start."""
        codes = pc.index_in(documents, self._ids)
        rows = np.flatnonzero(codes.is_valid().to_numpy())
        codes = codes.drop_null().to_numpy()
        first, last = np.searchsorted(rows, starts), np.searchsorted(rows, starts + lengths)
        topics = np.repeat(np.arange(len(starts)), last - first)
        chosen = first[topics] + _places(topics) - 1
        keys = topics << 32 | codes[chosen]
        found = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        kept = self._keys[found] == keys
        ranks = rows[chosen] - starts[topics] + 1
        return Labels(topics[kept], ranks[kept], self._labels[found[kept]], len(starts))


def _judged_share(ranking: pa.ChunkedArray, labels: Mapping[str, int], cutoff: int | None) -> float:
    top = ranking[:cutoff].to_pylist()
    return sum(document in labels for document in top) / max(len(top), 1)


def _values(measure: Any, found: Labels, ideal: Labels) -> Array:
    cutoff, least = measure.params.get("cutoff", np.inf), measure.params.get("rel", 1)
    hits = found.where(cutoff, least)
    if measure.NAME == "nDCG":
        return _share(hits.dcg(), ideal.where(cutoff, least).dcg())
    if measure.NAME == "P":
        return np.asarray(hits.total() / cutoff)
    if measure.NAME == "RR":
        return hits.total((_places(hits.topics) == 1) / hits.ranks)
    relevant = ideal.where(least=least).total()
    if measure.NAME == "R":
        return _share(hits.total(), relevant)
    return _share(hits.total(_places(hits.topics) / hits.ranks), relevant)


def score_at_once(
    documents: pa.ChunkedArray, spans: Mapping[str, slice], qrels: QrelsIndex, measures: Mapping[str, Any]
) -> dict[str, dict[str, float | None]]:
    """`spans` has each topic's rows of `documents`, best first. A judged topic that it lacks counts 0."""
    rows = [spans.get(topic, slice(0, 0)) for topic in qrels.topics]
    starts = np.array([span.start for span in rows], np.int64)
    lengths = np.array([span.stop for span in rows], np.int64) - starts
    found = qrels.relevant(documents, starts, lengths)
    scores: dict[str, dict[str, float | None]] = {}
    for name, measure in measures.items():
        if measure.NAME == "Judged":
            cutoff = measure.params.get("cutoff")
            rankings = zip(rows, qrels.qrels.values(), strict=True)
            values = [_judged_share(documents[span], labels, cutoff) for span, labels in rankings]
        else:
            values = _values(measure, found, qrels.ideal).astype(float).tolist()
        scores[name] = dict(zip(qrels.topics, values, strict=True))
    return scores
