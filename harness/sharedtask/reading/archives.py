"""Compressed files and archives, opened by their libraries."""

import io
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, cast

from isal.isal_zlib import error as IsalError
from xopen import xopen

from sharedtask.errors import some
from sharedtask.reading.problems import UnreadableError

if sys.version_info >= (3, 14):
    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError

COMPRESSED = r"\.(?:gz|bz2|xz|zst)"
# What the libraries raise for a file that is cut short or is not what it claims.
DAMAGED: tuple[type[Exception], ...] = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    cast(type[Exception], IsalError),
    zlib.error,
    lzma.LZMAError,
    ZstdError,
    zipfile.BadZipFile,
    tarfile.TarError,
)
MOST_TAR_HEADER_BYTES = 1_000_000
MOST_MEMBERS = 100_000


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def is_tar(name: str) -> bool:
    return bool(re.search(rf"(?i)\.(?:tar(?:{COMPRESSED})?|tgz|tbz2?|txz|tzst)$", name))


def bare_name(name: str) -> str:
    """The name that a file had before it was compressed or archived."""
    return re.sub(rf"(?i)(?:\.zip|\.tgz|\.tar)?(?:{COMPRESSED})?$", "", name, count=1)


def is_clutter(name: str) -> bool:
    """What operating systems and editors leave in folders."""
    hidden = name.startswith(".") and name not in (".", "..")
    return hidden or name in ("__MACOSX", "Thumbs.db", "desktop.ini")


def file_name(member: str) -> str | None:
    """A member's name without its folders, or None for a folder or for clutter."""
    parts = re.split(r"[/\\]", member)
    return parts[-1] if parts[-1] and not any(map(is_clutter, parts)) else None


class _OnlyContent(io.RawIOBase):
    """Has no name to go by, since browsers unpack a download and leave it called .gz."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = self._stream.read(len(buffer))
        buffer[: len(content)] = content
        return len(content)


def decompressed(stream: IO[bytes]) -> IO[bytes]:
    """The content, whether it is plain or packed by gzip, bzip2, xz or zstd."""
    return xopen(io.BufferedReader(_OnlyContent(stream)), "rb", threads=0)


def why_not_opened(member: zipfile.ZipInfo) -> str | None:
    # zipfile inflates the other methods without a bound on memory.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
        return "it is encrypted or not packed by deflate. Send an ordinary zip."
    return None


class _Rationed:
    """tarfile reads a header into memory at whatever size it claims, so headers get a ration."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.left = stream, MOST_TAR_HEADER_BYTES

    def read(self, size: int) -> bytes:
        content = self._stream.read(size)
        self.left -= len(content)
        if self.left < 0:
            raise tarfile.ReadError("a header is too large")
        return content


def tar_members(stream: IO[bytes]) -> Iterator[tuple[tarfile.TarInfo, IO[bytes] | None]]:
    """Each member but the folders, with its content if it is a plain file. Read that before the next."""
    content = decompressed(stream)
    source = _Rationed(content)
    with tarfile.open(fileobj=cast(Any, source), mode="r|") as archive:
        for number, member in enumerate(archive):
            if number == MOST_MEMBERS:
                raise UnreadableError(f"the archive has more than the limit of {MOST_MEMBERS:,} entries.")
            source.left = member.size + MOST_TAR_HEADER_BYTES
            if not member.isdir():
                yield member, archive.extractfile(member) if member.isreg() else None
    # tarfile takes a damaged header for the end, and stops before the checksum of a compressed file.
    if content.read(MOST_TAR_HEADER_BYTES).strip(b"\0"):
        raise tarfile.ReadError("it is damaged, or has more after its end")


def _check_one_file(names: list[str]) -> None:
    if len(names) != 1:
        raise UnreadableError(
            f"the archive must hold one file, and it holds: {some(names) or 'none'}. "
            "Unpack it, and name the file."
        )


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """A file's content: as it is, decompressed, or as the one file in a zip or a tar."""
    with ExitStack() as stack:
        stream: IO[bytes] = stack.enter_context(path.open("rb"))
        if is_zip(path.name):
            archive = stack.enter_context(zipfile.ZipFile(stream))
            members = [member for member in archive.infolist() if file_name(member.filename)]
            _check_one_file([member.filename for member in members])
            if reason := why_not_opened(members[0]):
                raise UnreadableError(reason)
            stream = stack.enter_context(archive.open(members[0]))
        elif is_tar(path.name):
            listing = tar_members(stack.enter_context(path.open("rb")))
            names = [member.name for member, content in listing if content and file_name(member.name)]
            _check_one_file(names)
            files = tar_members(stream)
            stream = next(content for member, content in files if content and member.name == names[0])
        yield decompressed(stream)
