"""An answer as the files that the scorer finds in `res`: one file, or the content of one zip."""

import codecs
import io
import posixpath
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath

from sharedtask.errors import count, quote, some
from sharedtask.reading.archives import COMPRESSORS, DAMAGED, Member, is_left_by_system, members
from sharedtask.reading.problems import EMPTY, Problems, UnreadableError

MOST_BYTES = 500_000_000
MOST_FILES = 10_000
# Files of these formats are zips inside.
ZIPPED_FORMATS = (".zip", ".npz", ".xlsx", ".pt", ".pth")
# Where Codabench tells the scorer how the team's code ran.
TIMING = "metadata"
MOST_DESCRIBED = 8
AnswerFiles = dict[str, bytes]


def timing(seconds: float) -> bytes:
    values = {"elapsedTime": seconds, "exitCode": 0, "ingestionElapsedTime": seconds, "ingestionExitCode": 0}
    return "".join(
        f"{key}: {value:{'f' if 'Time' in key else 'd'}}\n" for key, value in values.items()
    ).encode()


def described(files: Mapping[str, bytes]) -> str:
    """Their names, with the number of lines of each that is text."""
    parts = [
        quote(name) if b"\0" in content else f"{quote(name)} ({count(len(content.splitlines()), 'line')})"
        for name, content in files.items()
        if name != TIMING
    ]
    return some(parts, MOST_DESCRIBED)


def answer_files(content: bytes, answer_name: str, required: bool, problems: Problems) -> AnswerFiles:
    """`answer_name` is `required` where the spec states it. A zip may otherwise hold any files."""
    if not content.strip():
        raise UnreadableError(EMPTY)
    files = {answer_name: content}
    if content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        try:
            unzipped = _unzipped(content)
        except DAMAGED as error:
            raise UnreadableError(f"the archive cannot be unpacked ({error}). Zip the files again.") from None
        wraps_answer = any(PurePosixPath(name).name == answer_name for name in unzipped)
        if wraps_answer or TIMING in unzipped or not answer_name.lower().endswith(ZIPPED_FORMATS):
            files = _without_folder(unzipped, answer_name, problems)
    if required and answer_name not in files:
        raise UnreadableError(
            f"the archive has no {quote(answer_name)}, which the scorer reads. It has: {some(files)}. "
            "Give the answer that name, outside any folder."
        )
    for name, inside in files.items():
        if inside.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            problems.warning(
                f"{quote(name)} starts with a byte-order mark. The scorer gets the file as it is, "
                "and may misread its first line.",
                cause="mark",
            )
    return files


def _path(member: Member) -> PurePosixPath:
    if member.leads_outside:
        raise UnreadableError(f"{quote(member.name)} points outside the archive. Zip the files again.")
    if member.has_too_long_a_path:
        raise UnreadableError(f"the path {quote(member.name)} is too long or too deep. Shorten it.")
    return member.path


def _unzipped(content: bytes) -> AnswerFiles:
    found = list(members(io.BytesIO(content)))
    if len(found) > MOST_FILES or sum(member.size for member in found) > MOST_BYTES:
        raise UnreadableError(
            f"the archive is past the limit of {MOST_FILES:,} files or {MOST_BYTES:,} bytes, unpacked."
        )
    files: AnswerFiles = {}
    for member in found:
        path, shown = _path(member), quote(member.name)
        if not path.parts or any(map(is_left_by_system, path.parts)):
            continue
        if member.fault:
            raise UnreadableError(f"{shown} {member.fault}")
        if str(path) in files:
            raise UnreadableError(f"the archive has {shown} twice. Keep one.")
        with member.open() as stream:
            files[str(path)] = stream.read(member.size)
    if not files:
        raise UnreadableError("the archive has no files in it.")
    for name in files:
        if both := [folder for folder in PurePosixPath(name).parents if str(folder) in files]:
            raise UnreadableError(f"{quote(both[0])} is both a file and a folder in the archive. Keep one.")
    return files


def _common_folder(files: AnswerFiles) -> str:
    return posixpath.commonpath([posixpath.dirname(name) for name in files])


def _without_folder(files: AnswerFiles, answer_name: str, problems: Problems) -> AnswerFiles:
    """People often zip the folder in place of its files."""
    folder = _common_folder(files)
    if not folder or f"{folder}/{answer_name}" not in files:
        return files
    problems.warning(f"the files are in the folder {quote(folder + '/')}, and are taken out of it.")
    return {name.removeprefix(f"{folder}/"): content for name, content in files.items()}


def layouts(files: AnswerFiles, answer_name: str, is_expected: Callable[[str], bool]) -> list[AnswerFiles]:
    """The ways to lay the files out for the scorer, the likeliest first.

    A folder that holds all of them is taken away, unless the scorer seems to expect one of its name.
    """
    if answer_name in files:
        return [files | {answer_name: _packed(files[answer_name], answer_name)}]
    found = [files]
    for folder in PurePosixPath(_common_folder(files)).parts:
        found.append({name.removeprefix(f"{folder}/"): content for name, content in found[-1].items()})
    expected = list(map(is_expected, PurePosixPath(_common_folder(files)).parts))
    found.insert(0, found.pop([*expected, True].index(True)))
    if len(files) == 1:
        (content,) = files.values()
        found.append({answer_name: _packed(content, answer_name)})
    return found


def _packed(content: bytes, name: str) -> bytes:
    """A file is unpacked as it arrives, so one that the scorer wants compressed is compressed again."""
    start, compress = COMPRESSORS.get(PurePosixPath(name).suffix.lower(), (b"", bytes))
    return content if content.startswith(start) else compress(content)
