"""Two runs of one table against each other."""

from dataclasses import replace

from sharedtask.actions.table import visible_results
from sharedtask.actions.tabulating import TableOptions, build_tables
from sharedtask.analysis.head_to_head import HeadToHead, head_to_head
from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.errors import SharedTaskError
from sharedtask.evaluation.workers import Workers


def compare(
    campaign: CampaignFolders, workers: Workers, scope: Scope, options: TableOptions, first: str, second: str
) -> HeadToHead:
    """From the table that the same options give. It is built as for a report, which decides on its units."""
    if scope.every_dataset:
        raise SharedTaskError("Two runs are compared on one dataset at a time. Name one.")
    results = visible_results(campaign, workers, scope, options)
    table = build_tables(campaign, results, replace(options, all_pairs=False), public=True)[0]
    return head_to_head(table, first, second)
