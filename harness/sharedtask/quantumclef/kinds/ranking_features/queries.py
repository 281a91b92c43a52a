"""Learning-to-rank data, parsed once and kept in the cache as arrays that are mapped, not read."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from sharedtask.cache import cached_folder, remembered_digest
from sharedtask.errors import SharedTaskError, quote
from sharedtask.files import digest
from sharedtask.model.code import code_hash
from sharedtask.quantumclef.kinds.ranking_features import letor, ranking_tables
from sharedtask.quantumclef.kinds.ranking_features.letor import Rows
from sharedtask.reading.archives import bare_name
from sharedtask.reading.arrays import Array, first_seen_codes

log = logging.getLogger(__name__)
ROWS_AT_ONCE = 50_000
TABLE_READERS = {
    ".csv": ranking_tables.read_csv,
    ".tsv": ranking_tables.read_csv,
    ".parquet": ranking_tables.read_parquet,
}


@dataclass(frozen=True)
class Queries:
    """Rows grouped by query. Within a query they keep the file's order."""

    folder: Path
    features: Array
    labels: Array
    numbers: Array
    """Each row's query, as its place in `ids`."""
    ids: list[str]

    @property
    def sizes(self) -> Array:
        return np.bincount(self.numbers)

    def subset(self, ids: set[str]) -> "Queries":
        rows = np.flatnonzero(np.array([name in ids for name in self.ids])[self.numbers])
        return cached(digest(self.folder.name, sorted(ids)), lambda: self.blocks(rows))

    def blocks(self, rows: Array) -> Iterator[Rows]:
        names = np.array(self.ids)
        for start in range(0, len(rows), ROWS_AT_ONCE):
            taken = rows[start : start + ROWS_AT_ONCE]
            yield Rows(self.features[taken], self.labels[taken], names[self.numbers[taken]])


@cache
def _reader_hash() -> str:
    return code_hash([__name__])


def cached(key: str, blocks: Callable[[], Iterable[Rows]]) -> Queries:
    folder = cached_folder("queries", digest(key, _reader_hash()), lambda draft: _write(draft, blocks()))
    features, labels, numbers = (
        np.load(folder / f"{name}.npy", "r") for name in ("features", "labels", "queries")
    )
    return Queries(folder, features, labels, numbers, json.loads((folder / "ids.json").read_text()))


def _format(path: Path) -> str:
    return Path(bare_name(path.name.lower())).suffix


def feature_range(paths: Iterable[Path], first: int | None, width: int | None) -> range | None:
    """The numbers of the features in a dataset's LETOR files, or None where it has only tables.

    What the spec leaves open is found from all the files together, so that all parts count alike.
    """
    texts = [path for path in paths if _format(path) not in TABLE_READERS]
    if not texts:
        return None

    def look(draft: Path) -> None:
        written = {number for path in texts for number in letor.feature_numbers(path)} or {1}
        (draft / "ends.json").write_text(json.dumps([min(written), max(written)]))

    folder = cached_folder("features", digest(list(map(remembered_digest, texts)), _reader_hash()), look)
    lowest, highest = json.loads((folder / "ends.json").read_text())
    first = min(lowest, 1) if first is None else first
    return range(first, first + (width or min(max(highest - first + 1, 1), letor.MOST_FEATURES)))


def read_queries(
    paths: Sequence[Path], width: int | None, numbers: range | None, groups: Mapping[Path, Path]
) -> Queries:
    """The files as one part of a dataset. `groups` has the .query file of each that has one."""
    files = [(remembered_digest(path), _format(path)) for path in paths]
    sizes = [(groups[path].name, remembered_digest(groups[path])) for path in paths if path in groups]
    return cached(digest(files, sizes, width, str(numbers)), lambda: _read(paths, width, numbers, groups))


def _read(
    paths: Sequence[Path], width: int | None, numbers: range | None, groups: Mapping[Path, Path]
) -> Iterator[Rows]:
    origin: dict[str, Path] = {}
    for path in paths:
        log.info("Reading %s", path.name)
        queries: set[str] = set()
        if numbers and _format(path) not in TABLE_READERS:
            blocks = letor.read_letor(path, numbers, groups.get(path))
        else:
            blocks = TABLE_READERS[_format(path)](path, len(numbers) if numbers else width)
        for rows in blocks:
            queries.update(rows.queries.tolist())
            yield rows
        if not queries:
            raise SharedTaskError(f"{path}: the file has no rows.")
        if twice := queries & origin.keys():
            raise SharedTaskError(f"{path}: query {quote(min(twice))} is also in {origin[min(twice)]}.")
        origin.update(dict.fromkeys(queries, path))


def _write(folder: Path, blocks: Iterable[Rows]) -> None:
    labels, queries = _write_features(folder / "features.npy", blocks)
    ids, numbers = first_seen_codes(queries)
    if (np.diff(numbers) < 0).any():
        order = np.argsort(numbers, kind="stable")
        scattered = (folder / "features.npy").rename(folder / "scattered.npy")
        rows = Queries(folder, np.load(scattered, "r"), labels, numbers, ids.tolist()).blocks(order)
        labels, _ = _write_features(folder / "features.npy", rows)
        numbers = numbers[order]
        scattered.unlink()
    np.save(folder / "labels.npy", labels.astype(np.int32))
    np.save(folder / "queries.npy", numbers.astype(np.int32))
    (folder / "ids.json").write_text(json.dumps(ids.tolist()))


def _write_features(path: Path, blocks: Iterable[Rows]) -> tuple[Array, Array]:
    """Stream the features to a .npy file, whose header has room for the final shape."""
    labels, queries, shape = [], [], (0, 0)
    with path.open("wb") as stream:

        def write_header() -> None:
            np.lib.format.write_array_header_1_0(
                stream, {"descr": "<f4", "fortran_order": False, "shape": shape}
            )

        write_header()
        for rows in blocks:
            stream.write(np.ascontiguousarray(rows.features, "<f4").data)
            labels.append(rows.labels)
            queries.append(rows.queries)
            shape = (shape[0] + len(rows.labels), rows.features.shape[1])
        stream.seek(0)
        write_header()
    if not labels:
        raise SharedTaskError("There are too few queries to split into training, validation and test parts.")
    return np.concatenate(labels), np.concatenate(queries)
