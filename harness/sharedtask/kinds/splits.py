"""Seeded splits that are the same on every machine and with every library version."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

from sharedtask.errors import SharedTaskError

Item = TypeVar("Item")


def shuffled(items: Iterable[Item], seed: object) -> list[Item]:
    """The items in the order of the sha256 of `seed:item`."""
    return sorted(items, key=lambda item: hashlib.sha256(f"{seed}:{item}".encode()).digest())


def held_out(items: Iterable[Item], share: float, seed: object) -> set[Item]:
    """The first `share` of the shuffled items, rounded up, but never all of them."""
    order = shuffled(items, seed)
    return set(order[: min(math.ceil(round(len(order) * share, 9)), len(order) - 1)])


def stratified_folds(labels: Sequence[Hashable], folds: int, seed: object) -> list[int]:
    """Each row's fold, with every label spread evenly."""
    by_label: dict[Hashable, list[int]] = defaultdict(list)
    for row in shuffled(range(len(labels)), seed):
        by_label[labels[row]].append(row)
    assigned = [0] * len(labels)
    for turn, row in enumerate(row for rows in by_label.values() for row in rows):
        assigned[row] = turn % folds
    return assigned


def practice_rows(rows: int) -> tuple[range, list[int]]:
    """Every fifth row of an export's training data, which is held out for a practice score, and the rest."""
    if rows < 5:
        raise SharedTaskError("This export has no training data to practise on.")
    return range(4, rows, 5), [row for row in range(rows) if row % 5 != 4]
