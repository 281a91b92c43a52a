"""Arrays in .npy, .npz and parquet files. Nothing is unpickled."""

import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sharedtask.errors import SharedTaskError, some
from sharedtask.files import whole_file

Array = NDArray[Any]
# Squared distances must fit in single precision.
LONGEST = 1e18


def read_npz(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(path), np.load(path, allow_pickle=False) as archive:
            if missing := [name for name in required if name not in archive]:
                raise SharedTaskError(f"{path}: no array named {some(missing)}. It has: {some(archive, 10)}.")
            return {name: archive[name] for name in (*required, *optional) if name in archive}
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise SharedTaskError(
            f"{path}: cannot be read ({error}). "
            "Save it with numpy.savez, with text as str and not as objects."
        ) from None


def checked_vectors(path: Path, name: str, vectors: Array, rows: int, width: int | None = None) -> Array:
    """Vectors as float32, once they are known to be a finite matrix of the right shape."""
    if vectors.ndim != 2 or vectors.dtype.kind not in "fiub" or 0 in vectors.shape:
        raise SharedTaskError(f"{path}: '{name}' must be a matrix of numbers with one vector a row.")
    if vectors.shape != (rows, width or vectors.shape[1]):
        raise SharedTaskError(
            f"{path}: '{name}' is {vectors.shape[0]:,} × {vectors.shape[1]:,}, and the other arrays "
            f"call for {rows:,} × {width or vectors.shape[1]:,}."
        )
    with np.errstate(over="ignore", invalid="ignore"):
        vectors = np.ascontiguousarray(vectors, dtype=np.float32)
        bad = np.flatnonzero(~(np.einsum("ij,ij->i", vectors, vectors) < LONGEST**2))
    if len(bad):
        raise SharedTaskError(f"{path}: row {bad[0]} of '{name}' has a value that is not finite, or is huge.")
    return vectors


def checked_names(path: Path, name: str, names: Array) -> list[str]:
    """Ids or labels, as text."""
    if names.ndim == 2 and names.shape[1] == 1:
        names = names[:, 0]
    if names.dtype.kind == "f" and (np.isfinite(names) & (names == np.round(names))).all():
        names = names.astype(np.int64)
    if names.ndim != 1 or names.dtype.kind not in "USiub":
        raise SharedTaskError(f"{path}: '{name}' must be a list of texts or of whole numbers.")
    return [
        item.decode(errors="backslashreplace") if isinstance(item, bytes) else str(item)
        for item in names.tolist()
    ]


def check_directions(path: Path, name: str, vectors: Array) -> None:
    if len(zero := np.flatnonzero(~vectors.any(axis=1))):
        raise SharedTaskError(
            f"{path}: row {zero[0]} of '{name}' is all zeros, so it has no cosine. Remove it."
        )


def write_npz(path: Path, arrays: Mapping[str, Any]) -> None:
    with whole_file(path) as draft, draft.open("wb") as stream:
        np.savez(stream, **arrays)


def unit_rows(vectors: Array) -> Array:
    """Rows scaled to length 1. A zero row stays zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1).astype(vectors.dtype)[:, None])


def first_seen_codes(values: Array) -> tuple[Array, Array]:
    """The distinct values in order of first appearance, and each value's place among them."""
    distinct, first, codes = np.unique(values, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return distinct[order], np.argsort(order)[codes]
