"""Check, store and score run files."""

import logging
from dataclasses import dataclass, field

from sharedtask.actions.validate import FilesRequest, FilesResult, conclude
from sharedtask.campaign import CampaignFolders
from sharedtask.evaluation.workers import Workers
from sharedtask.intake.adding import Adder
from sharedtask.intake.describing import Describing
from sharedtask.intake.inbox import Inbox
from sharedtask.intake.teams import TeamsInNames
from sharedtask.model.records import Entry, TrackResults
from sharedtask.phases.settings import CampaignFile
from sharedtask.store.layout import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class AddRequest(FilesRequest):
    replace: bool = False
    phase: str | None = None
    """Without one, a run joins its table's strictest phase."""
    describing: Describing = field(default_factory=Describing)


def add(campaign: CampaignFolders, workers: Workers, request: AddRequest) -> FilesResult:
    store, phases = campaign.store, CampaignFile.at(campaign.root)
    adder = Adder(
        store,
        request.checker(campaign, workers),
        request.replace,
        phase_of=lambda track: phases.membership(track.task.id, track.stored_as, request.phase),
    )
    with Inbox() as inbox:
        result = conclude(request, adder.add(request.routes(campaign, inbox)))
    for file in result.files:
        if file.valid and file.route.track:
            request.describing.apply(store.of(file.route.track), file.route.run)
    # A sender is one team, which is not to learn of others' answers.
    if isinstance(request.owner, TeamsInNames):
        _point_out_copies(store, result)
    return result


def _point_out_copies(store: Store, result: FilesResult) -> None:
    tracks = dict.fromkeys(file.route.track for file in result.files if file.valid)
    for track in filter(None, tracks):
        # Only the scores are read. A table checks each run for damage, which takes far longer.
        entries = [
            Entry(
                run=stored.run, scores=stored.scores_as_found(track.scoring.key), withdrawn=stored.withdrawn
            )
            for stored in store.of(track).runs()
        ]
        for group in TrackResults(scoring=track.scoring, entries=entries).identical_answers():
            log.warning("%s", group.sentence)
