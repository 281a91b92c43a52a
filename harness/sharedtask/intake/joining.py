"""Where a dataset scores several files as one, the run files of the same names become one answer."""

import io
import zipfile
from collections.abc import Sequence
from functools import partial
from typing import IO

from sharedtask.errors import quote
from sharedtask.intake.dataset_names import DatasetNames
from sharedtask.intake.incoming import Incoming
from sharedtask.model.registry import AnyKind
from sharedtask.model.task import Task
from sharedtask.reading.problems import UnreadableError


def _packed(files: Sequence[Incoming], kind: AnyKind) -> IO[bytes]:
    """The same files always give the same bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for file in sorted(files, key=lambda file: file.name):
            try:
                content = file.read(kind.most_bytes - packed.tell(), kind.longest_line)
            except UnreadableError as error:
                raise UnreadableError(f"{quote(file.name)}: {error}") from None
            archive.writestr(zipfile.ZipInfo(file.name), content)
    packed.seek(0)
    return packed


def _as_one(files: Sequence[Incoming], task: Task, dataset: str, name_it: bool) -> Incoming:
    """It stands where its folder stood."""
    first = files[0]
    name, folders = dataset, first.folders
    if folders and not name_it:
        name, folders = folders[-1], folders[:-1]
    elif first.archive and not name_it:
        name = first.archive
    shown = first.shown.removesuffix(first.name).rstrip("/\\") or name
    return Incoming(name, shown, partial(_packed, files, task.kind_of(dataset)), folders, first.archive)


def join_parts(task: Task, files: Sequence[Incoming], dataset: str | None = None) -> list[Incoming]:
    """`dataset` is the one that the sender named, if any."""
    if not any(source.parts for source in task.sources.values()):
        return list(files)
    names = DatasetNames(task)
    groups: dict[tuple[str, str], list[Incoming]] = {}
    whole = []
    for file in files:
        answered = dataset or names.dataset_or_none(file)
        if answered and names.is_part(file, answered):
            groups.setdefault((answered, file.shown.removesuffix(file.name)), []).append(file)
        else:
            whole.append(file)
    name_it = len(task.vocabulary.datasets) > 1
    return whole + [_as_one(group, task, answered, name_it) for (answered, _), group in groups.items()]
