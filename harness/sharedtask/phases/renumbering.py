"""Units without ids are named by their rows, so dropping or moving one renames the others."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from sharedtask.model.listing import Listing
from sharedtask.model.records import Scoring
from sharedtask.store.layout import Store
from sharedtask.store.tracks import TrackStore


@lru_cache(maxsize=16)
def _by_row(folder: Path, present_hash: str, earlier_hash: str) -> dict[str, str]:
    store = TrackStore(folder)
    present, earlier = (Listing.unpacked(store.listing(each)) for each in (present_hash, earlier_hash))
    if not (present and earlier and any(present.texts)):
        return {}
    numbers = [str(number) for number in range(1, len(present.texts) + 1)]
    if set(present.ids or ()) == set(numbers):
        # These are ids, which stay with their items.
        return {}
    rows = present.rows_in(earlier, by_position=True)
    return {
        number: f"new {text or number}" if row is None else str(row + 1)
        for number, row, text in zip(numbers, rows, present.texts, strict=True)
    }


def earlier_names(
    store: Store, scoring: Scoring, units: Sequence[str], earlier_hashes: Mapping[str, str]
) -> Sequence[str]:
    """What each unit was called in an earlier input. One that is new since is named by its text."""
    if scoring.input_hashes == earlier_hashes or len(scoring.input_hashes) != 1 or len(earlier_hashes) != 1:
        return units
    table = store.at(scoring.task, scoring.dataset, scoring.variant)
    names = _by_row(table.folder, *scoring.input_hashes.values(), *earlier_hashes.values())
    return [names[unit] for unit in units] if names.keys() == set(units) else units
