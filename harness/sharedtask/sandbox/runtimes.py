"""What a program runs in: this machine's Python and tools, or an image. A back end then isolates that."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sharedtask.errors import ProgramError

# What Docker gives an image that sets none.
IMAGE_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class ImageError(ProgramError):
    """An image that cannot be run."""


@dataclass(frozen=True)
class Host:
    def command(self, given: Sequence[str]) -> list[str]:
        first, *rest = given
        return [sys.executable if first in ("python", "python3") else first, *rest]

    def working_folder(self, given: Sequence[str]) -> str | None:
        """None stands for the program's own folder."""
        return None

    def variables(self, python_path: Sequence[str]) -> dict[str, str]:
        return {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), "/usr/local/bin", "/usr/bin", "/bin"]),
            "PYTHONPATH": os.pathsep.join(python_path),
            "PYTHONNOUSERSITE": "1",
        }


@dataclass(frozen=True)
class Image:
    root: Path
    entry_point: Sequence[str]
    environment: Mapping[str, str]
    starts_in: str

    def command(self, given: Sequence[str]) -> list[str]:
        return list(given or self.entry_point)

    def working_folder(self, given: Sequence[str]) -> str | None:
        return None if given else self.starts_in

    def variables(self, python_path: Sequence[str]) -> dict[str, str]:
        folders = filter(None, [*python_path, self.environment.get("PYTHONPATH")])
        return {"PATH": IMAGE_PATH, **self.environment, "PYTHONPATH": ":".join(folders)}


Runtime = Host | Image
