"""One upload for several of a task's datasets. It gets a row for each table, under one joint receipt."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sharedtask.errors import SharedTaskError, quote
from sharedtask.intake.dataset_names import DatasetNames
from sharedtask.intake.inbox import MOST_FILES, member_as_file
from sharedtask.intake.incoming import Incoming
from sharedtask.intake.program_archives import UNLISTABLE
from sharedtask.model.task import Task
from sharedtask.reading.archives import file_name, is_tar, is_zip, members
from sharedtask.reading.problems import UnreadableError

# A tar can be listed only by unpacking it, and the sender waits meanwhile.
MOST_TAR_BYTES = 10**9
NO_DATASET = "neither its name nor its folder gives a dataset."


@dataclass
class Contents:
    """What the names in an upload say. No run file is read for it."""

    files: dict[str, list[str]] = field(default_factory=dict)
    """The names of each dataset's files."""
    left_out: list[dict[str, object]] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)
    """What is wrong with each archive that cannot be listed."""

    def leave_out(self, file: str, reason: str) -> None:
        message = f"the file is left out: {reason}"
        shown = file.encode(errors="backslashreplace").decode()
        self.left_out.append({"file": shown, "severity": "warning", "line": None, "message": message})


def _in_archive(path: Path) -> Iterator[Incoming]:
    size = 0
    with path.open("rb") as stream:
        bundle = Incoming(path.name, path.name, lambda: stream)
        for number, member in enumerate(members(stream, path.name)):
            size += member.size
            if number > MOST_FILES or (is_tar(path.name) and size > MOST_TAR_BYTES):
                raise UnreadableError(f"it has over {MOST_FILES:,} files, or is a tar of over 1 GB")
            if file_name(member.name):
                yield member_as_file(bundle, member)


def _listed(task: Task, path: Path) -> list[Incoming]:
    if is_tar(path.name) or (is_zip(path.name) and not task.kind.takes_zips):
        return list(_in_archive(path))
    return [Incoming(path.name, path.name, lambda: path.open("rb"))]


def contents_of(task: Task, paths: Sequence[Path]) -> Contents:
    names, contents = DatasetNames(task), Contents()
    files = []
    for path in paths:
        try:
            files += _listed(task, path)
        except UNLISTABLE as error:
            contents.leave_out(path.name, f"its files cannot be listed ({error}).")
            contents.broken.append(
                f"The files in {quote(path.name)} cannot be listed ({error}). Pack them again."
            )
    for file in files:
        try:
            dataset = names.dataset(file)
        except SharedTaskError as error:
            contents.leave_out(file.shown, str(error))
            continue
        if dataset:
            contents.files.setdefault(dataset, []).append(file.shown)
        else:
            contents.leave_out(file.shown, NO_DATASET)
    return contents
