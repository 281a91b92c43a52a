"""An answer as the files that the scorer finds in `res`: one file, or the content of one zip."""

import codecs
import io
import re
import stat
import zipfile
from pathlib import PurePosixPath

from sharedtask.errors import quote
from sharedtask.reading.archives import DAMAGED, why_not_opened
from sharedtask.reading.problems import Problems, UnreadableError

MOST_BYTES = 500_000_000
MOST_FILES = 10_000
MOST_DEPTH = 30
LONGEST_NAME_BYTES = 255
LONGEST_PATH_BYTES = 1000
# Files of these formats are zips inside.
ZIPPED_FORMATS = (".zip", ".npz", ".xlsx", ".pt", ".pth")
CLUTTER = ("__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini")
AnswerFiles = dict[str, bytes]


def answer_files(content: bytes, answer_name: str, problems: Problems) -> AnswerFiles:
    if not content.strip():
        raise UnreadableError("the file is empty. Check that the run was written in full, and send it again.")
    files = {answer_name: content}
    if content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                unzipped = _without_folder(_unzipped(archive), answer_name, problems)
        except DAMAGED as error:
            raise UnreadableError(f"the archive cannot be unpacked ({error}). Zip the files again.") from None
        if answer_name in unzipped or not answer_name.lower().endswith(ZIPPED_FORMATS):
            files = unzipped
    for name, inside in files.items():
        if inside.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            problems.warning(
                f"{quote(name)} starts with a byte-order mark. The scorer gets the file as it is, "
                "and may misread its first line.",
                cause="mark",
            )
    return files


def _path(member: zipfile.ZipInfo) -> PurePosixPath:
    path = PurePosixPath(member.filename.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or re.match("[A-Za-z]:", member.filename):
        raise UnreadableError(f"{quote(member.filename)} points outside the archive. Zip the files again.")
    longest = max((len(part.encode()) for part in path.parts), default=0)
    if len(path.parts) > MOST_DEPTH or longest > LONGEST_NAME_BYTES or len(bytes(path)) > LONGEST_PATH_BYTES:
        raise UnreadableError(f"the path {quote(member.filename)} is too long or too deep. Shorten it.")
    return path


def _unzipped(archive: zipfile.ZipFile) -> AnswerFiles:
    members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
    if len(members) > MOST_FILES or sum(member.file_size for member in members) > MOST_BYTES:
        raise UnreadableError(
            f"the archive is past the limit of {MOST_FILES:,} files or {MOST_BYTES:,} bytes, unpacked."
        )
    files: AnswerFiles = {}
    for member in members:
        path, shown = _path(member), quote(member.filename)
        if not path.parts or any(part in CLUTTER for part in path.parts):
            continue
        if stat.S_ISLNK(member.external_attr >> 16):
            raise UnreadableError(f"{shown} is a symbolic link, which is not followed. Zip the file itself.")
        if why_not_opened(member):
            raise UnreadableError(f"{shown} is encrypted or not packed by deflate. Send an ordinary zip.")
        if str(path) in files:
            raise UnreadableError(f"the archive has {shown} twice. Keep one.")
        with archive.open(member) as stream:
            files[str(path)] = stream.read(member.file_size)
    if not files:
        raise UnreadableError("the archive has no files in it.")
    for name in files:
        if both := [folder for folder in PurePosixPath(name).parents if str(folder) in files]:
            raise UnreadableError(f"{quote(both[0])} is both a file and a folder in the archive. Keep one.")
    return files


def _without_folder(files: AnswerFiles, answer_name: str, problems: Problems) -> AnswerFiles:
    """People often zip the folder in place of its files."""
    folder = next(iter(files)).partition("/")[0] + "/"
    if folder + answer_name not in files or not all(name.startswith(folder) for name in files):
        return files
    problems.warning(f"the files are in the folder {quote(folder)}, and are taken out of it.")
    return {name.removeprefix(folder): content for name, content in files.items()}
