"""Check, store and score run files."""

import logging
from collections.abc import Sequence
from pathlib import Path

from sharedtask.actions.validate import FilesResult, checker_for, conclude
from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.evaluation.workers import Workers
from sharedtask.intake.adding import Adder
from sharedtask.intake.describing import Describing
from sharedtask.intake.inbox import Inbox
from sharedtask.intake.incoming import Incoming
from sharedtask.intake.routing import Router
from sharedtask.intake.teams import TeamsInNames, read_teams
from sharedtask.model.records import Entry, TrackResults
from sharedtask.phases.edits import rules_of
from sharedtask.store.layout import Store

log = logging.getLogger(__name__)


def add(
    campaign: CampaignFolders,
    workers: Workers,
    scope: Scope,
    paths: Sequence[Path | Incoming],
    *,
    team: str | None,
    teams: Path | None,
    problems: Path | None,
    strict: bool,
    feedback: Path | None,
    replace: bool,
    phase: str | None,
    describing: Describing,
) -> FilesResult:
    store = campaign.store
    rules = rules_of(campaign)
    router = Router(campaign, scope, TeamsInNames(team, list(read_teams(teams))))
    adder = Adder(
        store,
        checker_for(campaign, workers, problems, strict),
        replace,
        phase_of=lambda track: rules.joined(track, phase),
    )
    with Inbox() as inbox:
        result = conclude(adder.add(router.routes(paths, inbox)), feedback)
    for file in result.files:
        if file.valid and file.route.track:
            describing.apply(store.of(file.route.track), file.route.run)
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
