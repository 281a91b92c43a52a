"""Reads a stranger's tar file once, from start to end, within limits."""

import hashlib
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from sharedtask.reading.archives import DAMAGED, decompressed, tar_entries
from sharedtask.sandbox.runtimes import ImageError

MOST_BYTES = 20 * 10**9
MOST_FILES = 500_000
CHUNK_BYTES = 2**20


@dataclass
class UnpackingRoom:
    """What several tar files have used of the limits together."""

    size: int = 0
    files: int = 0

    def take(self, size: int = 0, files: int = 0) -> None:
        self.size += size
        self.files += files
        if self.size > MOST_BYTES or self.files > MOST_FILES:
            raise ImageError(
                f"The image is too large. Its layers together may unpack to {MOST_BYTES / 10**9:g} GB "
                f"and {MOST_FILES:,} files."
            )


class Tar:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._hash, self._read = stream, hashlib.sha256(), UnpackingRoom()

    def read(self, size: int) -> bytes:
        content = self._stream.read(size)
        self._read.take(size=len(content))
        self._hash.update(content)
        return content

    def members(self) -> Iterator[tuple[tarfile.TarInfo, IO[bytes] | None]]:
        """Each entry, and the content of a plain file."""
        return tar_entries(cast(IO[bytes], self))

    def digest(self) -> str:
        """That of the whole tar file, uncompressed."""
        while self.read(CHUNK_BYTES):
            pass
        return f"sha256:{self._hash.hexdigest()}"


@contextmanager
def opened(path: Path, what: str) -> Iterator[Tar]:
    try:
        with path.open("rb") as file, decompressed(file) as stream:
            yield Tar(stream)
    except DAMAGED as error:
        # The decompressors' errors have no number, and those of the disk do.
        if isinstance(error, OSError) and error.errno:
            raise
        raise ImageError(
            f"{what} is not a whole tar file ({error}). Save the image again with `docker save`."
        ) from None
