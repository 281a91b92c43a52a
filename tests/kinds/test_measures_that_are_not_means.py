"""Tests, tables and the store for measures with a formula, also a third party's."""

import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from sharedtask import Campaign, SharedTaskError
from sharedtask.model.records import Measure, Scores, Scoring
from sharedtask.stats.measured import Measured, on_units, value_of
from support import blocks, by_run, cli, spec, table_json, write

KIND = """
from sharedtask.kinds import Answer, Counts, Kind, Measure
from sharedtask.stats import formulas

FORMULAS = {"RMS": "sqrt(squares / units)", "sum": formulas.SUM, "gm": formulas.GEOMETRIC_MEAN, "mean": None}

class Numbers(Kind):
    def load(self, source, files):
        return None

    def manifest(self, data, case, variant):
        return {}

    def inputs(self, data, case):
        return {}

    def measure(self, name):
        return Measure(name=name, formula=FORMULAS[name])

    def parse(self, text, manifest, problems):
        return Answer(dict(enumerate(map(float, text.split()))))

    def score(self, data, case, answer, measures):
        squares = Counts.of({unit: {"squares": value**2} for unit, value in answer.items()})
        sums, logarithms = formulas.summands(answer), formulas.logarithms(answer)
        return {"RMS": squares, "sum": sums, "gm": logarithms, "mean": answer}
"""
FIRST, SECOND = [0.5, 0.9, 0.0, 0.7, 0.4, 0.8, 0.6], [0.2, 0.3, 0.1, 0.75, 0.1, 0.5, 0.2]


def numbers(campaign, kind=KIND):
    write("tasks/numbers.py", kind)
    spec("numbers.py:Numbers", ["RMS", "sum", "gm", "mean"], 'reference = "second"')
    runs = {"first": FIRST, "second": SECOND}
    campaign.add("t", [write(f"{name}.txt", " ".join(map(str, values))) for name, values in runs.items()])


def labelled(campaign, items=860, tables=""):
    """A reference, the same with one more item wrong, and the same with a fifth of its labels redrawn."""
    draw = random.Random(0)
    gold = draw.choices("abc", [6, 3, 1], k=items)
    base = [label if draw.random() < 0.8 else draw.choice("abc") for label in gold]
    place = next(place for place, label in enumerate(base) if label == gold[place] == "a")
    runs = {
        "base": base,
        "flipped": [*base[:place], "b", *base[place + 1 :]],
        "noisy": [label if draw.random() < 0.8 else draw.choice("abc") for label in base],
    }
    write("tasks/gold.txt", "\n".join(gold))
    spec("classification", ["macro-F1", "accuracy"], 'gold = "gold.txt"\nreference = "base"', tables=tables)
    campaign.add("t", [write(f"{name}.txt", "\n".join(labels)) for name, labels in runs.items()])
    return np.array(gold), {name: np.array(labels) for name, labels in runs.items()}


def test_a_third_partys_measure_is_scored_and_tested_from_the_store_alone(campaign):
    numbers(campaign)
    campaign.freeze("final")
    assert set(campaign.verify("t")["result"]) == {"same"}
    live = campaign.table("t", test="randomisation")
    shutil.rmtree("tasks")

    def gap(first, second):
        return np.sqrt(np.mean(np.square(first))) - np.sqrt(np.mean(np.square(second)))

    site = Campaign("runs").report("site").parent
    assert any(f"{gap(FIRST, [0]):.4f}" in page.read_text() for page in site.rglob("*.html"))
    for table in (live, Campaign("runs").table("t", at="final", test="randomisation")):
        row = by_run(table)["first"]
        expected = [gap(FIRST, [0]), sum(FIRST), stats.gmean(np.maximum(FIRST, 1e-5))]
        assert [row["RMS"], row["sum"], row["gm"]] == pytest.approx(expected)
        assert row["p"] == stats.permutation_test((FIRST, SECOND), gap, permutation_type="samples").pvalue
    caption = " ".join(cli("table", "t", "--at", "final").stdout.split())
    assert "sign-flip test" in caption and "for RMS, sum, gm by leaving out each topic" in caption


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("squares / units", "cubes / units", "not among the counts"),
        ('"RMS": squares', '"RMS": answer', "or neither"),
    ],
)
def test_a_formula_that_does_not_fit_is_refused_before_a_run_is_stored(campaign, old, new, message):
    with pytest.raises(SharedTaskError, match=message):
        numbers(campaign, KIND.replace(old, new))
    assert not list(Path().rglob("run.json"))


@pytest.mark.parametrize("test", [None, "bootstrap"])
def test_one_flipped_label_is_no_difference_and_a_fifth_redrawn_is_one(campaign, test):
    labelled(campaign)
    rows = by_run(campaign.table("t", test=test))
    for prefix in ("", "accuracy "):
        assert rows["flipped"][f"{prefix}p"] == 1
        assert rows["noisy"][f"{prefix}p_adjusted"] < 0.001 and rows["noisy"][f"{prefix}high"] < 0


def test_the_interval_is_close_to_scipys_paired_bootstrap(campaign):
    gold, runs = labelled(campaign)

    def macro_f1(gold, given):
        return np.mean(
            [
                2 * ((gold == c) & (given == c)).sum(-1) / ((gold == c).sum(-1) + (given == c).sum(-1))
                for c in "abc"
            ],
            0,
        )

    def gap(items, axis):
        return macro_f1(gold[items], runs["noisy"][items]) - macro_f1(gold[items], runs["base"][items])

    expected = stats.bootstrap([np.arange(860)], gap, n_resamples=3000, method="percentile", random_state=0)
    row = by_run(campaign.table("t", test="bootstrap"))["noisy"]
    assert (row["low"], row["high"]) == pytest.approx(tuple(expected.confidence_interval), abs=0.003)


@pytest.mark.parametrize("test", ["wilcoxon", "tukey", "randomised-tukey"])
def test_a_test_that_needs_a_value_for_each_unit_is_refused_with_the_reason(campaign, test):
    labelled(campaign, 40)
    with pytest.raises(SharedTaskError, match=r"needs a value for each item\. There is none for macro-F1"):
        campaign.table("t", test=test)
    assert len(campaign.table("t", test=test, measures="accuracy")) == 3


def test_all_pairs_and_a_margin_are_tested_on_pseudo_values(campaign):
    labelled(campaign, tables="[table]\nmargin = 0.02")
    table = table_json("t", "--all-pairs")
    assert (table["test"], table["all_pairs"]["test"], table["units"]) == (
        "sign-flip",
        "sign-flip",
        860,
    )
    assert [row["groups"]["macro-F1"] for row in table["rows"]] == [["a"], ["a"], ["b"]]
    flipped, noisy = (row["comparisons"]["macro-F1"]["non_inferiority_p"] for row in table["rows"][1:])
    assert flipped < 0.001 and noisy > 0.99


def test_a_caption_names_no_test_where_none_was_done(campaign):
    write("tasks/qrels.txt", "1 0 d1 1\n")
    spec("trec-run", ["AP"], 'qrels = "qrels.txt"\nreference = "a"')
    campaign.add("t", [write("a.txt", "1 Q0 d1 1 1 a\n"), write("b.txt", "1 Q0 d2 1 1 b\n")])
    shown = " ".join(cli("table", "t", "--measure", "AP", "--all-pairs").stdout.split())
    assert "t-test" not in shown and "Tukey" not in shown and "there is only one topic" in shown


def test_any_subset_of_units_has_its_own_values_and_resamples(campaign):
    gold, runs = labelled(campaign, 200)
    (path,) = Path("runs").glob("t/*/.scoring.json")
    scoring = Scoring.model_validate_json(path.read_text())
    assert scoring.units_reveal_truth
    places = np.arange(0, 200, 3)
    subsets = []
    for name, given in runs.items():
        (file,) = path.parent.glob(f"{name}/scores/*")
        subsets.append(on_units(Scores(**json.loads(file.read_text())), [str(place + 1) for place in places]))
        pair = gold[places], given[places]
        expected = [metrics.f1_score(*pair, average="macro"), metrics.accuracy_score(*pair)]
        assert [value_of(measure, subsets[-1]) for measure in scoring.measures] == pytest.approx(expected)
    measured = Measured(scoring.measures, subsets)
    for measure in scoring.measures:
        values = [value_of(measure, scores) for scores in subsets]
        assert measured.bootstrap(measure, 500).mean(axis=0) == pytest.approx(values, abs=0.02)
    assert value_of(Measure(name="accuracy"), on_units(subsets[0], [])) is None
    assert value_of(scoring.measures[0], on_units(subsets[0], [])) is None


def test_the_manuals_example_works(campaign):
    write("tasks/regression.py", blocks("docs/new-kind.md", "python")[0])
    write("tasks/numbers.toml", blocks("docs/new-kind.md", "toml")[0])
    write("tasks/truth.csv", "1\n2\n3\n4\n")
    campaign.add("numbers", [write("near.txt", "1\n2\n3\n6"), write("far.txt", "4\n5\n6\n7")])
    table = campaign.table("numbers", reference="far", measures="RMSE", test="randomisation")
    assert list(table["RMSE"]) == [1, 3] and table["p"][0] == 2 / 16
