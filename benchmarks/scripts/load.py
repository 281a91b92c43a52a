"""Loads the dataset of t.toml."""

from sharedtask.campaign.task import find_task
from sharedtask.campaign.workspace import Workspace

print(Workspace().track(find_task("t.toml"), "d", None).data.train.features.shape)
