"""A QUBO for each batch keeps three quarters of its rows: typical of their label, and unlike each other."""

import json

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

from sharedtask.participant import Case
from sharedtask.participant.annealer import Annealer
from sharedtask.participant.qubo import select

BATCH = 80


def costs(vectors, support):
    """A row gains by its `support`, and a pair of rows pays its cosine."""
    return -support, (vectors @ vectors.T).toarray()


def support_of(vectors, labels):
    """How much closer each row is to the other rows of its label than to the rest, in standard deviations."""
    margin = np.zeros(len(labels))
    for label in np.unique(labels):
        own = labels == label
        to_own = (vectors[own] @ vectors[own].sum(axis=0) - 1) / max(1, own.sum() - 1)
        margin[own] = to_own - vectors[own] @ vectors[~own].sum(axis=0) / max(1, (~own).sum())
    return margin / (margin.std() or 1)


if __name__ == "__main__":
    case = Case()
    with (case.input / "train.jsonl").open(encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    labels = np.array([row["label"] for row in rows])
    vectors = csr_array(TfidfVectorizer().fit_transform(row["text"] for row in rows))
    support, wanted, annealer = support_of(vectors, labels), case.wanted(len(rows), 0.75), Annealer()
    # In order of label, so that every label keeps its share.
    order, kept = np.argsort(labels, kind="stable"), []
    for start in range(0, len(rows), BATCH):
        batch = order[start : start + BATCH]
        size = (start + len(batch)) * wanted // len(rows) - len(kept)
        kept += batch[select(*costs(vectors[batch], support[batch]), size, annealer, num_reads=10)].tolist()
    case.answer(sorted(kept))
