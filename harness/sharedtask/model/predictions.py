"""What a kind gives for a measure that is a plain function of the truth and the predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Predictions:
    """Lists or arrays with one entry for each row of the test set. They are used, and never stored."""

    truth: Any
    predicted: Any
    units: Sequence[Any] | None = None
    """Each row's unit. Rows may share one, and then stay together. Without it, rows are numbered from 1."""
