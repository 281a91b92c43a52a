"""The items' ids, as each answer is matched against them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from sharedtask.kinds.tabular.columns import normal_column
from sharedtask.kinds.tabular.gold import numbered
from sharedtask.model.kind import Manifest


@dataclass(frozen=True)
class Ids:
    in_order: list[str]
    rows: dict[str, int]

    @staticmethod
    def of(manifest: Manifest) -> "Ids":
        return _indexed(tuple(manifest["ids"] or ()), manifest["items"])

    @cached_property
    def _by_hash(self) -> tuple[Any, Any]:
        return _sorted_hashes(self.in_order)

    def order_of(self, column: list[str]) -> Sequence[int] | None:
        """Each item's row in the column. None unless that has each id once, as it is written here."""
        if column == self.in_order:
            return range(len(column))
        if len(column) != len(self.in_order):
            return None
        # Sorting their 64-bit hashes is several times as fast as looking the ids up in no order.
        (wanted, items), (found, rows) = self._by_hash, _sorted_hashes(column)
        if (found != wanted).any() or (found[1:] == found[:-1]).any():
            return None
        order = rows.copy()
        order[items] = rows
        return list(order.tolist())


def _sorted_hashes(texts: list[str]) -> tuple[Any, Any]:
    """And the row of each."""
    import numpy as np

    hashes = np.fromiter(map(hash, texts), np.int64, len(texts))
    rows = hashes.argsort()
    return hashes[rows], rows


@lru_cache(maxsize=2)
def _indexed(ids: tuple[str, ...], items: int) -> Ids:
    """Once for all answers to an input."""
    in_order = normal_column(list(ids) or numbered(items))
    return Ids(in_order, {name: row for row, name in enumerate(in_order)})
