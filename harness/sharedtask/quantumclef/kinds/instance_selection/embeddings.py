"""Labelled embeddings in svmlight format, which programs written for QuantumCLEF load."""

import gzip
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sharedtask.errors import SharedTaskError
from sharedtask.files import whole_file
from sharedtask.reading.text import whole_number

DIMENSIONS = 100
PLAIN_METHOD = f"TF-IDF reduced to at most {DIMENSIONS} dimensions by SVD, with no language model"


@dataclass(frozen=True)
class Embeddings:
    method: str = PLAIN_METHOD
    vectors: Any = None
    """A row for each of the dataset's rows. Without them, they are made from the texts that a case shows."""

    def write(self, path: Path, rows: Sequence[tuple[str, str]], numbers: Sequence[int]) -> None:
        """`numbers` are the places of these rows in the dataset."""
        import numpy as np
        from sklearn.datasets import dump_svmlight_file

        vectors = _plain([text for text, _ in rows]) if self.vectors is None else self.vectors[list(numbers)]
        labels = _label_numbers([label for _, label in rows])
        with path.open("wb") as file, gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:
            dump_svmlight_file(np.asarray(vectors, float).round(6), labels, packed)


def _label_numbers(labels: Sequence[str]) -> list[int]:
    """Labels that are whole numbers stay. Others are numbered from 0 in alphabetical order."""
    numbers = [number for label in labels if (number := whole_number(label)) is not None]
    if len(numbers) == len(labels):
        return numbers
    places = {label: place for place, label in enumerate(sorted(set(labels)))}
    return [places[label] for label in labels]


def _plain(texts: Sequence[str]) -> Any:
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize

    weights = TfidfVectorizer().fit_transform(texts)
    if weights.shape[1] <= DIMENSIONS:
        return weights.toarray()
    return normalize(TruncatedSVD(DIMENSIONS, random_state=0).fit_transform(weights))


def embed_with_model(texts: Sequence[str], model: str, path: Path) -> None:
    import numpy as np

    from sharedtask.kinds.embedding import text_embedder

    vectors = text_embedder(model)(texts)
    with whole_file(path) as draft, draft.open("wb") as file:
        np.save(file, vectors, allow_pickle=False)


def model_embeddings(path: Path, model: str, rows: int) -> Embeddings:
    import numpy as np

    try:
        vectors = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError):
        vectors = None
    if vectors is None or vectors.ndim != 2 or len(vectors) != rows:
        raise SharedTaskError(f"{path} is damaged. Delete it, and `sharedtask fetch` makes it again.")
    return Embeddings(f"the model {model}", vectors)


def exported_embeddings(path: Path, method: str | None) -> Embeddings:
    """An export's own, so that practice has vectors like the real ones."""
    if not (method and path.is_file()):
        return Embeddings()
    from sklearn.datasets import load_svmlight_file

    return Embeddings(method, load_svmlight_file(str(path), zero_based=True)[0].toarray())
