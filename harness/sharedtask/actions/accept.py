"""Let stale runs' answers count for the public input as it is now."""

from dataclasses import dataclass

from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.errors import MissingDataError
from sharedtask.evaluation.corrections import accept_stale
from sharedtask.evaluation.finding import no_runs, tracks_with_runs
from sharedtask.evaluation.results import current_results
from sharedtask.evaluation.workers import Workers
from sharedtask.model.track import Track
from sharedtask.store.tracks import TrackStore


@dataclass(frozen=True)
class Accepted:
    task: str
    dataset: str
    variant: str | None
    run: str
    changed_inputs: list[str]
    refusal: str | None
    """Why the answer does not fit the new input. The run is then still stale."""


def accept(campaign: CampaignFolders, workers: Workers, scope: Scope) -> list[Accepted]:
    tracks = tracks_with_runs(campaign, scope)
    if not tracks:
        raise no_runs(campaign.runs, scope)
    present = [track for track in tracks if not track.absence]
    if not present:
        raise MissingDataError(tracks[0].absence)
    store = campaign.store
    return [accepted for track in present for accepted in _accept(store.of(track), workers, track)]


def _accept(store: TrackStore, workers: Workers, track: Track) -> list[Accepted]:
    folders = accept_stale(store, track)
    names = {stored.run.name for stored in store.runs() if stored.folder.name in folders}
    return [
        Accepted(
            task=track.task.id,
            dataset=track.stored_as,
            variant=track.variant,
            run=entry.run.name,
            changed_inputs=entry.changed_inputs,
            refusal=entry.scores.refusal if entry.scores else None,
        )
        for entry in current_results(store, workers, track).entries
        if entry.run.name in names and not entry.withdrawn
    ]
