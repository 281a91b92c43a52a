"""Pin today's runs and scores as the official results."""

import logging
from dataclasses import dataclass

from sharedtask.campaign import CampaignFolders
from sharedtask.evaluation.finding import no_runs
from sharedtask.evaluation.freezing import confirmed_results, refuse_damaged, refuse_unscored, without_truth
from sharedtask.evaluation.phases import tables_of_phase
from sharedtask.evaluation.specs import described, stored_tracks
from sharedtask.evaluation.workers import Workers
from sharedtask.intake.admission import checked_name
from sharedtask.model.records import Freeze
from sharedtask.phases.settings import CampaignFile
from sharedtask.store.files import now

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class FreezeRequest:
    name: str
    last_scores: bool = False
    """Where a table's spec or data is not at hand, pin the scores last stored instead of refusing."""
    phase: str | None = None
    """Pin this phase alone. Where it has a public share, the other units count."""


def freeze(campaign: CampaignFolders, workers: Workers, request: FreezeRequest) -> Freeze:
    name, store = checked_name("freeze name", request.name), campaign.store
    stores = store.tracks()
    if request.phase:
        phase = CampaignFile.at(campaign.root).phase(request.phase)
        stores = [each for each in stores if phase.covers(described(each).task, described(each).dataset)]
    tables = [
        confirmed_results(track_store, workers, track, request.last_scores)
        for track_store, track in stored_tracks(campaign, stores)
    ]
    if request.phase and tables:
        tables = tables_of_phase(campaign, tables, request.phase, final=True)
    if not tables:
        raise no_runs(campaign.runs)
    refuse_damaged(tables)
    if request.phase:
        refuse_unscored(tables, request.phase)
    elif waiting := without_truth(tables):
        log.warning("The runs of %s are frozen without scores. Freeze again once they have some.", waiting)
    frozen = Freeze(name=name, created=now(), tables=tables)
    store.freezes.save(frozen)
    return frozen
