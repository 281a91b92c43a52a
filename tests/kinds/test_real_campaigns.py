"""Other people's campaigns, from their files as they are, with a spec alone."""

import csv

import pytest

from quick_site import QuickSite
from support import blocks, by_run, messages, write
from tables_of_items import task, zipped

ROUGE = {"ROUGE-1": "ROUGE1", "ROUGE-2": "ROUGE2", "ROUGE-Lsum": "published_L"}
# The kind, the dataset's keys, and each measure's column in expected.csv.
CAMPAIGNS = {
    "sampl7": (
        "regression",
        'gold = "sampl7/gold.csv"',
        {name: name for name in ("RMSE", "MAE", "Pearson", "Spearman", "Kendall")},
    ),
    "pan20": (
        "classification",
        'gold = "pan20/truth.jsonl.gz"\nlabel_column = "same"',
        {"AUC": "AUC", "log-loss": "log_loss", "Brier": "Brier"},
    ),
    "nq-open": ("question-answering", 'gold = "nq-open/gold.jsonl.gz"', {"EM": "EM", "F1": "F1"}),
    "aci-bench": (
        "generation",
        'gold = "aci-bench/gold.csv.gz"\ntext_column = "dialogue"\nlabel_column = "note"',
        ROUGE,
    ),
    "earnings21": ("generation", 'references = ["earnings21/ref.txt.gz"]', {"WER": "WER"}),
}
SLOW = ("pan20", "aci-bench")


def expected_of(folder, key):
    with (folder / "expected.csv").open() as file:
        return {row[key]: row for row in csv.DictReader(file)}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.slow) if name in SLOW else name for name in CAMPAIGNS]
)
def test_every_run_gets_the_expected_figures_and_a_range(real_campaign, real_data, name):
    kind, keys, columns = CAMPAIGNS[name]
    spec = task(kind, list(columns), keys)
    files = real_campaign.add(spec, real_data / name / "runs")
    assert files["valid"].all(), messages(files, "error")
    rows, expected = by_run(real_campaign.table(spec)), expected_of(real_data / name, "run")
    assert rows.keys() == expected.keys()
    for run, row in rows.items():
        assert row["rank_best"] <= row["rank"] <= row["rank_worst"]
        for measure, column in columns.items():
            wanted = pytest.approx(
                float(expected[run][column] or "nan"),
                abs=0.0051 if "published" in column else 1e-6,
                nan_ok=True,
            )
            assert float("nan" if row[measure] is None else row[measure]) == wanted, (run, measure)


@pytest.mark.slow
def test_tweeteval_as_one_zip_gives_its_overall_score(real_data, tmp_path):
    (spec,) = [block for block in blocks("docs/many-datasets.md", "toml") if 'id = "tweeteval"' in block]
    write("site/tasks/tweeteval.toml", spec.replace('"tweeteval/', f'"{real_data}/tweeteval/'))
    write("site/campaign.toml", '[[phases]]\nname = "main"\ntasks = ["tweeteval"]\npublic_share = 1\n')
    folder = real_data / "tweeteval"
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.glob("predictions/**/*.txt")}
    expected = {name: float(row["score"]) for name, row in expected_of(folder, "track").items()}
    with QuickSite(tmp_path / "site") as site:
        found = site.team().submit("main", {"all.zip": zipped(files)}, task="tweeteval")
        assert [part["state"] for part in found["parts"]] == ["accepted"] * 7, found
        assert site.leaderboard("main", "tweeteval/all").json()["rows"][0]["overall"] == 0.6517
        site.release("main", task="tweeteval")
        (row,) = site.leaderboard("main", "tweeteval/all").json()["rows"]
    assert {**row["scores"], "ALL": row["overall"]} == pytest.approx(expected, abs=1e-6)


def test_the_manuals_kind_gives_sigmorphons_published_values(real_campaign, real_data):
    (code,) = [block for block in blocks("docs/many-datasets.md", "python") if "class Segmentation" in block]
    (spec,) = [block for block in blocks("docs/many-datasets.md", "toml") if "Segmentation" in block]
    assert len(code.splitlines()) < 25
    write("segmentation.py", code)
    spec = write("spec.toml", spec)
    files = real_campaign.add(spec, real_data / "sigmorphon22/runs")
    assert files["valid"].all(), messages(files, "error")
    rows = by_run(real_campaign.table(spec, dataset="all", overall="mean"))
    expected = expected_of(real_data / "sigmorphon22", "system")
    assert rows.keys() == expected.keys() and len(rows) == 11
    for run, row in rows.items():
        assert row["rank_best"] <= row["rank"] <= row["rank_worst"]
        for language in ("ces", "eng", "mon"):
            assert row[language] == pytest.approx(float(expected[run][f"published_F_{language}"]), abs=1e-6)
