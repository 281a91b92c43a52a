"""The campaign as its files describe it now. An edit needs no restart, and a broken edit changes nothing."""

import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from django.conf import settings

from sharedtask.campaign import CampaignFolders
from sharedtask.errors import SharedTaskError, match, quote, some
from sharedtask.model.registry import kind_file
from sharedtask.model.task import ALL, Task
from sharedtask.model.track import Track
from sharedtask.phases.edits import WAITS, in_force
from sharedtask.phases.recorded import record_path
from sharedtask.phases.schedule import PhaseTable, Schedule
from sharedtask.phases.settings import CAMPAIGN_FILE
from sharedtask.server.refusals import RefusalError
from sharedtask.store.tracks import TrackStore

# How often the specs and the data are looked at. campaign.toml is looked at for every request.
RECHECK_SECONDS = 1


def stamps(paths: Iterable[Path | str]) -> list[tuple[str, int, int, int]]:
    found = []
    for path in paths:
        with suppress(OSError):
            status = os.stat(path)
            found.append((str(path), status.st_ino, status.st_size, status.st_mtime_ns))
    return found


def track_stamp(track: Track) -> object:
    """Changes when the track's spec, own kind or data does. It reads none of them."""
    task = track.task
    paths = [task.path, kind_file(task.spec.kind, task.folder)]
    with suppress(SharedTaskError, OSError):
        # A new track, since one remembers its files.
        paths += Track(task, track.dataset, track.variant, track.finder.data_folder).files.values()
    return stamps(filter(None, paths))


class LiveSchedule:
    def __init__(self, campaign: CampaignFolders) -> None:
        self._campaign = campaign
        # A release may make good a setting that was refused.
        self._watched = [
            campaign.root / CAMPAIGN_FILE,
            record_path(campaign.store),
            campaign.store.freezes.folder,
        ]
        self._lock = threading.Lock()
        self._schedule: Schedule | None = None
        self._file_stamps: object = None
        self._spec_stamps: object = None
        self._checked = 0.0
        self._tracks: dict[tuple[str, str, str | None], tuple[Track, object]] = {}
        self.fault: str | None = None

    def current(self, thorough: bool = False) -> Schedule:
        with self._lock:
            stale = stamps(self._watched) != self._file_stamps
            if thorough or time.monotonic() > self._checked + RECHECK_SECONDS:
                self._checked = time.monotonic()
                stale = self._tasks_changed() or stale
            if stale or self._schedule is None:
                self._schedule = self._reload()
            return self._schedule

    def _specs(self) -> object:
        return stamps(
            path for folder in self._campaign.spec_folders for path in sorted(folder.glob("*.toml"))
        )

    def _tasks_changed(self) -> bool:
        changed = [key for key, (track, stamp) in self._tracks.items() if track_stamp(track) != stamp]
        for key in changed:
            del self._tracks[key]
        return bool(changed) or self._specs() != self._spec_stamps

    def _tracks_of(self, task: Task, dataset: str | None) -> list[Track]:
        """A track that has not changed is kept, and with it its loaded data."""
        found = []
        for track in self._campaign.tracks(task, dataset):
            key, stamp = (task.id, track.dataset, track.variant), track_stamp(track)
            if key not in self._tracks or self._tracks[key][1] != stamp:
                self._tracks[key] = (track, stamp)
            found.append(self._tracks[key][0])
        return found

    def _reload(self) -> Schedule:
        self._file_stamps, self._spec_stamps = stamps(self._watched), self._specs()
        rules = None
        try:
            rules = in_force(self._campaign, self._tracks_of)
            schedule = Schedule(self._campaign, rules, self._tracks_of)
        except SharedTaskError as error:
            self.fault = (rules and rules.fault) or str(error)
            if rules and rules.held:
                self.fault = " ".join([WAITS, *rules.held])
            if self._schedule is None:
                raise SharedTaskError(
                    self.fault, remedy="confirm" if rules and rules.held else None
                ) from None
            if rules:
                # The tasks stay as they were, but a suspension must not wait for them.
                self._schedule.rules.recorded.suspended[:] = rules.recorded.suspended
            return self._schedule
        self.fault = rules.fault
        return schedule


@cache
def live() -> LiveSchedule:
    return LiveSchedule(settings.SETUP.campaign)


def schedule() -> Schedule:
    return live().current()


@cache
def kept_open(folder: Path) -> TrackStore:
    """A revision never changes, so a store that stays open reads each run.json once."""
    return TrackStore(folder)


@dataclass(frozen=True)
class Wanted:
    """The names with which a request points to a table."""

    task: str
    dataset: str | None = None
    variant: str | None = None
    phase: str | None = None

    @property
    def named_dataset(self) -> str:
        return self.dataset or self.task.strip().partition("/")[2]

    @property
    def every_dataset(self) -> bool:
        return self.named_dataset.casefold() == ALL


def table_at(key: str) -> PhaseTable:
    table = schedule().tables.get(key)
    if table is None:
        raise RefusalError(404, "There is no such table. The front page lists them all.")
    return table


def tables_overall(key: str) -> list[PhaseTable]:
    """The tables of a task's datasets, where the key stands for them all."""
    return [table for table in schedule().tables.values() if table.overall_key == key]


def tables_matching(wanted: Wanted) -> list[PhaseTable]:
    task = wanted.task.strip().partition("/")[0]
    asked = {
        "task": task or " ",
        "dataset": None if wanted.every_dataset else wanted.named_dataset,
        "variant": wanted.variant,
        "phase": wanted.phase,
    }
    tables = list(schedule().tables.values())
    for what, name in asked.items():
        if not name:
            continue
        known = dict.fromkeys(filter(None, (table.columns[what] for table in tables)))
        found = match(name, known)
        if found is None:
            choices = f"Choose from: {some(known, 30)}." if known else "Leave it out."
            raise RefusalError(404, f"There is no {what} {quote(name)} here. {choices}")
        tables = [table for table in tables if table.columns[what] == found]
    return tables
