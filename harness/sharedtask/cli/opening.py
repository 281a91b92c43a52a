"""The groups of flags that commands share. Imports wait until a command runs, so that --help is quick."""

from typing import TYPE_CHECKING, Annotated

from sharedtask.cli import options as o
from sharedtask.cli.groups import MadeBy

if TYPE_CHECKING:
    from sharedtask.actions.tabulating import TableOptions
    from sharedtask.campaign import CampaignFolders, Scope
    from sharedtask.execution.plans import RunOptions
    from sharedtask.execution.workers import WorkerPool
    from sharedtask.intake.describing import Describing


def campaign_at(runs: o.Runs = None, data: o.Data = None) -> "CampaignFolders":
    from sharedtask.environment import open_campaign

    return open_campaign(runs, data)


def scope_of(task: o.Task, dataset: o.Datasets = None, variant: o.Variant = None) -> "Scope":
    from sharedtask.campaign import Scope

    return Scope(task, dataset, variant)


def _one_dataset(task: o.Task, dataset: o.Dataset = None, variant: o.Variant = None) -> "Scope":
    return scope_of(task, dataset, variant)


def _routed(task: o.TaskOrAll, dataset: o.Dataset = None, variant: o.Variant = None) -> "Scope":
    return scope_of(task, dataset, variant)


def workers_of(jobs: o.Jobs = None, scheduler: o.Scheduler = None) -> "WorkerPool":
    from sharedtask.actions.workers import open_workers

    return open_workers(jobs, scheduler)


def _local_workers(jobs: o.Jobs = None) -> "WorkerPool":
    return workers_of(jobs)


def _run_options(
    annealer: o.Annealer = "S",
    repeats: o.Repeats = 1,
    no_sandbox: o.NoSandbox = False,
    install: o.Install = False,
) -> "RunOptions":
    from sharedtask.execution.plans import RunOptions

    return RunOptions(
        settings={"annealer": annealer}, repeats=repeats, no_sandbox=no_sandbox, install=install
    )


def _describing(tags: o.Tags = None, describe: o.Describe = None) -> "Describing":
    from sharedtask.intake.describing import Describing, split_tags

    return Describing(describe, split_tags(tags or ()))


def _table_options(
    test: o.Test = None,
    correction: o.Correction = None,
    family: o.Family = None,
    per_team: o.PerTeam = None,
    where: o.Where = None,
    units: o.Units = None,
    at: o.At = None,
    phase: o.Phase = None,
    team: o.ForTeam = None,
    unreleased: o.Unreleased = False,
) -> "TableOptions":
    from sharedtask.actions.tabulating import TableOptions
    from sharedtask.intake.describing import split_tags

    return TableOptions(
        test=test,
        correction=correction,
        family=family,
        per_team=per_team,
        where=split_tags(where or ()),
        units=units,
        at=at,
        phase=phase,
        team=team,
        unreleased=unreleased,
    )


Folders = Annotated["CampaignFolders", MadeBy(campaign_at)]
Tables = Annotated["Scope", MadeBy(scope_of)]
OneDataset = Annotated["Scope", MadeBy(_one_dataset)]
Routed = Annotated["Scope", MadeBy(_routed)]
Workers = Annotated["WorkerPool", MadeBy(workers_of)]
LocalWorkers = Annotated["WorkerPool", MadeBy(_local_workers)]
Running = Annotated["RunOptions", MadeBy(_run_options)]
Described = Annotated["Describing", MadeBy(_describing)]
Viewing = Annotated["TableOptions", MadeBy(_table_options)]
