"""Pin today's runs and scores as the official results."""

import logging

from sharedtask.campaign import CampaignFolders
from sharedtask.evaluation.finding import no_runs
from sharedtask.evaluation.freezing import confirmed_results, refuse_damaged, refuse_unscored, without_truth
from sharedtask.evaluation.shares import ready_for_shares
from sharedtask.evaluation.specs import described, stored_tracks
from sharedtask.evaluation.workers import Workers
from sharedtask.intake.admission import checked_name
from sharedtask.model.records import Freeze
from sharedtask.phases.edits import rules_of
from sharedtask.phases.parts import part_of, without_suspended
from sharedtask.phases.rules import Dataset
from sharedtask.store.files import now

log = logging.getLogger(__name__)


def freeze(
    campaign: CampaignFolders,
    workers: Workers,
    name: str,
    *,
    last_scores: bool = False,
    phase: str | None = None,
) -> Freeze:
    """With `last_scores`, a table whose spec or data is not at hand has the scores last stored.

    With `phase`, that phase alone is pinned, on the units of its final result.
    """
    name, rules = checked_name("freeze name", name), rules_of(campaign)
    stores = campaign.store.tracks()
    asked = rules.phase(phase) if phase else None
    if asked and rules.file.phases:
        stores = [each for each in stores if asked.covers(described(each).task, described(each).dataset)]
    tables = []
    for store, track in stored_tracks(campaign, stores):
        results = confirmed_results(store, workers, track, last_scores)
        if asked or rules.governs(entry.run for entry in results.entries):
            results = ready_for_shares(rules, results, store, track)
        if asked:
            tables.append(
                part_of(rules.terms(asked, Dataset.of_scoring(results.scoring)), results, final=True)
            )
        else:
            tables.append(results.model_copy(update={"entries": without_suspended(rules, results.entries)}))
    if not tables:
        raise no_runs(campaign.runs)
    refuse_damaged(tables)
    if phase:
        refuse_unscored(tables, phase)
    elif waiting := without_truth(tables):
        log.warning("The runs of %s are frozen without scores. Freeze again once they have some.", waiting)
    frozen = Freeze(name=name, created=now(), tables=tables)
    campaign.store.freezes.save(frozen)
    return frozen
