"""The randomisation and the bootstrap test, in which all ranked runs of a table share the draws."""

import numpy as np

from sharedtask.analysis.model import Table
from sharedtask.model.records import Measure
from sharedtask.model.spec import RESAMPLING, TestName
from sharedtask.stats import bootstrap
from sharedtask.stats.randomised import Pair, Values

# Enough for an interval. A p-value needs more, since it is corrected for the size of its family.
INTERVAL_ROUNDS = 2000


def shares_draws(table: Table, measure: Measure, test: TestName) -> bool:
    """A mean that is defined on other units for each run is tested pair by pair, on the units of both."""
    if test not in RESAMPLING or not measure.is_mean:
        return test in RESAMPLING and bool(measure.formula)
    values = table.sample(measure).values
    undefined = np.isnan(values)
    return not undefined.all() and bool((undefined == undefined[0]).all())


def resamples(table: Table, measure: Measure) -> Values:
    rounds = table.method.permutations
    if table.test_of(measure) != "bootstrap":
        rounds = min(rounds, INTERVAL_ROUNDS)
    return table.measured.bootstrap(measure, rounds)


def p_values(table: Table, measure: Measure, pairs: Values, test: TestName) -> Values:
    """For pairs of ranked rows, by their places. NaN is no test."""
    measured, listed = table.measured, [(first, second) for first, second in pairs.tolist()]
    values, units = measured.values(measure), measured.units(measure)
    if units < 2:
        return np.where(values[pairs[:, 0]] == values[pairs[:, 1]], 1.0, np.nan)
    randomised = measured.randomisation(measure, listed, table.method.permutations)
    if test != "bootstrap":
        return randomised.copy()
    drawn = resamples(table, measure)
    found = [
        bootstrap.p_value(values[first] - values[second], drawn[:, first] - drawn[:, second], units, floor)
        for (first, second), floor in zip(listed, randomised, strict=True)
    ]
    return np.array(found, dtype=float)


def interval(table: Table, measure: Measure, place: int) -> bootstrap.Interval | None:
    units = table.measured.units(measure)
    return bootstrap.value_interval(resamples(table, measure)[:, place], units, table.method.alpha)


def difference_interval(table: Table, measure: Measure, pair: Pair) -> bootstrap.Interval | None:
    first, second = pair
    values, drawn, units = (
        table.measured.values(measure),
        resamples(table, measure),
        table.measured.units(measure),
    )
    difference = float(values[first] - values[second])
    return bootstrap.difference_interval(
        difference, drawn[:, first] - drawn[:, second], units, table.method.alpha
    )
