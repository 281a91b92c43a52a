"""The sign-flip test without draws, against scipy's exact and sampled tests."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from sharedtask.stats.sign_flip import p_values


def p_of(gaps):
    return p_values(np.array([gaps], dtype=float))[0]


def flipped(gaps, draws=np.inf):
    return stats.permutation_test(
        [gaps], np.sum, permutation_type="samples", n_resamples=draws, random_state=0
    ).pvalue


@given(st.lists(st.integers(-9, 9), min_size=2, max_size=12))
def test_few_differences_are_enumerated(whole):
    assert p_of(np.divide(whole, 7)) == approx(flipped(np.array(whole, dtype=float)))


@pytest.mark.parametrize(("wins", "losses"), [(6, 0), (40, 22), (500, 500), (3, 900)])
def test_differences_of_one_size_get_the_binomial_test(wins, losses):
    gaps = [0.1] * wins + [-0.1] * losses + [0] * 30
    assert p_of(gaps) == approx(stats.binomtest(wins, wins + losses).pvalue)


@pytest.mark.parametrize("seed", range(6))
def test_the_saddlepoint_is_near_the_enumeration(seed):
    gaps = np.random.default_rng(seed).normal(0.5, 1, 16)
    assert p_of(gaps) == approx(flipped(gaps), rel=0.12)


@pytest.mark.parametrize("seed", range(4))
def test_it_is_near_the_exact_test_where_differences_are_whole_steps(seed):
    steps = np.random.default_rng(seed).integers(-2, 4, 40)
    chances = np.ones(1)
    for size in np.abs(steps[steps != 0]):
        chances = np.convolve(chances, [0.5, *[0] * (2 * size - 1), 0.5])
    sums = np.arange(len(chances)) - np.abs(steps).sum()
    assert p_of(steps / 10) == approx(chances[np.abs(sums) >= abs(steps.sum())].sum(), rel=0.03)


def test_one_huge_difference_does_not_hide_the_others():
    gaps = np.append(np.random.default_rng(0).normal(0.15, 1, 300), 40)
    assert (
        p_of(gaps) == approx(flipped(gaps, 30_000), rel=0.3)
        and p_of(gaps) < stats.ttest_1samp(gaps, 0).pvalue / 3
    )


@given(
    st.lists(st.floats(-1, 1).map(lambda gap: round(gap, 9)), min_size=1, max_size=40),
    st.sampled_from([1e-6, 1e90]),
)
def test_p_is_a_probability_above_the_floor_whatever_the_sign_and_scale(gaps, scale):
    p = p_of(gaps)
    assert min(1, 2 * 0.5 ** np.count_nonzero(gaps)) <= p <= 1
    assert p_of(np.multiply(gaps, -scale)) == approx(p, rel=1e-4)


@pytest.mark.parametrize("loss", [1e-7, 1e-3, 0.5])
def test_nearly_all_differences_one_way_stay_near_the_floor(loss):
    gaps = np.append(np.linspace(1, 2, 15), -loss)
    assert flipped(gaps) / 2 <= p_of(gaps) <= 2 * flipped(gaps)
