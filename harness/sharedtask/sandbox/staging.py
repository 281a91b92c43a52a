"""A case's own folder: copies of the program and of our participant package, and links to the input."""

import os
import platform
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from sharedtask.cache import cache_folder
from sharedtask.files import PACKAGE, link_or_copy
from sharedtask.model.programs import LEFT_OUT, Program

PARTICIPANT = PACKAGE / "participant"


def remove_folder(folder: Path) -> None:
    """Remove a folder that a program may have left unreadable or very deep."""
    pending = [folder]
    while pending:
        current = pending.pop()
        with suppress(OSError):
            current.chmod(stat.S_IRWXU)
            for entry in os.scandir(current):
                if entry.is_dir(follow_symlinks=False):
                    # Moved to the top, so that no path grows longer than the system allows.
                    os.chmod(entry.path, stat.S_IRWXU)
                    pending.append(Path(entry.path).replace(tempfile.mkdtemp(dir=folder)))
    shutil.rmtree(folder, ignore_errors=True)


def _sweep(parent: Path) -> None:
    """Remove what killed commands left."""
    for folder in parent.iterdir():
        owner = folder.name.partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            remove_folder(folder)


@contextmanager
def work_folder() -> Iterator[Path]:
    """An empty folder for one sandbox, which is removed whatever the program leaves in it."""
    # By machine, since a cluster's machines may share one cache.
    parent = cache_folder() / "work" / platform.node()[:16]
    parent.mkdir(parents=True, exist_ok=True)
    _sweep(parent)
    folder = Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=parent))
    try:
        yield folder
    finally:
        remove_folder(folder)


def stage_input(folder: Path, inputs: Path, case_json: str) -> None:
    # Only our own files are linked: a user's could be changed through the link.
    ours = inputs.is_relative_to(cache_folder())
    copy = link_or_copy if ours else shutil.copyfile
    shutil.copytree(inputs, folder / "input", copy_function=lambda old, new: copy(Path(old), Path(new)))
    (folder / "input").chmod(0o755)
    (folder / "input" / "case.json").write_text(case_json, encoding="utf-8")


def stage_site(folder: Path, last_resort: bool = False) -> None:
    """Our Python packages. As a `last_resort`, our participant package hides no installed sharedtask."""
    site = folder / "site"
    shutil.copytree(PARTICIPANT / "site", site, ignore=shutil.ignore_patterns(*LEFT_OUT))
    ours = (site / "last-resort" if last_resort else site) / "sharedtask"
    shutil.copytree(PARTICIPANT, ours / "participant", ignore=shutil.ignore_patterns("site", *LEFT_OUT))
    (ours / "__init__.py").touch()


def _stage_program(folder: Path, program: Program) -> None:
    """A copy that the program may write in, even where the original is read-only."""
    copy = folder / "program"

    def left_out(parent: str, names: list[str]) -> list[str]:
        return [name for name in names if name in LEFT_OUT or Path(parent, name) == program.image]

    shutil.copytree(program.folder, copy, symlinks=True, ignore=left_out)
    for path in (copy, *copy.rglob("*")):
        if not path.is_symlink():
            path.chmod(path.stat().st_mode | stat.S_IWUSR)


@contextmanager
def staged(program: Program, inputs: Path, case_json: str) -> Iterator[Path]:
    with work_folder() as folder:
        _stage_program(folder, program)
        stage_input(folder, inputs, case_json)
        stage_site(folder)
        yield folder
