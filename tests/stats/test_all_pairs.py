"""Tests among all runs, their letters, and the error rate of a whole table."""

import itertools
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from statsmodels.formula.api import ols

from sharedtask.stats import pairs, tukey
from sharedtask.stats.corrections import adjusted
from sharedtask.stats.letters import group_letters
from sharedtask.stats.paired import Method
from sharedtask.stats.samples import Sample

TUKEY, RANDOMISED = Method("tukey"), Method("randomised-tukey")


def scores(topics, runs, step=0.03):
    random = np.random.default_rng(topics)
    return random.random((topics, 1)) + random.normal(0, 0.1, (topics, runs)) + step * np.arange(runs)


def adjusted_p_values(found, method, correction):
    every = pairs.all_pairs(found.shape[1])
    p = pairs.p_values(Sample(found.T), every, method)
    return pairs.square(every, p if "tukey" in method.test else adjusted(p, correction), found.shape[1])


def tukey_ranges(found):
    return tukey.ranges(found, pairs.all_pairs(found.shape[1]))


def by_pair(found, method, correction="holm"):
    matrix = adjusted_p_values(found, method, correction)
    assert np.array_equal(matrix, matrix.T, equal_nan=True)
    return {pair: matrix[pair] for pair in itertools.combinations(range(len(matrix)), 2)}


def test_tukey_takes_its_error_from_the_two_way_anova():
    found = scores(25, 4)
    tidy = pd.DataFrame([(*at, value) for at, value in np.ndenumerate(found)], columns=["topic", "run", "y"])
    anova, means = ols("y ~ C(topic) + C(run)", tidy).fit(), found.mean(axis=0)
    for (i, j), p in by_pair(found, TUKEY).items():
        q = abs(means[i] - means[j]) / (anova.mse_resid / 25) ** 0.5
        assert p == approx(stats.studentized_range.sf(q, 4, anova.df_resid))


def test_tukey_on_two_runs_is_the_paired_t_test():
    found = scores(30, 2)
    assert by_pair(found, TUKEY) == {(0, 1): approx(stats.ttest_rel(*found.T).pvalue)}


def test_randomised_tukey_is_near_the_enumeration_of_all_shuffles():
    found = scores(5, 3, 0.08)
    shuffles = np.array(list(itertools.product(*map(itertools.permutations, found))))
    ranges, sums = np.ptp(shuffles.sum(axis=1), axis=1), found.sum(axis=0)
    for (i, j), p in by_pair(found, RANDOMISED).items():
        assert p == approx(np.mean(ranges >= abs(sums[i] - sums[j]) - 1e-9), abs=0.015)


@pytest.mark.parametrize("test", ["sign-flip", "t", "corrected-t", "wilcoxon", "randomisation"])
def test_a_paired_test_among_all_runs_is_corrected_for_every_pair(test):
    found, method = scores(20, 4), Method(test, test_to_train=0.25, permutations=500)
    alone = [method.p_value(found[:, i] - found[:, j]) for i, j in itertools.combinations(range(4), 2)]
    assert list(by_pair(found, method, "bonferroni").values()) == approx(np.minimum(1, np.multiply(6, alone)))


@pytest.mark.parametrize("method", [TUKEY, RANDOMISED], ids=["tukey", "randomised"])
def test_identical_runs_give_1_and_distant_ones_never_0(method):
    found = scores(40, 2, 50)[:, [0, 0, 1]]
    p = adjusted_p_values(found, method, "holm")
    assert p[0, 1] == 1
    assert 0 < p[0, 2] < 0.001
    assert np.isnan(by_pair(found[:1], method)[0, 2])


@given(st.sets(st.sampled_from(list(itertools.combinations(range(8), 2)))))
def test_two_runs_share_a_letter_exactly_when_they_do_not_differ(differing):
    alike = np.ones((8, 8), dtype=bool)
    for i, j in differing:
        alike[i, j] = alike[j, i] = False
    letters = group_letters(alike)
    assert letters[0][0] == "a"
    assert all(letters)
    assert {
        (i, j) for i, j in itertools.combinations(range(8), 2) if not {*letters[i]} & {*letters[j]}
    } == differing


def test_letters_go_on_after_z():
    letters = group_letters(np.eye(28, dtype=bool))
    assert letters[-3:] == [["z"], ["a2"], ["b2"]]


def campaigns_without_differences(count):
    """8 equally good runs on 50 topics of varied difficulty, with scores that pile up at 0 and 1."""
    random = np.random.default_rng(0)
    for _ in range(count):
        yield np.clip(random.random((50, 1)) + random.normal(0, 0.15, (50, 8)), 0, 1)


def by_default(found, correction):
    return adjusted_p_values(found, Method("sign-flip"), correction).ravel()


critical_range = cache(partial(stats.studentized_range.isf, 0.05))


def tukey_at_5_percent(found):
    """0 where the widest pair differs. The range's distribution is too slow to integrate for every table."""
    ranges, freedom = tukey_ranges(found)
    return [ranges.max() < critical_range(found.shape[1], freedom)]


@pytest.mark.parametrize(
    ("name", "count", "p_values", "lowest", "highest"),
    [
        ("sign-flip with Holm", 2000, partial(by_default, correction="holm"), 0.025, 0.05),
        ("Tukey", 20_000, tukey_at_5_percent, 0.025, 0.05),
        # The simulation does see errors where nothing controls them.
        ("sign-flip uncorrected", 500, partial(by_default, correction="none"), 0.4, 0.6),
    ],
    ids=["holm", "tukey", "uncorrected"],
)
def test_the_family_wise_error_is_at_most_5_percent(name, count, p_values, lowest, highest):
    rate = np.mean([min(p_values(found)) <= 0.05 for found in campaigns_without_differences(count)])
    print(f"{name}: {rate:.2%} of {count:,} tables show a false difference")
    assert lowest < rate <= highest + 2 * (0.05 * 0.95 / count) ** 0.5


@pytest.mark.parametrize(("topics", "runs"), [(2, 16), (50, 60)])
def test_tukey_among_many_runs_is_still_scipys(topics, runs):
    found = scores(topics, runs, 0.004)
    ranges, freedom = tukey_ranges(found)
    some = slice(None, None, len(ranges) // 25)
    expected = stats.studentized_range.sf(ranges[some], runs, freedom)
    assert list(by_pair(found, TUKEY).values())[some] == approx(expected, rel=1e-4, abs=1e-9)
