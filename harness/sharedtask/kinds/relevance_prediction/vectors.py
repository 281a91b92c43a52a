"""A scenario's collection and queries, from .npz or parquet files or from scikit-learn's digits."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sharedtask.errors import SharedTaskError, match
from sharedtask.kinds.relevance_prediction.source import Scenario
from sharedtask.model.source import Files
from sharedtask.reading.arrays import Array, check_directions, checked_names, checked_vectors, read_npz

ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Labelled:
    vectors: Array
    labels: Array

    def rows(self, chosen: Array | slice) -> "Labelled":
        return Labelled(self.vectors[chosen], self.labels[chosen])

    def divided(self, asked: Array) -> "tuple[Labelled, Labelled]":
        """The other rows, and these. The others move up in place, since a copy would double the memory."""
        queries, kept = self.rows(asked), np.flatnonzero(~asked)
        vectors = self.vectors[: len(kept)]
        for start in range(0, len(kept), ROWS_AT_ONCE):
            vectors[start : start + ROWS_AT_ONCE] = self.vectors[kept[start : start + ROWS_AT_ONCE]]
        return Labelled(vectors, self.labels[kept]), queries


def _from_parquet(path: Path) -> dict[str, Array]:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet

    try:
        names = pyarrow.parquet.read_schema(path).names
        vector = next(filter(None, (match(name, names) for name in ("vector", "vectors", "embedding"))), None)
        label = match("label", names) or match("labels", names)
        if not (vector and label):
            raise SharedTaskError(f"{path}: the file needs the columns vector (a list of numbers) and label.")
        file, labels, values = (
            pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False),
            list[object](),
            np.empty((0, 0)),
        )
        for batch in file.iter_batches(ROWS_AT_ONCE, columns=[vector, label]):
            widths = pc.list_value_length(batch[vector]).unique().to_pylist()
            if not labels:
                values = np.empty((file.metadata.num_rows, widths[0] or 0), np.float32)
            if batch[label].null_count or widths != [values.shape[1]]:
                raise SharedTaskError(f"{path}: every row needs a label, and a vector as long as the others.")
            rows = pc.list_flatten(batch[vector]).cast(pa.float32(), safe=False).to_numpy(False)
            values[len(labels) : len(labels) + len(batch)] = rows.reshape(len(batch), -1)
            labels += batch[label].to_pylist()
        return {"vectors": values, "labels": np.array(labels)}
    except (pa.ArrowException, OSError, ValueError) as error:
        raise SharedTaskError(
            f"{path}: cannot be read as parquet with a list of numbers in each row: {error}"
        ) from None


def _read(scenario: Scenario, path: Path, vectors: str, labels: str, width: int | None = None) -> Labelled:
    arrays = _from_parquet(path) if _is_parquet(path) else read_npz(path, (vectors, labels))
    names = np.array(checked_names(path, labels, arrays[labels]))
    checked = checked_vectors(path, vectors, arrays[vectors], len(names), width)
    if scenario.metric == "cosine":
        check_directions(path, vectors, checked)
    return Labelled(checked, names)


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def _from_files(scenario: Scenario, files: Files) -> tuple[Labelled, Labelled]:
    path = files["vectors"]
    collection = _read(scenario, path, "vectors", "labels")
    width = collection.vectors.shape[1]
    if scenario.perturbed and ("queries" in files or _is_parquet(path)):
        raise SharedTaskError(f"{path}: `perturbed` needs one .npz with noisy_queries. Or set vector_noise.")
    if "queries" in files:
        return collection, _read(scenario, files["queries"], "vectors", "labels", width)
    if scenario.perturbed or (not _is_parquet(path) and read_npz(path, (), ("queries", "query_labels"))):
        return collection, _read(
            scenario, path, "noisy_queries" if scenario.perturbed else "queries", "query_labels", width
        )
    asked = np.isin(np.arange(len(collection.labels)), scenario.query_rows(len(collection.labels)))
    return collection.divided(asked)


def read_vectors(scenario: Scenario, files: Files) -> tuple[Labelled, Labelled]:
    """The collection, and the queries."""
    if scenario.embedded:
        from sklearn.datasets import load_digits

        images, digits = load_digits(return_X_y=True)
        everything = Labelled(images.astype(np.float32), digits)
        collection, queries = everything.rows(slice(1, None, 2)), everything.rows(slice(0, None, 2))
    else:
        collection, queries = _from_files(scenario, files)
    if not scenario.vector_noise:
        return collection, queries
    noise = np.random.RandomState(scenario.seed % 2**32).normal(
        0, scenario.vector_noise, queries.vectors.shape
    )
    return collection, Labelled((queries.vectors + noise).astype(np.float32), queries.labels)
