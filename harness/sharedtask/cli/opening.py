"""What most commands start with. The imports wait until then, so that --help is quick."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sharedtask.campaign import CampaignFolders, Scope
    from sharedtask.execution.workers import WorkerPool


def campaign_at(runs: Path | None = None, data: Path | None = None) -> "CampaignFolders":
    from sharedtask.environment import open_campaign

    return open_campaign(runs, data)


def scope_of(task: str, dataset: str | None = None, variant: str | None = None) -> "Scope":
    from sharedtask.campaign import Scope

    return Scope(task, dataset, variant)


def workers_of(jobs: int | None, scheduler: str | None = None) -> "WorkerPool":
    from sharedtask.actions.workers import open_workers

    return open_workers(jobs, scheduler)
