"""The tasks, their datasets, and which are present."""

from dataclasses import dataclass

from sharedtask.campaign import CampaignFolders
from sharedtask.model.task import Task


@dataclass(frozen=True)
class Listed:
    task: str
    title: str
    dataset: str
    present: bool
    fetchable: bool


def list_tasks(campaign: CampaignFolders) -> list[Listed]:
    return [
        Listed(
            task=task.id,
            title=task.spec.title,
            dataset=name,
            present=not campaign.track(task, name, None).absence,
            fetchable=source.fetchable,
        )
        for task in map(Task.load, campaign.specs().values())
        for name, source in task.sources.items()
    ]
