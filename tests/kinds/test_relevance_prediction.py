"""Relevance prediction: the search, the protocol, the measure and the predictors."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import f
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score
from sklearn.svm import OneClassSVM

from sharedtask import SharedTaskError
from sharedtask.kinds import search
from sharedtask.kinds.relevance_prediction.nacc import nacc
from sharedtask.participant.relevance import PooledPredictor, SVMPredictor, ThresholdPredictor
from support import by_run, program, spec, track, write

PREDICTORS = [ThresholdPredictor(), PooledPredictor(), SVMPredictor(tune=False)]


def bits(text):
    return np.array(list(map(int, text)))


@pytest.mark.parametrize(
    ("truth", "predicted", "expected"),
    [("10110", "11110", 0.75), ("00010", "10010", 0.875), ("10111", "00100", 0.625), ("111", "101", None)],
)
def test_nacc_on_the_papers_example_and_on_one_class(truth, predicted, expected):
    assert nacc(bits(truth), bits(predicted)) == expected


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1)), max_size=20))
def test_nacc_is_balanced_accuracy(pairs):
    truth, predicted = np.array([(0, 1), (1, 1), *pairs]).T
    assert nacc(truth, predicted) == pytest.approx(balanced_accuracy_score(truth, predicted))


@pytest.mark.parametrize("metric", search.METRICS)
@pytest.mark.parametrize("shape", ["sparse", "far from the origin", "tied"])
def test_search_in_blocks_equals_scipy(monkeypatch, metric, shape):
    monkeypatch.setattr(search, "CELLS_AT_ONCE", 1000)
    monkeypatch.setattr(search, "QUERIES_AT_ONCE", 25)
    values = np.random.default_rng(0).normal(size=(440, 12))
    values = {
        "sparse": values.clip(min=-0.0),
        "far from the origin": values + 1000,
        "tied": np.tile(values[:11], (40, 1)),
    }[shape]
    vectors, queries = values[40:].astype(np.float32), values[:40].astype(np.float32)
    expected = cdist(queries, vectors, search.METRICS[metric][1])
    distances, rows = search.nearest(vectors, queries, 10, metric)
    assert distances == pytest.approx(np.sort(expected, axis=1)[:, :10])
    assert np.array_equal(rows, np.argsort(expected, axis=1, kind="stable")[:, :10])


def cross_validated(data, predictor, cases=10):
    means = []
    for train, test in map(data.halves, map(str, range(cases))):
        predicted = predictor.fit(data.scores[train], data.labels[train]).predict(data.scores[test])
        means.append(np.mean([nacc(data.labels[test, i], predicted[:, i]) for i in range(10)]))
    return np.mean(means)


@pytest.mark.parametrize(
    ("dataset", "precision", "threshold", "fusion"),
    [
        ("fashion-l2", 0.766, 0.637, 0.627),
        pytest.param("fashion-cosine", 0.771, 0.605, 0.594, marks=pytest.mark.slow),
        pytest.param("fashion-noisy", 0.669, 0.593, 0.591, marks=pytest.mark.slow),
    ],
)
def test_scenarios_agree_with_an_independent_script(real_data, dataset, precision, threshold, fusion):
    data = track("relevance", dataset, data=real_data).data
    assert data.labels.mean() == pytest.approx(precision, abs=0.0005)
    assert cross_validated(data, ThresholdPredictor()) == pytest.approx(threshold, abs=0.005)
    assert cross_validated(data, SVMPredictor(tune=False), 2) == pytest.approx(fusion, abs=0.01)
    assert cross_validated(data, PooledPredictor()) > max(threshold, fusion)


def test_each_repetition_swaps_two_halves_and_no_test_label_is_public():
    found = track("relevance", "digits")
    assert found.data.labels.mean() == pytest.approx(0.935, abs=0.0005)
    halves = [found.data.halves(case) for case in found.cases]
    assert all(first == second[::-1] for first, second in zip(halves[::2], halves[1::2], strict=True))
    assert len({tuple(test) for _, test in halves}) == 10
    assert sorted(halves[0][0] + halves[0][1]) == list(range(899))
    assert set(found.kind.inputs(found.data, "0")) == {
        "train-scores.npy",
        "train-labels.npy",
        "test-scores.npy",
    }


@pytest.mark.parametrize("predictor", PREDICTORS, ids=type)
@pytest.mark.parametrize(
    "as_scores", [lambda d: d, lambda d: 1 - d / 5000], ids=["distances", "similarities"]
)
def test_predictors_are_estimators_for_scores_that_run_either_way(predictor, as_scores):
    data = track("relevance", "digits").data
    scores = as_scores(data.scores)
    fitted = clone(predictor).fit(scores[:600].tolist(), data.labels[:600])
    assert nacc(data.labels[600:].ravel(), fitted.predict(scores[600:]).ravel()) > 0.6
    assert fitted.predict(scores[:1]).shape == (1, 10)
    with pytest.raises(ValueError, match="sorted"):
        fitted.predict(scores[:, ::-1])
    assert clone(predictor).fit(scores[:20], np.zeros((20, 10))).predict(scores).max() == 0


def test_a_position_without_negatives_gets_a_one_class_svm():
    data = track("relevance", "digits").data
    labels = np.where(np.arange(10) == 0, 1, data.labels)
    models = SVMPredictor("delta", tune=False).fit(data.scores, labels).models_
    assert [isinstance(model[-1], OneClassSVM) for model in models] == [True] + [False] * 9
    assert models[0].n_features_in_ == 19


def test_a_trec_run_is_a_scenario_and_an_undefined_position_is_missing(campaign):
    write("tasks/qrels", "".join(f"{n} 0 a 1\n{n} 0 b {n % 2}\n" for n in range(40)))
    write("tasks/run", "".join(f"{n} Q0 a 1 9 r\n{n} Q0 b 2 {n % 2} r\n" for n in range(40)))
    task = spec(
        "relevance-prediction", ["nACC", "nACC@1"], 'run = "run"\nqrels = "qrels"', tables="[protocol]\nk = 2"
    )
    row = campaign.run(
        task, program("p", "case.answer(f'0 {row[1]}' for row in case.array('test-scores'))")
    ).iloc[0]
    assert (row["nACC"], row["nACC@1"]) == (1, None)


def test_runs_are_compared_over_ten_folds_by_the_f_test(campaign):
    task = spec(
        "relevance-prediction", ["nACC"], 'embedded = "digits"', 'baselines = ["relevance/always-relevant"]'
    )
    campaign.baseline(task)
    near = "case.answer(' '.join(str(int(s < 450)) for s in row[:10]) for row in case.array('test-scores'))"
    row = by_run(campaign.run(task, program("near", near), team="Team"))["Team_near"]
    data = track(task).data
    gains = np.reshape(
        [
            np.mean([nacc(data.labels[test, i], data.scores[test, i] < 450) for i in range(10)]) - 0.5
            for _, test in map(data.halves, map(str, range(10)))
        ],
        (5, 2),
    )
    statistic = (gains**2).sum() / (2 * gains.var(axis=1, ddof=1).sum())
    assert (row["difference"], row["p"]) == pytest.approx((gains.mean(), f.sf(statistic, 10, 5)))


def test_npz_and_parquet_vectors_are_the_same_scenario():
    vectors, labels = np.random.default_rng(0).normal(size=(100, 4)), [f"c{n % 3}" for n in range(100)]
    np.savez(write("tasks/v.npz", b""), vectors=vectors, labels=labels)
    pd.DataFrame({"Label": labels, "vector": list(vectors)}).to_parquet("tasks/v.parquet")
    first, second, noisy = (
        track(spec("relevance-prediction", ["nACC"], f'vectors = "v.{suffix}"\n{more}')).data
        for suffix, more in (("npz", ""), ("parquet", ""), ("npz", "vector_noise = 0.5"))
    )
    assert first.scores.shape == (20, 50) and first.scores.min() > 0
    assert np.array_equal(first.scores, second.scores) and np.array_equal(first.labels, second.labels)
    assert not np.array_equal(first.scores, noisy.scores)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"labels": np.array([{}] * 60)}, "not as objects"),
        ({"vectors": np.full((60, 2), np.nan)}, "not finite"),
        ({"labels": [0]}, "call for"),
    ],
)
def test_bad_vectors_are_refused(arrays, cause):
    np.savez(write("tasks/v.npz", b""), **{"vectors": np.ones((60, 2)), "labels": [0] * 60} | arrays)
    with pytest.raises(SharedTaskError, match=cause):
        _ = track(spec("relevance-prediction", ["nACC"], 'vectors = "v.npz"')).data


def test_the_papers_scenarios_work_once_vectors_are_supplied():
    random = np.random.default_rng(0)
    vectors = {
        name: random.random((rows, 8))
        for name, rows in (("vectors", 60), ("queries", 9), ("noisy_queries", 9))
    }
    for name in ("vggfaces/vgg16", "places365/vgg16", "places365/resnet152", "imagenet/resnetv2"):
        np.savez(
            write(f"data/{name}.npz", b""), **vectors, labels=np.arange(60) % 3, query_labels=np.arange(9) % 3
        )
    names = list(track("relevance", "digits").task.sources)[:9]
    published = [track("relevance", name, data="data").data.notes[0][-6:-1] for name in names]
    assert published == ["0.954", "0.667", "0.963", "0.418", "0.441", "0.384", "0.788", "0.759", "0.759"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [("a 1 0.1 r / b 2 0.2 r", "negate them"), ("A 1 2 r / B 2 1 r", "no top result is relevant")],
)
def test_a_run_of_distances_or_of_other_ids_is_refused(rows, cause):
    write("tasks/qrels", "".join(f"{n} 0 a 1\n" for n in range(9)))
    write("tasks/run", "".join(f"{n} Q0 {row}\n" for n in range(9) for row in rows.split(" / ")))
    task = spec("relevance-prediction", ["nACC"], 'run = "run"\nqrels = "qrels"', tables="[protocol]\nk = 2")
    with pytest.raises(SharedTaskError, match=cause):
        _ = track(task).data


def test_drawn_queries_leave_the_collection_and_given_ones_in_it_are_noted(monkeypatch):
    monkeypatch.setattr("sharedtask.kinds.relevance_prediction.vectors.ROWS_AT_ONCE", 7)
    pd.DataFrame({"label": np.arange(100) // 10, "vector": list(np.arange(100.0)[:, None])}).to_parquet(
        write("tasks/v.pq", b"")
    )
    drawn = track(spec("relevance-prediction", ["nACC"], 'vectors = "v.pq"'))
    asked = drawn.source.query_rows(100)
    gaps = np.subtract.outer(asked, np.setdiff1d(range(100), asked)) ** 2
    assert np.array_equal(drawn.data.scores, np.sort(gaps)[:, :50])
    given = track(spec("relevance-prediction", ["nACC"], 'vectors = "v.pq"\nqueries = "v.pq"'))
    assert "copy in the collection" in given.data.notes[-1]
