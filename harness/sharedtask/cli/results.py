"""The commands that show results."""

import json
from dataclasses import replace
from typing import Annotated

from typer import Argument, Option

from sharedtask.cli import opening as shared
from sharedtask.cli import options as o
from sharedtask.cli.printing import for_terminal, print_lines, print_tables
from sharedtask.errors import choose

FORMAT_SPELLINGS = {"markdown": "md", "latex": "tex"}


def table(
    campaign: shared.Folders,
    scope: shared.Tables,
    workers: shared.Workers,
    options: shared.Viewing,
    form: Annotated[
        str,
        Option("--format", metavar="NAME", help="terminal, md, csv, json, tex, or units for scores by unit."),
    ] = "terminal",
    details: Annotated[
        bool, Option("--details", help="In the terminal, also print the further tables and remarks.")
    ] = False,
    reference: Annotated[str | None, Option(metavar="RUN", help="The run to test against.")] = None,
    measure: Annotated[
        list[str] | None, Option(metavar="NAME", help="Repeatable. The first ranks the runs.")
    ] = None,
    all_pairs: o.AllPairs = False,
    overall: o.Overall = None,
    teams: o.Teams = None,
    anonymous: o.Anonymous = False,
) -> None:
    """Print a task's results, with ranks and significance tests."""
    from sharedtask.actions.archive import archived_table
    from sharedtask.actions.table import table
    from sharedtask.render.formats import FORMATS

    form = choose("format", FORMAT_SPELLINGS.get(form.lower(), form), FORMATS)
    options = replace(
        options,
        reference=reference,
        measures=measure or (),
        all_pairs=all_pairs,
        overall=overall,
        teams=teams,
        anonymous=anonymous,
    )
    if archived := archived_table(campaign, scope, options, form):
        print(archived, end="")
        return
    tables = table(campaign, workers, scope, options)
    print_tables(tables, form, combined=scope.every_dataset, details=details)


def compare(
    campaign: shared.Folders,
    scope: shared.OneDataset,
    workers: shared.Workers,
    options: shared.Viewing,
    first: Annotated[str, Argument(metavar="RUN")],
    second: Annotated[str, Argument(metavar="RUN")],
    form: Annotated[str, Option("--format", metavar="NAME", help="terminal, md, json or tex.")] = "terminal",
    measure: Annotated[str | None, Option(metavar="NAME", help="Default: the task's first.")] = None,
    reference: Annotated[
        str | None, Option(metavar="RUN", help="The reference of --family reference.")
    ] = None,
    by_unit: o.ByUnit = False,
) -> None:
    """Say whether one run is really better than another."""
    from sharedtask.actions.compare import compare
    from sharedtask.render import head_to_head, latex, markdown

    drawers = {"terminal": for_terminal, "md": markdown.render, "tex": latex.render}
    form = choose("format", FORMAT_SPELLINGS.get(form.lower(), form), [*drawers, "json"])
    options = replace(options, reference=reference, measures=[measure] if measure else (), by_unit=by_unit)
    found = compare(campaign, workers, scope, options, first, second)
    if form == "json":
        print(json.dumps(head_to_head.fields(found), indent=1, allow_nan=False))
    else:
        print(drawers[form](head_to_head.lay_out(found)), end="")


def report(
    campaign: shared.Folders,
    workers: shared.Workers,
    options: shared.Viewing,
    folder: o.Folder,
    all_pairs: o.AllPairs = False,
    overall: o.Overall = None,
    teams: o.Teams = None,
    anonymous: o.Anonymous = False,
    by_unit: o.ByUnit = False,
    program_output: Annotated[
        bool,
        Option("--program-output", help="Show programs' warnings and errors, which may hold hidden input."),
    ] = False,
    reusability: Annotated[
        int | None, Option(metavar="K", help="Add the plot of `reusability`, for a pool of this depth.")
    ] = None,
    pooled_per_team: Annotated[
        str | None, Option(metavar="primary|N", help="For that plot: the --per-team that made the pool.")
    ] = None,
) -> None:
    """Write the whole campaign as a static site."""
    from sharedtask.actions.report import report

    options = replace(
        options,
        all_pairs=all_pairs,
        overall=overall,
        teams=teams,
        anonymous=anonymous,
        by_unit=by_unit,
        program_output=program_output,
    )
    index = report(
        campaign, workers, folder, options, reusability=reusability, pooled_per_team=pooled_per_team
    )
    print_lines([f"The report is at {index}."])
