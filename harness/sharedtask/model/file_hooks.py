"""How a kind, or an extension such as annealing, adds checks of its own to a run file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sharedtask.model.records import Record
from sharedtask.reading.problems import Problems


@dataclass(frozen=True)
class SentFile:
    """What is known of a run file that has parsed."""

    task: str
    manifest: Mapping[str, Any]
    team: str | None
    method: str | None
    cited: Sequence[str] | None
    """The ids that the file cites, or None where it has no line for them."""


class FileHooks:
    def check_file(self, file: SentFile, problems: Problems) -> Record | None:
        """Report further problems. The fields of the record returned are stored with the file's case."""
        return None
