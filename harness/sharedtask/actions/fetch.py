"""Download a task's data and models."""

import logging

from sharedtask.actions.fetch_models import fetch_model
from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.errors import SharedTaskError
from sharedtask.model.shared import hub_models
from sharedtask.model.task import Task

log = logging.getLogger(__name__)


def fetch(campaign: CampaignFolders, scope: Scope) -> list[str]:
    """Fetch the dataset named, or all that can be, or else the first, and the models. Returns their names."""
    task = campaign.task(scope.task)
    if scope.one_dataset:
        names = [task.dataset(scope.one_dataset)]
    else:
        fetchable = [name for name, source in task.sources.items() if source.fetchable]
        names = fetchable if scope.every_dataset else fetchable[:1]
    models = [fetch_model(model) for model in hub_models(task.spec.environment, campaign.data)]
    if not (names or models):
        absences = (campaign.track(task, name, None).absence for name in task.sources)
        raise SharedTaskError(
            "\n".join([f"Task {task.id} has nothing to download.", *filter(None, absences)])
        )
    for name in names:
        _fetch_dataset(campaign, task, name)
        track = campaign.track(task, name, None)
        try:
            track.source.fetch_extras(track.finder)
        except SharedTaskError as error:
            log.warning("%s %s works without that, and its tables say what it uses instead.", error, name)
    return [*names, *models]


def _fetch_dataset(campaign: CampaignFolders, task: Task, name: str) -> None:
    track = campaign.track(task, name, None)
    if not track.absence:
        return
    if not track.source.fetchable:
        raise SharedTaskError(f"{name} cannot be downloaded. {track.absence}")
    track.source.fetch(track.finder)
    if absence := campaign.track(task, name, None).absence:
        raise SharedTaskError(f"The download is done, but {absence}")
