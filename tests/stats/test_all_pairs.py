"""Tests among all runs, their letters, and the error rate of a whole table."""

import itertools
from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from statsmodels.formula.api import ols

from sharedtask.stats.all_pairs import adjusted_p_values, group_letters, tukey_p_values
from sharedtask.stats.corrections import adjust
from sharedtask.stats.paired import Method

TUKEY, RANDOMISED = Method("tukey"), Method("randomised-tukey")


def scores(topics, runs, step=0.03):
    random = np.random.default_rng(topics)
    return random.random((topics, 1)) + random.normal(0, 0.1, (topics, runs)) + step * np.arange(runs)


def test_tukey_takes_its_error_from_the_two_way_anova():
    found = scores(25, 4)
    tidy = pd.DataFrame([(*at, value) for at, value in np.ndenumerate(found)], columns=["topic", "run", "y"])
    anova, means = ols("y ~ C(topic) + C(run)", tidy).fit(), found.mean(axis=0)
    for (i, j), p in adjusted_p_values(found, TUKEY, "holm").items():
        q = abs(means[i] - means[j]) / (anova.mse_resid / 25) ** 0.5
        assert p == approx(stats.studentized_range.sf(q, 4, anova.df_resid))


def test_tukey_on_two_runs_is_the_paired_t_test():
    found = scores(30, 2)
    assert adjusted_p_values(found, TUKEY, "holm") == {(0, 1): approx(stats.ttest_rel(*found.T).pvalue)}


def test_randomised_tukey_is_near_the_enumeration_of_all_shuffles():
    found = scores(5, 3, 0.08)
    shuffles = np.array(list(itertools.product(*map(itertools.permutations, found))))
    ranges, sums = np.ptp(shuffles.sum(axis=1), axis=1), found.sum(axis=0)
    for (i, j), p in adjusted_p_values(found, RANDOMISED, "holm").items():
        assert p == approx(np.mean(ranges >= abs(sums[i] - sums[j]) - 1e-9), abs=0.015)


@pytest.mark.parametrize("test", ["t", "wilcoxon", "randomisation"])
def test_a_paired_test_among_all_runs_is_corrected_for_every_pair(test):
    found, method = scores(20, 4), Method(test, permutations=500)
    alone = [method.p_value(found[:, i] - found[:, j]) for i, j in itertools.combinations(range(4), 2)]
    assert list(adjusted_p_values(found, method, "bonferroni").values()) == approx(
        np.minimum(1, np.multiply(6, alone))
    )


@pytest.mark.parametrize("method", [TUKEY, RANDOMISED], ids=["tukey", "randomised"])
def test_identical_runs_give_1_and_distant_ones_never_0(method):
    found = scores(40, 2, 50)[:, [0, 0, 1]]
    p = adjusted_p_values(found, method, "holm")
    assert p[0, 1] == 1
    assert 0 < p[0, 2] < 0.001
    assert set(adjusted_p_values(found[:1], method, "holm").values()) == {None}


@given(st.sets(st.sampled_from(list(itertools.combinations(range(8), 2)))))
def test_two_runs_share_a_letter_exactly_when_they_do_not_differ(differing):
    letters = group_letters(8, differing)
    assert letters[0][0] == "a"
    assert all(letters)
    assert {
        (i, j) for i, j in itertools.combinations(range(8), 2) if not {*letters[i]} & {*letters[j]}
    } == differing


def test_letters_go_on_after_z():
    letters = group_letters(28, list(itertools.combinations(range(28), 2)))
    assert letters[-3:] == [["z"], ["a2"], ["b2"]]


def campaigns_without_differences(count):
    """8 equally good runs on 50 topics of varied difficulty, with scores that pile up at 0 and 1."""
    random = np.random.default_rng(0)
    for _ in range(count):
        yield np.clip(random.random((50, 1)) + random.normal(0, 0.15, (50, 8)), 0, 1)


def against_the_first(found, correction):
    return adjust([Method("t").p_value(run - found[:, 0]) for run in found.T[1:]], correction)


def widest_pair(found):
    """It has the lowest p under Tukey's test, so it alone decides whether the table errs."""
    return [(found.mean(axis=0).argmin(), found.mean(axis=0).argmax())]


@pytest.mark.parametrize(
    ("name", "count", "p_values", "lowest", "highest"),
    [
        ("t with Holm", 20_000, lambda found: against_the_first(found, "holm"), 0.025, 0.05),
        ("Tukey", 20_000, lambda found: tukey_p_values(found, widest_pair(found)), 0.025, 0.05),
        # The simulation does see errors where nothing controls them.
        ("t uncorrected", 2000, lambda found: against_the_first(found, "none"), 0.15, 0.35),
    ],
    ids=["holm", "tukey", "uncorrected"],
)
def test_the_family_wise_error_is_at_most_5_percent(monkeypatch, name, count, p_values, lowest, highest):
    # The range's distribution is slow to integrate, and only the side of its 5% point matters here.
    critical = cache(partial(stats.studentized_range.isf, 0.05))
    with monkeypatch.context() as patch:
        patch.setattr(stats, "studentized_range", SimpleNamespace(sf=lambda q, *shape: q < critical(*shape)))
        rate = np.mean([min(p_values(found)) <= 0.05 for found in campaigns_without_differences(count)])
    print(f"{name}: {rate:.2%} of {count:,} tables show a false difference")
    assert lowest < rate <= highest + 2 * (0.05 * 0.95 / count) ** 0.5


@pytest.mark.parametrize(("topics", "runs"), [(2, 16), (50, 60)])
def test_tukey_among_many_runs_is_still_scipys(topics, runs):
    found = scores(topics, runs, 0.004)
    together = adjusted_p_values(found, TUKEY, "holm")
    pairs = list(together)[:: len(together) // 25]
    assert [together[pair] for pair in pairs] == approx(tukey_p_values(found, pairs), rel=1e-4, abs=1e-9)
