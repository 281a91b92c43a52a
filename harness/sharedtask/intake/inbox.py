"""Finds the run files under some paths: loose, in folders, or in zip and tar archives."""

import io
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO

from sharedtask.errors import SharedTaskError
from sharedtask.intake.incoming import Incoming
from sharedtask.reading.archives import (
    DAMAGED,
    file_name,
    is_clutter,
    is_tar,
    is_zip,
    tar_members,
    why_not_opened,
)
from sharedtask.reading.problems import UnreadableError

MOST_FILES = 10_000
MOST_NESTING = 3
MOST_FOLDER_DEPTH = 30
MOST_INNER_ARCHIVE_BYTES = 10**9
MOST_UNPACKED_BYTES = 50 * 10**9
# No kind takes a larger file, so a tar need not be read through one.
MOST_MEMBER_BYTES = 2 * 10**9
LINK = "this is a symbolic link, which is not followed. Send the file."


class Inbox(ExitStack):
    """Keeps the archives open while their files are in use."""

    def __init__(self) -> None:
        super().__init__()
        self._is_answer: Callable[[str], bool] = lambda name: False
        self._inner_archive_bytes = 0

    def gather(self, paths: Iterable[Path | Incoming], is_answer: Callable[[str], bool]) -> list[Incoming]:
        """`is_answer` says of a zip's name whether the zip is one answer, which stays whole."""
        self._is_answer = is_answer
        found: list[Incoming] = []
        for path in paths:
            if isinstance(path, Incoming):
                found.append(path)
                continue
            if not path.exists():
                raise SharedTaskError(f"{path} does not exist.")
            before = len(found)
            for incoming in self._visit(path, 0):
                found.append(incoming)
                if len(found) > MOST_FILES:
                    raise SharedTaskError(
                        f"{path}: more than the limit of {MOST_FILES:,} files. Give fewer at once."
                    )
            if len(found) == before:
                found.append(Incoming.refused(path.name, str(path), "there are no run files in it."))
        return found

    def _is_bundle(self, name: str) -> bool:
        return is_tar(name) or (is_zip(name) and not self._is_answer(name))

    def _visit(self, path: Path, depth: int) -> Iterator[Incoming]:
        refused = partial(Incoming.refused, path.name, str(path))
        if depth and path.is_symlink():
            yield refused(LINK)
        elif depth > MOST_FOLDER_DEPTH:
            yield refused(f"folders are nested past the limit of {MOST_FOLDER_DEPTH}.")
        elif path.is_dir():
            for child in sorted(path.iterdir()):
                if not is_clutter(child.name):
                    yield from self._visit(child, depth + 1)
        elif not path.is_file():
            yield refused("this is a pipe or a device. Save its content to a file.")
        elif self._is_bundle(path.name):
            yield from self._unpack(Incoming(path.name, str(path), lambda: path.open("rb")), nesting=1)
        elif path.suffix.lower() in (".7z", ".rar"):
            yield refused("this kind of archive is not opened. Send a zip or a tar.")
        else:
            yield Incoming(path.name, str(path), lambda: path.open("rb"))

    def _unpack(self, bundle: Incoming, nesting: int) -> Iterator[Incoming]:
        try:
            stream, links = self.enter_context(bundle.open()), list[str]()
            if is_tar(bundle.name):
                stream, links = self._as_zip(stream)
            archive = self.enter_context(zipfile.ZipFile(stream))
            members = [member for member in archive.infolist() if file_name(member.filename)]
            _check_size(len(members), sum(member.file_size for member in members))
        except UnreadableError as error:
            yield Incoming.refused(bundle.name, bundle.shown, str(error))
            return
        except DAMAGED as error:
            reason = f"the archive cannot be opened ({error}). Pack the files again."
            yield Incoming.refused(bundle.name, bundle.shown, reason)
            return
        for link in links:
            yield Incoming.refused(file_name(link) or link, f"{bundle.shown}/{link}", LINK)
        for member in sorted(members, key=lambda member: member.filename):
            name, shown = file_name(member.filename) or "", f"{bundle.shown}/{member.filename}"
            if fault := why_not_opened(member) or self._why_not_unpacked(name, member.file_size, nesting):
                yield Incoming.refused(name, shown, fault)
            elif self._is_bundle(name):
                self._inner_archive_bytes += member.file_size
                in_memory = partial(_in_memory, archive, member)
                yield from self._unpack(Incoming(name, shown, in_memory), nesting + 1)
            else:
                yield Incoming(name, shown, partial(archive.open, member))

    def _why_not_unpacked(self, name: str, size: int, nesting: int) -> str | None:
        if self._is_bundle(name) and nesting == MOST_NESTING:
            return f"archives are nested past the limit of {MOST_NESTING}. Unpack them."
        if self._is_bundle(name) and self._inner_archive_bytes + size > MOST_INNER_ARCHIVE_BYTES:
            return "archives inside archives pass the limit of 1 GB in all. Unpack them."
        return None

    def _as_zip(self, tar: IO[bytes]) -> tuple[IO[bytes], list[str]]:
        """A tar's files as a temporary zip, which can be read in any order, and the names of its links."""
        packed, links, size = self.enter_context(tempfile.TemporaryFile()), [], 0  # noqa: SIM115
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for member, content in tar_members(tar):
                size += member.size
                _check_size(len(archive.filelist), size)
                if member.size > MOST_MEMBER_BYTES:
                    raise UnreadableError("the archive holds a file past the limit of 2 GB, unpacked.")
                if not file_name(member.name):
                    continue
                if content is None:
                    links.append(member.name)
                    continue
                # A zip's names are UTF-8, and a tar's are any bytes.
                name = member.name.encode(errors="replace").decode()
                with archive.open(name, "w", force_zip64=True) as copy:
                    shutil.copyfileobj(content, copy)
        return packed, links


def _check_size(files: int, size: int) -> None:
    if files > MOST_FILES or size > MOST_UNPACKED_BYTES:
        raise UnreadableError(
            f"the archive holds more than the limit of {MOST_FILES:,} files or 50 GB unpacked."
        )


def _in_memory(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    with archive.open(member) as stream:
        return io.BytesIO(stream.read(member.file_size))
