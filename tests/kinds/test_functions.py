"""Measures that are plain functions of the truth and the predictions."""

import gzip
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn.metrics import roc_auc_score

from quick_site import QuickSite
from sharedtask import Campaign, SharedTaskError
from sharedtask.evaluation.functions import computed
from sharedtask.kinds import Measure, Predictions
from sharedtask.model.records import Scores
from sharedtask.stats.samples import sample_of
from shown import holding, rows, shown
from support import by_run, cli, spec, write

KIND = """
from scipy.stats import spearmanr
from sharedtask.kinds import Answer, File, Kind, Measure, Predictions, Source

class Numbers(Source):
    truth: File

class Regression(Kind):
    source = Numbers
    unit = ("item", "items")
    units_reveal_truth = True

    def measure(self, name):
        if name == "error":
            return Measure(name=name, higher_is_better=False)
        return Measure(name=name, function=lambda *both: spearmanr(*both).statistic, bounds=(-1, 1))

    def load(self, source, files):
        return [float(word) for word in files["truth"].read_text().split()]

    def manifest(self, data, case, variant):
        return {}

    def inputs(self, data, case):
        return {}

    def parse(self, text, manifest, problems):
        return Answer([float(word) for word in text.split()])

    def score(self, data, case, answer, measures):
        errors = {item: abs(given - true) for item, (given, true) in enumerate(zip(answer, data), 1)}
        return {"Spearman": Predictions(data, answer), "error": errors}
"""
RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.normal(size=240).round(7)
RUNS = {name: TRUTH + RANDOM.normal(0, noise, 240) for name, noise in (("A", 0.1), ("B", 1), ("C", 1.05))}


def numbers(path, values):
    return write(path, "\n".join(map(str, values)))


def spearman(run, units):
    places = [int(unit) - 1 for unit in units]
    return stats.spearmanr(TRUTH[places], RUNS[run][places]).statistic


@pytest.fixture
def task():
    write("tasks/regression.py", KIND)
    numbers("tasks/truth.txt", TRUTH)
    return spec("regression.py:Regression", ["Spearman", "error"], 'truth = "truth.txt"', name="numbers")


@pytest.fixture
def stored(campaign, task):
    campaign.add(task, [numbers(f"in/numbers_{name}_1", values) for name, values in RUNS.items()])


def test_a_function_gets_its_exact_value_ranges_and_tests(campaign, stored):
    found = rows(task="numbers", reference="numbers_B_1")
    for name in RUNS:
        assert found[f"numbers_{name}_1"]["scores"]["Spearman"] == approx(spearman(name, range(1, 241)))
    assert [row["rank_range"] for row in found.values()] == [[1, 1], [2, 3], [2, 3]]
    assert found["numbers_A_1"]["p_adjusted"] < 0.001 and found["numbers_A_1"]["interval"][1] <= 1
    assert "each of 100 random groups of items" in shown(task="numbers")["caption"]
    assert set(campaign.verify("numbers")["result"]) == {"same"}


def test_it_is_exact_on_a_subset_also_of_a_freeze(campaign, stored):
    campaign.freeze("final")
    for units, at in ((range(1, 241, 7), None), (range(3, 200), "final"), ([5, 6], None)):
        found = by_run(campaign.table("numbers", units=units, at=at))
        assert [found[f"numbers_{name}_1"]["Spearman"] for name in RUNS] == approx(
            [spearman(name, units) for name in RUNS]
        )


def test_a_freeze_needs_neither_data_nor_code_and_a_new_subset_of_it_is_refused(campaign, stored):
    campaign.freeze("final")
    before = shown(task="numbers", at="final", reference="numbers_B_1", all_pairs=True)
    shutil.rmtree("tasks")
    assert shown(task="numbers", at="final", reference="numbers_B_1", all_pairs=True) == before
    with pytest.raises(SharedTaskError, match="must be computed again for these units"):
        Campaign("runs").table("numbers", at="final", units=range(1, 50))


def test_neither_the_store_nor_a_report_holds_the_truth(campaign, stored):
    campaign.report("site", by_unit=True)
    assert not holding("site", str(TRUTH[0])) + holding("runs", str(TRUTH[0]))
    assert "Items, worst first" in Path("site/numbers.d/run-numbers_A_1.html").read_text()


def test_a_public_share_and_its_release_are_exact(campaign, task):
    write(
        "campaign.toml",
        '[[phases]]\nname = "test"\ntasks = ["numbers"]\nscores = "public"\npublic_share = 0.25\n',
    )
    campaign.add(task, [numbers(f"in/numbers_{name}_1", values) for name, values in RUNS.items()])
    campaign.add(task, numbers("in/numbers_A_2", RUNS["B"]))
    public = shown(task="numbers", per_team="chosen")
    cli("freeze", "pinned", "--phase", "test")
    private = json.loads(Path("runs/.frozen/pinned/freeze.json").read_text())["tables"][0]["units"]
    others = set(range(1, 241)) - set(map(int, private))
    assert (public["units"], public["rows"][0]["run"]) == (60, "numbers_A_1")
    assert public["rows"][0]["scores"]["Spearman"] == approx(spearman("A", others))
    shutil.rmtree("tasks")
    for path in Path("runs/numbers").rglob("scores"):
        shutil.rmtree(path)
    final = shown(task="numbers", at="pinned", unreleased=True)
    assert final["rows"][0]["scores"]["Spearman"] == approx(spearman("A", private))


def test_a_site_shows_a_function_on_the_public_share_and_then_on_the_rest(task, tmp_path):
    write("campaign.toml", '[[phases]]\nname = "test"\ntasks = ["numbers"]\n')
    with QuickSite(tmp_path) as site:
        teams = dict(zip(RUNS, site.teams(*RUNS), strict=True))
        sent = {
            name: teams[name].submit("test", "\n".join(map(str, RUNS[name])), task="numbers") for name in RUNS
        }
        live = site.leaderboard("test", "numbers").json()["rows"]
        seen = [site.http.get(f"/downloads/{form}/test/numbers/d").text for form in ("csv", "json", "units")]
        site.command("release", "test", "--yes")
        final = site.leaderboard("test", "numbers").json()["rows"]
        own = teams["B"].read(sent["B"]["id"])["scores"]["Spearman"]
    private = json.loads(Path("runs/.frozen/test/freeze.json").read_text())["tables"][0]["units"]
    public = set(range(1, 241)) - set(map(int, private))
    expected = {name: round(spearman(name, public), 4) for name in RUNS}
    assert {row["team"]: row["scores"]["Spearman"] for row in live} == expected and live[0]["rank_range"] == [
        1,
        1,
    ]
    assert {name: found["scores"]["Spearman"] for name, found in sent.items()} == expected
    assert {row["team"]: row["scores"]["Spearman"] for row in final} == approx(
        {name: spearman(name, private) for name in RUNS}
    )
    assert own == approx(spearman("B", private), abs=1e-4)
    assert "Spearman" in seen[0] and not any(str(true) in text for text in seen for true in TRUTH)


@pytest.mark.filterwarnings("ignore:An input array is constant")
def test_a_run_whose_measure_is_undefined_is_listed_and_not_ranked(campaign, stored):
    campaign.add("numbers", numbers("in/numbers_D_1", [1] * 240))
    table = shown(task="numbers", all_pairs=True)
    last = table["rows"][-1]
    assert (last["run"], last["status"], last["rank"], last["rank_range"]) == (
        "numbers_D_1",
        "undefined",
        None,
        None,
    )
    assert last["scores"]["error"] > 0 and len(table["all_pairs"]["pairs"]) == 2 * 3
    assert re.search(r"numbers_D_1 +undefined", shown("terminal", task="numbers"))


@pytest.mark.parametrize("test", [None, "t", "randomisation", "bootstrap"])
def test_one_changed_prediction_is_no_difference(campaign, stored, test):
    campaign.add("numbers", numbers("in/numbers_D_1", [9, *RUNS["A"][1:]]))
    assert rows(task="numbers", reference="numbers_A_1", test=test)["numbers_D_1"]["p"] == 1


def test_rows_that_share_a_unit_are_left_out_together():
    given = Predictions([0] * 6, [1, 2, 4, 8, 16, 32], units=list("aabbcc"))
    plain = Measure(name="sum", function=lambda _, predicted: predicted.sum())
    prepared = Measure(name="sum", prepare=lambda _, predicted: lambda kept: predicted @ kept)
    for measure in (plain, prepared):
        found, units = computed([measure], [{"sum": given}])
        assert (units, found["sum"].value, sorted(found["sum"].without)) == (list("abc"), 63, [15, 51, 60])
        assert computed([measure], [{"sum": given}], only=["c", "a"])[0]["sum"].value == 51


def delong(truth, runs):
    """Each run's AUC, and their covariance, from the placements of the positives and of the negatives."""
    ranks = stats.rankdata(runs, axis=1)
    positives = (ranks[:, truth] - stats.rankdata(runs[:, truth], axis=1)) / (~truth).sum()
    negatives = (ranks[:, ~truth] - stats.rankdata(runs[:, ~truth], axis=1)) / truth.sum()
    return positives.mean(axis=1), np.cov(positives) / truth.sum() + np.cov(negatives) / (~truth).sum()


def test_the_standard_errors_of_auc_are_delongs(real_data):
    def read(path, key):
        lines = map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
        return {line["id"]: np.ravel(line[key])[0] for line in lines}

    gold = read(real_data / "pan20" / "truth.jsonl.gz", "same")
    answers = [read(path, "value") for path in sorted((real_data / "pan20" / "runs").iterdir())[::3]]
    truth, runs = np.array(list(gold.values())), np.array([[run[item] for item in gold] for run in answers])
    measure = Measure(name="AUC", function=roc_auc_score)
    found = [computed([measure], [{"AUC": Predictions(truth, run, list(gold))}])[0] for run in runs]
    values = sample_of(measure, [Scores(values={}, functions=each) for each in found]).values
    aucs, covariance = delong(truth, runs)
    contrasts = np.vstack([np.eye(len(runs)), np.diff(np.eye(len(runs)), axis=0)])
    ratios = stats.sem(contrasts @ values, axis=1) / np.sqrt(np.diag(contrasts @ covariance @ contrasts.T))
    print(f"The jackknife's standard errors over DeLong's: {ratios.min():.2f} to {ratios.max():.2f}")
    assert values.mean(axis=1) == approx(aucs) and ratios == approx(1, abs=0.2)
