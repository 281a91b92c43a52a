"""Each paired statistic against scipy, statsmodels, an enumeration or its paper's formula."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower

from sharedtask.stats.corrections import adjust
from sharedtask.stats.paired import Method, differences, effect_size

T, FIVE_BY_TWO = Method("t"), Method("5x2cv", test_to_train=1)
METHODS = [
    T,
    Method("randomisation", permutations=200),
    Method("wilcoxon"),
    Method("corrected-t", test_to_train=0.25),
    FIVE_BY_TWO,
]
FOLDS = np.array([0.02, 0.04, 0.01, 0.03, 0.03, 0.03, 0.05, 0.01, 0.02, 0.03])


def sample(size, shift=0.02):
    return np.random.default_rng(size).normal(shift, 0.1, size)


def tenths(fewest, most):
    """Differences with many ties and zeros, as P@10 gives."""
    return st.lists(st.integers(-10, 10), min_size=fewest, max_size=most)


@pytest.mark.parametrize("size", [2, 7, 156])
@pytest.mark.parametrize("alpha", [0.05, 0.01])
def test_the_t_test_and_its_interval_are_scipys(size, alpha):
    first, second = sample(size), sample(size + 1)[:size]
    found, expected = differences(first, second), stats.ttest_rel(first, second)
    assert Method("t", alpha).p_value(found) == approx(expected.pvalue)
    assert Method("t", alpha).interval(found) == approx(tuple(expected.confidence_interval(1 - alpha)))
    assert effect_size(found) == approx(expected.statistic / size**0.5)


@given(tenths(2, 9))
def test_the_randomisation_test_is_exact_on_few_topics(whole):
    sums = [abs(np.dot(signs, whole)) for signs in itertools.product((1, -1), repeat=len(whole))]
    expected = Fraction(sum(int(total >= abs(sum(whole))) for total in sums), len(sums))
    assert Method("randomisation").p_value(np.array(whole) / 10) == expected


def test_a_sampled_randomisation_p_is_near_the_exact_one_and_repeats():
    found = sample(16, 0.04)
    exact = stats.permutation_test((found,), np.mean, permutation_type="samples", n_resamples=np.inf).pvalue
    p = Method("randomisation").p_value(found)
    assert p == approx(exact, abs=3 * (exact * (1 - exact) / 10_000) ** 0.5)
    assert p == Method("randomisation").p_value(found)


def test_a_randomised_p_is_never_zero():
    assert Method("randomisation").p_value(sample(100, 5)) == 1 / 10_001


def test_wilcoxon_drops_zeros_and_ties_differences_that_only_rounding_separates():
    first, second = np.array([0.3, 0.2, 0.1, 0.9, 0.5, 0.7, 0.4]), np.array([0.2, 0.1, 0.2, 0.6, 0.5, 0.5, 0])
    ranks, observed = [2, 2, 2, 5, 4, 6], 17
    sums = [abs(np.dot(signs, ranks)) for signs in itertools.product((1, -1), repeat=6)]
    expected = np.mean(np.array(sums) >= observed)
    assert Method("wilcoxon").p_value(differences(first, second)) == approx(expected)


def test_wilcoxon_on_many_topics_is_scipys():
    assert Method("wilcoxon").p_value(sample(156)) == approx(stats.wilcoxon(sample(156)).pvalue)


def test_the_5x2cv_test_is_alpaydins_f():
    # The squares sum to 87e-4, and the repetitions' variances to (2 + 2 + 0 + 8 + 0.5)e-4.
    assert FIVE_BY_TWO.p_value(FOLDS) == approx(stats.f.sf(87 / (2 * 12.5), 10, 5))


def test_the_5x2cv_interval_ends_where_the_f_test_starts_to_reject():
    assert [FIVE_BY_TWO.p_value(FOLDS - end) for end in FIVE_BY_TWO.interval(FOLDS)] == approx([0.05, 0.05])


def test_the_5x2cv_test_needs_all_ten_folds():
    assert (FIVE_BY_TWO.p_value(FOLDS[:8]), FIVE_BY_TWO.interval(FOLDS[:8])) == (None, None)


def test_the_corrected_t_test_is_nadeau_and_bengios():
    found, method = np.array([0.01, 0.02, 0.03, 0.04, 0.05]), Method("corrected-t", test_to_train=0.25)
    error = (0.00025 * (1 / 5 + 1 / 4)) ** 0.5
    assert method.p_value(found) == approx(2 * stats.t.sf(0.03 / error, 4))
    assert method.interval(found) == approx(stats.t.interval(0.95, 4, 0.03, error))
    assert method.non_inferiority_p(found, 0.01) == approx(stats.t.sf(0.04 / error, 4))


def test_non_inferiority_is_a_one_sided_t_test_against_the_margin():
    found = sample(50, 0)
    expected = stats.ttest_1samp(found, -0.01, alternative="greater").pvalue
    assert T.non_inferiority_p(found, 0.01) == approx(expected)


@pytest.mark.parametrize(("size", "tests"), [(10, 1), (50, 5), (156, 40)])
def test_the_detectable_difference_has_80_percent_power(size, tests):
    found = sample(size)
    effect = T.detectable(found, tests) / found.std(ddof=1)
    assert TTestPower().power(effect, size, 0.05 / tests) == approx(0.8, abs=1e-3)


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.test)
def test_identical_runs_give_1_and_one_unit_gives_no_test(method):
    assert method.p_value(differences(FOLDS, (FOLDS + 0.1) - 0.1)) == 1
    assert (method.p_value(np.array([0.2])), method.interval(np.array([0.2]))) == (None, None)


def test_a_difference_that_never_varies_has_no_t_test():
    found = differences(FOLDS + 0.1, FOLDS)
    assert [T.p_value(found), effect_size(found), T.detectable(found, 1)] == [None] * 3


@given(tenths(10, 10), st.sampled_from([m for m in METHODS if m.test != "wilcoxon"]), st.floats(0.01, 100))
def test_p_is_a_probability_whatever_the_order_of_the_runs_and_the_scale(whole, method, scale):
    found = np.array(whole) / 10
    p = method.p_value(found)
    assert p is None or 0 < p <= 1
    assert method.p_value(-scale * found) == approx(p)


@given(tenths(10, 10), st.sampled_from([T, *METHODS[-2:]]))
def test_an_interval_leaves_out_zero_only_when_its_test_rejects(whole, method):
    found = np.array(whole) / 10
    p, ends = method.p_value(found), method.interval(found)
    if p is not None and ends and (p < 0.05) != (not ends[0] <= 0 <= ends[1]):
        pytest.fail(f"p is {p}, and the interval {ends}")


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30), st.sampled_from(["bonferroni", "bh"]))
def test_bonferroni_and_benjamini_hochberg_are_statsmodels(p_values, correction):
    expected = multipletests(p_values, method=correction.replace("bh", "fdr_bh"))[1]
    assert adjust(p_values, correction) == approx(list(expected))


def test_holm_is_statsmodels():
    p_values = np.random.default_rng(0).random(40).round(2) ** 4
    assert adjust(list(p_values), "holm") == approx(list(multipletests(p_values, method="holm")[1]))


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_corrections_grow_stricter_from_none_to_bonferroni(p_values):
    found = np.array([adjust(p_values, name) for name in ("none", "bh", "holm", "bonferroni")])
    assert list(found[0]) == p_values
    assert (np.diff(found, axis=0) > -1e-12).all()


def test_a_test_that_could_not_be_made_is_not_in_the_family():
    assert adjust([0.04, None, 0.01], "holm") == [0.04, None, 0.02]


def test_repetitions_that_disagree_leave_no_interval():
    found = np.array([0.05, 0.051, -0.05, -0.049, 0.05, 0.049, -0.05, -0.051, 0.001, 0])
    assert FIVE_BY_TWO.p_value(found) < 0.05 and FIVE_BY_TWO.interval(found) is None
