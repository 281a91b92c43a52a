"""The campaign as its files describe it now. An edit needs no restart, and a broken edit changes nothing."""

import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from django.conf import settings

from sharedtask.errors import SharedTaskError
from sharedtask.files import write_whole
from sharedtask.model.registry import kind_file
from sharedtask.model.task import Task
from sharedtask.model.track import Track
from sharedtask.phases.settings import CAMPAIGN_FILE, CampaignFile
from sharedtask.server.schedule import Schedule
from sharedtask.server.setup import Setup

# How often the specs and the data are looked at. campaign.toml is looked at for every request.
RECHECK_SECONDS = 1


def stamps(paths: Iterable[Path]) -> list[tuple[str, int, int, int]]:
    found = []
    for path in paths:
        with suppress(OSError):
            status = path.stat()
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
    def __init__(self, setup: Setup) -> None:
        self._campaign = setup.campaign
        self._path = setup.campaign.root / CAMPAIGN_FILE
        self._last_good = setup.folder / "last-good-campaign.toml"
        self._lock = threading.Lock()
        self._schedule: Schedule | None = None
        self._file_stamp: object = None
        self._spec_stamps: object = None
        self._checked = 0.0
        self._tracks: dict[tuple[str, str, str | None], tuple[Track, object]] = {}
        self.fault: str | None = None

    def current(self, thorough: bool = False) -> Schedule:
        with self._lock:
            stale = stamps([self._path]) != self._file_stamp
            if not stale and (thorough or time.monotonic() > self._checked + RECHECK_SECONDS):
                self._checked = time.monotonic()
                stale = self._tasks_changed()
            if stale or self._schedule is None:
                self._schedule = self._reload()
            return self._schedule

    def _specs(self) -> object:
        folders = self._campaign.spec_folders
        specs = [path for folder in folders for path in sorted(folder.glob("*.toml"))]
        # A release may make good a setting that was refused.
        return stamps([*specs, self._campaign.runs / ".frozen"])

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

    def _read_last_good(self) -> CampaignFile | None:
        if not self._last_good.is_file():
            return None
        return CampaignFile(self._path, self._last_good.read_text(encoding="utf-8"))

    def _reload(self) -> Schedule:
        self._file_stamp, self._spec_stamps = stamps([self._path]), self._specs()
        last_good = self._read_last_good()
        try:
            file = CampaignFile.at(self._campaign.root)
            if last_good and last_good.phases and not file.phases:
                # As while an editor saves it. Taking it at its word would make every score public.
                raise SharedTaskError(
                    f"{self._path} is missing, or no longer has a phase. "
                    f"To have one open phase over all tasks, also delete {self._last_good}."
                )
            schedule = Schedule(self._campaign, file, self._tracks_of)
        except SharedTaskError as error:
            self.fault = str(error)
            if last_good:
                with suppress(SharedTaskError):
                    return Schedule(self._campaign, last_good, self._tracks_of)
            if self._schedule is None:
                raise
            return self._schedule
        self.fault = None
        if last_good is None or last_good.file.text != file.file.text:
            with suppress(OSError):
                write_whole(self._last_good, file.file.text)
        return schedule


@cache
def live() -> LiveSchedule:
    return LiveSchedule(settings.SETUP)


def schedule() -> Schedule:
    return live().current()
