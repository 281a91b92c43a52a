"""What a kind gives for measures that only a scoring program can compute."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Pieces:
    """A truth and an answer that can be cut alike."""

    answers: Mapping[str, int]
    """For each unit, a number that is equal for runs that gave it the same answer."""
    score: Callable[[Sequence[str], bool], Mapping[str, float | None]] | None
    """The measures on these units, in the files' own order or shuffled. None if the answer cannot be cut."""
