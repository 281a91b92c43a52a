"""The whole campaign as a static site."""

from pathlib import Path

from sharedtask.actions.reusability import reusability_of
from sharedtask.actions.showing import shown
from sharedtask.actions.tabulating import TableOptions, build_tables
from sharedtask.campaign import CampaignFolders
from sharedtask.errors import SharedTaskError
from sharedtask.evaluation.finding import campaign_results
from sharedtask.evaluation.workers import Workers
from sharedtask.phases.edits import rules_of


def report(
    campaign: CampaignFolders,
    workers: Workers,
    folder: Path,
    options: TableOptions,
    *,
    reusability: int | None = None,
    pooled_per_team: str | None = None,
) -> Path:
    """Returns the path of the site's first page. `reusability` is the depth of a pool, for its plot."""
    from sharedtask.render.reuse import picture
    from sharedtask.render.site import write_site

    results = shown(
        campaign,
        rules_of(campaign),
        campaign_results(campaign, workers, options.at),
        options.reader,
        options.at,
    )
    some_topics = options.units or any(each.units is not None for each in results)
    if reusability is not None and (options.team or some_topics):
        raise SharedTaskError(
            "The plot of reusability is of all teams and all topics, and this report is not."
        )
    tables = build_tables(campaign, results, options, public=True)
    pictures = {}
    if reusability is not None:
        for found in reusability_of(campaign, workers, results, reusability, pooled_per_team):
            # Where the table hides some runs or their names, so does the plot.
            named = not (options.anonymous or options.per_team or options.where)
            pictures[found.scoring.place] = picture(found, named)
    write_site(tables, folder, pictures)
    return folder / "index.html"
