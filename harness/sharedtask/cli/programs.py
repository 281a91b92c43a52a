"""The commands that run programs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from sharedtask.cli import options as o
from sharedtask.cli.opening import campaign_at, scope_of, workers_of
from sharedtask.cli.printing import print_lines, print_rows, print_tables
from sharedtask.errors import SharedTaskError
from sharedtask.remedies import with_remedy


def _compares(annealer: str, repeats: int) -> bool:
    """Whether the runs are made for a comparison that only the further tables show."""
    return annealer.upper() != "S" or repeats > 1


def baseline(
    task: o.Task,
    only: Annotated[
        list[str] | None, Option(metavar="NAME", help="Run only this baseline. Repeatable.")
    ] = None,
    annealer: o.Annealer = "S",
    repeats: o.Repeats = 1,
    match_sizes: Annotated[
        bool,
        Option("--match-sizes", help="Add the resizable baseline and random answers at each run's size."),
    ] = False,
    no_sandbox: o.NoSandbox = False,
    install: o.Install = False,
    dataset: o.Datasets = None,
    variant: o.Variant = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    runs: o.Runs = None,
    data: o.Data = None,
) -> None:
    """Run and score the baselines, and print the table."""
    from sharedtask.actions.baseline import baseline
    from sharedtask.actions.tabulating import tables_just_made
    from sharedtask.execution.plans import RunOptions

    campaign = campaign_at(runs, data)
    with workers_of(jobs, scheduler) as workers:
        made = baseline(
            campaign,
            workers,
            scope_of(task, dataset, variant),
            only=only or (),
            match_sizes=match_sizes,
            options=RunOptions(
                settings={"annealer": annealer}, repeats=repeats, no_sandbox=no_sandbox, install=install
            ),
        )
    tables = tables_just_made(campaign, made.results)
    details = match_sizes or _compares(annealer, repeats)
    print_tables(tables, combined=scope_of(task, dataset).every_dataset, details=details)
    raise Exit(0 if made.all_ok else 1)


def run(
    task: o.Task,
    program: Annotated[Path, Argument(metavar="PROGRAM", help="A folder with program.toml.")],
    team: Annotated[
        str, Option(metavar="NAME", help="The team that the run and its annealing time belong to.")
    ] = "local",
    submission: Annotated[
        str | None, Option("--id", metavar="ID", help="Default: the folder's name.")
    ] = None,
    annealer: o.Annealer = "S",
    repeats: o.Repeats = 1,
    replace: o.Replace = False,
    phase: o.JoinedPhase = None,
    tags: o.Tags = None,
    describe: o.Describe = None,
    no_sandbox: o.NoSandbox = False,
    install: o.Install = False,
    as_json: o.Json = False,
    dataset: o.Datasets = None,
    variant: o.Variant = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    runs: o.Runs = None,
    data: o.Data = None,
) -> None:
    """Run and score a participant's program."""
    from sharedtask.actions.run import run
    from sharedtask.actions.tabulating import tables_just_made
    from sharedtask.execution.plans import RunOptions
    from sharedtask.intake.describing import Describing, split_tags

    campaign = campaign_at(runs, data)
    with workers_of(jobs, scheduler) as workers:
        made = run(
            campaign,
            workers,
            scope_of(task, dataset, variant),
            program,
            team=team,
            submission=submission,
            options=RunOptions(
                settings={"annealer": annealer}, repeats=repeats, no_sandbox=no_sandbox, install=install
            ),
            replace=replace,
            phase=phase,
            describing=Describing(describe, split_tags(tags or ())),
        )
    tables = tables_just_made(campaign, made.results)
    if as_json:
        print_rows([entry.run for entry in made.entries], tables)
    else:
        print_tables(
            tables, combined=scope_of(task, dataset).every_dataset, details=_compares(annealer, repeats)
        )
    raise Exit(0 if made.all_ok else 1)


def rerun(
    task: o.Task,
    name: Annotated[str | None, Argument(metavar="[RUN]", help="The run's name in its table.")] = None,
    every: Annotated[bool, Option("--all", help="Every run of the table, in place of RUN.")] = False,
    dataset: Annotated[
        str | None, Option(metavar="NAME", help="The dataset to run on. Default: the run's own.")
    ] = None,
    source: Annotated[
        str | None, Option("--from", metavar="NAME", help="The dataset whose table has the run.")
    ] = None,
    variant: o.Variant = None,
    hardware: Annotated[
        bool, Option("--hardware", help="Let a run that used D-Wave's machines use them again.")
    ] = False,
    replace: o.Replace = False,
    phase: o.JoinedPhase = None,
    no_sandbox: o.NoSandbox = False,
    install: o.Install = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    runs: o.Runs = None,
    data: o.Data = None,
) -> None:
    """Run a stored program again, to check its answer or to make a run on another dataset."""
    from sharedtask.actions.rerun import rerun
    from sharedtask.actions.tabulating import tables_just_made
    from sharedtask.execution.plans import RunOptions

    if every == bool(name):
        raise SharedTaskError("Give either the name of a run or --all.")
    campaign = campaign_at(runs, data)
    with workers_of(jobs, scheduler) as workers:
        done = rerun(
            campaign,
            workers,
            scope_of(task, dataset, variant),
            name,
            source=source,
            options=RunOptions(no_sandbox=no_sandbox, install=install),
            hardware=hardware,
            replace=replace,
            phase=phase,
        )
    for row in done.rows:
        table = f"{row.dataset}, variant {row.variant}" if row.variant else row.dataset
        print_lines([f"{row.run} on {table}: {row.result}. {with_remedy(row.message, row.remedy)}"])
    if done.results:
        print()
        print_tables(tables_just_made(campaign, done.results))
    raise Exit(0 if done.all_ok else 1)
