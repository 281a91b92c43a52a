"""An upload stays only while the store does not have what it holds. Its download then comes from there."""

import os
import shutil
import tarfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings

from sharedtask.cache import remembered_digest
from sharedtask.execution.provenance import KEPT_PROGRAM
from sharedtask.files import file_digest, link_or_copy, safe_name
from sharedtask.reading.archives import bare_name
from sharedtask.server.locks import BACKUP, holding
from sharedtask.server.models import State, Submission
from sharedtask.store.files import DamagedError
from sharedtask.store.runs import StoredRun, answer_path

CHUNK_BYTES = 2**20
Rows = Sequence[Submission]


@dataclass(frozen=True)
class Kept:
    path: Path
    sha256: str | None
    is_executable: bool = False


@dataclass
class InStore:
    """What an upload held, unpacked."""

    files: dict[str, Kept] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)

    def is_sound(self) -> bool:
        files = self.files.values()
        return all(each.path.is_file() and remembered_digest(each.path) == each.sha256 for each in files)

    def as_tar(self) -> Iterator[bytes]:
        """In pieces, since a program may have gigabytes."""
        for name, kept in self.files.items():
            entry = tarfile.TarInfo(name)
            entry.size = kept.path.stat().st_size
            entry.mode = 0o755 if kept.is_executable else 0o644
            yield entry.tobuf()
            with kept.path.open("rb") as content:
                while chunk := content.read(CHUNK_BYTES):
                    yield chunk
            yield bytes(-entry.size % tarfile.BLOCKSIZE)
        for name, target in self.links.items():
            entry = tarfile.TarInfo(name)
            entry.type = tarfile.SYMTYPE
            entry.linkname = target
            yield entry.tobuf()
        yield bytes(2 * tarfile.BLOCKSIZE)


def _program(key: str) -> InStore:
    programs = settings.SETUP.campaign.store.programs
    contents = programs.contents(key)
    executables = set(contents.executables)
    # Code that lies all in one folder would lose that folder when it is unpacked again.
    top = "program/" if all("/" in name for name in contents.files) else ""
    files = {
        top + name: Kept(programs.file(sha256), sha256, name in executables)
        for name, sha256 in contents.files.items()
    }
    return InStore(files, {top + name: target for name, target in contents.links.items()})


def _answers(row: Submission, stored: StoredRun) -> Iterator[tuple[str, Kept]]:
    folder = f"{safe_name(row.dataset)}/" if row.joint_receipt else ""
    for case, record in stored.run.cases.items():
        path = stored.folder / answer_path(case)
        yield folder + safe_name(bare_name(record.file or f"{case}.txt")), Kept(path, record.answer_hash)


def in_store(rows: Rows) -> InStore | None:
    """What the accepted ones among an upload's rows put in the store. None if that cannot be had."""
    found = InStore()
    for row in (row for row in rows if row.revision):
        table = settings.SETUP.campaign.store.at(row.task, row.dataset, row.variant)
        stored = StoredRun.open(table.folder / str(row.revision))
        if stored.run.receipt != row.receipt:
            return None
        if stored.run.origin != "file":
            try:
                return _program(stored.run.hashes[KEPT_PROGRAM])
            except (KeyError, DamagedError):
                return None
        found.files.update(_answers(row, stored))
    return found if found.files else None


def rows_of(submission: Submission) -> list[Submission]:
    return list(Submission.with_receipt(submission.given_receipt))


def is_all_accepted(rows: Rows) -> bool:
    return all(row.state == State.ACCEPTED and not (row.left_out or row.is_check) for row in rows)


def is_safe_in_store(rows: Rows) -> bool:
    """Whether each of the accepted rows has its files there, as they were."""
    return all((found := in_store([row])) and found.is_sound() for row in rows if row.state == State.ACCEPTED)


def send_again(sent: Submission, row: Submission) -> None:
    """Gives a new row the files of an accepted program. If they are lost, the row will end in an error."""
    row.files_folder.mkdir(parents=True)
    if sent.has_files:
        for source, target in zip(sent.paths, row.paths, strict=True):
            if source.is_file():
                link_or_copy(source, target)
    elif (found := in_store([sent])) and found.is_sound():
        packed = row.files_folder / "program.tar"
        with packed.open("wb") as stream:
            stream.writelines(found.as_tar())
            stream.flush()
            os.fsync(stream.fileno())
        row.files = [{"name": packed.name, "bytes": packed.stat().st_size, "sha256": file_digest(packed)}]


def remove(submission: Submission) -> None:
    """The caller shares the lock `BACKUP`, since a backup may have listed these files."""
    shutil.rmtree(submission.files_folder, ignore_errors=True)


def drop_copy(submission: Submission) -> None:
    """During a backup the copy stays, and the organiser's page on the disk offers to remove it."""
    rows = rows_of(submission)
    with suppress(OSError):
        if is_all_accepted(rows) and is_safe_in_store(rows):
            with holding(BACKUP, wait=False, shared=True):
                remove(submission)
