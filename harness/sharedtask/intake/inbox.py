"""Finds the run files under some paths: loose, in folders, or in zip and tar archives."""

import io
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

from sharedtask.errors import SharedTaskError
from sharedtask.intake.incoming import Incoming
from sharedtask.reading.archives import (
    DAMAGED,
    LINK,
    Member,
    bare_name,
    file_name,
    is_clutter,
    is_tar,
    is_zip,
    members,
)
from sharedtask.reading.problems import UnreadableError

MOST_FILES = 10_000
MOST_NESTING = 3
MOST_FOLDER_DEPTH = 30
MOST_INNER_ARCHIVE_BYTES = 10**9
MOST_UNPACKED_BYTES = 50 * 10**9
# No kind takes a larger file, so a tar need not be read through one.
MOST_MEMBER_BYTES = 2 * 10**9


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
            for incoming in self._visit(path, 0, path.parts[-2:-1]):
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

    def _visit(self, path: Path, depth: int, folders: tuple[str, ...]) -> Iterator[Incoming]:
        refused = partial(Incoming.refused, path.name, str(path))
        if depth and path.is_symlink():
            yield refused(f"this {LINK}")
        elif depth > MOST_FOLDER_DEPTH:
            yield refused(f"folders are nested past the limit of {MOST_FOLDER_DEPTH}.")
        elif path.is_dir():
            for child in sorted(path.iterdir()):
                if not is_clutter(child.name):
                    yield from self._visit(child, depth + 1, (*folders, path.resolve().name))
        elif not path.is_file():
            yield refused("this is a pipe or a device. Save its content to a file.")
        elif self._is_bundle(path.name):
            yield from self._unpack(Incoming(path.name, str(path), lambda: path.open("rb")), nesting=1)
        elif path.suffix.lower() in (".7z", ".rar"):
            yield refused("this kind of archive is not opened. Send a zip or a tar.")
        else:
            yield Incoming(path.name, str(path), lambda: path.open("rb"), folders)

    def _unpack(self, bundle: Incoming, nesting: int) -> Iterator[Incoming]:
        try:
            stream, found = self.enter_context(bundle.open()), list[Member]()
            if is_tar(bundle.name):
                stream, found = self._as_zip(stream, bundle.name)
            found += [member for member in members(stream) if file_name(member.name)]
            _check_size(len(found), sum(member.size for member in found))
        except UnreadableError as error:
            yield bundle.refusing(str(error))
            return
        except DAMAGED as error:
            reason = f"the archive cannot be opened ({error}). Pack the files again."
            yield bundle.refusing(reason)
            return
        for member in sorted(found, key=lambda member: member.name):
            file = member_as_file(bundle, member)
            if member.fault:
                yield file.refusing(f"this {member.fault}")
            elif fault := self._why_not_unpacked(file.name, member.size, nesting):
                yield file.refusing(fault)
            elif self._is_bundle(file.name):
                self._inner_archive_bytes += member.size
                yield from self._unpack(replace(file, open=partial(_in_memory, member)), nesting + 1)
            else:
                yield file

    def _why_not_unpacked(self, name: str, size: int, nesting: int) -> str | None:
        if self._is_bundle(name) and nesting == MOST_NESTING:
            return f"archives are nested past the limit of {MOST_NESTING}. Unpack them."
        if self._is_bundle(name) and self._inner_archive_bytes + size > MOST_INNER_ARCHIVE_BYTES:
            return "archives inside archives pass the limit of 1 GB in all. Unpack them."
        return None

    def _as_zip(self, tar: IO[bytes], name: str) -> tuple[IO[bytes], list[Member]]:
        """A tar's files as a temporary zip, which can be read in any order, and its links."""
        packed, links, size = self.enter_context(tempfile.TemporaryFile()), [], 0  # noqa: SIM115
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for member in members(tar, name):
                size += member.size
                _check_size(len(archive.filelist), size)
                if member.size > MOST_MEMBER_BYTES:
                    raise UnreadableError("the archive holds a file past the limit of 2 GB, unpacked.")
                if not file_name(member.name):
                    continue
                if member.fault:
                    links.append(member)
                    continue
                with archive.open(member.name, "w", force_zip64=True) as copy:
                    shutil.copyfileobj(member.open(), copy)
        return packed, links


def member_as_file(bundle: Incoming, member: Member) -> Incoming:
    """An archive within an archive counts as a folder."""
    around = (*bundle.folders, bare_name(bundle.name)) if bundle.archive else ()
    return Incoming(
        name=file_name(member.name) or "",
        shown=f"{bundle.shown}/{member.name}",
        open=member.open,
        folders=(*around, *member.path.parts[:-1]),
        archive=bundle.archive or bare_name(bundle.name),
    )


def _check_size(files: int, size: int) -> None:
    if files > MOST_FILES or size > MOST_UNPACKED_BYTES:
        raise UnreadableError(
            f"the archive holds more than the limit of {MOST_FILES:,} files or 50 GB unpacked."
        )


def _in_memory(member: Member) -> IO[bytes]:
    with member.open() as stream:
        return io.BytesIO(stream.read(member.size))
