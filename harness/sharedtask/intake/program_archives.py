"""A program as it is uploaded: loose files, or one zip or tar of its folder."""

import io
import os
import shutil
import stat
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from sharedtask.errors import quote
from sharedtask.model.programs import (
    LEFT_OUT,
    METADATA,
    MOST_BYTES,
    MOST_FILES,
    MOST_METADATA_BYTES,
    STRAY_LINK,
    TakesCode,
    has_command,
    is_source,
    link_within,
)
from sharedtask.reading import archives
from sharedtask.reading.archives import DAMAGED, Member, is_archive, is_tar
from sharedtask.reading.problems import UnreadableError

MANIFEST = "program.toml"
RUN_SUFFIXES = (".txt", ".csv", ".tsv", ".jsonl", ".xlsx", ".parquet", ".run", ".trec", ".conll", ".gz")
BESIDE_CODE = ("requirements", "readme", "license", "licence")
UNLISTABLE: tuple[type[Exception], ...] = (UnreadableError, *DAMAGED)


def _members(path: Path) -> Iterator[Member]:
    with path.open("rb") as stream:
        for member in archives.members(stream, path.name):
            if not any(part in LEFT_OUT or archives.is_left_by_system(part) for part in member.path.parts):
                yield member


def _listing(path: Path) -> list[Member]:
    """A tar is listed by unpacking it, so its list ends with the member that passes a program's limits."""
    members, size = [], 0
    for member in _members(path):
        members.append(member)
        size += member.size
        if is_tar(path.name) and (size > MOST_BYTES or len(members) > MOST_FILES):
            break
    return members


def _root(members: Sequence[Member]) -> PurePosixPath | None:
    """The folder that has program.toml and all the other files."""
    paths = [member.path for member in members]
    manifest = min(
        (path for path in paths if path.name == MANIFEST), key=lambda p: len(p.parts), default=None
    )
    if manifest and all(path.is_relative_to(manifest.parent) for path in paths):
        return manifest.parent
    return None


def _wrapper(members: Sequence[Member]) -> PurePosixPath:
    """People often zip the folder in place of its files. A Python package is meant to stay a folder."""
    paths = {member.path for member in members if member.path.parts}
    tops = {path.parts[0] for path in paths}
    if len(tops) != 1 or any(member.leads_outside for member in members):
        return PurePosixPath()
    top = PurePosixPath(*tops)
    is_package = top / "__init__.py" in paths and paths.isdisjoint(top / name for name in METADATA)
    return PurePosixPath() if top in paths or is_package else top


def _is_loose(paths: Sequence[Path]) -> bool:
    return len(paths) > 1 or not is_archive(paths[0].name)


def _has_command(archive: Path, root: PurePosixPath) -> bool:
    for member in _members(archive):
        if member.path.parent == root and member.path.name in METADATA and not member.fault:
            with member.open() as stream:
                if has_command(stream.read(MOST_METADATA_BYTES)):
                    return True
    return False


def is_program(paths: Sequence[Path], takes_code: TakesCode = None) -> bool:
    """`takes_code` says which code the task can start without a program.toml."""
    if _is_loose(paths):
        return any(path.name == MANIFEST or (takes_code == "any" and is_source(path.name)) for path in paths)
    try:
        members = _listing(paths[0])
        if _root(members) is not None:
            return True
        if takes_code == "any":
            return any(is_source(member.path.name) for member in members)
        has_metadata = any(member.path.name in METADATA for member in members)
        return bool(takes_code) and has_metadata and _has_command(paths[0], _wrapper(members))
    except UNLISTABLE:
        return False


def source_file_in(paths: Sequence[Path]) -> str | None:
    """For an upload with no program.toml: the name of a source file, unless it may hold a run beside it."""
    names = [PurePosixPath(path.name) for path in paths]
    if not _is_loose(paths):
        try:
            names = [member.path for member in _listing(paths[0])]
        except UNLISTABLE:
            return None
    if any(name.suffix.lower() in RUN_SUFFIXES and name.stem.lower() not in BESIDE_CODE for name in names):
        return None
    return next((quote(name.name) for name in names if is_source(name.name)), None)


def _target(member: Member, root: PurePosixPath, folder: Path) -> Path:
    path, name = member.path, quote(member.name)
    if member.leads_outside or not path.relative_to(root).parts:
        raise UnreadableError(f"{name} lies outside the program's folder. Pack the folder itself.")
    if member.has_too_long_a_path:
        raise UnreadableError(f"{name} has too long a name, or lies too deep. Shorten it.")
    if member.fault and not member.link:
        raise UnreadableError(f"{name} {member.fault}")
    return folder / path.relative_to(root)


def unpack_program(paths: Sequence[Path], folder: Path) -> None:
    """Fill an empty folder from what `is_program` accepted. Raises `UnreadableError` for the sender."""
    if _is_loose(paths):
        for path in paths:
            shutil.copyfile(path, folder / path.name)
            # A form does not say which files may be run.
            (folder / path.name).chmod(0o755)
        return
    members = _listing(paths[0])
    root, size = _root(members) or _wrapper(members), sum(member.size for member in members)
    if len(members) > MOST_FILES or size > MOST_BYTES:
        raise UnreadableError(f"a program has at most {MOST_FILES:,} files and {MOST_BYTES // 10**9} GB.")
    if 2 * size > shutil.disk_usage(folder).free:
        raise UnreadableError("the server has no room to unpack this program. Tell the organiser.")
    links = {}
    for member in _members(paths[0]):
        target = _target(member, root, folder)
        _extract(member, target)
        if member.link:
            links[target] = member
    _make_links(links, folder)


def _make_links(links: Mapping[Path, Member], folder: Path) -> None:
    """They come last, each in place of a file that holds its target, so nothing is written through one."""
    for path, member in links.items():
        target = path.read_bytes()
        if not 0 < len(target) < archives.LONGEST_PATH_BYTES or b"\0" in target or target.startswith(b"/"):
            raise UnreadableError(f"{quote(member.name)} {STRAY_LINK}")
        path.unlink()
        path.symlink_to(os.fsdecode(target))
    for path, member in links.items():
        if link_within(path, folder) is None:
            raise UnreadableError(f"{quote(member.name)} {STRAY_LINK}")


def _extract(member: Member, target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        content = io.BytesIO(os.fsencode(member.link())) if member.link else member.open()
        with content as packed, target.open("xb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
    except (FileExistsError, NotADirectoryError):
        raise UnreadableError(f"the archive has {quote(member.name)} twice. Pack the folder again.") from None
    except OSError:
        raise
    except DAMAGED as error:
        raise UnreadableError(f"the archive cannot be unpacked ({error}). Send it again.") from None
    target.chmod(0o755 if member.mode & stat.S_IXUSR else 0o644)
