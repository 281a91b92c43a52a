"""Finds the results that a request is about: as they are now, or as they were frozen."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import TypeVar

from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.errors import SharedTaskError, quote
from sharedtask.evaluation.results import current_results, last_results
from sharedtask.evaluation.specs import described, stored_tracks
from sharedtask.evaluation.workers import Workers
from sharedtask.model.records import Place, Scoring, TrackResults
from sharedtask.model.task import ALL
from sharedtask.model.track import Track
from sharedtask.store.tracks import TrackStore

log = logging.getLogger(__name__)
Placed = TypeVar("Placed", Track, Scoring)


def no_runs(where: object, scope: Scope | None = None) -> SharedTaskError:
    task = f" of task {scope.task}" if scope else ""
    dataset = f" on {scope.dataset}" if scope and scope.dataset else ""
    return SharedTaskError(
        f"There are no runs{task}{dataset} in {where}. `baseline`, `run` and `add` store them."
    )


def spec_not_at_hand(store: TrackStore) -> str:
    known = described(store)
    return f"The spec of task {known.task} on {known.dataset} is not at hand"


def is_within(place: Place, scope: Scope) -> bool:
    """Whether a table is among those asked for. The scope's task is an id or `all`."""
    asked = (scope.task, scope.dataset, scope.variant)
    return all(
        not name or name.casefold() in (ALL, (found or "").casefold())
        for name, found in zip(asked, place, strict=True)
    )


def tracks_with_runs(campaign: CampaignFolders, scope: Scope) -> list[Track]:
    store, task = campaign.store, campaign.task(scope.task)
    tracks = campaign.tracks(task, scope.one_dataset, scope.variant)
    return [track for track in tracks if store.of(track).has_runs()]


def _shown(found: Sequence[Placed], scope: Scope) -> list[Placed]:
    """The first, or with the dataset `all`, each dataset's of its variant."""
    shown = [each for each in found if each.variant == found[0].variant]
    if not scope.every_dataset:
        shown = shown[:1]
    others = [
        f"{each.dataset}, variant {each.variant}" if each.variant else each.dataset
        for each in found
        if each not in shown
    ]
    if others:
        log.info("There are also runs on: %s.", "; ".join(others), extra={"remedy": "choose-table"})
    return shown


def task_results(
    campaign: CampaignFolders, workers: Workers, scope: Scope, measures: Sequence[str] = ()
) -> list[TrackResults]:
    store, tracks = campaign.store, tracks_with_runs(campaign, scope)
    if not tracks:
        raise no_runs(campaign.runs, scope)
    return [current_results(store.of(track), workers, track, measures) for track in _shown(tracks, scope)]


def frozen_results(campaign: CampaignFolders, at: str, scope: Scope) -> list[TrackResults]:
    """Today's spec only gives the order, since it may have changed or gone."""
    order = []
    with suppress(SharedTaskError):
        today = campaign.task(scope.task)
        scope = Scope(today.id, scope.dataset, scope.variant)
        order = [track.place for track in campaign.tracks(today)]
    frozen = campaign.store.freezes.named(at).tables
    by_place = {each.scoring.place: each for each in frozen if is_within(each.scoring.place, scope)}
    if not by_place:
        raise no_runs(f"the freeze {quote(at)}", scope)
    found = [by_place[place].scoring for place in dict.fromkeys([*order, *by_place]) if place in by_place]
    return [by_place[scoring.place] for scoring in _shown(found, scope)]


def campaign_results(
    campaign: CampaignFolders, workers: Workers, at: str | None = None
) -> list[TrackResults]:
    """Every table of the store, or of a freeze."""
    if at:
        return campaign.store.freezes.named(at).tables
    found = [
        current_results(store, workers, track) if track else last_results(store, spec_not_at_hand(store))
        for store, track in stored_tracks(campaign, campaign.store.tracks())
    ]
    if not found:
        raise no_runs(campaign.runs)
    return found
