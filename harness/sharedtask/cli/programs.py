"""The commands that run programs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from sharedtask.cli import opening as shared
from sharedtask.cli import options as o
from sharedtask.cli.opening import scope_of
from sharedtask.cli.printing import print_lines, print_rows, print_tables
from sharedtask.errors import SharedTaskError
from sharedtask.remedies import with_remedy


def _compares(options: shared.Running) -> bool:
    """Whether the runs are made for a comparison that only the further tables show."""
    return options.settings["annealer"].upper() != "S" or options.repeats > 1


def baseline(
    campaign: shared.Folders,
    scope: shared.Tables,
    workers: shared.Workers,
    options: shared.Running,
    only: Annotated[
        list[str] | None, Option(metavar="NAME", help="Run only this baseline. Repeatable.")
    ] = None,
    match_sizes: Annotated[
        bool,
        Option("--match-sizes", help="Add the resizable baseline and random answers at each run's size."),
    ] = False,
) -> None:
    """Run and score the baselines, and print the table."""
    from sharedtask.actions.baseline import baseline
    from sharedtask.actions.tabulating import tables_just_made

    made = baseline(campaign, workers, scope, only=only or (), match_sizes=match_sizes, options=options)
    tables = tables_just_made(campaign, made.results)
    details = match_sizes or _compares(options)
    print_tables(tables, combined=scope.every_dataset, details=details)
    raise Exit(0 if made.all_ok else 1)


def run(
    campaign: shared.Folders,
    scope: shared.Tables,
    workers: shared.Workers,
    options: shared.Running,
    describing: shared.Described,
    program: Annotated[Path, Argument(metavar="PROGRAM", help="A folder with program.toml.")],
    team: Annotated[
        str, Option(metavar="NAME", help="The team that the run and its annealing time belong to.")
    ] = "local",
    submission: Annotated[
        str | None, Option("--id", metavar="ID", help="Default: the folder's name.")
    ] = None,
    replace: o.Replace = False,
    phase: o.JoinedPhase = None,
    as_json: o.Json = False,
) -> None:
    """Run and score a participant's program."""
    from sharedtask.actions.run import run
    from sharedtask.actions.tabulating import tables_just_made

    made = run(
        campaign,
        workers,
        scope,
        program,
        team=team,
        submission=submission,
        options=options,
        replace=replace,
        phase=phase,
        describing=describing,
    )
    tables = tables_just_made(campaign, made.results)
    if as_json:
        print_rows([entry.run for entry in made.entries], tables)
    else:
        print_tables(tables, combined=scope.every_dataset, details=_compares(options))
    raise Exit(0 if made.all_ok else 1)


def rerun(
    campaign: shared.Folders,
    workers: shared.Workers,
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
    fresh: Annotated[
        bool, Option("--fresh", help="Ask the language model again, in place of replaying its replies.")
    ] = False,
    replace: o.Replace = False,
    phase: o.JoinedPhase = None,
    no_sandbox: o.NoSandbox = False,
    install: o.Install = False,
) -> None:
    """Run a stored program again, to check its answer or to make a run on another dataset."""
    from sharedtask.actions.rerun import rerun
    from sharedtask.actions.tabulating import tables_just_made
    from sharedtask.execution.plans import RunOptions

    if every == bool(name):
        raise SharedTaskError("Give either the name of a run or --all.")
    done = rerun(
        campaign,
        workers,
        scope_of(task, dataset, variant),
        name,
        source=source,
        options=RunOptions(no_sandbox=no_sandbox, install=install),
        hardware=hardware,
        fresh=fresh,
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
