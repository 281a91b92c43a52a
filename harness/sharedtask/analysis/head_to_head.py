"""Two runs of a table side by side: is one really better than the other?"""

from dataclasses import dataclass

import numpy as np

from sharedtask.analysis import first_method
from sharedtask.analysis.cautions import against_the_order, dominant_units
from sharedtask.analysis.inference import comparison_of
from sharedtask.analysis.model import Comparison, Row, Table
from sharedtask.errors import SharedTaskError, choose
from sharedtask.model.records import Measure
from sharedtask.stats.measured import unit_values
from sharedtask.stats.paired import TIE


@dataclass(frozen=True)
class UnitGap:
    unit: str
    first: float
    second: float


@dataclass(frozen=True)
class HeadToHead:
    table: Table
    first: Row
    second: Row
    comparison: Comparison
    """The first run minus the second, on the table's first measure."""
    won: list[UnitGap] | None
    """The units on which the first run is better, largest gap first. None where units may not be named."""
    lost: list[UnitGap] | None

    @property
    def cautions(self) -> list[str]:
        """Those of the table's that are about these two runs."""
        places = sorted(map(self.table.ranked.index, (self.first, self.second)))
        if self.table.has_first_method:
            return []
        contrary = [pair for pair in self.table.contrary if sorted(pair) == places]
        return [*against_the_order(self.table, contrary), *dominant_units(self.table, np.array([places]))]

    @property
    def better(self) -> Row | None:
        """The run that is significantly better, if one is."""
        if not (self.comparison.significant and self.comparison.direction):
            return None
        first_is_higher = self.comparison.direction > 0
        return self.first if first_is_higher == self.table.official.higher_is_better else self.second


def _ranked_row(table: Table, written: str) -> Row:
    rows = {row.name: row for row in table.rows}
    row = rows[choose("run", written, rows)]
    if row.status != "ranked":
        raise SharedTaskError(f"The run {row.name} is not ranked ({row.status}), so it cannot be compared.")
    return row


def _comparison(table: Table, first: Row, second: Row) -> Comparison | None:
    measure = table.official
    if not measure.tested:
        raise SharedTaskError(f"No test can compare two runs here, because {table.no_ranges}.")
    if table.has_first_method and second is table.reference:
        return first.comparisons.get(measure.name)
    if table.has_first_method:
        return first_method.against(table, measure, second).get(first)
    if table.scoring.table.family == "reference" and table.reference not in (first, second):
        raise SharedTaskError(
            "Only the comparisons with the reference are in this table's family, and neither of these runs "
            "is the reference. Choose the family all."
        )
    return comparison_of(table, measure, table.ranked.index(first), table.ranked.index(second))


def _units_won(measure: Measure, first: Row, second: Row) -> tuple[list[UnitGap], list[UnitGap]]:
    own, theirs = (unit_values(measure, row.scores) if row.scores else {} for row in (first, second))
    gaps = [
        UnitGap(unit, value, other)
        for unit, value in own.items()
        if value is not None and (other := theirs.get(unit)) is not None and abs(value - other) >= TIE
    ]
    gaps.sort(key=lambda gap: -abs(gap.first - gap.second))
    won = [gap for gap in gaps if (gap.first > gap.second) == measure.higher_is_better]
    lost = [gap for gap in gaps if (gap.first > gap.second) != measure.higher_is_better]
    return won, lost


def head_to_head(table: Table, first_name: str, second_name: str) -> HeadToHead:
    first, second = _ranked_row(table, first_name), _ranked_row(table, second_name)
    if first is second:
        raise SharedTaskError(f"Both names are those of the run {first.name}. Name two runs.")
    comparison = _comparison(table, first, second)
    if comparison is None:
        raise SharedTaskError(f"{first.name} and {second.name} have no {table.scoring.unit[0]} in common.")
    if not table.view.by_unit or table.official.is_function:
        return HeadToHead(table, first, second, comparison, won=None, lost=None)
    return HeadToHead(table, first, second, comparison, *_units_won(table.official, first, second))
