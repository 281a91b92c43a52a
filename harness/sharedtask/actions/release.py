"""Freeze one phase under its own name, as the results that its site publishes."""

from collections.abc import Sequence

from sharedtask.campaign import CampaignFolders
from sharedtask.evaluation.freezing import confirmed_results, refuse_damaged, refuse_unscored
from sharedtask.evaluation.phases import of_phase
from sharedtask.evaluation.workers import Workers
from sharedtask.model.records import Freeze
from sharedtask.model.track import Track
from sharedtask.phases.settings import CampaignFile
from sharedtask.store.files import now


def release(
    campaign: CampaignFolders, workers: Workers, file: CampaignFile, phase: str, tracks: Sequence[Track]
) -> None:
    """Doing it again changes nothing. In a campaign that lists no phases, every run of the tracks counts."""
    store = campaign.store
    if store.freezes.is_release(phase):
        return
    tables = [
        confirmed_results(store.of(track), workers, track) for track in tracks if store.of(track).has_runs()
    ]
    if file.phases:
        tables = [of_phase(store, file, file.phase(phase), table, final=True) for table in tables]
    refuse_damaged(tables)
    refuse_unscored(tables, phase)
    store.freezes.save(Freeze(name=phase, created=now(), tables=tables), release=True)
