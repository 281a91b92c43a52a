"""Where each thing is in a store. docs/store.md draws it."""

from pathlib import Path

from sharedtask.files import safe_name
from sharedtask.model.track import Track
from sharedtask.store.files import child
from sharedtask.store.freezes import Freezes
from sharedtask.store.programs import KeptPrograms
from sharedtask.store.runs import PRIVATE
from sharedtask.store.tracks import TrackStore


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.freezes = Freezes(folder / ".frozen")
        self.private_folder = folder / PRIVATE
        self.phases_folder = folder / ".phases"
        self.programs = KeptPrograms(self.private_folder / "programs")

    def task_folder(self, task: str) -> Path:
        return child(self.folder, safe_name(task))

    def at(self, task: str, dataset: str, variant: str | None) -> TrackStore:
        name = safe_name(dataset) + (f"@{safe_name(variant)}" if variant else "")
        return TrackStore(child(self.task_folder(task), name))

    def of(self, track: Track) -> TrackStore:
        return self.at(track.task.id, track.stored_as, track.variant)

    def tracks(self, task: str | None = None) -> list[TrackStore]:
        """Those that hold runs, of one task or of all."""
        folders = self.task_folder(task).glob("[!.]*") if task else self.folder.glob("[!.]*/[!.]*")
        stores = (TrackStore(folder) for folder in sorted(folders))
        return [store for store in stores if store.has_runs()]
