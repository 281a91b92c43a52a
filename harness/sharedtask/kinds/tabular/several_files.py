"""A gold of several files that are scored as one, and its answer: a zip of files with the same names."""

import io
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any

from sharedtask.errors import SharedTaskError, match, quote, some
from sharedtask.kinds.tabular.columns import Value, all_differ, normal_column
from sharedtask.kinds.tabular.gold import Items, numbered
from sharedtask.model.kind import Manifest
from sharedtask.model.source import stem_of
from sharedtask.reading.archives import DAMAGED, members
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.text import ZIP

FILE_COLUMN = "file"


def _chained(lists: Sequence[list[Any] | None], what: str) -> list[Any] | None:
    if None not in lists:
        return list(chain.from_iterable(filter(None, lists)))
    if any(lists):
        raise SharedTaskError(f"Some of the files that are scored as one have {what}, and others have none.")
    return None


def joined(parts: Mapping[str, Items[Value]]) -> Items[Value]:
    """Ids that several files have get their file's name before them."""
    each = list(parts.values())
    files = [name for name, part in parts.items() for _ in part.ids]
    ids = _chained([part.ids if part.id_column else None for part in each], "ids")
    if ids and not all_differ(normal_column(ids)):
        ids = [f"{file}/{name}" for file, name in zip(files, ids, strict=True)]
    names = dict.fromkeys(name for part in each for name in part.inputs)
    inputs = {name: _chained([part.inputs.get(name) for part in each], quote(name)) or [] for name in names}
    return Items(
        ids=ids or numbered(len(files)),
        texts=[text for part in each for text in part.texts],
        values=[value for part in each for value in part.values],
        id_column=each[0].id_column,
        value_columns=each[0].value_columns,
        inputs={FILE_COLUMN: files, **inputs},
        has_text=each[0].has_text,
        usage=_chained([part.usage for part in each], "a usage column"),
        groups=_chained([part.groups for part in each], "groups"),
        parts=dict(parts),
    )


def files_in(content: bytes, most_bytes: int) -> dict[str, bytes] | None:
    """None for what is no zip, or is a workbook."""
    if not content.startswith(ZIP):
        return None
    try:
        found = list(members(io.BytesIO(content)))
        if any(member.name == "[Content_Types].xml" for member in found):
            return None
        if sum(member.size for member in found) > most_bytes:
            raise UnreadableError(f"the files are larger than this task's limit of {most_bytes:,} bytes.")
        return {member.name: member.open().read(member.size) for member in found if not member.fault}
    except DAMAGED as error:
        raise UnreadableError(f"the archive cannot be opened ({error}). Pack the files again.") from None


def read_files(
    files: Mapping[str, bytes],
    manifest: Manifest,
    problems: Problems,
    read: Callable[[bytes, Manifest, Problems], list[Value]],
) -> list[Value]:
    """Each file answers the gold's file of its name."""
    wanted: Mapping[str, Manifest] = manifest["files"]
    sent: dict[str, str] = {}
    for name in files:
        stem = match(stem_of(name), wanted)
        if stem is None:
            problems.error(f"{quote(name)} is none of the dataset's files, which are: {some(wanted, 20)}.")
        elif sent.setdefault(stem, name) != name:
            problems.error(f"both {quote(name)} and {quote(sent[stem])} answer {stem}. Keep one.")
    if lacking := [stem for stem in wanted if stem not in sent]:
        problems.error(f"there is no file for {some(lacking, 20)}. Send all of the dataset's files together.")
    values: list[Value] = []
    for stem, facts in wanted.items():
        if stem not in sent:
            continue
        own = Problems(stored=problems.stored)
        try:
            values += read(files[sent[stem]], {**manifest, **facts}, own)
        except UnreadableError as error:
            own.error(str(error), error.line)
        for problem in own.listed():
            report = problems.error if problem.severity == "error" else problems.warning
            report(f"in {sent[stem]}, {problem.message}", problem.line)
    return values
