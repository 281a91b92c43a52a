"""Probabilities and ordered labels in `classification`, against scikit-learn."""

import numpy as np
import pytest
from sklearn import metrics

from sharedtask import SharedTaskError
from sharedtask.stats import predictions
from support import messages, write
from tables_of_items import csv_text, json_lines, refusal, scored, task

DRAW = np.random.RandomState(0)
IDS = [f"i{number}" for number in range(80)]
BINARY = DRAW.randint(2, size=80)
CHANCE = np.clip(0.3 * BINARY + DRAW.rand(80) * 0.8 - 0.05, 0, 1).round(1)
NAMES = np.array(["cat", "dog", "eel"])
THREE = DRAW.randint(3, size=80)
CHANCES = DRAW.dirichlet([1, 1, 1], 80) * 0.8 + 0.2 * np.eye(3)[THREE]
MEASURES = ["AUC", "AP", "log-loss", "Brier", "accuracy", "balanced-accuracy", "kappa"]


def binary_task(labels=BINARY, protocol="", measures=MEASURES):
    return task("classification", measures, "", protocol, csv_text(id=IDS, label=labels))


def on_labels(truth, given):
    peers = (metrics.accuracy_score, metrics.balanced_accuracy_score, metrics.cohen_kappa_score)
    return [peer(truth, given) for peer in peers]


def test_one_probability_scores_as_in_scikit_learn_however_it_is_written(campaign):
    rows = scored(
        campaign,
        binary_task(),
        named=csv_text(id=IDS, label=CHANCE),
        listed=json_lines(id=IDS, value=[[p] for p in CHANCE]),
        bare="\n".join(map(str, CHANCE)),
        both=csv_text(id=IDS, p_1=CHANCE, p_0=1 - CHANCE),
        pair=json_lines(id=IDS, label=[[1 - p, p] for p in CHANCE]),
        beside=csv_text(id=IDS, label=(CHANCE >= 0.5).astype(int), probability=CHANCE),
    )
    peers = (
        metrics.roc_auc_score,
        metrics.average_precision_score,
        metrics.log_loss,
        metrics.brier_score_loss,
    )
    expected = [*(peer(BINARY, CHANCE) for peer in peers), *on_labels(BINARY, CHANCE >= 0.5)]
    for run, row in rows.items():
        assert [row[name] for name in MEASURES] == pytest.approx(expected, abs=1e-9), run


def test_a_column_for_each_class_is_found_by_its_name(campaign):
    columns = {"eel": CHANCES[:, 2], "Cat": CHANCES[:, 0], "prob_dog": CHANCES[:, 1]}
    row = scored(campaign, binary_task(NAMES[THREE]), run=csv_text(id=IDS, **columns))["run"]
    flags = np.eye(3)[THREE]
    expected = [
        metrics.roc_auc_score(THREE, CHANCES, multi_class="ovr"),
        metrics.average_precision_score(flags, CHANCES),
        metrics.log_loss(THREE, CHANCES),
        ((CHANCES - flags) ** 2).sum(axis=1).mean(),
        *on_labels(THREE, CHANCES.argmax(axis=1)),
    ]
    assert [row[name] for name in MEASURES] == pytest.approx(expected, abs=1e-9)


def test_several_labels_each_have_a_probability_of_their_own(campaign):
    flags, chances = np.random.RandomState(1).randint(2, size=(80, 3)), np.random.RandomState(2).rand(80, 3)
    gold = csv_text(id=IDS, **dict(zip(NAMES, flags.T, strict=True)))
    keys = 'label_column = ["cat", "dog", "eel"]'
    spec = task("classification", ["AUC", "log-loss", "micro-F1"], keys, "multi_label = true", gold)
    row = scored(campaign, spec, run=csv_text(id=IDS, **dict(zip(NAMES, chances.T, strict=True))))["run"]
    assert row["AUC"] == pytest.approx(metrics.roc_auc_score(flags, chances))
    assert row["log-loss"] == pytest.approx(metrics.log_loss(flags.ravel(), chances.ravel()))
    assert row["micro-F1"] == pytest.approx(metrics.f1_score(flags, chances >= 0.5, average="micro"))


def test_the_positive_label_must_be_named_where_it_is_not_plain(campaign):
    labels = np.array(["ham", "spam"])[BINARY]
    with pytest.raises(SharedTaskError, match="positive_label"):
        campaign.export(binary_task(labels), "public")
    spec = binary_task(labels, 'positive_label = "ham"')
    row = scored(campaign, spec, run=csv_text(id=IDS, label=1 - CHANCE))["run"]
    assert row["AUC"] == pytest.approx(metrics.roc_auc_score(BINARY, CHANCE))


def test_labels_stay_labels_where_0_is_the_positive_one(campaign):
    spec = binary_task(protocol="positive_label = 0")
    files = campaign.add(spec, write("run.txt", csv_text(id=IDS, label=BINARY)))
    assert "only labels" in messages(files, "warning")
    assert list(campaign.table(spec).iloc[0][["AUC", "accuracy"]]) == [1, 1]


def test_rounding_every_probability_up_gains_nothing(campaign):
    flat = csv_text(id=IDS, **{name: [0.338] * 80 for name in NAMES})
    assert scored(campaign, binary_task(NAMES[THREE]), run=flat)["run"]["log-loss"] == pytest.approx(
        np.log(3)
    )


@pytest.mark.parametrize(
    ("labels", "columns", "cause"),
    [
        (BINARY, {"label": CHANCE * 3}, "not a probability"),
        (BINARY, {"a": CHANCE, "b": 1 - CHANCE}, "could each hold a probability"),
        (BINARY, {"p_0": 1 - CHANCE}, "probability of the label '1'"),
        (BINARY, {"label": (CHANCE > 0.5) * 1, "score": np.maximum(CHANCE, 1 - CHANCE)}, "own label"),
        (NAMES[THREE], {"label": CHANCE}, "give each label a column"),
        (NAMES[THREE], {"cat": CHANCE, "dog": 1 - CHANCE}, "one column for each"),
        (NAMES[THREE], dict.fromkeys(NAMES, CHANCE), "add up to"),
    ],
)
def test_probabilities_that_could_be_misread_are_refused(campaign, labels, columns, cause):
    assert cause in refusal(campaign, binary_task(labels), csv_text(id=IDS, **columns))


def test_a_task_with_no_measure_of_probabilities_takes_none(campaign):
    assert "not a label" in refusal(
        campaign, binary_task(measures=["accuracy"]), csv_text(id=IDS, label=CHANCE)
    )


@pytest.mark.parametrize(
    ("scale", "protocol"), [([2, 9, 10], ""), (["low", "mid", "high"], 'labels = ["low", "mid", "high"]')]
)
def test_qwk_follows_the_order_of_the_scale(campaign, scale, protocol):
    scale, given = np.array(scale), CHANCES.argmax(axis=1)
    spec = binary_task(scale[THREE], protocol, ["QWK"])
    row = scored(campaign, spec, run=csv_text(id=IDS, label=scale[given]))["run"]
    assert row["QWK"] == pytest.approx(metrics.cohen_kappa_score(THREE, given, weights="quadratic"))


def test_auc_and_ap_on_some_rows_are_those_of_these_rows():
    both = BINARY[:, None].astype(bool), CHANCE[:, None]
    for kept in np.random.RandomState(1).rand(10, 80) < 0.5:
        rows = BINARY[kept], CHANCE[kept]
        assert predictions.auc(*both)(kept) == pytest.approx(metrics.roc_auc_score(*rows))
        assert predictions.average_precision(*both)(kept) == pytest.approx(
            metrics.average_precision_score(*rows)
        )
