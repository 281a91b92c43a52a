"""Shows the shared models and folders in a sandbox."""

import os
from pathlib import Path

from sharedtask.model.shared import MAIN, Shared
from sharedtask.sandbox.backends import NONE
from sharedtask.sandbox.provisions import Provisions

MODELS, FOLDERS = "models", "shared-folders"


def _link_own_models(staged: Path) -> None:
    """Our cache takes the place of one that the program carries and names in HF_HOME, so it has those too."""
    for own in staged.glob("program/**/models--*"):
        link = staged / MODELS / own.name
        if not os.path.lexists(link):
            link.symlink_to(Path("..") / own.relative_to(staged))


def lend(shared: Shared, staged: Path, backend: str) -> Provisions:
    """The models lie as in Hugging Face's cache, where its libraries find them by name."""
    lent = {f"{FOLDERS}/{name}": folder for name, folder in shared.folders.items()}
    places = {"SHAREDTASK_SHARED": FOLDERS} if shared.folders else {}
    for model, files in shared.models.items():
        repository = f"{MODELS}/models--{model.folder.name}"
        lent[f"{repository}/snapshots/{files.name}"] = files
        for revision in (MAIN, model.revision):
            reference = staged / repository / "refs" / revision
            reference.parent.mkdir(parents=True, exist_ok=True)
            reference.write_text(files.name, encoding="utf-8")
    if shared.models:
        places["HF_HUB_CACHE"] = MODELS
        _link_own_models(staged)
    # Otherwise the libraries try the network for most of a minute.
    offline = {"HF_HUB_OFFLINE": "1"} if shared.models or backend != NONE else {}
    return Provisions(variables=offline, places=places, lent=lent)
