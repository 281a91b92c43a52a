"""How freezes of store formats 1 and 2 were tested, so that they keep their ranks, ranges and p-values.

Their ranges, their tests against the reference and their tests among all pairs are three separate
inferences, which can disagree. Nothing here may change its results, and no new table uses it.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from sharedtask.analysis import resampled
from sharedtask.analysis.comparing import compare, correct, gains, paired
from sharedtask.analysis.intervals import score_interval
from sharedtask.analysis.model import Comparison, Matrix, Row, Table
from sharedtask.analysis.testing import TUKEY
from sharedtask.errors import SharedTaskError
from sharedtask.model.records import Measure
from sharedtask.model.spec import RESAMPLING, TestName
from sharedtask.stats import bootstrap
from sharedtask.stats import pairs as pair_tests
from sharedtask.stats.corrections import adjusted
from sharedtask.stats.paired import TIE
from sharedtask.stats.randomised import Pair, Values
from sharedtask.stats.rank_ranges import rank_ranges, told_apart_by_mean_rank
from sharedtask.stats.samples import Sample, sample_of


def _fitting(test: TestName, measure: Measure) -> TestName:
    return "randomisation" if measure.formula and test not in RESAMPLING else test


def choose_tests(table: Table) -> None:
    scoring, asked = table.scoring, table.scoring.table.test
    if scoring.table.family != "all":
        raise SharedTaskError(
            "This freeze keeps the method that it was made with, which has no choice of family."
        )
    test = scoring.default_test if asked is None or asked in TUKEY else asked
    table.method = replace(table.method, test=test)
    resamples = test in RESAMPLING and any(measure.formula for measure in table.tested)
    among_pairs = asked or (test if scoring.test_to_train is not None or resamples else "tukey")
    table.tests = {measure.name: _fitting(test, measure) for measure in table.measures}
    table.other_pair_tests = {measure.name: _fitting(among_pairs, measure) for measure in table.measures}


def _of_formula(table: Table, measure: Measure, pair: Pair) -> Comparison | None:
    first, second = pair
    values, drawn = table.measured.values(measure), resampled.resamples(table, measure)
    difference = float(values[first] - values[second])
    if math.isnan(difference):
        return None
    comparison = Comparison(difference, direction=int(np.sign(difference)))
    margin = table.scoring.table.margin
    if margin and measure.name == table.scoring.measures[0].name:
        sign = 1 if measure.higher_is_better else -1
        gain, resampled_gains = (
            sign * difference + margin,
            sign * (drawn[:, first] - drawn[:, second]) + margin,
        )
        both_sides = bootstrap.p_value(gain, resampled_gains, table.measured.units(measure))
        if both_sides is not None:
            comparison.non_inferiority_p = both_sides / 2 if gain > 0 else 1 - both_sides / 2
    return comparison


def _of_mean(table: Table, measure: Measure, pair: Pair, test: bool) -> Comparison | None:
    found = paired(*(table.ranked[place].defined(measure.name) for place in pair))
    settings, method = table.scoring.table, table.method
    if comparison := compare(table, measure, found, test):
        comparison.interval = method.interval(found)
        if method.test == "5x2cv" and not comparison.interval:
            comparison.direction = 0
        comparison.detectable = method.detectable(
            found, 1 if settings.correction == "none" else len(table.ranked) - 1
        )
        if settings.margin and measure == table.scoring.measures[0]:
            comparison.non_inferiority_p = method.non_inferiority_p(gains(found, measure), settings.margin)
    return comparison


def against(table: Table, measure: Measure, reference: Row) -> dict[Row, Comparison]:
    test, pairs = table.test_of(measure), pair_tests.against(table.ranked.index(reference), len(table.ranked))
    shared = resampled.shares_draws(table, measure, test)
    p_values = resampled.p_values(table, measure, pairs, test) if shared else np.full(len(pairs), np.nan)
    found = {}
    for (first, second), p in zip(pairs.tolist(), p_values.tolist(), strict=True):
        pair = first, second
        comparison = (
            _of_formula(table, measure, pair)
            if measure.formula
            else _of_mean(table, measure, pair, not shared)
        )
        if comparison is None:
            continue
        if shared:
            comparison.p = None if math.isnan(p) else p
        if shared and table.is_bootstrapped(measure):
            comparison.interval = resampled.difference_interval(table, measure, pair)
        found[table.ranked[first]] = comparison
    correct(table, list(found.values()))
    return found


def _among_pairs(table: Table, measure: Measure) -> Matrix:
    runs, test = len(table.ranked), table.test_of(measure, among_pairs=True)
    pairs = pair_tests.all_pairs(runs)
    if resampled.shares_draws(table, measure, test):
        p = resampled.p_values(table, measure, pairs, test)
    else:
        common = pair_tests.complete_units(table.sample(measure))
        p = pair_tests.p_values(common, pairs, replace(table.method, test=test))
        if pair_tests.width([common]) < 2:
            p[:] = np.nan
    found = pair_tests.square(
        pairs, p if test in TUKEY else adjusted(p, table.scoring.table.correction), runs
    )
    return Matrix(found, found, np.zeros((runs, runs), dtype=np.int8), len(pairs))


def add_tests(table: Table) -> None:
    for measure in table.tested if len(table.ranked) > 1 else ():
        family = against(table, measure, table.reference) if table.reference else {}
        for row, comparison in family.items():
            row.comparisons[measure.name] = comparison
        if measure == table.official:
            table.detectable = sorted(member.detectable for member in family.values() if member.detectable)
        if table.all_pairs:
            table.matrices[measure.name] = _among_pairs(table, measure)
    if table.official.tested:
        for place, row in enumerate(table.ranked):
            row.interval = score_interval(table, place)


def _told_apart(samples: Sequence[Sample], alpha: float, claims: int = 0) -> Values:
    """True at [i, j] where one-sided t-tests with Holm's correction show that run i is higher than run j."""
    runs = len(samples[0].values)
    pairs = pair_tests.all_pairs(runs)
    gap, both_sides = pair_tests.t_tests(samples, pairs)
    differing = np.sum([pair_tests.differing(sample, pairs) for sample in samples], axis=0)
    units = np.sum([pair_tests.moments(sample, pairs).units for sample in samples], axis=0)
    floored = (both_sides == 0) | (2 * differing < units)
    one_side = np.where(floored, np.maximum(both_sides / 2, 0.5**differing), both_sides / 2)
    one_side = np.where(np.isnan(one_side) | (np.abs(gap) < TIE), 1, one_side)
    p = np.ones((runs, runs))
    p[pairs[:, 0], pairs[:, 1]] = np.where(gap > 0, one_side, 1)
    p[pairs[:, 1], pairs[:, 0]] = np.where(gap < 0, one_side, 1)
    ascending = np.sort(p[p <= alpha])
    passed = ascending <= alpha / (float(claims or runs * (runs - 1)) - np.arange(len(ascending)))
    made = len(passed) if passed.all() else int(passed.argmin())
    return p <= ascending[made - 1] if made else np.zeros((runs, runs), dtype=bool)


def _ahead(tables: Sequence[Table], rows: Sequence[Sequence[Row]], alpha: float, claims: int = 0) -> Values:
    samples = [
        sample_of(table.official, [row.scores for row in own if row.scores], table.scoring.test_to_train or 0)
        for table, own in zip(tables, rows, strict=True)
    ]
    higher = _told_apart(samples, alpha, claims)
    return higher if tables[0].official.higher_is_better else higher.T


def add_ranges(table: Table, stands_for: Mapping[Row, list[Row]]) -> None:
    """`stands_for` gives the runs from which a row was chosen by its score. They all count in the tests."""
    name = table.official.name
    shown = [row for row in table.ranked if row.mean(name) is not None]
    groups = [[run for run in stands_for.get(row, [row]) if run.mean(name) is not None] for row in shown]
    everyone = [run for group in groups for run in group]
    places = {run: place for place, run in enumerate(everyone)}
    ahead = _ahead([table], [everyone], table.method.alpha)[[places[row] for row in shown]]
    # A row is behind another only if all the runs that it stands for are.
    ahead = np.logical_and.reduceat(ahead, [places[group[0]] for group in groups], axis=1)
    for row, found in zip(shown, rank_ranges(ahead), strict=True):
        row.rank_range = found


def _claims(choices: Sequence[int]) -> int:
    return sum(choices) ** 2 - sum(number**2 for number in choices)


def ahead_overall(tables: Sequence[Table], rows: Sequence[Sequence[Row]], by_mean: bool) -> Values:
    """`rows` has each table's rows, in the order of the overall ranking."""
    alpha = tables[0].method.alpha
    if by_mean:
        choices = [math.prod(row.chosen_from for row in run) for run in zip(*rows, strict=True)]
        return _ahead(tables, rows, alpha, _claims(choices))
    by_dataset = [
        _ahead([table], [own], alpha / len(tables), _claims([row.chosen_from for row in own]))
        for table, own in zip(tables, rows, strict=True)
    ]
    return told_apart_by_mean_rank(by_dataset)
