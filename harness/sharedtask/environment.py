"""Where the adapters turn the working directory and the environment into a campaign."""

import os
from pathlib import Path

import platformdirs

from sharedtask import machine
from sharedtask.campaign import CampaignFolders
from sharedtask.files import BUNDLED


def open_campaign(runs: str | Path | None = None, data: str | Path | None = None) -> CampaignFolders:
    """The campaign in the working directory."""
    machine.settle(os.environ)
    root = Path.cwd()
    runs = runs or os.environ.get("SHAREDTASK_RUNS") or "runs"
    data = data or os.environ.get("SHAREDTASK_DATA") or platformdirs.user_data_dir("sharedtask")
    return CampaignFolders(
        root=root,
        runs=Path(runs).expanduser().resolve(),
        data=Path(data).expanduser().resolve(),
        spec_folders=(root / "tasks", BUNDLED / "tasks"),
    )
