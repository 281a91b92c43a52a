"""Each unit's counts, for the measures that are not means. See docs/store.md for the stored form."""

import base64
import json
import math
import zlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, field_validator

from sharedtask.errors import SharedTaskError, quote

# A number, a list of fixed length, or a number for each label, where labels left out count 0.
Count = float | Sequence[float] | Mapping[str, float]
# Counts of this name, with `right`, `predicted` and `gold` by label, are shown by class on a run's page.
CLASSES = "classes"
GROUPED_ITEMS = "grouped_items"
GROUPED_MEAN = f"where({GROUPED_ITEMS} > 0, total / {GROUPED_ITEMS}, undefined)"


@dataclass(frozen=True)
class Unpacked:
    units: list[str]
    rows: list[list[list[float]]]
    """The distinct rows. Each is the places of its counts that are not 0, and then those counts."""
    row_of_unit: list[int]


class Counts(BaseModel):
    """A few named counts for each unit. Make one with `Counts.of`."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    widths: dict[str, int]
    """Each count's name and its number of parts, in the order of a row."""
    labels: list[str] = []
    """What the parts stand for, in the counts that are by label."""
    packed: str

    @field_validator("packed")
    @classmethod
    def _whole(cls, packed: str) -> str:
        try:
            zlib.decompress(base64.b64decode(packed))
        except zlib.error:
            raise ValueError("the counts are damaged") from None
        return packed

    @classmethod
    def of(cls, units: Mapping[Any, Mapping[str, Count]], labels: Sequence[str] = ()) -> Self:
        """From `{unit: {name: count}}`. Every unit has the same names."""
        places = {label: place for place, label in enumerate(labels)}
        first = next(iter(units.values()), {})
        widths = {name: _width(count, labels) for name, count in first.items()}
        # Many units may share one object, which is then read once.
        objects = {id(counts): counts for counts in units.values()}
        distinct: dict[object, int] = {}
        numbers = {
            key: distinct.setdefault(_row(counts, widths, places), len(distinct))
            for key, counts in objects.items()
        }
        row_of_unit = [numbers[id(counts)] for counts in units.values()]
        names = [str(unit) for unit in units]
        return cls(widths=widths, labels=list(labels), packed=_pack(names, list(distinct), row_of_unit))

    @classmethod
    def of_units(cls, units: Sequence[str]) -> Self:
        """The units alone, with nothing counted."""
        return cls(widths={}, packed=_pack(list(units), [((), ())], [0] * len(units)))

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
        for unit, row in zip(found.units, found.row_of_unit, strict=True):
            places, values = found.rows[row]
            groups.setdefault(group_of[unit], Counter()).update(
                {**dict(zip(places, values, strict=True)), width: 1}
            )
        rows = [list(zip(*sorted(sums.items()), strict=True)) for sums in groups.values()]
        packed = _pack(list(groups), rows, list(range(len(rows))))
        return Counts(widths={**self.widths, GROUPED_ITEMS: 1}, labels=self.labels, packed=packed)

    def unpack(self) -> Unpacked:
        names, rows, row_of_unit = json.loads(zlib.decompress(base64.b64decode(self.packed)))
        return Unpacked(names or list(_numbered(len(row_of_unit))), rows, row_of_unit)

    def has_columns_of(self, other: "Counts") -> bool:
        return list(self.widths.items()) == list(other.widths.items()) and self.labels == other.labels

    def only(self, units: Collection[str]) -> "Counts":
        """These units alone. The labels stay, so a macro average covers the same ones."""
        found = self.unpack()
        kept = {unit: row for unit, row in zip(found.units, found.row_of_unit, strict=True) if unit in units}
        if len(kept) == len(found.units):
            return self
        numbers = {row: number for number, row in enumerate(dict.fromkeys(kept.values()))}
        rows = [found.rows[row] for row in numbers]
        return self.model_copy(
            update={"packed": _pack(list(kept), rows, [numbers[r] for r in kept.values()])}
        )

    def joined(self, other: "Counts") -> "Counts":
        """These units, and then those of another case."""
        if not self.has_columns_of(other):
            raise SharedTaskError("Two cases have counts with different names, lengths or labels.")
        first, second = self.unpack(), other.unpack()
        if set(first.units) & set(second.units):
            raise SharedTaskError("Two cases have a unit of the same name.")
        row_of_unit = [*first.row_of_unit, *(len(first.rows) + row for row in second.row_of_unit)]
        packed = _pack([*first.units, *second.units], [*first.rows, *second.rows], row_of_unit)
        return self.model_copy(update={"packed": packed})

    def is_close(self, other: "Counts", tolerance: float) -> bool:
        """By content, since another machine may round or pack it otherwise."""
        first, second = self.unpack(), other.unpack()
        if not self.has_columns_of(other) or first.units != second.units:
            return False
        for own, theirs in set(zip(first.row_of_unit, second.row_of_unit, strict=True)):
            one, another = (
                dict(zip(*first.rows[own], strict=True)),
                dict(zip(*second.rows[theirs], strict=True)),
            )
            if any(abs(one.get(place, 0) - another.get(place, 0)) > tolerance for place in {*one, *another}):
                return False
        return True


@lru_cache(maxsize=4)
def _numbered(units: int) -> tuple[str, ...]:
    return tuple(map(str, range(1, units + 1)))


def _pack(names: list[str], rows: Sequence[object], row_of_unit: list[int]) -> str:
    content = [None if tuple(names) == _numbered(len(names)) else names, rows, row_of_unit]
    return base64.b64encode(zlib.compress(json.dumps(content, separators=(",", ":")).encode())).decode()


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


def _row(counts: Mapping[str, Count], widths: Mapping[str, int], places: dict[str, int]) -> object:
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
