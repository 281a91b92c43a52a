"""A program: a folder with program.toml and its code."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Literal, Self

from pydantic import Field, field_validator

from sharedtask.cache import remembered_digest
from sharedtask.errors import SharedTaskError, quote
from sharedtask.files import BUNDLED, digest
from sharedtask.model.records import Record
from sharedtask.model.spec import Requirements, Settings, TomlFile

MOST_FILES = 100_000
MOST_BYTES = 5 * 10**9
MOST_DEPTH = 50
NO_PACKAGES = (
    "This site installs no packages for a program. Put those that you need in its folder, "
    "and list no `requirements` in its program.toml."
)
STRAY_LINK = "is a link to something that is not in the program's folder. Put the file itself in its place."
MOST_METADATA_BYTES = 100_000
# Tools leave these in a folder. They are no part of the program, and its sandbox does not get them.
LEFT_OUT = frozenset({"__pycache__", ".git", ".venv", ".DS_Store"})
# A larger file of a program is taken for data.
LARGEST_SOURCE = 1_000_000
# Where Codabench and CodaLab look for a program's command.
METADATA = ("metadata.yaml", "metadata")
# The code without a program.toml that a kind runs.
TakesCode = Literal["any", "with a command"] | None
SOURCE_SUFFIXES = (".py", ".ipynb", ".sh", ".r", ".jl", ".java", ".jar", ".c", ".cpp", ".rs", ".go", ".js")


def is_source(name: str) -> bool:
    return name.lower().endswith(SOURCE_SUFFIXES)


def link_within(link: Path, folder: Path) -> str | None:
    """The way from a link to what it stands for, unless that is missing or lies outside the folder."""
    try:
        target = Path(os.path.realpath(link, strict=True))
    except OSError:
        return None
    return os.path.relpath(target, link.parent.resolve()) if target.is_relative_to(folder.resolve()) else None


def has_command(metadata: bytes) -> bool:
    return bool(re.search(rb"(?m)^\W*command\W?[ \t]*:[ \t]*\S", metadata))


class ProgramSettings(Settings):
    command: list[str] = Field([], min_length=1)
    requirements: Requirements = Field([])
    image: str | None = Field(None, min_length=1)

    @field_validator("command")
    @classmethod
    def _runnable(cls, command: list[str]) -> list[str]:
        if not command[0] or any("\0" in word for word in command):
            raise ValueError('write the program and its arguments, like ["python", "main.py"]')
        return command

    @field_validator("image")
    @classmethod
    def _plain_path(cls, image: str) -> str:
        return PurePosixPath(image.replace("\\", "/")).as_posix()

    @classmethod
    def read(cls, file: TomlFile) -> Self:
        settings = file.check(cls)
        if not (settings.command or settings.image):
            raise file.error(
                "the key 'command' is missing. "
                'Write command = ["python", "main.py"], or image = "image.tar".'
            )
        if settings.image and settings.requirements:
            raise file.error("an image brings its own packages. Install these in it.", "requirements")
        return settings


class Wheel(Record):
    """A package that was installed for a program."""

    name: str
    version: str
    sha256: str | None


@dataclass(frozen=True)
class Contents:
    """With the files' bytes, this is all that it takes to make a program's folder again."""

    files: dict[str, str]
    """Each file's path in the folder, and its sha256."""
    links: dict[str, str]
    executables: list[str]
    folders: list[str]

    @property
    def key(self) -> str:
        return digest(self.files, self.links, self.executables, self.folders)

    def rebuild(self, folder: Path, write: Callable[[str, Path], object]) -> None:
        """Fill an empty folder. `write` is given each file's name, and the path to write it to."""
        for name in self.folders:
            (folder / name).mkdir()
        for name in self.files:
            write(name, folder / name)
        for name in self.executables:
            (folder / name).chmod(0o755)
        for name, target in self.links.items():
            (folder / name).symlink_to(target)


@dataclass(frozen=True)
class Program:
    folder: Path
    settings: ProgramSettings
    contents: Contents

    @classmethod
    def load(cls, folder: Path, private: Iterable[Path] = (), takes_code: TakesCode = None) -> "Program":
        """Read a program's folder, which must contain none of the `private` paths."""
        folder = folder.resolve()
        manifest = folder / "program.toml"
        is_bare = takes_code is not None and folder.is_dir() and not os.path.lexists(manifest)
        if is_bare and takes_code == "with a command":
            files = [folder / name for name in METADATA if not (folder / name).is_symlink()]
            is_bare = any(path.is_file() and _starts_with_command(path) for path in files)
        if not is_bare and (not manifest.is_file() or manifest.is_symlink()):
            raise SharedTaskError(
                f"{folder} is not a program: it needs a file program.toml with command = "
                '["python", "main.py"].'
            )
        for path in private:
            if path.resolve().is_relative_to(folder):
                raise SharedTaskError(
                    f"The program's folder {folder} contains {path}, which a program must not see. "
                    "Move the program into a folder of its own."
                )
        if is_bare:
            return cls(folder, ProgramSettings(), _contents(folder))
        file = TomlFile(manifest)
        settings, contents = ProgramSettings.read(file), _contents(folder)
        if settings.image and settings.image not in contents.files:
            raise file.error(
                f"the program's folder has no plain file {quote(settings.image)}. Nothing is pulled from a "
                "registry: write the file with `docker save -o image.tar NAME`.",
                "image",
            )
        return cls(folder, settings, contents)

    @cached_property
    def files(self) -> dict[str, str]:
        """Each file's path in the folder and its sha256. A symlink has `->` and its target instead."""
        links = {name: f"->{target}" for name, target in self.contents.links.items()}
        return dict(sorted({**self.contents.files, **links}.items()))

    @property
    def image(self) -> Path | None:
        return self.folder / self.settings.image if self.settings.image else None

    @property
    def is_bare(self) -> bool:
        """It has no program.toml, so the task's kind says how to start it."""
        return not (self.settings.command or self.settings.image)

    @property
    def hash(self) -> str:
        return digest(self.files)

    @property
    def bundled(self) -> bool:
        return self.folder.is_relative_to(BUNDLED / "baselines")


def _starts_with_command(path: Path) -> bool:
    with path.open("rb") as file:
        return has_command(file.read(MOST_METADATA_BYTES))


def _contents(folder: Path) -> Contents:
    modes = dict(sorted(_listed(folder)))
    files = {name: remembered_digest(folder / name) for name, mode in modes.items() if stat.S_ISREG(mode)}
    return Contents(
        files=files,
        links={name: os.readlink(folder / name) for name, mode in modes.items() if stat.S_ISLNK(mode)},
        executables=[name for name in files if modes[name] & stat.S_IXUSR],
        folders=[name for name, mode in modes.items() if stat.S_ISDIR(mode)],
    )


def _listed(folder: Path) -> Iterator[tuple[str, int]]:
    pending, entries, size = [folder], 0, 0
    while pending:
        for path in pending.pop().iterdir():
            if path.name in LEFT_OUT:
                continue
            found, inner = path.lstat(), path.relative_to(folder)
            entries, size = entries + 1, size + found.st_size
            if entries > MOST_FILES or size > MOST_BYTES or len(inner.parts) > MOST_DEPTH:
                raise SharedTaskError(
                    f"{folder} is too large for a program: the limits are {MOST_FILES:,} files, "
                    f"{MOST_BYTES // 10**9} GB and {MOST_DEPTH} levels of folders."
                )
            if stat.S_ISDIR(found.st_mode):
                pending.append(path)
            elif not (stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode)):
                raise SharedTaskError(f"{path} is a pipe, socket or device. Remove it from the program.")
            yield inner.as_posix(), found.st_mode
