"""One measure's value on each unit, as an array that reads like a dict."""

import math
from collections.abc import Collection, ItemsView, Iterator, KeysView, Mapping, Sequence, ValuesView
from functools import cached_property
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo

from sharedtask.model import units as unit_names
from sharedtask.model.packing import pack_array, unpack_array
from sharedtask.model.units import FEW_UNITS, Units


class ByUnit(Mapping[str, float | None]):
    """None stands where the measure is undefined."""

    def __init__(self, units: Units, array: Any) -> None:
        self.units = units
        self.array = array
        """Floats, with NaN for None. Right and wrong may be booleans, which are smaller."""
        self._cuts: dict[Units, ByUnit] = {}

    @staticmethod
    def of(values: Mapping[Any, float | None]) -> "ByUnit":
        import numpy as np

        if isinstance(values, ByUnit):
            return values
        named = dict(zip(map(str, values), values.values(), strict=True))
        return ByUnit(Units.of(named), np.array(list(named.values()), dtype=float).reshape(len(named)))

    @property
    def floats(self) -> Any:
        return self.array.astype(float, copy=False)

    @property
    def is_defined(self) -> Any:
        import numpy as np

        return ~np.isnan(self.array)

    @cached_property
    def mean(self) -> float | None:
        """Of the exact sum, so that the order of the units changes nothing."""
        defined = self.array[self.is_defined]
        if not len(defined):
            return None
        total = int(defined.sum()) if defined.dtype == bool else math.fsum(defined.tolist())
        return total / len(defined)

    def finite(self) -> "ByUnit":
        """An infinite value counts as undefined."""
        import numpy as np

        infinite = np.isinf(self.array)
        return ByUnit(self.units, np.where(infinite, np.nan, self.array)) if infinite.any() else self

    def on(self, units: Sequence[str]) -> Any:
        """The values in this order, with NaN for a unit that has none."""
        import numpy as np

        if self.units == units:
            return self.array
        return np.append(self.array, np.nan)[[self.units.places.get(unit, -1) for unit in units]]

    def only(self, wanted: Collection[str]) -> "ByUnit":
        units, kept = self.units.among(wanted)
        if units not in self._cuts:
            self._cuts[units] = ByUnit(units, self.array[kept])
        return self._cuts[units]

    def joined(self, other: "ByUnit") -> "ByUnit":
        """These units, and then those of another case."""
        import numpy as np

        return ByUnit(Units.of([*self.units, *other.units]), np.concatenate([self.array, other.array]))

    def as_dict(self) -> dict[str, float | None]:
        values = (None if math.isnan(value) else value for value in self.floats.tolist())
        return dict(zip(self.units, values, strict=True))

    def __getitem__(self, unit: str) -> float | None:
        value = float(self.array[self.units.places[unit]])
        return None if math.isnan(value) else value

    def __iter__(self) -> Iterator[str]:
        return iter(self.units)

    def __len__(self) -> int:
        return len(self.array)

    def keys(self) -> KeysView[str]:
        return self.units.places.keys()

    def values(self) -> ValuesView[float | None]:
        return self.as_dict().values()

    def items(self) -> ItemsView[str, float | None]:
        return self.as_dict().items()

    def __repr__(self) -> str:
        return repr(self.as_dict())


def _written(values: Mapping[str, float | None], info: SerializationInfo) -> Mapping[str, float | str | None]:
    found = ByUnit.of(values)
    if len(found) <= FEW_UNITS:
        return found.as_dict()
    return {"units": unit_names.written(found.units, info), "array": pack_array(found.array)}


def _read(given: Mapping[str, Any], info: ValidationInfo) -> ByUnit:
    if isinstance(given, dict) and isinstance(given.get("array"), str):
        return ByUnit(unit_names.read(given.get("units", ""), info), unpack_array(given["array"]))
    found = ByUnit.of(given)
    is_right_or_wrong = (
        isinstance(given, dict) and 0 < len(found) <= FEW_UNITS and set(given.values()) <= {0, 1}
    )
    return ByUnit(found.units, found.array.astype(bool)) if is_right_or_wrong else found


StoredValues = Annotated[
    Mapping[str, float | None], PlainValidator(_read), PlainSerializer(_written, return_type=Any)
]
