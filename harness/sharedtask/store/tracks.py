"""The runs of one task, dataset and variant. A run appears by one rename and is never overwritten."""

import json
import os
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from sharedtask.cache import remember_digest
from sharedtask.files import DRAFT, digest, safe_name, whole_file, whole_folder, write_synced, write_whole
from sharedtask.model.records import Run, Scoring
from sharedtask.store.descriptions import Descriptions
from sharedtask.store.files import dump, dump_sealed, load_cached, make_private, now, unless_read_only
from sharedtask.store.listing import Listing, Names, name_of
from sharedtask.store.revision import locked, revision_of, writing
from sharedtask.store.runs import StoredRun, answer_path

# Stands for the place of a spec that came with the package.
BUNDLED_SPEC = "bundled"


def _revision(folder: str) -> int:
    """`name` is the first, and then come `name@2`, `name@3` and so on."""
    number = folder.partition("@")[2]
    return int(number) if number.isdecimal() else 1


@dataclass
class _Teams:
    """The names under which each team has stored a run, for as long as one listing holds."""

    listed: Names | None = None
    names: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def note(self, stored: StoredRun) -> None:
        if stored.run.team:
            self.names[stored.run.team.casefold()].add(name_of(stored.folder.name))


class TrackStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.descriptions = Descriptions(folder / ".about")
        self._opened: dict[str, StoredRun] = {}
        self._listing = Listing(folder)
        self._teams = _Teams()

    def _run_folders(self) -> list[str]:
        if not self.folder.is_dir():
            return []
        with os.scandir(self.folder) as entries:
            return sorted(entry.name for entry in entries if entry.is_dir() and entry.name[0] != ".")

    def _open(self, folder: str) -> StoredRun:
        # One that is damaged is read again, since it may have been restored.
        if folder not in self._opened or self._opened[folder].unreadable:
            self._opened[folder] = StoredRun.open(self.folder / folder)
        return self._opened[folder]

    def has_runs(self) -> bool:
        """False for a folder that somebody left in the store, with nothing in it that we wrote."""
        signs = ("run.json", "cases", "../.scoring.json")
        return any((self.folder / run / sign).exists() for run in self._run_folders() for sign in signs)

    def runs(self) -> list[StoredRun]:
        """The latest revision of every run."""
        in_order = sorted(self._run_folders(), key=_revision)
        latest = {name_of(folder): folder for folder in in_order}
        return [self._open(folder) for folder in sorted(latest.values())]

    def runs_of(self, team: str) -> list[StoredRun]:
        """The same for one team. While only this object stores runs, the others' are not looked at again."""
        listed = self._listing.names()
        teams = self._teams
        if teams.listed is not listed:
            teams = _Teams(listed)
            for stored in self.runs():
                teams.note(stored)
            self._teams = teams
        names = [name for name in teams.names[team.casefold()] if name in listed]
        found = [self._open(max(listed[name], key=_revision)) for name in names]
        # A later revision may be another team's.
        return [stored for stored in found if (stored.run.team or "").casefold() == team.casefold()]

    def history(self) -> list[StoredRun]:
        """Every revision of every run."""
        return [self._open(folder) for folder in self._run_folders()]

    def latest(self, name: str) -> StoredRun | None:
        return self._latest(name, self._listing.names())

    def latest_of(self, names: Iterable[str]) -> dict[str, StoredRun | None]:
        listed = self._listing.names()
        return {name: self._latest(name, listed) for name in names}

    def _latest(self, name: str, listed: Names) -> StoredRun | None:
        revisions = listed.get(safe_name(name).lower())
        if not revisions and "~" in name:
            # A damaged run is called after its folder, whose name is shortened where it is long.
            revisions = [entry for entry in self._run_folders() if unquote(entry.partition("@")[0]) == name]
        return self._open(max(revisions, key=_revision)) if revisions else None

    def locked(self) -> AbstractContextManager[None]:
        """Hold this around the checks that a run may be stored and the storing."""
        return locked(self.folder)

    def revision(self) -> int:
        """A number that every write to this table raises. Read it before whatever is to be cached."""
        return revision_of(self.folder).number

    def put(self, run: Run, files: Mapping[str, bytes]) -> StoredRun:
        """Store a run as its name's next revision, withdrawn if the last was. The caller holds the lock."""
        listed = self._listing.names()
        self._remove_drafts(listed)
        name = safe_name(run.name)
        earlier = self._latest(run.name, listed)
        if earlier:
            name += f"@{_revision(earlier.folder.name) + 1}"
        if earlier and earlier.withdrawn:
            files = {**files, "withdrawn": f"{now()}\n".encode()}
        with writing(self.folder, new_runs=1), whole_folder(self.folder / name) as draft:
            for path, content in {**files, "run.json": dump_sealed(run).encode()}.items():
                write_synced(draft / path, content)
        listed.setdefault(name_of(name), []).append(name)
        self._listing.keep(listed)
        stored = StoredRun(self.folder / name, run)
        self._teams.note(stored)
        for case, record in run.cases.items():
            if record.answer_hash:
                remember_digest(stored.folder / answer_path(case), record.answer_hash)
        return stored

    def _remove_drafts(self, listed: Names) -> None:
        """Runs are only drafted under the lock, so a draft folder here is that of a killed command."""
        for name in [name for name in listed if name.startswith(DRAFT)]:
            for entry in listed.pop(name):
                shutil.rmtree(self.folder / entry, ignore_errors=True)

    def scoring(self) -> Scoring | None:
        """The scoring last used here, which lets a reader without the data see the table."""
        return load_cached(Scoring, self.folder / ".scoring.json")

    def save_scoring(self, scoring: Scoring) -> None:
        before = self.scoring()
        with unless_read_only():
            make_private(self.folder.parents[1])
        if scoring != before:
            with unless_read_only(), writing(self.folder):
                if before and before.key != scoring.key and not self.last_good():
                    self.save_last_good(before)
                write_whole(self.folder / ".scoring.json", dump(scoring))

    def last_good(self) -> Scoring | None:
        """The scoring from before a correction, while runs lack the scores that they had under it."""
        path = self.folder / ".last-good.json"
        return load_cached(Scoring, path) if path.exists() else None

    def save_last_good(self, scoring: Scoring | None) -> None:
        with unless_read_only(), writing(self.folder):
            if scoring:
                write_whole(self.folder / ".last-good.json", dump(scoring))
            else:
                (self.folder / ".last-good.json").unlink(missing_ok=True)

    def input_files(self, input_hash: str) -> dict[str, str] | None:
        """The hash of each file of an input that was used here."""
        with suppress(OSError, ValueError):
            files = json.loads((self.folder / ".inputs" / safe_name(input_hash)).read_bytes())
            if digest(files) == input_hash:
                return dict(files)
        return None

    def save_input_files(self, files: Mapping[str, str]) -> None:
        if self.input_files(digest(files)) is None:
            with unless_read_only():
                write_whole(self.folder / ".inputs" / digest(files), json.dumps(files, indent=1) + "\n")

    def has_listing(self, input_hash: str) -> bool:
        return (self.folder / ".items" / input_hash).exists()

    def save_listing(self, input_hash: str, content: bytes) -> None:
        with unless_read_only(), whole_file(self.folder / ".items" / input_hash) as draft:
            write_synced(draft, content)

    def listing(self, input_hash: str) -> bytes:
        """Empty where none is stored."""
        return (self.folder / ".items" / input_hash).read_bytes() if self.has_listing(input_hash) else b""

    def listings(self, besides: Collection[str]) -> dict[str, bytes]:
        """The items of each further input that was used here, by its hash."""
        paths = sorted(self.folder.glob(".items/[!.]*"))
        return {path.name: path.read_bytes() for path in paths if path.name not in besides}

    def spec_place(self) -> str | None:
        """Where the spec last used here is: `BUNDLED_SPEC`, or a path relative to the store."""
        with suppress(OSError, ValueError):
            return (self.folder / ".spec").read_text(encoding="utf-8").removesuffix("\n") or None
        return None

    def save_spec_place(self, place: str) -> None:
        if place != self.spec_place():
            with unless_read_only():
                write_whole(self.folder / ".spec", place + "\n")

    @property
    def exported(self) -> bool:
        return (self.folder / ".exported").exists()

    def mark_exported(self) -> None:
        write_whole(self.folder / ".exported", now() + "\n")
