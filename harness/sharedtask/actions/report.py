"""The whole campaign as a static site."""

from dataclasses import dataclass, field
from pathlib import Path

from sharedtask.actions.reusability import reusability_of
from sharedtask.actions.tabulating import TableOptions, build_tables
from sharedtask.campaign import CampaignFolders
from sharedtask.errors import SharedTaskError
from sharedtask.evaluation.finding import campaign_results
from sharedtask.evaluation.phases import tables_of_phase
from sharedtask.evaluation.workers import Workers


@dataclass(frozen=True, kw_only=True)
class ReportRequest:
    folder: Path
    options: TableOptions = field(default_factory=TableOptions)
    phase: str | None = None
    reusability: int | None = None
    """The depth of the pool, for a plot of its reusability."""
    pooled_per_team: str | None = None


def report(campaign: CampaignFolders, workers: Workers, request: ReportRequest) -> Path:
    """Returns the path of the site's first page."""
    from sharedtask.render.reuse import picture
    from sharedtask.render.site import write_site

    options = request.options
    if request.reusability is not None and (options.team or options.units):
        raise SharedTaskError(
            "The plot of reusability is of all teams and all topics, and this report is not."
        )
    results = campaign_results(campaign, workers, options.at)
    if request.phase:
        results = tables_of_phase(campaign, results, request.phase)
    tables = build_tables(campaign, results, options, public=True)
    pictures = {}
    if request.reusability is not None:
        for found in reusability_of(campaign, workers, results, request.reusability, request.pooled_per_team):
            # Where the table hides some runs or their names, so does the plot.
            named = not (options.anonymous or options.per_team or options.where)
            pictures[found.scoring.place] = picture(found, named)
    write_site(tables, request.folder, pictures)
    return request.folder / "index.html"
