"""Narrows results to what their reader may see."""

import logging
from collections.abc import Sequence

from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.errors import SharedTaskError, quote
from sharedtask.evaluation.finding import tracks_with_runs
from sharedtask.evaluation.shares import ready_for_shares
from sharedtask.evaluation.specs import origin_of
from sharedtask.model.records import TrackResults
from sharedtask.phases.edits import in_force
from sharedtask.phases.rules import Dataset, Rules
from sharedtask.phases.views import HiddenError, Reader, may_see, shown_to

log = logging.getLogger(__name__)


def visible_scope(campaign: CampaignFolders, rules: Rules, scope: Scope, reader: Reader) -> Scope:
    """Where no dataset is asked for, the first with runs that the reader may see."""
    if scope.dataset or not rules.file.phases:
        return scope
    tracks = tracks_with_runs(campaign, scope)
    visible = [track for track in tracks if may_see(rules, Dataset.of_track(track), reader)]
    if not visible or visible[0] is tracks[0]:
        return scope
    return Scope(scope.task, visible[0].dataset, scope.variant)


def _ready(campaign: CampaignFolders, rules: Rules, results: TrackResults) -> TrackResults:
    scoring = results.scoring
    if not any(measure.is_function for measure in scoring.measures):
        return results
    if results.phase or not rules.governs(entry.run for entry in results.entries):
        return results
    store = campaign.store.at(scoring.task, scoring.dataset, scoring.variant)
    return ready_for_shares(rules, results, store, origin_of(campaign, store, scoring).track)


def shown(
    campaign: CampaignFolders, rules: Rules, results: Sequence[TrackResults], reader: Reader, at: str | None
) -> list[TrackResults]:
    """Tables that the reader may not see are left out, unless that leaves none."""
    if reader.phase and not all((each.phase or "").casefold() == reader.phase.casefold() for each in results):
        phase = rules.phase(reader.phase)
        results = [
            each
            for each in results
            if each.phase is None and phase in rules.covering(Dataset.of_scoring(each.scoring))
        ]
        if not results:
            raise SharedTaskError(f"None of these runs is in a table of the phase {quote(phase.name)}.")
    found, hidden = [], []
    for each in results:
        try:
            found.append(shown_to(reader, rules, _ready(campaign, rules, each), at))
        except HiddenError as error:
            hidden.append((each.scoring, error))
    if hidden and not found:
        raise hidden[0][1]
    for scoring, reason in hidden:
        log.info("Left out: task %s on %s. %s", scoring.task, scoring.dataset, reason)
    return found


def shown_whole(campaign: CampaignFolders, results: TrackResults) -> TrackResults:
    """For the organiser who has just made runs: the visitor's table if it has them all, or else the final."""
    rules = in_force(campaign)
    results = _ready(campaign, rules, results)
    try:
        public = shown_to(Reader(), rules, results)
    except HiddenError:
        public = None
    live = public and not (public.scoring.shown and public.scoring.shown.freeze)
    if public and live and len(public.entries) == len(results.entries):
        return public
    return shown_to(Reader(unreleased=True), rules, results)
