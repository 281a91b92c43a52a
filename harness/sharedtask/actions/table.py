"""A task's tables."""

from dataclasses import dataclass, field

from sharedtask.actions.tabulating import TableOptions, build_tables
from sharedtask.analysis.model import Table
from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.errors import SharedTaskError
from sharedtask.evaluation.finding import frozen_results, task_results
from sharedtask.evaluation.phases import scope_in_phase, tables_of_phase
from sharedtask.evaluation.workers import Workers


@dataclass(frozen=True, kw_only=True)
class TableRequest:
    scope: Scope
    options: TableOptions = field(default_factory=TableOptions)
    phase: str | None = None


def table(campaign: CampaignFolders, workers: Workers, request: TableRequest) -> list[Table]:
    options = request.options
    if options.overall and not request.scope.every_dataset:
        raise SharedTaskError("An overall ranking is over all of a task's datasets.", remedy="every-dataset")
    scope = scope_in_phase(campaign, request.scope, request.phase)
    if options.at:
        results = frozen_results(campaign, options.at, scope)
    else:
        results = task_results(campaign, workers, scope, options.measures)
    if request.phase:
        results = tables_of_phase(campaign, results, request.phase)
    return build_tables(campaign, results, options)
