"""A bundle's files, each of which may be a folder or a zip."""

import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from sharedtask.errors import SharedTaskError, quote
from sharedtask.files import digest, file_digest
from sharedtask.model.programs import LEFT_OUT, METADATA
from sharedtask.model.source import inside
from sharedtask.reading.archives import (
    DAMAGED,
    MOST_MEMBERS,
    bare_name,
    is_archive,
    is_left_by_system,
    members,
)

DESCRIPTION = "competition.yaml"
CLUTTER = LEFT_OUT | {".ipynb_checkpoints"}
Files = dict[str, Path]


def _is_clutter(parts: tuple[str, ...]) -> bool:
    return not CLUTTER.isdisjoint(parts) or any(map(is_left_by_system, parts))


def _unpack(archive: Path, folder: Path) -> None:
    folder.mkdir()
    room = shutil.disk_usage(folder).free // 3
    try:
        with archive.open("rb") as stream:
            for number, member in enumerate(members(stream, archive.name)):
                if member.leads_outside or member.has_too_long_a_path:
                    raise SharedTaskError(f"{archive.name}: {quote(member.name)} is no path inside it.")
                if not member.path.parts or _is_clutter(member.path.parts):
                    continue
                if member.fault:
                    raise SharedTaskError(f"{archive.name}: {quote(member.name)} {member.fault}")
                room -= member.size
                if room < 0 or number >= 10 * MOST_MEMBERS:
                    raise SharedTaskError(f"{archive.name} is too large to unpack on this disk.")
                target = folder / member.path
                target.parent.mkdir(parents=True, exist_ok=True)
                with member.open() as packed, target.open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
                target.chmod(0o755 if member.mode & stat.S_IXUSR else 0o644)
    except DAMAGED as error:
        raise SharedTaskError(f"{archive.name} cannot be unpacked ({error}). Zip it again.") from None


def fingerprint(files: Files) -> str:
    return digest({name: file_digest(path) for name, path in files.items()})


def copy_files(files: Files, folder: Path) -> None:
    for name, path in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)
        (folder / name).chmod(0o755 if path.stat().st_mode & stat.S_IXUSR else 0o644)


def without_wrapper(program: Files) -> Files:
    """People often zip a program's folder in place of its files."""
    tops = {name.partition("/")[0] for name in program}
    if len(tops) == 1 and any(f"{min(tops)}/{name}" in program for name in METADATA):
        return {name.partition("/")[2]: path for name, path in program.items()}
    return program


class Bundle:
    def __init__(self, given: Path, scratch: Path) -> None:
        self._scratch = scratch
        self._unpacked: dict[Path, Path] = {}
        if not given.exists():
            raise SharedTaskError(f"There is no {given}. Give a bundle's zip or its folder.")
        top = given.parent if given.name == DESCRIPTION else given
        top = top.resolve() if top.is_dir() else self._opened(given)
        found = [top / DESCRIPTION] if (top / DESCRIPTION).is_file() else list(top.glob(f"*/{DESCRIPTION}"))
        if len(found) != 1:
            raise SharedTaskError(
                f"{given} needs one {DESCRIPTION} at its top, and has {len(found) or 'none'}. "
                "Give the zip or the folder of one Codabench or CodaLab bundle."
            )
        self.root = found[0].parent

    def _opened(self, archive: Path) -> Path:
        if archive not in self._unpacked:
            self._unpacked[archive] = self._scratch.resolve() / f"unpacked-{len(self._unpacked)}"
            _unpack(archive, self._unpacked[archive])
        return self._unpacked[archive]

    def find(self, written: object, near: Path | None = None) -> Path | None:
        """Only within the bundle. A zip that it names may have been unpacked, or a folder zipped."""
        name = str(written or "").strip().replace("\\", "/").rstrip("/")
        for candidate in (name, bare_name(name), f"{name}.zip") if name and name.isprintable() else ():
            path = inside(near or self.root, candidate) if len(candidate) < 250 else None
            if path and path.resolve().is_relative_to(self.root):
                return path.resolve()
        return None

    def files_in(self, path: Path) -> Files:
        if path.is_file() and not is_archive(path.name):
            return {path.name: path}
        folder = path if path.is_dir() else self._opened(path)
        files = {}
        for file in sorted(folder.rglob("*")):
            inner = file.relative_to(folder)
            if _is_clutter(inner.parts) or (file.is_dir() and not file.is_symlink()):
                continue
            if not (file.is_file() and any(map(file.resolve().is_relative_to, (folder, self.root)))):
                raise SharedTaskError(
                    f"{file} is a link, a pipe or a device. Put the files themselves there."
                )
            files[inner.as_posix()] = file
        return files

    def files(self, written: object) -> Files:
        """Empty where the bundle lacks it."""
        path = self.find(written)
        return self.files_in(path) if path else {}

    def samples(self, kits: list[Path]) -> Iterator[Path]:
        """The sample submissions in these starting kits, and at the bundle's top."""
        folders = [
            kit if kit.is_dir() else self._opened(kit) for kit in kits if kit.is_dir() or is_archive(kit.name)
        ]
        for folder in dict.fromkeys([*folders, self.root]):
            for path in sorted(folder.iterdir()):
                is_whole = not path.is_symlink() and (path.is_dir() or is_archive(path.name))
                if is_whole and "submission" in path.name.lower():
                    yield path
