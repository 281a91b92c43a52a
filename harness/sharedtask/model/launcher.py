"""How a kind runs code that has no program.toml, as an ingestion program does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True)
class Start:
    """What to run in a staged folder."""

    command: Sequence[str]
    shown: Mapping[str, Path] = field(default_factory=dict)
    writable: Sequence[Path] = ()
    requirements: Sequence[str] = ()
    image: Path | None = None


class Launcher(Protocol):
    def start(self, folder: Path, at_app: bool) -> Start | None:
        """Rearrange a folder that is staged with the team's code. None where the code itself is the answer.

        `at_app` says that the sandbox can show folders at other places.
        """

    def answer(self, folder: Path, seconds: float) -> bytes:
        """The answer that the code left in the folder. Raises `UnreadableError` where there is none."""

    def timed(self, answer: bytes, seconds: float) -> bytes:
        """An ordinary program's answer, with its running time if the scorer wants that."""
