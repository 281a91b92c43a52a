"""Two runs of one table against each other."""

from dataclasses import replace

from sharedtask.actions.narrowing import by_team
from sharedtask.actions.table import visible_results
from sharedtask.actions.tabulating import TableOptions, build_tables
from sharedtask.analysis.head_to_head import HeadToHead, head_to_head
from sharedtask.analysis.selection import of_team
from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.errors import SharedTaskError
from sharedtask.evaluation.workers import Workers


def compare(
    campaign: CampaignFolders, workers: Workers, scope: Scope, options: TableOptions, first: str, second: str
) -> HeadToHead:
    """From the table that the same options give."""
    if scope.every_dataset:
        raise SharedTaskError("Two runs are compared on one dataset at a time. Name one.")
    (results,) = visible_results(campaign, workers, scope, options)
    if options.team:
        team, _ = by_team([results], options.team)
        # Without phases to say what is public, a team may see nothing of the others' runs.
        results = results if results.scoring.shown else of_team(results, team)
    (table,) = build_tables(campaign, [results], replace(options, team=None))
    table.view = replace(table.view, by_unit=options.lists_units(table.scoring))
    return head_to_head(table, first, second)
