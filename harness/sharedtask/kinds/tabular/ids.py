"""The items' ids, as each answer is matched against them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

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

    def order_of(self, column: list[str]) -> Sequence[int] | None:
        """Each item's row in the column. None unless that has each id once, as it is written here."""
        if column == self.in_order:
            return range(len(column))
        if len(column) != len(self.in_order):
            return None
        import numpy as np

        try:
            rows = np.fromiter(map(self.rows.__getitem__, column), int, len(column))
        except KeyError:
            return None
        order = np.full(len(rows), -1)
        order[rows] = np.arange(len(rows))
        return order.tolist() if order.min() >= 0 else None


@lru_cache(maxsize=2)
def _indexed(ids: tuple[str, ...], items: int) -> Ids:
    """Once for all answers to an input."""
    in_order = normal_column(list(ids) or numbered(items))
    return Ids(in_order, {name: row for row, name in enumerate(in_order)})
