"""Arrays in .npy, .npz and parquet files. Nothing is unpickled."""

import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sharedtask.errors import SharedTaskError, some

Array = NDArray[Any]


def read_npz(path: Path, required: Sequence[str]) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(path), np.load(path, allow_pickle=False) as archive:
            if missing := [name for name in required if name not in archive]:
                raise SharedTaskError(f"{path}: no array named {some(missing)}. It has: {some(archive, 10)}.")
            return {name: archive[name] for name in required}
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise SharedTaskError(
            f"{path}: cannot be read ({error}). Save it with numpy.savez, with text as str and not as objects."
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
        bad = np.flatnonzero(~np.isfinite(vectors.sum(axis=1, dtype=np.float64)))
    if len(bad):
        raise SharedTaskError(f"{path}: row {bad[0]} of '{name}' has a value that is not finite.")
    return vectors


def unit_rows(vectors: Array) -> Array:
    """Rows scaled to length 1. A zero row stays zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1).astype(vectors.dtype)[:, None])


def first_seen_codes(values: Array) -> tuple[Array, Array]:
    """The distinct values in order of first appearance, and each value's place among them."""
    distinct, first, codes = np.unique(values, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return distinct[order], np.argsort(order)[codes]
