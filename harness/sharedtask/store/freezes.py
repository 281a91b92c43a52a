"""Freezes, which never change."""

import itertools
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

from sharedtask.errors import SharedTaskError, choose, quote
from sharedtask.files import DRAFT, safe_name, whole_folder, write_synced
from sharedtask.model.records import Freeze
from sharedtask.store.files import DamagedError, child, dump_sealed, load, make_private
from sharedtask.store.revision import locked

log = logging.getLogger(__name__)
RELEASED = "released"
RELEASE_SUFFIX = "+released"
CORRECTION = "correction"
CORRECTION_SUFFIX = "+correction-"


class Freezes:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def names(self) -> list[str]:
        return [unquote(path.name) for path in sorted(self.folder.glob("[!.]*")) if path.is_dir()]

    def _load(self, folder: Path) -> Freeze:
        try:
            return load(Freeze, folder / "freeze.json")
        except DamagedError as error:
            raise DamagedError(
                f"The freeze {quote(unquote(folder.name))} is damaged: {error}. "
                f"Restore {folder} from a backup."
            ) from None

    def named(self, name: str) -> Freeze:
        folder = child(self.folder, safe_name(name))
        if not folder.is_dir():
            folder = self.folder / safe_name(choose("freeze", name, self.names()))
        return self._load(folder)

    def latest(self) -> Freeze | None:
        """None where there is none, or where one is damaged, since that may be the latest."""
        try:
            freezes = [self._load(path) for path in self.folder.glob("[!.]*") if path.is_dir()]
        except DamagedError as error:
            log.warning("%s Until then, no run is marked as unofficial.", error)
            return None
        return max(freezes, key=lambda freeze: freeze.created, default=None)

    def release_of(self, phase: str) -> str | None:
        """The name of the freeze that has the phase's released results, once there is one."""
        if not self.folder.is_dir():
            return None
        names = (phase, f"{phase}{RELEASE_SUFFIX}")
        return next(
            (name for name in names if (child(self.folder, safe_name(name)) / RELEASED).exists()), None
        )

    def is_release(self, phase: str) -> bool:
        return self.release_of(phase) is not None

    def released_at(self, name: str) -> str:
        return (child(self.folder, safe_name(name)) / RELEASED).read_text(encoding="utf-8").strip()

    def corrections_of(self, phase: str) -> list[str]:
        """The names of the freezes that correct the phase's release, the earliest first."""
        names = (f"{phase}{CORRECTION_SUFFIX}{number}" for number in itertools.count(1))
        return list(itertools.takewhile(self.is_published, names))

    @staticmethod
    def phase_of(published: str) -> str:
        """A phase's name has no '+'."""
        return published.partition("+")[0]

    def is_published(self, name: str) -> bool:
        """Whether the freeze is a release, or a correction of one."""
        folder = child(self.folder, safe_name(name))
        return (folder / RELEASED).exists() or (folder / CORRECTION).exists()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Drafts are only made under this lock, so those that its holder finds are of a killed command."""
        make_private(self.folder.parent)
        with locked(self.folder):
            yield

    def remove_drafts(self) -> None:
        if any(self.folder.glob(f"{DRAFT}*")):
            with self.locked():
                for draft in self.folder.glob(f"{DRAFT}*"):
                    shutil.rmtree(draft, ignore_errors=True)

    def save(self, freeze: Freeze, mark: str | None = None) -> None:
        if CORRECTION_SUFFIX in freeze.name and mark != CORRECTION:
            raise SharedTaskError(
                f"A name with '{CORRECTION_SUFFIX}' is kept for corrections. Choose another."
            )
        with self.locked():
            self.remove_drafts()
            folder = child(self.folder, safe_name(freeze.name))
            if folder.exists():
                raise SharedTaskError(
                    f"The freeze {quote(freeze.name)} exists, and never changes. Use a new name."
                )
            with whole_folder(folder) as draft:
                write_synced(draft / "freeze.json", dump_sealed(freeze, indent=None).encode())
                if mark:
                    write_synced(draft / mark, f"{freeze.created}\n".encode())

    def save_release(self, freeze: Freeze) -> None:
        """It comes with its phase's name, and gets a longer one if a freeze has that already."""
        if child(self.folder, safe_name(freeze.name)).exists():
            freeze = freeze.model_copy(update={"name": f"{freeze.name}{RELEASE_SUFFIX}"})
        self.save(freeze, RELEASED)

    def save_correction(self, freeze: Freeze) -> str:
        """It comes with its phase's name. Gives the name that it gets."""
        name = f"{freeze.name}{CORRECTION_SUFFIX}{len(self.corrections_of(freeze.name)) + 1}"
        self.save(freeze.model_copy(update={"name": name}), CORRECTION)
        return name
