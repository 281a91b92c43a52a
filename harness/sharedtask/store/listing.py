"""A table's entries by run name, read again only after another has stored a run."""

import os
from pathlib import Path

from sharedtask.store.revision import is_locked_here, revision_of

Names = dict[str, list[str]]


def name_of(entry: str) -> str:
    """`name` and `NAME@2` are revisions of one run."""
    return entry.partition("@")[0].lower()


class Listing:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._kept: tuple[int, Names] | None = None

    def names(self) -> Names:
        if not self._folder.is_dir():
            return {}
        kept = self._kept
        if kept and kept[0] == revision_of(self._folder).runs:
            return kept[1]
        names: Names = {}
        for entry in os.listdir(self._folder):
            names.setdefault(name_of(entry), []).append(entry)
        if is_locked_here(self._folder):
            self.keep(names)
        return names

    def keep(self, names: Names) -> None:
        """Call this under the table's lock, with all that the folder holds."""
        self._kept = (revision_of(self._folder).runs, names)
