"""A measure that is any function: its value on some units, and without each of their random groups."""

import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from sharedtask.files import sha256
from sharedtask.model.records import Jackknife
from sharedtask.model.units import Units
from sharedtask.stats.randomised import Values

MOST_GROUPS = 100


def units_key(units: Sequence[str]) -> str:
    """Equal for the same units in any order."""
    return _key_of(Units.of(units))


@lru_cache(maxsize=4)
def _key_of(units: Units) -> str:
    return sha256("\0".join(sorted(units)).encode(errors="backslashreplace"))[:16]


@dataclass(frozen=True)
class Groups:
    """Rows, in random groups of whole units. The draw depends on nothing but the units' names."""

    key: str
    count: int
    of_row: Values

    @classmethod
    def drawn(cls, unit_of_row: Sequence[str], most: int = MOST_GROUPS) -> "Groups":
        units = sorted(set(unit_of_row))
        # RandomState's stream is frozen, so every numpy draws the same groups.
        lots = np.random.RandomState(0).permutation(len(units)) % most
        group_of_unit = dict(zip(units, lots.tolist(), strict=True))
        of_row = np.array([group_of_unit[unit] for unit in unit_of_row], dtype=np.int16)
        return cls(units_key(units), min(len(units), most), of_row)

    def checksums(self, answers: Values) -> list[int]:
        """For each group, a number that is equal for runs that gave it the same answers."""
        rows = (np.flatnonzero(self.of_row == group) for group in range(self.count))
        return [_checksum(answers[each]) for each in rows]


def _checksum(answers: Values) -> int:
    if answers.dtype.kind in "biuf":
        # Adding 0.0 turns -0.0 into 0.0.
        return zlib.crc32((answers.astype("<f8") + 0.0).tobytes())
    return zlib.crc32(ascii(answers.tolist()).encode())


def _value(on_rows: Callable[[Values], Any], kept: Values, undefined: Any) -> float | None:
    if not kept.any():
        return None
    try:
        with np.errstate(all="ignore"):
            value = on_rows(kept)
    except undefined:
        return None
    return float(value) if value is not None and math.isfinite(value) else None


def jackknife(
    on_rows: Callable[[Values], Any], groups: Groups, answers: Sequence[int], subset: bool = False
) -> Jackknife:
    """`on_rows` computes the measure on the rows that a mask keeps.

    Libraries raise ValueError where a part of the data has no value, as when it lacks a class. On the whole
    test set that is more likely a fault, and is passed on.
    """
    on_a_part = (ArithmeticError, ValueError)
    value = _value(on_rows, np.ones(len(groups.of_row), dtype=bool), on_a_part if subset else ArithmeticError)
    without = [
        None if value is None else _value(on_rows, groups.of_row != group, on_a_part)
        for group in range(groups.count)
    ]
    return Jackknife(value=value, without=without, answers=list(answers), grouping=groups.key)
