"""Embeddings from .npz files, from the lab's CSVs, and from scikit-learn's digits."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sharedtask.errors import SharedTaskError, count, quote, some
from sharedtask.kinds.splits import held_out, shuffled
from sharedtask.model.source import Files
from sharedtask.quantumclef.kinds.clustering.corpus import Corpus, Embedded
from sharedtask.quantumclef.kinds.clustering.source import ClusteringSource
from sharedtask.reading.arrays import Array, check_directions, checked_names, checked_vectors, read_npz
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.tables import TableFile
from sharedtask.reading.text import reading
from sharedtask.retrieval.qrels import Judgments, judgments, read_qrels

DIGIT_QUERIES = 200
NOT_OFFICIAL = "This split is not QuantumCLEF's official one."


def _embedded(path: Path, name: str, ids: list[str], vectors: Array, width: int | None) -> Embedded:
    if twice := [written for written, times in Counter(ids).items() if times > 1]:
        raise SharedTaskError(f"{path}: the id {quote(twice[0])} occurs twice. Keep one.")
    if odd := [written for written in ids if written.split() != [written]]:
        raise SharedTaskError(f"{path}: the id {quote(odd[0])} is empty or has a space. Rename it.")
    vectors = checked_vectors(path, name, vectors, len(ids), width)
    check_directions(path, name, vectors)
    return Embedded(ids, vectors)


def _from_npz(path: Path, ids: str, vectors: str, width: int | None = None) -> Embedded:
    arrays = read_npz(path, (ids, vectors))
    return _embedded(path, vectors, checked_names(path, ids, arrays[ids]), arrays[vectors], width)


def _vectors(
    rows: Iterable[tuple[int, list[str]]], problems: Problems, width: int | None
) -> dict[str, Array]:
    """From rows that start with an id and a bracketed vector. An id may repeat with the same vector."""
    found: dict[str, Array] = {}
    for line, (name, written, *_) in rows:
        try:
            inner = written.removeprefix("[").removesuffix("]")
            vector = np.array(inner.split("," if "," in inner else None), dtype=np.float64)
        except ValueError:
            vector = np.array([np.nan])
        if not np.isfinite(vector).all() or "_" in written or len(inner) + 2 != len(written):
            problems.error(
                f'{quote(written)} is not a vector of finite numbers, like "[0.1, -0.2]".', line, "vector"
            )
        elif len(vector) != (width := width or len(vector)):
            problems.error(
                f"the vector has {count(len(vector), 'value')}, and others have {width:,}.", line, "width"
            )
        elif not np.array_equal(found.setdefault(name, vector), vector):
            problems.error(f"{quote(name)} has another vector above. Keep one.", line, "twice")
    if not found:
        raise UnreadableError("the file has no rows.")
    return found


def _documents_from_csv(path: Path, width: int | None = None) -> Embedded:
    columns = ("doc_id", "doc_embeddings")
    with reading(path) as problems:
        found = _vectors(TableFile(path, columns, problems).rows(*columns), problems, width)
    return _embedded(path, columns[1], list(found), np.stack(list(found.values())), width)


def _queries_from_csv(path: Path, width: int) -> tuple[Embedded, Judgments]:
    columns = ("query_id", "query_embeddings", "doc_id", "relevance")
    with reading(path) as problems:
        rows = list(TableFile(path, columns, problems).rows(*columns))
        found = _vectors(rows, problems, width)
        qrels = judgments(((line, query, doc, label) for line, (query, _, doc, label) in rows), problems)
    return _embedded(path, columns[1], list(found), np.stack(list(found.values())), width), qrels


def _digits(seed: int) -> tuple[Embedded, Embedded, Judgments]:
    """An image is relevant to a query that shows the same digit."""
    from sklearn.datasets import load_digits

    images, digits = load_digits(return_X_y=True)
    order = shuffled(range(len(images)), seed)
    queries, documents = order[:DIGIT_QUERIES], sorted(order[DIGIT_QUERIES:])
    qrels = {
        f"q{query}": {f"d{row}": 2 for row in documents if digits[row] == digits[query]} for query in queries
    }
    return (
        Embedded([f"d{row}" for row in documents], images[documents].astype(np.float32)),
        Embedded(list(qrels), images[queries].astype(np.float32)),
        qrels,
    )


def load_corpus(source: ClusteringSource, files: Files) -> Corpus:
    if source.embedded:
        documents, queries, qrels = _digits(source.seed)
    elif "vectors" in files:
        documents, qrels = _from_npz(files["vectors"], "doc_ids", "docs"), read_qrels(files["qrels"])[0]
        queries = _from_npz(files["vectors"], "query_ids", "queries", documents.vectors.shape[1])
        if lacking := sorted(qrels.keys() - set(queries.ids)):
            raise SharedTaskError(
                f"{files['vectors']} has no vector for these queries of the qrels: {some(lacking)}."
            )
    else:
        documents = _documents_from_csv(files["documents_csv"])
        queries, qrels = _queries_from_csv(files["queries_csv"], documents.vectors.shape[1])
    if "queries_csv" in files:
        hidden = held_out(qrels, source.test_share, source.seed)
        notes = [
            f"The lab's files hold only training queries, so {len(hidden):,} of the "
            f"{len(qrels):,} are held out. A run file made from QuantumCLEF's files has seen them."
        ]
    else:
        hidden = set(list(qrels)[source.training_queries :])
        if not hidden:
            raise SharedTaskError(
                f"All {len(qrels):,} queries would be public. Lower training_queries from "
                f"{source.training_queries:,}."
            )
        notes = [
            f"The first {source.training_queries:,} queries are public, and the other {len(hidden):,} hidden."
        ]
    separate, width = None, documents.vectors.shape[1]
    if path := files.get("test_documents"):
        separate = (
            _from_npz(path, "doc_ids", "docs", width)
            if path.suffix.lower() == ".npz"
            else _documents_from_csv(path, width)
        )
        notes.append(
            f"They search {len(separate.ids):,} separate documents, each in its nearest centroid's cluster."
        )
    return _split(documents, queries, qrels, hidden, separate, notes + [NOT_OFFICIAL] * (not source.embedded))


def _split(
    documents: Embedded,
    queries: Embedded,
    qrels: Judgments,
    hidden: set[str],
    separate: Embedded | None,
    notes: list[str],
) -> Corpus:
    training, tested = (queries.only([q for q in qrels if (q in hidden) == side]) for side in (False, True))
    return Corpus(documents, training, tested, qrels, separate, notes)


def practice_corpus(folder: Path) -> Corpus:
    documents, queries = (
        Embedded(
            (folder / f"{name}-ids.txt").read_text(encoding="utf-8").split(),
            np.load(folder / f"{name}-vectors.npy"),
        )
        for name in ("document", "query")
    )
    qrels = read_qrels(folder / "training-qrels.txt")[0]
    return _split(
        documents, queries, qrels, held_out(qrels, 0.5, 0), None, ["Half of the public queries are held out."]
    )
