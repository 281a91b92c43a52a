"""Rank ranges against scipy's tests, and their coverage in seeded simulations."""

import itertools

import numpy as np
import pytest
from pytest import approx
from scipy import sparse, stats
from sharedtask.stats.studentized_range import tail
from sklearn.metrics import f1_score
from statsmodels.stats.multitest import multipletests

from sharedtask.stats.rank_ranges import (
    Sample,
    pseudo_values,
    rank_ranges,
    told_apart,
    told_apart_by_mean_rank,
)

TABLES = 1000
LABELS = 4


def covers(ahead, observed, truth):
    """Whether each range holds every true rank of its run. Equal runs could have any of theirs."""
    order = np.argsort(-observed, kind="stable")
    found, truth = rank_ranges(ahead[np.ix_(order, order)]), np.asarray(truth)[order]
    return all(
        best <= 1 + (truth > value).sum() and (truth >= value).sum() <= worst
        for (best, worst), value in zip(found, truth, strict=True)
    )


def equal(random):
    return random.beta(2, 5, 50) + random.normal(0, 0.1, (8, 50)), np.zeros(8)


def unequal(random):
    truth = np.array([0, 0, 0, 0.01, 0.03, 0.1, 0.1, 0.2])
    return truth[:, None] + equal(random)[0], truth


def unequal_variances(random):
    return random.normal(0, np.geomspace(0.01, 0.4, 8)[:, None], (8, 50)), np.zeros(8)


def skewed(random):
    sharpness = np.geomspace(1, 30, 8)[:, None]
    return random.beta(0.3 * sharpness, 0.7 * sharpness, (8, 50)), np.zeros(8)


def near_copies(random):
    changes = random.choice([0, 0.1, -0.1], (8, 50), p=[0.94, 0.03, 0.03])
    return np.repeat(random.random((2, 50)), 4, axis=0) + changes, np.zeros(8)


def two_near_copies(random):
    values = np.tile(random.random(50), (2, 1))
    values[0, :4] += random.choice([0.1, -0.1], 4)
    return values, np.zeros(2)


def right_or_wrong(random):
    return (random.random((8, 200)) < random.beta(4, 1, 200)).astype(float), np.zeros(8)


def report(name, covered):
    print(f"{name}: {np.mean(covered):.1%} of {len(covered):,} tables")
    assert np.mean(covered) >= 0.95


@pytest.mark.parametrize(
    "draw", [equal, unequal, unequal_variances, skewed, near_copies, two_near_copies, right_or_wrong]
)
def test_coverage_for_means(draw):
    random = np.random.default_rng(0)
    tables = (draw(random) for _ in range(TABLES))
    covered = [covers(told_apart([Sample(values)], 0.05), values.mean(1), truth) for values, truth in tables]
    report(draw.__name__, covered)


def class_counts(gold, predicted):
    one_hot = np.eye(LABELS)
    return sparse.csr_array(
        np.hstack([one_hot[gold] * one_hot[predicted], one_hot[gold] + one_hot[predicted]])
    )


def macro_f1(sums, units):
    return (2 * sums[:LABELS] / np.maximum(sums[LABELS:], 1)).mean(axis=0)


@pytest.mark.parametrize("changed", [1, 0.05], ids=["independent runs", "near-copies"])
def test_coverage_for_macro_f1_with_a_rare_class(changed):
    random, covered = np.random.default_rng(0), []
    for _ in range(TABLES // 2):
        gold = random.choice(LABELS, 200, p=[0.6, 0.25, 0.1, 0.05])
        shared, *own = np.where(random.random((6, 200)) < 0.7, gold, random.integers(0, LABELS, (6, 200)))
        runs = np.where(random.random((5, 200)) < changed, own, shared)
        values = np.array([pseudo_values(class_counts(gold, run), macro_f1) for run in runs])
        covered.append(covers(told_apart([Sample(values, fingerprints=runs)], 0.05), values.mean(1), [0] * 5))
    report(f"macro-F1, {changed:.0%} of the answers drawn anew", covered)


def test_coverage_over_datasets_by_mean_score_and_by_mean_rank():
    random, by_score, by_rank = np.random.default_rng(0), [], []
    sizes, noises = (20, 50, 100), (0.3, 0.1, 0.05)
    truth = np.array([[0, 1, 2, 30, 31], [2, 1, 0, 31, 30], [1, 1, 1, 30, 30]]) / 300
    for _ in range(TABLES // 2):
        samples = [
            Sample(random.normal(means[:, None], noise, (5, size)))
            for means, noise, size in zip(truth, noises, sizes, strict=True)
        ]
        means = np.array([sample.values.mean(1) for sample in samples])
        by_score.append(covers(told_apart(samples, 0.05), means.sum(0), truth.sum(0).round(9)))
        ahead = told_apart_by_mean_rank([told_apart([sample], 0.05 / 3) for sample in samples])
        by_rank.append(
            covers(ahead, stats.rankdata(means, axis=1).sum(0), stats.rankdata(truth, axis=1).sum(0))
        )
    report("mean score", by_score)
    report("mean rank", by_rank)


@pytest.mark.parametrize("seed", range(5))
def test_the_claims_are_those_of_holms_procedure_on_scipys_one_sided_t_tests(seed):
    values, _ = unequal(np.random.default_rng(seed))
    pairs = list(itertools.permutations(range(8), 2))
    p = [stats.ttest_rel(values[i], values[j], alternative="greater").pvalue for i, j in pairs]
    ahead = told_apart([Sample(values)], 0.05)
    assert ahead.any() and [ahead[pair] for pair in pairs] == list(multipletests(p, method="holm")[0])


def test_folds_need_a_larger_gap_than_independent_units():
    # The gaps have a mean of 3 and a variance of 5: t is 3, or with the correction 2. It must reach 2.78.
    values = np.array([[0, 2, 3, 4, 6], [0, 0, 0, 0, 0]], dtype=float)
    assert told_apart([Sample(values)], 0.05)[0, 1]
    assert not told_apart([Sample(values, overlap=0.25)], 0.05).any()


def test_pseudo_values_are_the_jackknifes_of_scikit_learns_macro_f1():
    gold, predicted = np.random.default_rng(0).integers(0, LABELS, (2, 30))
    found = pseudo_values(class_counts(gold, predicted), macro_f1)
    without = [f1_score(np.delete(gold, n), np.delete(predicted, n), average="macro") for n in range(30)]
    assert found.mean() == approx(f1_score(gold, predicted, average="macro"))
    assert stats.sem(found) == approx(np.sqrt(29 * np.var(without)))


@pytest.mark.parametrize(("runs", "freedom"), [(2, 1), (3, 4), (8, 343), (50, 2401), (200, 9751)])
def test_the_studentized_range_is_scipys(runs, freedom):
    points = np.array([0.5, 3, 4.5, 6, 8])
    assert tail(points, runs, freedom) == approx(stats.studentized_range.sf(points, runs, freedom), rel=1e-4)
