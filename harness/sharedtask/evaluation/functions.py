"""Computes the measures that are functions, on all units or on some, from what a kind's `score` gave."""

import itertools
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from sharedtask.errors import MeasureError
from sharedtask.model.predictions import Predictions
from sharedtask.model.records import Jackknife, Measure
from sharedtask.model.units import Units
from sharedtask.stats.jackknife import Groups, jackknife
from sharedtask.stats.randomised import Values


@dataclass(frozen=True)
class _Rows:
    truth: Values
    predicted: Values
    groups: Groups
    answers: list[int]


def _array(entries: Any) -> Values:
    try:
        return np.asarray(entries)
    except ValueError:
        # Entries of several lengths, such as sets of labels.
        return np.fromiter(entries, dtype=object)


def _units(given: Predictions) -> Units:
    units = range(1, len(given.truth) + 1) if given.units is None else given.units
    if not len(units) == len(given.truth) == len(given.predicted):
        raise ValueError("The truth, the predictions and their units differ in length.")
    return units if isinstance(units, Units) else Units.of(map(str, units))


def _unit_of_row(cases: Sequence[Predictions]) -> Units:
    found, *later = map(_units, cases)
    for units in later:
        if not set(found).isdisjoint(units):
            raise MeasureError("The kind gives two cases a unit of the same name.")
        found = Units.of([*found, *units])
    return found


def _rows(cases: Sequence[Predictions], units: Units, wanted: Collection[str] | None) -> _Rows:
    truth = np.concatenate([_array(case.truth) for case in cases])
    predicted = np.concatenate([_array(case.predicted) for case in cases])
    if wanted is not None:
        units, kept = units.among(wanted)
        truth, predicted = truth[kept], predicted[kept]
    groups = _groups(units)
    return _Rows(truth, predicted, groups, groups.checksums(predicted))


@lru_cache(maxsize=4)
def _groups(unit_of_row: Units) -> Groups:
    """All runs of a table have the same."""
    return Groups.drawn(unit_of_row)


def _on_rows(measure: Measure, rows: _Rows) -> Callable[[Values], Any]:
    if measure.prepare and len(rows.truth):
        return measure.prepare(rows.truth, rows.predicted)
    function: Any = measure.function
    return lambda kept: function(rows.truth[kept], rows.predicted[kept])


def computed(
    measures: Sequence[Measure], cases: Sequence[Mapping[str, Any]], only: Collection[str] | None = None
) -> tuple[dict[str, Jackknife], Sequence[str]]:
    """Each measure on `only` these units or on all, and the names of all units."""
    wanted = None if only is None else set(only)
    found: dict[str, Jackknife] = {}
    units: list[Units] = []
    # Measures that were given the same predictions share their groups.
    shared: dict[tuple[int, ...], _Rows] = {}
    for measure in measures:
        given = [case[measure.counts_name] for case in cases]
        key = tuple(map(id, given))
        if key not in shared:
            unit_of_row = _unit_of_row(given)
            units.append(unit_of_row)
            shared[key] = _rows(given, unit_of_row, wanted)
        rows = shared[key]
        found[measure.name] = jackknife(_on_rows(measure, rows), rows.groups, rows.answers, only is not None)
    if len(units) == 1 and len(units[0].places) == len(units[0]):
        return found, units[0]
    return found, list(dict.fromkeys(itertools.chain(*units)))
