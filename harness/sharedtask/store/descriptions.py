"""What is said about a track's runs. It is kept by a run's name, so it holds for every revision."""

import logging
from pathlib import Path

from sharedtask.files import safe_name, write_whole
from sharedtask.model.records import About
from sharedtask.store.files import DamagedError, dump_sealed, load
from sharedtask.store.revision import writing

log = logging.getLogger(__name__)


class Descriptions:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path_of(self, run: str) -> Path:
        return self.folder / f"{safe_name(run.casefold())}.json"

    def of(self, run: str) -> About:
        path = self.path_of(run)
        if not path.exists():
            return About()
        try:
            return load(About, path)
        except DamagedError:
            log.warning(
                "%s is damaged, so %s has no tags or description, and is not primary. Give them again.",
                path,
                run,
            )
            return About()

    def save(self, run: str, about: About) -> None:
        with writing(self.folder.parent):
            write_whole(self.path_of(run), dump_sealed(about))
