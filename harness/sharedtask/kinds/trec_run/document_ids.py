"""Which ids a collection has. It is read once, and the cache keeps eight bytes for each id."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sharedtask.cache import cached_folder, remembered_digest
from sharedtask.errors import SharedTaskError, count, quote, some
from sharedtask.files import digest
from sharedtask.kinds.trec_run import texts
from sharedtask.model.code import code_hash
from sharedtask.reading.arrays import Array
from sharedtask.reading.problems import Problems
from sharedtask.retrieval.trec_runs import Rankings


def _hashes(ids: Iterable[str]) -> Array:
    encoded = (id_.encode(errors="replace") for id_ in ids)
    digests = (int.from_bytes(hashlib.blake2b(id_, digest_size=8).digest()) for id_ in encoded)
    return np.fromiter(digests, np.uint64)


class DocumentIds:
    """Raises `SharedTaskError` where the ids cannot be read."""

    def __init__(self, file: Path | str) -> None:
        def build(folder: Path) -> None:
            try:
                hashes = _hashes(id_ for id_, _ in texts.read_texts(file))
                if not len(hashes):
                    raise SharedTaskError(f"{file}: the file has no ids.")
            except SharedTaskError as error:
                # Kept too, since the fault may be at the end of a large file.
                (folder / "fault.txt").write_text(str(error), encoding="utf-8")
            else:
                hashes.sort()
                np.save(folder / "hashes.npy", hashes)

        content = remembered_digest(file) if isinstance(file, Path) else file
        folder = cached_folder("document-ids", digest(content, code_hash([__name__])), build)
        if (folder / "fault.txt").is_file():
            raise SharedTaskError((folder / "fault.txt").read_text(encoding="utf-8"))
        self._hashes = np.load(folder / "hashes.npy", mmap_mode="r")

    def has(self, ids: Iterable[str]) -> Array:
        wanted = _hashes(ids)
        places = np.minimum(np.searchsorted(self._hashes, wanted), len(self._hashes) - 1)
        return np.asarray(self._hashes[places] == wanted)

    def _lacks(self, documents: pa.Array) -> Array:
        coded = documents.dictionary_encode()
        return np.asarray(~self.has(coded.dictionary.to_pylist())[coded.indices.to_numpy()])

    def check(self, rankings: Rankings, problems: Problems) -> None:
        unknown = np.concatenate([self._lacks(chunk) for chunk in rankings.documents.chunks])
        if not unknown.any():
            return
        documents, lines = rankings.documents.filter(unknown), rankings.lines.filter(unknown).to_numpy()
        examples = dict.fromkeys(documents[row].as_py() for row in np.argsort(lines)[:20].tolist())
        problems.check(
            "unknown-documents",
            f"the run has {count(pc.count_distinct(documents).as_py(), 'document')} that the collection "
            f"lacks, on {count(len(lines), 'line')}, such as {some(map(quote, list(examples)[:3]))}. "
            "Write ids as the collection does.",
            int(lines.min()),
        )
