"""A phase with `after`: its late runs stand beside those of the official table, which does not change."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from sharedtask.model.records import Entry, Place, TrackResults
from sharedtask.phases.rules import Terms
from sharedtask.store.layout import Store


@lru_cache(maxsize=32)
def frozen_table(runs: Path, freeze: str, place: Place) -> TrackResults | None:
    tables = Store(runs).freezes.named(freeze).tables
    return next((table for table in tables if table.scoring.place == place), None)


def official_table(terms: Terms) -> TrackResults | None:
    """As it was last published. None before the release, or where that had no runs."""
    store = terms.rules.store
    if terms.freeze is None:
        return None
    last = [terms.freeze, *store.freezes.corrections_of(terms.phase.name)][-1]
    return frozen_table(store.folder, last, terms.dataset.place)


def beside_official(official: Terms, own: Sequence[Entry], every: Sequence[Entry]) -> list[Entry]:
    """The official runs have today's scores, as the late ones have, and count as they did in the release."""
    table = official_table(official)
    frozen = {(e.run.name, e.run.created): e for e in table.entries if e.run.is_submission} if table else {}
    entries = [entry.model_copy(update={"late": entry.run.is_submission}) for entry in own]
    for entry in every:
        if then := frozen.get((entry.run.name, entry.run.created)):
            kept = {"preference": then.preference, "withdrawn": then.withdrawn, "about": then.about}
            entries.append(entry.model_copy(update=kept))
    return entries
