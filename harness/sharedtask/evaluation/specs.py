"""Finds the spec behind stored runs, for the commands that work on a whole store."""

import logging
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sharedtask.campaign import CampaignFolders
from sharedtask.errors import SharedTaskError, match
from sharedtask.model.records import Run, Scoring, place_of
from sharedtask.model.task import Task
from sharedtask.model.track import Track
from sharedtask.store.tracks import BUNDLED_SPEC, TrackStore

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Origin:
    """What is known of where stored runs came from."""

    track: Track | None = None
    dropped: bool = False
    """Their spec no longer has their dataset, as after a first trial."""


def remember_spec(store: TrackStore, track: Track) -> None:
    """The path is relative to the store, so that a campaign's folder can be moved whole."""
    if track.task.bundled:
        store.save_spec_place(BUNDLED_SPEC)
    else:
        # Windows has no relative path to another drive.
        with suppress(ValueError):
            store.save_spec_place(Path(os.path.relpath(track.task.path, store.folder.parents[1])).as_posix())


def described(store: TrackStore) -> Scoring | Run:
    """A record that names the store's task, dataset and variant."""
    return store.scoring() or min(store.runs(), key=lambda stored: bool(stored.unreadable)).run


def _remembered_task(campaign: CampaignFolders, store: TrackStore, known: Scoring | Run) -> Task | None:
    place = store.spec_place()
    if place == BUNDLED_SPEC:
        # By its id, since the organiser's own copy takes the place of a bundled spec.
        return campaign.task(known.task) if match(known.task, campaign.specs()) else None
    path = Path(os.path.normpath(campaign.runs / place)) if place else None
    if path is None or not path.is_file():
        return None
    task = campaign.load(path)
    return task if match(known.task, [task.id]) else None


def _track_in(campaign: CampaignFolders, task: Task, known: Scoring | Run) -> Track | None:
    place = place_of(known.task, known.dataset, known.variant)
    return next((track for track in campaign.tracks(task) if track.place == place), None)


def origin_of(campaign: CampaignFolders, store: TrackStore, known: Scoring | Run) -> Origin:
    """By the spec last used here, or else by the campaign's spec of that id, if it has the same protocol."""
    if task := _remembered_task(campaign, store, known):
        track = _track_in(campaign, task, known)
        return Origin(track, dropped=track is None)
    with suppress(SharedTaskError):
        track = _track_in(campaign, campaign.task(known.task), known)
        if track and track.protocol_hash == known.hashes.get("protocol", track.protocol_hash):
            return Origin(track)
    return Origin()


def say_left_out(known: Scoring | Run) -> None:
    log.warning("Left out: task %s on %s, which its spec no longer has.", known.task, known.dataset)


def stored_tracks(
    campaign: CampaignFolders, stores: list[TrackStore]
) -> list[tuple[TrackStore, Track | None]]:
    """Each store with its track, where the spec is at hand. Those whose dataset was dropped are left out."""
    found = []
    for store in stores:
        known = described(store)
        origin = origin_of(campaign, store, known)
        if origin.dropped:
            say_left_out(known)
        else:
            found.append((store, origin.track))
    return found
