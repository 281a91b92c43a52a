"""The one matrix of p-values that a table's sentence, ranges, arrows, letters and comparisons all read."""

import math

import numpy as np

from sharedtask.analysis import resampled
from sharedtask.analysis.comparing import correct_margins, described, gains
from sharedtask.analysis.intervals import difference_interval, score_interval
from sharedtask.analysis.model import Comparison, Matrix, Table
from sharedtask.analysis.testing import check_permutations
from sharedtask.model.records import Measure
from sharedtask.stats import pairs as pair_tests
from sharedtask.stats.corrections import adjusted
from sharedtask.stats.randomised import Values

MOST_RUNS_ALL_TESTED = 1000
PAIR_BY_PAIR = ("sign-flip", "t", "corrected-t")


def family_of(table: Table) -> Values:
    """The pairs of ranked rows that are corrected together."""
    runs = len(table.ranked)
    if table.scoring.table.family == "all":
        return pair_tests.all_pairs(runs)
    if table.reference in table.ranked:
        return pair_tests.against(table.ranked.index(table.reference), runs)
    return pair_tests.all_pairs(0)


def is_tested_in_part(table: Table) -> bool:
    """Whether the family is so large that only the pairs that are shown get a test.

    The others count as p = 1, which can only raise an adjusted p. No other pair may have a say in a test.
    """
    settings = table.scoring.table
    if table.has_first_method or settings.family != "all" or settings.margin or not table.official.tested:
        return False
    return len(table.ranked) > MOST_RUNS_ALL_TESTED and table.test_of(table.official) in PAIR_BY_PAIR


def raw_p_values(table: Table, measure: Measure, pairs: Values) -> Values:
    method = table.method_of(measure)
    if resampled.shares_draws(table, measure, method.test):
        return resampled.p_values(table, measure, pairs, method.test)
    return pair_tests.p_values(table.sample(measure), pairs, method)


def _directions(table: Table, measure: Measure, pairs: Values) -> Values:
    if measure.is_mean:
        return pair_tests.directions(table.sample(measure), pairs, table.method_of(measure))
    # Not by pseudo-values, which a run may lack while a test that resamples still has a p for it.
    scores = np.array([row.mean(measure.name) for row in table.ranked], dtype=float)
    return np.asarray(np.nan_to_num(np.sign(scores[pairs[:, 0]] - scores[pairs[:, 1]])))


def _matrix(table: Table, measure: Measure, pairs: Values) -> Matrix:
    runs, sample, method = len(table.ranked), table.sample(measure), table.method_of(measure)
    whole_family = math.comb(table.family_runs, 2)
    tests = max(len(pairs), whole_family)
    too_large = method.test == "sign-flip" and pair_tests.is_too_large_to_flip([sample], tests)
    if too_large and table.family_runs:
        p = np.maximum(pair_tests.t_tests([sample], pairs)[1], pair_tests.floors([sample], pairs))
    else:
        p = raw_p_values(table, measure, pairs)
    favours = _directions(table, measure, pairs)
    # The F test for folds can reject with no difference between the means, which says nothing of a ranking.
    p[(favours == 0) & (p < method.alpha)] = np.nan
    if too_large:
        table.tests[measure.name] = "t"
    corrected = p if "tukey" in method.test else adjusted(p, table.scoring.table.correction, whole_family)
    direction = np.zeros((runs, runs), dtype=np.int8)
    direction[pairs[:, 0], pairs[:, 1]] = favours
    return Matrix(
        p=pair_tests.square(pairs, p, runs),
        adjusted=pair_tests.square(pairs, corrected, runs),
        direction=direction - direction.T,
        tests=tests,
    )


def _known(p: float) -> float | None:
    return None if np.isnan(p) else float(p)


def comparison_of(table: Table, measure: Measure, first: int, second: int) -> Comparison | None:
    """One ranked row minus another, by their places."""
    scores = [table.ranked[place].mean(measure.name) for place in (first, second)]
    found = table.sample(measure).paired(first, second)
    if scores[0] is None or scores[1] is None or (measure.is_mean and not len(found)):
        return None
    comparison = described(measure, found) if measure.is_mean else Comparison(scores[0] - scores[1])
    matrix, settings = table.matrices[measure.name], table.scoring.table
    comparison.p = _known(matrix.p[first, second])
    comparison.p_adjusted = _known(matrix.adjusted[first, second])
    comparison.significant = bool(matrix.adjusted[first, second] < settings.alpha)
    comparison.direction = int(matrix.direction[first, second])
    comparison.interval = difference_interval(table, measure, (first, second), comparison)
    comparison.detectable = table.method.detectable(
        found, 1 if settings.correction == "none" else matrix.tests
    )
    if settings.margin and measure.name == table.scoring.measures[0].name:
        comparison.non_inferiority_p = table.method.non_inferiority_p(gains(found, measure), settings.margin)
    return comparison


def _against_reference(table: Table, measure: Measure, reference: int) -> None:
    family = []
    for place, row in enumerate(table.ranked):
        if place != reference and (comparison := comparison_of(table, measure, place, reference)):
            row.comparisons[measure.name] = comparison
            family.append(comparison)
    correct_margins(table, family)
    if measure == table.official:
        table.detectable = sorted(member.detectable for member in family if member.detectable)


def add_tests(table: Table) -> None:
    pairs = family_of(table)
    check_permutations(table, len(pairs))
    for measure in table.tested if len(pairs) else ():
        if measure == table.official or table.reference or table.all_pairs:
            table.matrices[measure.name] = _matrix(table, measure, pairs)
        if table.reference:
            _against_reference(table, measure, table.ranked.index(table.reference))
    if table.official.tested:
        for place, row in enumerate(table.ranked):
            row.interval = score_interval(table, place)
