"""Each unit's counts, for the measures that are not means. See docs/store.md for the stored form."""

import json
import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator

from sharedtask.errors import SharedTaskError, quote
from sharedtask.model.formula import Formula
from sharedtask.model.packing import pack, pack_array, unpack, unpack_array
from sharedtask.model.units import StoredUnits, Units

# A number, a list of fixed length, or a number for each label, where labels left out count 0.
Count = float | Sequence[float] | Mapping[str, float]
# The places of a unit's counts that are not 0, in their order, and then those counts.
Row = tuple[tuple[int, ...], tuple[float, ...]]
# Counts of this name, with `right`, `predicted` and `gold` by label, are shown by class on a run's page.
CLASSES = "classes"
GROUPED_ITEMS = "grouped_items"
GROUPED_MEAN = f"where({GROUPED_ITEMS} > 0, total / {GROUPED_ITEMS}, undefined)"


def by_group(formula: str) -> str:
    """The same measure where the units are groups of items. Its `units` still counts the items."""
    return f"units = {GROUPED_ITEMS}; {formula}" if re.search(r"\bunits\b", formula) else formula


@dataclass(frozen=True)
class Unpacked:
    units: Units
    rows: list[list[list[float]]]
    """The distinct rows, each as a `Row`."""
    row_of_unit: Any

    def cells(self) -> tuple[Any, Any, Any]:
        """The row, the place and the value of each count that is not 0."""
        import numpy as np

        rows = np.repeat(np.arange(len(self.rows)), [len(places) for places, _ in self.rows])
        places = np.fromiter(chain.from_iterable(places for places, _ in self.rows), int)
        return rows, places, np.fromiter(chain.from_iterable(values for _, values in self.rows), float)


class Counts(BaseModel):
    """A few named counts for each unit. Make one with `Counts.of`."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    widths: dict[str, int]
    """Each count's name and its number of parts, in the order of a row."""
    labels: list[str] = []
    """What the parts stand for, in the counts that are by label."""
    units: StoredUnits
    rows: str
    row_of_unit: str

    @model_validator(mode="before")
    @classmethod
    def _from_format_2(cls, given: Any) -> Any:
        """It packed all three as one list, with null for units that are numbered from 1."""
        if not isinstance(given, dict) or "packed" not in given:
            return given
        names, rows, row_of_unit = json.loads(unpack(given["packed"]))
        return given | _packed(names or list(map(str, range(1, len(row_of_unit) + 1))), rows, row_of_unit)

    @classmethod
    def of(cls, units: Mapping[Any, Mapping[str, Count]], labels: Sequence[str] = ()) -> Self:
        """From `{unit: {name: count}}`. Every unit has the same names."""
        places = {label: place for place, label in enumerate(labels)}
        widths = {name: _width(count, labels) for name, count in next(iter(units.values()), {}).items()}
        # Many units may share one object, which is then read once.
        objects = {id(counts): counts for counts in units.values()}
        numbers = {key: number for number, key in enumerate(objects)}
        rows = [_row(counts, widths, places) for counts in objects.values()]
        row_of_unit = [numbers[id(counts)] for counts in units.values()]
        return cls.of_rows(list(map(str, units)), widths, rows, row_of_unit, labels)

    @classmethod
    def of_rows(
        cls,
        units: Sequence[str],
        widths: dict[str, int],
        rows: Sequence[Row],
        row_of_unit: Any,
        labels: Sequence[str] = (),
    ) -> Self:
        """For very many units that have few different counts."""
        import numpy as np

        distinct: dict[Row, int] = {}
        numbers = np.array([distinct.setdefault(row, len(distinct)) for row in rows], dtype=int)
        return cls(widths=widths, labels=list(labels), **_packed(units, list(distinct), numbers[row_of_unit]))

    @classmethod
    def of_arrays(cls, units: Sequence[Any], arrays: Mapping[str, Any]) -> Self:
        """From an array of whole numbers for each count: units, or units × parts."""
        import numpy as np

        whole = np.column_stack(list(arrays.values()))
        distinct: dict[tuple[int, ...], int] = {}
        row_of_unit = [distinct.setdefault(tuple(row), len(distinct)) for row in whole.tolist()]
        places = range(whole.shape[1])
        rows = [(list(compress(places, row)), list(filter(None, row))) for row in distinct]
        widths = {name: math.prod(array.shape[1:]) for name, array in arrays.items()}
        return cls(widths=widths, **_packed(list(map(str, units)), rows, row_of_unit))

    @classmethod
    def of_units(cls, units: Sequence[str]) -> Self:
        """The units alone, with nothing counted."""
        import numpy as np

        return cls(widths={}, **_packed(units, [((), ())], np.zeros(len(units), dtype=int)))

    @classmethod
    def of_means(cls, values: Mapping[Any, float | None], group_of: Mapping[str, str]) -> Self:
        """For `GROUPED_MEAN`: each group's total, and how many of its items have a value."""
        groups: dict[str, dict[str, float]] = {}
        for unit, value in values.items():
            sums = groups.setdefault(group_of[str(unit)], {"total": 0, GROUPED_ITEMS: 0})
            if value is not None and math.isfinite(value):
                sums["total"] += value
                sums[GROUPED_ITEMS] += 1
        return cls.of(groups)

    def summed(self, group_of: Mapping[str, str]) -> "Counts":
        """With groups as the units. A further count says how many items each has."""
        found, width = self.unpack(), sum(self.widths.values())
        groups: dict[str, Counter[float]] = {}
        for unit, row in zip(found.units, found.row_of_unit.tolist(), strict=True):
            places, values = found.rows[row]
            groups.setdefault(group_of[unit], Counter()).update(
                {**dict(zip(places, values, strict=True)), width: 1}
            )
        rows = [list(zip(*sorted(sums.items()), strict=True)) for sums in groups.values()]
        packed = _packed(list(groups), rows, range(len(rows)))
        return Counts(widths={**self.widths, GROUPED_ITEMS: 1}, labels=self.labels, **packed)

    def unpack(self) -> Unpacked:
        return Unpacked(self.units, json.loads(unpack(self.rows)), unpack_array(self.row_of_unit))

    @cached_property
    def totals(self) -> tuple[list[float], int]:
        """Each count's sum over the units, and the number of units."""
        import numpy as np

        found = self.unpack()
        rows, places, values = found.cells()
        times = np.bincount(found.row_of_unit, minlength=len(found.rows))
        sums = np.bincount(places, values * times[rows], sum(self.widths.values()))
        return sums.tolist(), len(found.row_of_unit)

    @cached_property
    def _values(self) -> dict[str, float]:
        return {}

    def value(self, formula: Formula) -> float | None:
        """On all units. None where it is undefined, or there are no units."""
        import numpy as np

        if formula.text not in self._values:
            sums, units = self.totals
            found = formula(np.array(sums, dtype=float), self.widths, units) if units else math.nan
            self._values[formula.text] = float(found)
        value = self._values[formula.text]
        return None if math.isnan(value) else value

    def has_columns_of(self, other: "Counts") -> bool:
        return list(self.widths.items()) == list(other.widths.items()) and self.labels == other.labels

    def only(self, units: Collection[str]) -> "Counts":
        """These units alone. The labels stay, so a macro average covers the same ones."""
        import numpy as np

        names, kept = self.units.among(units)
        if names == self.units:
            return self
        if names not in self._cuts:
            found = self.unpack()
            used, row_of_unit = np.unique(found.row_of_unit[kept], return_inverse=True)
            packed = _packed(names, [found.rows[row] for row in used.tolist()], row_of_unit)
            self._cuts[names] = Counts(widths=self.widths, labels=self.labels, **packed)
        return self._cuts[names]

    @cached_property
    def _cuts(self) -> dict[Units, "Counts"]:
        """A share is cut to choose a team's run and again to rank it, each time that a table is made."""
        return {}

    def joined(self, other: "Counts") -> "Counts":
        """These units, and then those of another case."""
        if not self.has_columns_of(other):
            raise SharedTaskError("Two cases have counts with different names, lengths or labels.")
        first, second = self.unpack(), other.unpack()
        if set(first.units) & set(second.units):
            raise SharedTaskError("Two cases have a unit of the same name.")
        row_of_unit = [*first.row_of_unit, *(second.row_of_unit.astype(int) + len(first.rows))]
        packed = _packed([*first.units, *second.units], [*first.rows, *second.rows], row_of_unit)
        return Counts(widths=self.widths, labels=self.labels, **packed)

    def is_close(self, other: "Counts", tolerance: float) -> bool:
        """By content, since another machine may round or pack it otherwise."""
        first, second = self.unpack(), other.unpack()
        if not self.has_columns_of(other) or first.units != second.units:
            return False
        for own, theirs in set(zip(first.row_of_unit.tolist(), second.row_of_unit.tolist(), strict=True)):
            one, another = (
                dict(zip(*first.rows[own], strict=True)),
                dict(zip(*second.rows[theirs], strict=True)),
            )
            if any(abs(one.get(place, 0) - another.get(place, 0)) > tolerance for place in {*one, *another}):
                return False
        return True


def _packed(units: Sequence[str], rows: Sequence[object], row_of_unit: Any) -> dict[str, Any]:
    import numpy as np

    return {
        "units": Units.of(units),
        "rows": pack(json.dumps(rows, separators=(",", ":")).encode()),
        "row_of_unit": pack_array(np.asarray(row_of_unit, dtype=np.min_scalar_type(len(rows)))),
    }


def _width(count: Any, labels: Sequence[str]) -> int:
    if isinstance(count, Mapping):
        return len(labels)
    return len(count) if hasattr(count, "__len__") else 1


def _parts(count: Any, places: Mapping[str, int]) -> list[tuple[int, float]]:
    if not isinstance(count, Mapping):
        return list(enumerate(count)) if hasattr(count, "__len__") else [(0, count)]
    if unknown := [label for label in count if label not in places]:
        raise SharedTaskError(f"A count has the label {quote(unknown[0])}, which is not among `labels`.")
    return sorted((places[label], value) for label, value in count.items())


def _row(counts: Mapping[str, Count], widths: Mapping[str, int], places: dict[str, int]) -> Row:
    if {
        name: len(places) if isinstance(c, Mapping) else _width(c, ()) for name, c in counts.items()
    } != widths:
        raise SharedTaskError("Every unit must have counts of the same names and lengths.")
    columns, values, start = [], [], 0
    for name, width in widths.items():
        for place, value in _parts(counts[name], places):
            if not math.isfinite(value):
                raise SharedTaskError(f"The count {quote(name)} is not a finite number.")
            if value:
                columns.append(start + place)
                values.append(int(value) if value == int(value) else float(value))
        start += width
    return tuple(columns), tuple(values)
