"""Compressed files and archives, opened by their libraries."""

import bz2
import gzip
import io
import lzma
import re
import stat
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from isal.isal_zlib import error as IsalError
from xopen import xopen

from sharedtask.errors import quote, some
from sharedtask.reading.problems import UnreadableError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESSED = r"\.(?:gz|bz2|xz|zst)"
# For each ending of a name, how such a file starts and what makes one.
COMPRESSORS: dict[str, tuple[bytes, Callable[[bytes], bytes]]] = {
    ".gz": (b"\x1f\x8b", partial(gzip.compress, compresslevel=1, mtime=0)),
    ".bz2": (b"BZh", bz2.compress),
    ".xz": (b"\xfd7zXZ", partial(lzma.compress, preset=0)),
    ".zst": (b"\x28\xb5\x2f\xfd", zstd.compress),
}
# What the libraries raise for a file that is cut short or is not what it claims.
DAMAGED: tuple[type[Exception], ...] = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    cast(type[Exception], IsalError),
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    zipfile.BadZipFile,
    tarfile.TarError,
)
MOST_TAR_HEADER_BYTES = 1_000_000
LONG_HEADERS = b"xgXLK"
MOST_MEMBERS = 100_000
MOST_DEPTH = 50
LONGEST_NAME_BYTES = 255
LONGEST_PATH_BYTES = 2000
LINK = "is a symbolic link, which is not followed. Put the file itself in its place."
NOT_PLAIN = "is a symbolic link, a pipe or a device, which is not followed. Put a plain file in its place."


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def is_tar(name: str) -> bool:
    return bool(re.search(rf"(?i)\.(?:tar(?:{COMPRESSED})?|tgz|tbz2?|txz|tzst)$", name))


def is_archive(name: str) -> bool:
    return is_zip(name) or is_tar(name)


def bare_name(name: str) -> str:
    """The name that a file had before it was compressed or archived."""
    return re.sub(rf"(?i)(?:\.zip|\.tgz|\.tar)?(?:{COMPRESSED})?$", "", name, count=1)


def is_left_by_system(name: str) -> bool:
    """The tar of macOS adds a `._NAME` beside each file and folder."""
    return name.startswith("._") or name in ("__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini")


def is_clutter(name: str) -> bool:
    """What operating systems and editors leave in folders."""
    hidden = name.startswith(".") and name not in (".", "..")
    return hidden or is_left_by_system(name)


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


@dataclass(frozen=True, kw_only=True)
class Member:
    """An entry of an archive that is no folder."""

    name: str
    size: int
    mode: int
    fault: str | None
    """Why it cannot be opened, as the rest of a sentence about it."""
    open: Callable[[], IO[bytes]]
    """In a tar, this works only until the next member is read."""
    link: Callable[[], str] | None = None
    """Reads the target of a symbolic link. A link has a `fault` too, since most readers take none."""

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name.replace("\\", "/"))

    @property
    def leads_outside(self) -> bool:
        return self.path.is_absolute() or ".." in self.path.parts or bool(re.match("[A-Za-z]:", self.name))

    @property
    def has_too_long_a_path(self) -> bool:
        parts = self.path.parts
        too_long = any(len(part.encode()) > LONGEST_NAME_BYTES for part in parts)
        return too_long or len(parts) > MOST_DEPTH or len(self.name.encode()) > LONGEST_PATH_BYTES


def members(stream: IO[bytes], name: str = ".zip") -> Iterator[Member]:
    """The one walk through a zip or a tar, which the archive's `name` tells apart."""
    return _tar_members(stream) if is_tar(name) else _zip_members(stream)


def _zip_members(stream: IO[bytes]) -> Iterator[Member]:
    # It holds nothing but the caller's stream, so it needs no closing.
    archive = zipfile.ZipFile(stream)
    for entry in archive.infolist():
        if entry.filename.endswith(("/", "\\")):
            continue
        mode, fault = entry.external_attr >> 16, None
        # zipfile inflates the other methods without a bound on memory.
        is_odd = entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or entry.flag_bits & 1
        if stat.S_ISLNK(mode):
            fault = LINK
        elif is_odd:
            fault = "is encrypted or not packed by deflate. Send an ordinary zip."
        content = partial(archive.open, entry)
        link = partial(_zipped_link, content) if stat.S_ISLNK(mode) and not is_odd else None
        yield Member(
            name=entry.filename, size=entry.file_size, mode=mode, fault=fault, open=content, link=link
        )


def _zipped_link(content: Callable[[], IO[bytes]]) -> str:
    with content() as target:
        return target.read(LONGEST_PATH_BYTES).decode(errors="replace")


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


class _Header(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        # This is tarfile's hook for subclasses, which sees a header before what it announces is read.
        if self.size < 0 or (self.type in LONG_HEADERS and self.size > MOST_TAR_HEADER_BYTES):
            raise tarfile.ReadError("a header has an impossible size")
        return super()._proc_member(archive)  # type: ignore[misc]


def tar_entries(content: IO[bytes]) -> Iterator[tuple[tarfile.TarInfo, IO[bytes] | None]]:
    """Every entry of an uncompressed tar, with the content of a plain file. Read that before the next."""
    source = _Rationed(content)
    with tarfile.open(fileobj=cast(Any, source), mode="r|", tarinfo=_Header) as archive:
        while entry := archive.next():
            if entry.size < 0:
                raise tarfile.ReadError("an entry has a negative size")
            source.left = entry.size + MOST_TAR_HEADER_BYTES
            yield entry, archive.extractfile(entry) if entry.isreg() else None
            # tarfile would remember every header.
            archive.members.clear()  # type: ignore[attr-defined]


def _tar_members(stream: IO[bytes]) -> Iterator[Member]:
    content = decompressed(stream)
    for number, (entry, file) in enumerate(tar_entries(content)):
        if number == MOST_MEMBERS:
            raise UnreadableError(f"the archive has more than the limit of {MOST_MEMBERS:,} entries.")
        if not entry.isdir():
            yield Member(
                # A tar's names are any bytes.
                name=entry.name.encode(errors="replace").decode(),
                size=entry.size,
                mode=entry.mode,
                fault=None if file else NOT_PLAIN,
                open=partial(cast, "IO[bytes]", file),
                link=partial(str, entry.linkname) if entry.issym() else None,
            )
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
    with path.open("rb") as stream:
        if not is_archive(path.name):
            yield decompressed(stream)
            return
        _check_one_file([member.name for member in members(stream, path.name) if file_name(member.name)])
        stream.seek(0)
        walk = members(stream, path.name)
        member = next(member for member in walk if file_name(member.name))
        if member.fault:
            raise UnreadableError(f"{quote(member.name)} {member.fault}")
        yield decompressed(member.open())
