"""A task's tables."""

import logging

from sharedtask.actions.release import runs_that_differ
from sharedtask.actions.showing import shown, visible_scope
from sharedtask.actions.tabulating import TableOptions, build_tables
from sharedtask.analysis.model import Table
from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.errors import SharedTaskError, some
from sharedtask.evaluation.finding import frozen_results, task_results
from sharedtask.evaluation.workers import Workers
from sharedtask.model.records import TrackResults
from sharedtask.phases.edits import rules_of
from sharedtask.phases.rules import Dataset, Rules

log = logging.getLogger(__name__)


def visible_results(
    campaign: CampaignFolders, workers: Workers, scope: Scope, options: TableOptions
) -> list[TrackResults]:
    rules, reader = rules_of(campaign), options.reader
    if options.at:
        return shown(campaign, rules, frozen_results(campaign, options.at, scope), reader, options.at)
    scope = visible_scope(campaign, rules, scope, reader)
    found = shown(campaign, rules, task_results(campaign, workers, scope, options.measures), reader, at=None)
    for results in found:
        _warn_of_difference(rules, results)
    return found


def _warn_of_difference(rules: Rules, results: TrackResults) -> None:
    if not (results.scoring.shown and results.scoring.shown.freeze):
        return
    terms = rules.terms_of(results.scoring.shown.phase, Dataset.of_scoring(results.scoring))
    if terms and (runs := runs_that_differ(terms)):
        message = "The released table of %s stays as it is, but today it would differ for %s."
        log.warning(message, terms.dataset, some(runs), extra={"remedy": "correct"})


def table(campaign: CampaignFolders, workers: Workers, scope: Scope, options: TableOptions) -> list[Table]:
    if options.overall and not scope.every_dataset:
        raise SharedTaskError("An overall ranking is over all of a task's datasets.", remedy="every-dataset")
    return build_tables(campaign, visible_results(campaign, workers, scope, options), options)
