"""Any measure's value from stored scores, on any subset of the units, and the same for resamples.

value_of(measure, scores)                      one run's value
value_of(measure, on_units(scores, units))     the same on a subset
Measured(measures, runs).bootstrap(...)        resampled values of all runs at once
"""

import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from sharedtask.errors import SharedTaskError
from sharedtask.model.by_unit import ByUnit
from sharedtask.model.counts import Counts
from sharedtask.model.formula import Formula
from sharedtask.model.records import FUNCTION_UNITS, Jackknife, Measure, Scores
from sharedtask.model.units import Units
from sharedtask.stats.formulas import ON_ONE_UNIT
from sharedtask.stats.jackknife import units_key
from sharedtask.stats.randomised import Pair, Values, sign_flip_p_values
from sharedtask.stats.resampling import LEAST_SLACK, Resampler, Statistic

MEAN = "where(defined > 0, value / defined, undefined)"
MEAN_WIDTHS = {"value": 1, "defined": 1}
_formula = cache(Formula)


def distinct_rows(counts: Counts) -> tuple[Units, Any, Values]:
    """The units, a sparse matrix of the distinct rows of counts, and each unit's row."""
    from scipy import sparse

    found = counts.unpack()
    rows, places, values = found.cells()
    matrix = sparse.csr_array((values, (rows, places)), shape=(len(found.rows), sum(counts.widths.values())))
    return found.units, matrix, found.row_of_unit.astype(int)


def values_of(name: str, scores: Scores) -> ByUnit:
    """A mean's values by unit."""
    return ByUnit.of(scores.values.get(name, {}))


def count_matrix(counts: Counts) -> tuple[Units, Any]:
    """The units, and a sparse matrix of units × counts."""
    units, rows, row_of_unit = distinct_rows(counts)
    return units, rows[row_of_unit]


def on_units(scores: Scores, units: Collection[str]) -> Scores:
    """The scores on these units alone. A reported score with none by unit is then undefined.

    A function's values there must be among the scores' `subsets`, where `evaluation.subsets` puts them.
    """
    wanted = Units.of(units)
    values = {name: values_of(name, scores).only(wanted) for name in scores.values}
    counts = {name: found.only(wanted) for name, found in scores.counts.items()}
    reported = {name: values[name].mean if name in values else None for name in scores.reported}
    functions = scores.functions
    if counts.get(FUNCTION_UNITS) is not scores.counts.get(FUNCTION_UNITS):
        functions = scores.subsets.get(units_key(counts[FUNCTION_UNITS].units), {})
    return scores.model_copy(
        update={"values": values, "counts": counts, "reported": reported, "functions": functions}
    )


def _counts_of(measure: Measure, scores: Scores) -> Counts | None:
    return scores.counts.get(FUNCTION_UNITS if measure.is_function else measure.counts_name)


def units_of(measure: Measure, scores: Scores) -> Sequence[str]:
    """The units that count for the measure."""
    if measure.is_mean:
        values = values_of(measure.name, scores)
        defined = values.is_defined
        return values.units if defined.all() else list(itertools.compress(values.units, defined))
    counts = _counts_of(measure, scores)
    return counts.units if counts else []


def count_units(measure: Measure, scores: Scores) -> int:
    """How many `units_of` gives, without reading their names."""
    if measure.is_mean:
        return int(values_of(measure.name, scores).is_defined.sum())
    counts = _counts_of(measure, scores)
    return counts.totals[1] if counts else 0


def jackknife_of(measure: Measure, scores: Scores) -> Jackknife:
    if measure.name not in scores.functions:
        raise SharedTaskError(
            f"{measure.name} must be computed again for these units. That needs the spec, the data and the "
            "kind's code as they were when the runs were scored, and those are not at hand."
        )
    return scores.functions[measure.name]


def value_of(measure: Measure, scores: Scores) -> float | None:
    """None where the measure is undefined, or there are no units."""
    if measure.is_function:
        return jackknife_of(measure, scores).value
    if measure.name in scores.reported:
        return scores.reported[measure.name]
    if not measure.formula:
        return values_of(measure.name, scores).mean
    counts = scores.counts.get(measure.counts_name)
    return None if counts is None else counts.value(_formula(measure.formula))


def unit_values(measure: Measure, scores: Scores) -> Mapping[str, float | None]:
    """The measure of each unit alone. A formula's do not average to its value, and a function has none."""
    counts = scores.counts.get(measure.counts_name)
    if not (measure.formula and counts):
        return scores.values.get(measure.name, {})
    units, rows, row_of_unit = distinct_rows(counts)
    formula, step = _formula(ON_ONE_UNIT.get(measure.formula, measure.formula)), 1000
    blocks = (rows[start : start + step].toarray().T for start in range(0, rows.shape[0], step))
    values = np.array([value for block in blocks for value in formula(block, counts.widths, 1)], dtype=float)
    return ByUnit(units, values[row_of_unit])


@dataclass(frozen=True)
class _Group:
    """The measures that are functions of the same counts."""

    resampler: Resampler
    statistics: dict[str, Statistic]
    by_unit: Values | None = None
    """Units × runs, for a mean that every run has on every unit."""


class Measured:
    """Several runs, in a fixed order, each with scores by unit for the same measures.

    Measures that share their counts are resampled together when the first of them is asked for.
    """

    def __init__(self, measures: Sequence[Measure], runs: Sequence[Scores]) -> None:
        self._measures, self._runs = measures, runs
        self._groups: dict[str, _Group] = {}
        self._bootstraps: dict[object, Values] = {}
        self._randomisations: dict[object, Values] = {}

    def units(self, measure: Measure) -> int:
        return int(self._group(measure).resampler.units)

    def values(self, measure: Measure) -> Values:
        """Each run's value, or NaN."""
        group = self._group(measure)
        return group.statistics[measure.name](group.resampler.sums)

    def bootstrap(self, measure: Measure, rounds: int, seed: int = 0) -> Values:
        """Rounds × runs. Give another seed for another dataset, so that the two are drawn independently."""
        if (measure.name, rounds, seed) not in self._bootstraps:
            group = self._group(measure)
            found = group.resampler.bootstrap(list(group.statistics.values()), rounds, seed)
            for name, values in zip(group.statistics, found, strict=True):
                self._bootstraps[name, rounds, seed] = values
        return self._bootstraps[measure.name, rounds, seed]

    def randomisation(self, measure: Measure, pairs: Sequence[Pair], rounds: int) -> Values:
        """The two-sided p of each pair of runs, or NaN, by approximate randomisation."""
        asked, group = (tuple(pairs), rounds), self._group(measure)
        if group.by_unit is not None and pairs:
            # The same draws and the same p, several times as fast.
            least_slack = LEAST_SLACK * len(group.by_unit)
            return np.array(sign_flip_p_values(group.by_unit, pairs, rounds, least_slack))
        if (measure.name, asked) not in self._randomisations:
            found = group.resampler.randomisation(list(group.statistics.values()), pairs, rounds)
            for name, p_values in zip(group.statistics, found, strict=True):
                self._randomisations[name, asked] = p_values
        return self._randomisations[measure.name, asked]

    def _group(self, measure: Measure) -> _Group:
        if measure.name not in self._groups:
            group = self._counted(measure) if measure.formula else self._averaged(measure)
            self._groups |= dict.fromkeys(group.statistics, group)
        return self._groups[measure.name]

    def _averaged(self, measure: Measure) -> _Group:
        from scipy import sparse

        units = units_of(measure, self._runs[0])
        for run in self._runs[1:]:
            if (own := units_of(measure, run)) != units:
                units = list(dict.fromkeys([*units, *own]))
        values = np.array([values_of(measure.name, run).on(units) for run in self._runs], dtype=float)
        matrices = [
            sparse.csr_array(np.stack([np.nan_to_num(row), ~np.isnan(row)], axis=1)) for row in values
        ]
        mean = partial(_formula(MEAN), widths=MEAN_WIDTHS, units=len(units))
        complete = bool(units) and not np.isnan(values).any()
        return _Group(Resampler(matrices), {measure.name: mean}, values.T if complete else None)

    def _counted(self, measure: Measure) -> _Group:
        counts = [run.counts[measure.counts_name] for run in self._runs]
        first, unpacked = counts[0], [count_matrix(found) for found in counts]
        units = unpacked[0][0]
        matrices = []
        for found, (own_units, matrix) in zip(counts, unpacked, strict=True):
            if not found.has_columns_of(first) or (own_units != units and set(own_units) != set(units)):
                raise SharedTaskError(
                    f"The kind's counts for {measure.name} differ in their units or labels."
                )
            if own_units != units:
                matrix = matrix[[own_units.places[unit] for unit in units]]
            matrices.append(matrix)
        statistics: dict[str, Statistic] = {
            other.name: partial(_formula(other.formula), widths=first.widths, units=len(units))
            for other in (measure, *self._measures)
            if other.formula and other.counts_name == measure.counts_name
        }
        return _Group(Resampler(matrices), statistics)
