"""The commands that show results."""

import json
from typing import Annotated

from typer import Argument, Option

from sharedtask.cli import options as o
from sharedtask.cli.opening import campaign_at, scope_of, workers_of
from sharedtask.cli.printing import for_terminal, print_lines, print_tables
from sharedtask.errors import choose

FORMAT_SPELLINGS = {"markdown": "md", "latex": "tex"}


def table(
    task: o.Task,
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
    test: o.Test = None,
    correction: o.Correction = None,
    family: o.Family = None,
    all_pairs: o.AllPairs = False,
    per_team: o.PerTeam = None,
    where: o.Where = None,
    units: o.Units = None,
    overall: o.Overall = None,
    teams: o.Teams = None,
    anonymous: o.Anonymous = False,
    at: o.At = None,
    phase: o.Phase = None,
    team: o.ForTeam = None,
    unreleased: o.Unreleased = False,
    dataset: o.Datasets = None,
    variant: o.Variant = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    runs: o.Runs = None,
    data: o.Data = None,
) -> None:
    """Print a task's results, with ranks and significance tests."""
    from sharedtask.actions.archive import archived_table
    from sharedtask.actions.table import table
    from sharedtask.actions.tabulating import TableOptions
    from sharedtask.intake.describing import split_tags
    from sharedtask.render.formats import FORMATS

    form = choose("format", FORMAT_SPELLINGS.get(form.lower(), form), FORMATS)
    campaign = campaign_at(runs, data)
    options = TableOptions(
        reference=reference,
        measures=measure or (),
        test=test,
        correction=correction,
        family=family,
        all_pairs=all_pairs,
        per_team=per_team,
        where=split_tags(where or ()),
        units=units,
        overall=overall,
        teams=teams,
        anonymous=anonymous,
        at=at,
        phase=phase,
        team=team,
        unreleased=unreleased,
    )
    scope = scope_of(task, dataset, variant)
    if archived := archived_table(campaign, scope, options, form):
        print(archived, end="")
        return
    with workers_of(jobs, scheduler) as workers:
        tables = table(campaign, workers, scope, options)
    print_tables(tables, form, combined=scope.every_dataset, details=details)


def compare(
    task: o.Task,
    first: Annotated[str, Argument(metavar="RUN")],
    second: Annotated[str, Argument(metavar="RUN")],
    form: Annotated[str, Option("--format", metavar="NAME", help="terminal, md, json or tex.")] = "terminal",
    measure: Annotated[str | None, Option(metavar="NAME", help="Default: the task's first.")] = None,
    test: o.Test = None,
    correction: o.Correction = None,
    family: o.Family = None,
    reference: Annotated[
        str | None, Option(metavar="RUN", help="The reference of --family reference.")
    ] = None,
    per_team: o.PerTeam = None,
    where: o.Where = None,
    units: o.Units = None,
    by_unit: o.ByUnit = False,
    at: o.At = None,
    phase: o.Phase = None,
    team: o.ForTeam = None,
    unreleased: o.Unreleased = False,
    dataset: o.Dataset = None,
    variant: o.Variant = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    runs: o.Runs = None,
    data: o.Data = None,
) -> None:
    """Say whether one run is really better than another."""
    from sharedtask.actions.compare import compare
    from sharedtask.actions.tabulating import TableOptions
    from sharedtask.intake.describing import split_tags
    from sharedtask.render import head_to_head, latex, markdown

    drawers = {"terminal": for_terminal, "md": markdown.render, "tex": latex.render}
    form = choose("format", FORMAT_SPELLINGS.get(form.lower(), form), [*drawers, "json"])
    campaign = campaign_at(runs, data)
    options = TableOptions(
        reference=reference,
        measures=[measure] if measure else (),
        test=test,
        correction=correction,
        family=family,
        per_team=per_team,
        where=split_tags(where or ()),
        units=units,
        by_unit=by_unit,
        at=at,
        phase=phase,
        team=team,
        unreleased=unreleased,
    )
    with workers_of(jobs, scheduler) as workers:
        found = compare(campaign, workers, scope_of(task, dataset, variant), options, first, second)
    if form == "json":
        print(json.dumps(head_to_head.fields(found), indent=1, allow_nan=False))
    else:
        print(drawers[form](head_to_head.lay_out(found)), end="")


def report(
    folder: o.Folder,
    test: o.Test = None,
    correction: o.Correction = None,
    family: o.Family = None,
    all_pairs: o.AllPairs = False,
    per_team: o.PerTeam = None,
    where: o.Where = None,
    units: o.Units = None,
    overall: o.Overall = None,
    teams: o.Teams = None,
    anonymous: o.Anonymous = False,
    at: o.At = None,
    phase: o.Phase = None,
    team: o.ForTeam = None,
    unreleased: o.Unreleased = False,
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
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    runs: o.Runs = None,
    data: o.Data = None,
) -> None:
    """Write the whole campaign as a static site."""
    from sharedtask.actions.report import report
    from sharedtask.actions.tabulating import TableOptions
    from sharedtask.intake.describing import split_tags

    campaign = campaign_at(runs, data)
    options = TableOptions(
        test=test,
        correction=correction,
        family=family,
        all_pairs=all_pairs,
        per_team=per_team,
        where=split_tags(where or ()),
        units=units,
        overall=overall,
        teams=teams,
        anonymous=anonymous,
        at=at,
        phase=phase,
        team=team,
        unreleased=unreleased,
        by_unit=by_unit,
        program_output=program_output,
    )
    with workers_of(jobs, scheduler) as workers:
        index = report(
            campaign, workers, folder, options, reusability=reusability, pooled_per_team=pooled_per_team
        )
    print_lines([f"The report is at {index}."])
