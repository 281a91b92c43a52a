"""A program as it is uploaded: loose files with program.toml, or one zip or tar of its folder."""

import shutil
import stat
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, cast

from sharedtask.errors import quote
from sharedtask.model.programs import LEFT_OUT, MOST_BYTES, MOST_DEPTH, MOST_FILES
from sharedtask.reading.archives import DAMAGED, is_tar, is_zip, tar_members, why_not_opened
from sharedtask.reading.problems import UnreadableError

MANIFEST = "program.toml"
CLUTTER = LEFT_OUT | {"__MACOSX"}
LONGEST_NAME_BYTES = 255
LONGEST_PATH_BYTES = 2000
UNLISTABLE: tuple[type[Exception], ...] = (UnreadableError, *DAMAGED)


@dataclass(frozen=True, kw_only=True)
class _Member:
    name: str
    size: int
    mode: int
    fault: str | None
    open: Callable[[], IO[bytes]]
    """Works only until the archive's next member is read."""

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name.replace("\\", "/"))


def _zip_members(path: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if member.filename.endswith(("/", "\\")):
                continue
            mode, fault = member.external_attr >> 16, None
            if stat.S_ISLNK(mode):
                fault = "is a symbolic link. Put the file itself in its place."
            elif why_not_opened(member):
                fault = "is encrypted or not packed by deflate. Send an ordinary zip."
            content = partial(archive.open, member)
            yield _Member(name=member.filename, size=member.file_size, mode=mode, fault=fault, open=content)


def _tar_members(path: Path) -> Iterator[_Member]:
    with path.open("rb") as stream:
        for member, content in tar_members(stream):
            yield _Member(
                # A tar's names are any bytes.
                name=member.name.encode(errors="replace").decode(),
                size=member.size,
                mode=member.mode,
                fault=None if content else "is a link, a pipe or a device. Put a plain file in its place.",
                open=partial(cast, "IO[bytes]", content),
            )


def _members(path: Path) -> Iterator[_Member]:
    for member in _tar_members(path) if is_tar(path.name) else _zip_members(path):
        # The tar of macOS adds a `._NAME` beside each file and folder.
        if CLUTTER.isdisjoint(member.path.parts) and not member.path.name.startswith("._"):
            yield member


def _listing(path: Path) -> list[_Member]:
    """A tar is listed by unpacking it, so its list ends with the member that passes a program's limits."""
    members, size = [], 0
    for member in _members(path):
        members.append(member)
        size += member.size
        if is_tar(path.name) and (size > MOST_BYTES or len(members) > MOST_FILES):
            break
    return members


def _root(members: Sequence[_Member]) -> PurePosixPath | None:
    """The folder that has program.toml and all the other files."""
    paths = [member.path for member in members]
    manifest = min(
        (path for path in paths if path.name == MANIFEST), key=lambda p: len(p.parts), default=None
    )
    if manifest and all(path.is_relative_to(manifest.parent) for path in paths):
        return manifest.parent
    return None


def is_program(paths: Sequence[Path]) -> bool:
    if any(path.name == MANIFEST for path in paths):
        return True
    if len(paths) > 1 or not (is_zip(paths[0].name) or is_tar(paths[0].name)):
        return False
    try:
        return _root(_listing(paths[0])) is not None
    except UNLISTABLE:
        return False


def _target(member: _Member, root: PurePosixPath, folder: Path) -> Path:
    path, name = member.path, quote(member.name)
    if path.is_absolute() or ".." in path.parts or not path.relative_to(root).parts:
        raise UnreadableError(f"{name} lies outside the program's folder. Pack the folder itself.")
    too_long = any(len(part.encode()) > LONGEST_NAME_BYTES for part in path.parts)
    if too_long or len(path.parts) > MOST_DEPTH or len(member.name.encode()) > LONGEST_PATH_BYTES:
        raise UnreadableError(f"{name} has too long a name, or lies too deep. Shorten it.")
    if member.fault:
        raise UnreadableError(f"{name} {member.fault}")
    return folder / path.relative_to(root)


def unpack_program(paths: Sequence[Path], folder: Path) -> None:
    """Fill an empty folder from what `is_program` accepted. Raises `UnreadableError` for the sender."""
    if any(path.name == MANIFEST for path in paths):
        for path in paths:
            shutil.copyfile(path, folder / path.name)
            # A form does not say which files may be run.
            (folder / path.name).chmod(0o755)
        return
    members = _listing(paths[0])
    root, size = _root(members) or PurePosixPath(), sum(member.size for member in members)
    if len(members) > MOST_FILES or size > MOST_BYTES:
        raise UnreadableError(f"a program has at most {MOST_FILES:,} files and {MOST_BYTES // 10**9} GB.")
    if 2 * size > shutil.disk_usage(folder).free:
        raise UnreadableError("the server has no room to unpack this program. Tell the organiser.")
    for member in _members(paths[0]):
        _extract(member, _target(member, root, folder))


def _extract(member: _Member, target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with member.open() as packed, target.open("xb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
    except (FileExistsError, NotADirectoryError):
        raise UnreadableError(f"the archive has {quote(member.name)} twice. Pack the folder again.") from None
    except OSError:
        raise
    except DAMAGED as error:
        raise UnreadableError(f"the archive cannot be unpacked ({error}). Send it again.") from None
    target.chmod(0o755 if member.mode & stat.S_IXUSR else 0o644)
