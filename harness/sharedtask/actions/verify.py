"""Score stored answers again, and report every difference and all damage. Nothing is written."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.errors import SharedTaskError
from sharedtask.evaluation.finding import is_within
from sharedtask.evaluation.results import stored_results
from sharedtask.evaluation.specs import Origin, described, origin_of, say_left_out
from sharedtask.evaluation.verifying import DIFFERENT, UNCHECKED, Finding, obstacle_to_scoring, verify_results
from sharedtask.evaluation.workers import Workers
from sharedtask.model.records import Run, Scoring, place_of
from sharedtask.model.track import Track
from sharedtask.store.files import DamagedError
from sharedtask.store.tracks import TrackStore

log = logging.getLogger(__name__)


def verify(
    campaign: CampaignFolders, workers: Workers, scope: Scope, *, at: str | None = None
) -> list[Finding]:
    named = []
    if not scope.every_task:
        task = campaign.task(scope.task)
        scope = Scope(task.id, scope.dataset, scope.variant)
        named = campaign.tracks(task)
    verifier = _Verifier(campaign, workers, scope, named)
    findings = list(verifier.frozen(at) if at else verifier.live())
    if not findings:
        raise SharedTaskError(f"There are no such scored runs in {campaign.runs}.")
    return findings


@dataclass(frozen=True)
class _Verifier:
    campaign: CampaignFolders
    workers: Workers
    scope: Scope
    named: list[Track]
    """The tracks of the spec that the request names, which come before any that the store remembers."""

    def frozen(self, name: str) -> Iterator[Finding]:
        store = self.campaign.store
        for results in store.freezes.named(name).tables:
            scoring = results.scoring
            if is_within(scoring.place, self.scope):
                track_store = store.at(scoring.task, scoring.dataset, scoring.variant)
                track = self._origin(track_store, scoring).track
                yield from verify_results(track_store, self.workers, results, track)

    def live(self) -> Iterator[Finding]:
        store = self.campaign.store
        for track_store in store.tracks():
            known = described(track_store)
            if is_within(place_of(known.task, known.dataset, known.variant), self.scope):
                origin = self._origin(track_store, known)
                if origin.dropped:
                    say_left_out(known)
                else:
                    yield from self._track(track_store, known, origin.track)
        for name in store.freezes.names():
            try:
                store.freezes.named(name)
            except DamagedError as error:
                yield Finding("", "", None, f"freeze {name}", DIFFERENT, str(error))

    def _origin(self, store: TrackStore, known: Scoring | Run) -> Origin:
        place = place_of(known.task, known.dataset, known.variant)
        for track in self.named:
            if track.place == place:
                return Origin(track)
        try:
            return origin_of(self.campaign, store, known)
        except SharedTaskError as error:
            # One broken spec leaves its own runs unchecked, and no others.
            log.warning("%s", error)
            return Origin()

    def _track(self, store: TrackStore, known: Scoring | Run, track: Track | None) -> Iterator[Finding]:
        scoring = store.scoring()
        obstacle = obstacle_to_scoring(track, known.task)
        if scoring is None and track and not obstacle:
            scoring = track.scoring
        if scoring:
            yield from verify_results(store, self.workers, stored_results(store, scoring), track)
            return
        for stored in store.runs():
            if not stored.withdrawn:
                yield Finding(
                    known.task, known.dataset, known.variant, stored.run.name, UNCHECKED, obstacle or ""
                )
