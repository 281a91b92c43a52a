"""Which items count, which are public, and which stand together as one unit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sharedtask.errors import MeasureError, SharedTaskError, quote
from sharedtask.kinds.tabular.columns import Value
from sharedtask.kinds.tabular.gold import IGNORED, PRIVATE, PUBLIC, Items
from sharedtask.model.counts import Counts
from sharedtask.model.kind import KindScores
from sharedtask.model.predictions import Predictions


def scored_part(items: Items[Value]) -> Items[Value]:
    """Without the items that are ignored. Participants get those too, and cannot tell them."""
    if items.usage is None:
        return items
    rows = [row for row, usage in enumerate(items.usage) if usage != IGNORED]
    if not rows:
        raise SharedTaskError("The gold's usage column has every item as Ignored.")
    for group, usages in _usages_of_groups(items).items():
        if {PUBLIC, PRIVATE} <= usages:
            raise SharedTaskError(
                f"The group {quote(group)} has both Public and Private items. Give them all one usage."
            )
    return replace(items.only(rows), ids=[items.ids[row] for row in rows], among=(items, rows))


def _usages_of_groups(items: Items[Any]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for group, usage in zip(items.groups or (), items.usage or (), strict=False):
        found.setdefault(group, set()).add(usage)
    return found


def public_units(items: Items[Any]) -> list[str] | None:
    """None unless the gold has both public and private items."""
    if items.usage is None or not {PUBLIC, PRIVATE} <= set(items.usage):
        return None
    pairs = zip(items.groups or items.ids, items.usage, strict=True)
    return list(dict.fromkeys(unit for unit, usage in pairs if usage == PUBLIC))


def by_unit(scores: KindScores, items: Items[Any]) -> KindScores:
    """A kind's scores by item, under the names that shares and tests know the units by."""
    if items.groups is None and items.usage is None:
        return scores
    unit_of = dict(zip(items.ids, items.groups or items.ids, strict=True))
    # Measures that share an object still do afterwards.
    distinct = {id(found): found for found in scores.values()}
    try:
        made = {key: _regrouped(found, unit_of, bool(items.groups)) for key, found in distinct.items()}
    except KeyError as error:
        raise MeasureError(f"The kind scores a unit {error}, which is not among the items' ids.") from None
    return {name: made[id(found)] for name, found in scores.items()}


def _regrouped(found: Any, unit_of: Mapping[str, str], grouped: bool) -> Any:
    if isinstance(found, Predictions):
        ids: Sequence[Any] = list(unit_of) if found.units is None else found.units
        return replace(found, units=[unit_of[str(name)] for name in ids])
    if not grouped:
        return found
    if isinstance(found, Counts):
        return found.summed(unit_of)
    return Counts.of_means(found, unit_of)
