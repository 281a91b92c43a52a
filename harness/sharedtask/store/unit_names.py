"""The names of a table's units, which are kept once, however many runs are scored on them."""

from dataclasses import dataclass
from pathlib import Path

from sharedtask.cache import remembered_digest
from sharedtask.files import safe_name, write_whole
from sharedtask.model.units import Units


@dataclass(frozen=True)
class UnitNames:
    table: Path

    @property
    def folder(self) -> Path:
        return self.table / ".units"

    def keep(self, units: Units) -> None:
        path = self.folder / units.key
        if not path.is_file() or remembered_digest(path) != units.key:
            write_whole(path, units.text.decode())

    def get(self, key: str) -> Units:
        """Where they are lost or changed, the scores that cite them count as damaged, and are made again."""
        units = Units.from_text((self.folder / safe_name(key)).read_bytes())
        if units.key != key:
            raise ValueError("the units' names have changed")
        return units
