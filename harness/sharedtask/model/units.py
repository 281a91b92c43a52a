"""The names of the units that a run is scored on. All runs that have the same ones share one object."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Annotated, Any, Protocol, overload
from weakref import WeakValueDictionary

from pydantic import PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo

from sharedtask.files import sha256
from sharedtask.model.packing import pack, unpack

# With more units, values are stored as an array, and a table keeps their names once for all its runs.
FEW_UNITS = 1000
_BY_KEY = "sha256 "
_in_use: WeakValueDictionary[str, "Units"] = WeakValueDictionary()


class Units(Sequence[str]):
    """Make one with `Units.of`. Its names are read only when they are asked for."""

    def __init__(self, text: bytes, key: str) -> None:
        self.text = text
        """The names as a JSON list."""
        self.key = key

    @staticmethod
    def of(names: Iterable[str]) -> "Units":
        if isinstance(names, Units):
            return names
        listed = list(names)
        units = Units.from_text(json.dumps(listed, separators=(",", ":")).encode())
        vars(units).setdefault("names", listed)
        return units

    @staticmethod
    def from_text(text: bytes) -> "Units":
        key = sha256(text)
        return _in_use.setdefault(key, Units(text, key))

    @cached_property
    def names(self) -> list[str]:
        return list(json.loads(self.text))

    @cached_property
    def places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}

    @cached_property
    def packed(self) -> str:
        return pack(self.text)

    def among(self, wanted: Collection[str]) -> tuple["Units", Any]:
        """Those that are wanted, and a mask of their places."""
        return _among(self, Units.of(wanted))

    def __len__(self) -> int:
        return len(self.names)

    @overload
    def __getitem__(self, place: int) -> str: ...
    @overload
    def __getitem__(self, place: slice) -> list[str]: ...
    def __getitem__(self, place: int | slice) -> str | list[str]:
        return self.names[place]

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __contains__(self, name: object) -> bool:
        return name in self.places

    def __eq__(self, other: object) -> bool:
        return self.key == other.key if isinstance(other, Units) else self.names == other

    def __hash__(self) -> int:
        return hash(self.key)

    def __reduce__(self) -> tuple[Any, ...]:
        return Units.from_text, (self.text,)


@lru_cache(maxsize=4)
def _among(units: Units, wanted: Units) -> tuple[Units, Any]:
    """Every run of a table is cut to the same share."""
    import numpy as np

    kept = np.fromiter(map(set(wanted).__contains__, units.names), bool, len(units))
    return Units.of(map(units.names.__getitem__, np.flatnonzero(kept).tolist())), kept


class Shelf(Protocol):
    """Where the names of many units are kept. A record that is read or written without one holds its own."""

    def keep(self, units: Units) -> None: ...

    def get(self, key: str) -> Units: ...


def written(units: Units, info: SerializationInfo) -> str:
    shelf: Shelf | None = info.context
    if shelf is None or len(units) <= FEW_UNITS:
        return units.packed
    shelf.keep(units)
    return _BY_KEY + units.key


def read(given: Units | str, info: ValidationInfo) -> Units:
    if isinstance(given, Units):
        return given
    shelf: Shelf | None = info.context
    key = given.removeprefix(_BY_KEY)
    if shelf is None or key == given:
        return Units.from_text(unpack(given))
    known = _in_use.get(key)
    return shelf.get(key) if known is None else known


StoredUnits = Annotated[Units, PlainValidator(read), PlainSerializer(written)]
