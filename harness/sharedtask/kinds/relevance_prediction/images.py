"""From images to a scenario's .npz file."""

import gzip
import struct
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sharedtask.errors import SharedTaskError
from sharedtask.kinds.embedding import image_embedder
from sharedtask.reading.arrays import Array, write_npz

IDX_FILES = [
    f"{part}-{array}-ubyte.gz" for part in ("train", "t10k") for array in ("images-idx3", "labels-idx1")
]
IMAGE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}
)


def image_files(folder: Path) -> list[Path]:
    """The images in a folder's sub-folders, relative to it."""
    found = (path.relative_to(folder) for part in folder.glob("[!._]*/") for path in part.rglob("[!.]*"))
    return sorted(path for path in found if path.suffix.lower() in IMAGE_SUFFIXES)


@dataclass(frozen=True, kw_only=True)
class Embedding:
    """How images become vectors."""

    model: str
    image_size: int | None
    pixel_noise: float
    seed: int


def _write(
    embedding: Embedding,
    target: Path,
    collection: Iterable[Array],
    queries: Callable[[], Iterable[Array]],
    **labels: Any,
) -> None:
    embed = image_embedder(embedding.model, embedding.image_size)
    random = np.random.RandomState(embedding.seed % 2**32)
    arrays = {**labels, "vectors": embed(collection), "queries": embed(queries())}
    if embedding.pixel_noise:
        noisy = (pixels + random.normal(0, embedding.pixel_noise, pixels.shape) for pixels in queries())
        arrays["noisy_queries"] = embed(pixels.clip(0, 255).round().astype(np.uint8) for pixels in noisy)
    write_npz(target, arrays)


def _pixels(path: Path) -> Array:
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as image:
            return np.asarray((ImageOps.exif_transpose(image) or image).convert("RGB"))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise SharedTaskError(f"{path} cannot be read as an image ({error}). Mend it or remove it.") from None


def embed_folder(
    embedding: Embedding, folder: Path, target: Path, query_rows: Callable[[int], list[int]]
) -> None:
    files = image_files(folder)
    if len(files) < 5:
        raise SharedTaskError(f"{folder} needs a sub-folder of images for each class.")
    asked = set(query_rows(len(files)))
    collection, queries = (
        [path for row, path in enumerate(files) if (row in asked) == side] for side in (False, True)
    )
    _write(
        embedding,
        target,
        (_pixels(folder / path) for path in collection),
        lambda: (_pixels(folder / path) for path in queries),
        labels=[path.parts[0] for path in collection],
        query_labels=[path.parts[0] for path in queries],
    )


def _idx(path: Path, rows: int | None) -> Array:
    try:
        content = gzip.decompress(path.read_bytes())
        shape = struct.unpack_from(f">{content[3]}I", content, 4)
        return np.frombuffer(content, np.uint8, offset=4 + 4 * len(shape)).reshape(shape)[:rows]
    except (OSError, EOFError, ValueError, IndexError, struct.error) as error:
        raise SharedTaskError(
            f"{path} is not a gzipped IDX file ({error}). Remove it and fetch again."
        ) from None


def embed_idx(
    embedding: Embedding,
    paths: Sequence[Path],
    target: Path,
    *,
    collection_count: int | None,
    query_count: int | None,
) -> None:
    images, labels = (_idx(path, collection_count) for path in paths[:2])
    queries, query_labels = (_idx(path, query_count) for path in paths[2:])
    _write(embedding, target, images, lambda: queries, labels=labels, query_labels=query_labels)
