"""Formulas on counts, and their resampling, against other libraries and against brute force."""

import itertools
import math
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn import metrics

from sharedtask import SharedTaskError
from sharedtask.model.counts import Counts
from sharedtask.model.formula import Formula
from sharedtask.model.records import Measure, Scores
from sharedtask.stats import bootstrap, formulas
from sharedtask.stats.measured import Measured
from sharedtask.stats.randomised import sign_flip_p_values
from sharedtask.stats.resampling import Resampler

LABELS = [0, 1, 2, 3]
WIDTHS = {"right": 4, "predicted": 4, "gold": 4}


def by_class(gold, predicted):
    gold, predicted = np.eye(4)[gold], np.eye(4)[predicted]
    return sparse.csr_array(np.hstack([gold * predicted, predicted, gold]))


def macro_f1(units):
    return partial(Formula(formulas.MACRO_F1), widths=WIDTHS, units=units)


def noisy(random, gold, share):
    return np.where(random.random(len(gold)) < share, random.integers(0, 4, len(gold)), gold)


@pytest.mark.filterwarnings("ignore:A single label")
@given(st.lists(st.tuples(st.sampled_from(LABELS), st.sampled_from(LABELS)), min_size=1, max_size=12))
def test_the_formulas_of_classification_agree_with_scikit_learn(pairs):
    gold, predicted = map(list, zip(*pairs, strict=True))
    scores = partial(metrics.precision_recall_fscore_support, gold, predicted, labels=LABELS, zero_division=0)
    macro = scores(average="macro")
    expected = {
        formulas.MACRO_PRECISION: macro[0],
        formulas.MACRO_RECALL: macro[1],
        formulas.MACRO_F1: macro[2],
        formulas.MICRO_F1: scores(average="micro")[2],
        formulas.WEIGHTED_F1: scores(average="weighted")[2],
        formulas.MATTHEWS: metrics.matthews_corrcoef(gold, predicted),
    }
    sums = by_class(gold, predicted).sum(axis=0)
    assert {text: float(Formula(text)(sums, WIDTHS, len(gold))) for text in expected} == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').system('true')",
        "right.T",
        "right[0]",
        "'a'",
        "",
        "x = 1",
        "sum(1, 2)",
        "(" * 500,
        "1 < 2 < 3",
    ],
)
def test_a_formula_is_arithmetic_and_nothing_else(text):
    with pytest.raises(SharedTaskError, match="cannot be read"):
        Formula(text)


@pytest.mark.parametrize(
    ("text", "message"), [("wrong / 2", "not among the counts"), ("right", "one number")]
)
def test_a_formula_that_does_not_fit_its_counts_says_so(text, message):
    with pytest.raises(SharedTaskError, match=message):
        Formula(text)(np.ones(12), WIDTHS, 1)


def test_counts_are_small_however_many_labels_there_are():
    labels = [f"label{number}" for number in range(1000)]
    counts = Counts.of({unit: {"gold": {labels[unit * 7 % 1000]: 1}} for unit in range(1, 14_001)}, labels)
    assert len(counts.rows) + len(counts.row_of_unit) < 20_000
    assert Counts.model_validate_json(counts.model_dump_json()) == counts
    assert counts.only({"3", "2"}).unpack().rows == [[[14], [1]], [[21], [1]]]


@pytest.mark.parametrize("units", [[{"a": 1}, {"b": 1}], [{"a": [1]}, {"a": [1, 2]}], [{"a": math.nan}]])
def test_counts_that_cannot_be_summed_are_refused(units):
    with pytest.raises(SharedTaskError):
        Counts.of(dict(enumerate(units)))


def test_randomisation_of_few_units_is_the_exact_test():
    random = np.random.default_rng(1)
    gold = random.integers(0, 4, 8)
    first, second = noisy(random, gold, 0.2), noisy(random, gold, 0.9)

    def gap(swapped):
        one, other = np.where(swapped, second, first), np.where(swapped, first, second)
        score = partial(metrics.f1_score, gold, labels=LABELS, average="macro", zero_division=0)
        return abs(score(one) - score(other))

    gaps = np.array([gap(swapped) for swapped in itertools.product([False, True], repeat=8)])
    runs = Resampler([by_class(gold, gold), by_class(gold, first), by_class(gold, second)])
    p = runs.randomisation([macro_f1(8)], [(1, 2), (1, 1)], 1000)
    assert 0 < p[0, 0] < 1 and list(p[0]) == [(gaps >= gaps[0] - 1e-12).mean(), 1]


@pytest.mark.parametrize("units", [6, 45, 700])
def test_randomisation_of_a_mean_is_the_sign_flip_test(units):
    scores = np.random.default_rng(units).random((units, 3)).round(1)
    runs, pairs = Resampler([sparse.csr_array(column[:, None]) for column in scores.T]), [(1, 0), (1, 2)]
    found = runs.randomisation([lambda sums: sums[0] / units], pairs, 5000)
    assert list(found[0]) == sign_flip_p_values(scores, pairs, 5000)


def test_a_resample_scores_as_its_drawn_items_do_and_keeps_absent_labels():
    random = np.random.default_rng(2)
    gold = np.array([3, *random.integers(0, 3, 19)])
    answers = [gold, noisy(random, gold, 0.5)]
    (found,) = Resampler([by_class(gold, answer) for answer in answers]).bootstrap([macro_f1(20)], 12)
    drawn = np.random.RandomState(0).randint(0, 20, (12, 20), dtype=np.int32)
    score = partial(metrics.f1_score, labels=LABELS, average="macro", zero_division=0)
    assert found == pytest.approx(
        np.array([[score(gold[items], a[items]) for a in answers] for items in drawn])
    )
    assert set(found[:, 0]) == {0.75, 1}


def test_the_bootstrap_of_a_normal_mean_is_close_to_the_t_test():
    values = np.random.default_rng(3).normal(0.4, 1, 20)
    (means,) = Resampler([sparse.csr_array(values[:, None])]).bootstrap([lambda sums: sums[0] / 20], 40_000)
    expected = stats.ttest_1samp(values, 0)
    interval = pytest.approx(tuple(expected.confidence_interval()), abs=0.04)
    assert bootstrap.p_value(values.mean(), means[:, 0], 20) == pytest.approx(expected.pvalue, abs=0.015)
    assert bootstrap.difference_interval(values.mean(), means[:, 0], 20, 0.05) == interval
    assert bootstrap.value_interval(means[:, 0], 20, 0.05) == interval


@pytest.mark.parametrize("units", [15, 60, 400])
@pytest.mark.parametrize("shares", [[0.25] * 4, [0.8, 0.12, 0.05, 0.03]], ids=["even", "skewed"])
def test_with_no_true_difference_at_most_one_test_in_twenty_rejects(units, shares):
    random, campaigns, pairs_in_each, rounds = np.random.default_rng(units), 100, 6, 500
    pairs = [(2 * pair, 2 * pair + 1) for pair in range(pairs_in_each)]
    statistic, randomised, bootstrapped = macro_f1(units), [], []
    for _ in range(campaigns):
        gold = random.choice(4, units, p=shares)
        runs = Resampler([by_class(gold, noisy(random, gold, 0.4)) for _ in range(2 * pairs_in_each)])
        (floors,) = runs.randomisation([statistic], pairs, rounds)
        randomised += list(floors)
        values, (resampled,) = statistic(runs.sums), runs.bootstrap([statistic], rounds)
        for (a, b), floor in zip(pairs, floors, strict=True):
            bootstrapped.append(
                bootstrap.p_value(values[a] - values[b], resampled[:, a] - resampled[:, b], units, floor)
            )
    limit = 0.05 + 2 * math.sqrt(0.05 * 0.95 / len(randomised))
    rates = [(np.array(found) <= 0.05).mean() for found in (randomised, bootstrapped)]
    print(f"{units} items, {shares}: randomisation {rates[0]:.1%}, bootstrap {rates[1]:.1%}")
    assert max(rates) <= limit, rates
    assert units < 400 or min(rates) > 0.02


@pytest.mark.parametrize(("scale", "third"), [(1, 1), (1e-13, 1e-13), (1, 1e13), (1e13, 1)])
def test_the_p_of_two_means_depends_neither_on_their_scale_nor_on_a_third_run(scale, third):
    columns = [np.arange(2, 10) * scale, np.ones(8) * scale, np.ones(8) * third]
    runs = [Scores(values={"error": dict(zip("abcdefgh", column, strict=True))}) for column in columns]
    measure = Measure(name="error")
    # The first run is higher on all 8 units, so 2 of the 256 sign patterns are as extreme.
    assert list(Measured([measure], runs).randomisation(measure, [(0, 1)], 1000)) == [2 / 256]
