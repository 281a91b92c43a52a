"""Rank ranges against scipy's tests, and their coverage in seeded simulations."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn.metrics import f1_score
from statsmodels.stats.multitest import multipletests

from sharedtask.evaluation.functions import computed
from sharedtask.kinds import Counts, Measure, Predictions
from sharedtask.model.records import Scores
from sharedtask.stats import formulas, pairs, tukey
from sharedtask.stats.corrections import adjusted
from sharedtask.stats.paired import Method
from sharedtask.stats.rank_ranges import rank_ranges, told_apart_by_mean_rank
from sharedtask.stats.samples import Sample, sample_of

TABLES = 1000
LABELS = 4


def told_apart(samples, alpha):
    """True at [i, j] where the default test, with Holm's correction, shows that run i is higher."""
    means = np.sum([sample.values.mean(axis=1) for sample in samples], axis=0)
    every = pairs.all_pairs(len(means))
    p = pairs.square(every, adjusted(pairs.default_p_values(samples, every), "holm"), len(means))
    return (p < alpha) & np.greater.outer(means, means)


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


def report(name, covered, least=0.93):
    print(f"{name}: {np.mean(covered):.1%} of {len(covered):,} tables")
    assert np.mean(covered) >= least


@pytest.mark.parametrize(
    "draw", [equal, unequal, unequal_variances, skewed, near_copies, two_near_copies, right_or_wrong]
)
def test_coverage_for_means(draw):
    random = np.random.default_rng(0)
    tables = (draw(random) for _ in range(TABLES))
    covered = [covers(told_apart([Sample(values)], 0.05), values.mean(1), truth) for values, truth in tables]
    report(draw.__name__, covered)


def macro_f1_sample(gold, runs):
    one_hot = np.eye(LABELS).tolist()
    by_pair = {
        (true, given): {
            "right": one_hot[true] if true == given else [0] * LABELS,
            "predicted": one_hot[given],
            "gold": one_hot[true],
        }
        for true in range(LABELS)
        for given in range(LABELS)
    }
    counts = [Counts.of(dict(enumerate(map(by_pair.get, zip(gold, run, strict=True))))) for run in runs]
    measure = Measure(name="F", formula=formulas.MACRO_F1)
    return sample_of(measure, [Scores(values={}, counts={"F": each}) for each in counts])


def sorted_once(truth, predicted):
    order = np.argsort(predicted)

    def auc(kept):
        positive = truth[order][kept[order]]
        return np.cumsum(~positive)[positive].sum() / (positive.sum() * (~positive).sum())

    return auc


@pytest.mark.slow
def test_coverage_for_auc_from_random_groups():
    random, covered = np.random.default_rng(0), []
    measure = Measure(name="AUC", prepare=sorted_once)
    for _ in range(TABLES // 2):
        truth = random.random(400) < 0.3
        runs = truth + random.normal(size=400) + random.normal(size=(4, 400))
        found = [computed([measure], [{"AUC": Predictions(truth, run)}])[0] for run in runs]
        sample = sample_of(measure, [Scores(values={}, functions=each) for each in found])
        covered.append(covers(told_apart([sample], 0.05), sample.values.mean(1), [0] * 4))
    report("AUC", covered)


@pytest.mark.slow
@pytest.mark.parametrize("changed", [3, 6, 10, 30, 100])
def test_coverage_for_two_near_copies_under_macro_f1(changed):
    random, covered = np.random.default_rng(changed), []
    for _ in range(TABLES):
        gold = random.choice(LABELS, 300, p=[0.6, 0.25, 0.1, 0.05])
        shared = np.where(random.random(300) < 0.7, gold, random.integers(0, LABELS, 300))
        runs = np.array([shared, shared])
        runs[random.integers(0, 2, changed), np.arange(changed)] = (shared[:changed] + 1) % LABELS
        sample = macro_f1_sample(gold, runs)
        covered.append(covers(told_apart([sample], 0.05), sample.values.mean(1), [0, 0]))
    report(f"macro-F1, {changed} labels apart", covered)


def test_coverage_falls_where_one_rare_unit_can_make_up_the_whole_difference():
    random, covered = np.random.default_rng(0), []
    for _ in range(TABLES):
        gaps = random.lognormal(0, 1.5, 50) - np.exp(1.5**2 / 2)
        values = np.array([gaps, np.zeros(50)])
        covered.append(covers(told_apart([Sample(values)], 0.05), values.mean(1), [0, 0]))
    report("a heavy tail on one side", covered, least=0.75)
    assert np.mean(covered) < 0.9


@pytest.mark.slow
@pytest.mark.parametrize(("topics", "tied"), [(100, 8), (25, 8), (100, 2)], ids=["equal", "25", "pairs"])
def test_coverage_on_robust03(real_campaign, real_data, topics, tied):
    """The runs are shifted to be equally good in groups of `tied`, and topics are drawn with replacement."""
    real_campaign.add("trec", real_data / "robust03" / "runs", dataset="robust03")
    scores = real_campaign.scores("trec", measures="AP").pivot_table("value", "run", "unit").to_numpy()
    scores = scores[np.argsort(-scores.mean(1))]
    truth = np.repeat(scores.mean(1).reshape(-1, tied).mean(1), tied)
    scores += (truth - scores.mean(1))[:, None]
    random = np.random.default_rng(0)
    tables = (scores[:, random.integers(0, scores.shape[1], topics)] for _ in range(4 * TABLES))
    covered = [covers(told_apart([Sample(values)], 0.05), values.mean(1), truth) for values in tables]
    report(f"robust03, {topics} topics, tied in groups of {tied}", covered, least=0.92)


@pytest.mark.parametrize("changed", [1, 0.05], ids=["independent runs", "near-copies"])
def test_coverage_for_macro_f1_with_a_rare_class(changed):
    random, covered = np.random.default_rng(0), []
    for _ in range(TABLES // 2):
        gold = random.choice(LABELS, 200, p=[0.6, 0.25, 0.1, 0.05])
        shared, *own = np.where(random.random((6, 200)) < 0.7, gold, random.integers(0, LABELS, (6, 200)))
        runs = np.where(random.random((5, 200)) < changed, own, shared)
        sample = macro_f1_sample(gold, runs)
        covered.append(covers(told_apart([sample], 0.05), sample.values.mean(1), [0] * 5))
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
def test_a_large_table_gets_scipys_t_tests_with_the_same_floor(seed, monkeypatch):
    monkeypatch.setattr(pairs, "MOST_FLIPPED", 0)
    values, _ = unequal(np.random.default_rng(seed))
    values[1] = values[0] + 1e-9 * np.random.default_rng(seed).normal(size=50)
    values[2] = values[0] + (np.arange(50) < 4)
    every = pairs.all_pairs(8)
    expected = [max(stats.ttest_rel(values[i], values[j]).pvalue, 2 * 0.5**50) for i, j in every]
    expected[1] = 2 * 0.5**4
    found = pairs.default_p_values([Sample(values)], every)
    assert found == approx(expected, rel=1e-3)
    assert adjusted(found, "holm") == approx(multipletests(found, method="holm")[1])


def test_folds_need_a_larger_gap_than_independent_units():
    # The gaps have a mean of 3 and a variance of 5: t is 3, or with the correction 2.
    sample = Sample(np.array([[0, 2, 3, 4, 6], [0, 0, 0, 0, 0]], dtype=float))
    for test, t in (("t", 3), ("corrected-t", 2)):
        found = pairs.p_values(sample, pairs.all_pairs(2), Method(test, test_to_train=0.25))
        assert found == approx([2 * stats.t.sf(t, 4)])


def test_pseudo_values_are_the_jackknifes_of_scikit_learns_macro_f1():
    gold, predicted = np.random.default_rng(0).integers(0, LABELS, (2, 30))
    found = macro_f1_sample(gold, [predicted]).values[0]
    without = [f1_score(np.delete(gold, n), np.delete(predicted, n), average="macro") for n in range(30)]
    assert found.mean() == approx(f1_score(gold, predicted, average="macro"))
    assert stats.sem(found) == approx(np.sqrt(29 * np.var(without)))


@pytest.mark.parametrize(("runs", "freedom"), [(2, 1), (3, 4), (8, 343), (50, 2401), (200, 9751)])
def test_the_studentized_range_is_scipys(runs, freedom):
    points = np.array([0.5, 3, 4.5, 6, 8])
    assert tukey.tail(points, runs, freedom) == approx(
        stats.studentized_range.sf(points, runs, freedom), rel=1e-4
    )
