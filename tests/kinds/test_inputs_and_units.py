"""What participants get of a table, which of its items count, and which stand together."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics

from quick_site import QuickSite
from sharedtask import Campaign, SharedTaskError
from support import ROOT, by_run, messages, write
from tables_of_items import csv_text, refusal, scored, task, zipped

DRAW = np.random.RandomState(0)
IDS = [f"i{number}" for number in DRAW.permutation(60)]
TRUTH = DRAW.randint(2, size=60)
GIVEN = np.where(DRAW.rand(60) < 0.7, TRUTH, 1 - TRUTH)
USAGE = np.array(["Public", "Private", "Private", "Ignored"] * 15)


def exported(campaign, spec):
    campaign.export(spec, "public")
    return [json.loads(line) for line in Path("public/all/test.jsonl").read_text().splitlines()]


def test_only_the_named_columns_reach_participants_and_baselines_practise_on_them(campaign):
    def pairs(ids):
        return csv_text(id=ids, first=["a b"] * 60, second=["c"] * 60, authors=["secret"] * 60, same=TRUTH)

    write("train.csv", pairs([f"t{name}" for name in IDS]))
    keys = 'train = "train.csv"\nlabel_column = "same"\ninput_columns = ["first", "second"]'
    spec = task("classification", ["accuracy"], keys, gold=pairs(IDS))
    assert exported(campaign, spec)[0] == {"id": IDS[0], "first": "a b", "second": "c"}
    assert not any("secret" in path.read_text() for path in Path("public").rglob("*.*"))
    practice = Campaign("theirs").run("public", ROOT / "baselines/classification/naive-bayes")
    assert list(practice["status"]) == ["ranked"]


def test_an_explanation_is_not_given_out_as_an_id(campaign):
    gold = csv_text(text=[f"text {name}" for name in IDS], label=TRUTH, why=[f"see {name}" for name in IDS])
    assert exported(campaign, task("classification", ["accuracy"], "", gold=gold))[0]["id"] == "1"


def test_a_folder_is_passed_on_as_it_is_unless_it_holds_the_gold(campaign):
    gold = csv_text(id=IDS, label=TRUTH)
    write("images/deep/one.png", b"\x89PNG")
    spec = task("classification", ["accuracy"], 'input = "images"', gold=gold)
    campaign.export(spec, "public")
    assert Path("public/all/images/deep/one.png").read_bytes() == b"\x89PNG"
    write("images/copy.csv", gold)
    with pytest.raises(SharedTaskError, match="is the gold"):
        campaign.export(spec, "again")


@pytest.mark.parametrize("column", ["label", "Usage"])
def test_the_labels_and_the_usage_cannot_be_input(campaign, column):
    keys = f'label_column = "label"\nusage_column = "Usage"\ninput_columns = ["{column}"]'
    spec = task("classification", ["accuracy"], keys, gold=csv_text(id=IDS, label=TRUTH, Usage=USAGE))
    with pytest.raises(SharedTaskError, match="give away"):
        campaign.export(spec, "public")


@pytest.mark.parametrize("keys", ["", 'usage_column = "Usage"'])
def test_kaggles_usage_column_is_the_share_and_ignored_items_are_answered_but_not_scored(tmp_path, keys):
    gold = csv_text(id=IDS, label=np.where(USAGE == "Ignored", "", TRUTH), Usage=USAGE)
    write("site/tasks/t.toml", task("classification", ["accuracy", "AUC"], keys, gold=gold).read_text())
    write("site/tasks/gold.csv", gold)
    write("site/campaign.toml", '[[phases]]\nname = "main"\ntasks = ["t"]\n')
    chances = (0.2 + 0.5 * GIVEN + np.arange(60) / 600).round(3)

    def expected(usage):
        rows = usage == USAGE
        both = {
            "accuracy": (TRUTH == GIVEN)[rows].mean(),
            "AUC": metrics.roc_auc_score(TRUTH[rows], chances[rows]),
        }
        return pytest.approx(both, abs=1e-4)

    with QuickSite(tmp_path / "site") as site:
        team = site.team()
        assert team.submit("main", csv_text(id=IDS, label=chances), task="t")["scores"] == expected("Public")
        assert team.submit("main", csv_text(id=IDS[:3], label=chances[:3]), task="t")["state"] == "invalid"
        site.release("main", task="t")
        assert site.leaderboard("main", "t").json()["rows"][0]["scores"] == expected("Private")
    assert len(exported(Campaign("other"), tmp_path / "t.toml")) == 60
    assert not any("Private" in path.read_text() for path in Path("public").rglob("*.*"))


def test_groups_change_the_tests_and_no_score(tmp_path):
    measures = ["accuracy", "macro-F1", "MCC", "QWK", "AUC", "Brier"]
    documents = ["long"] * 30 + [f"d{number // 10}" for number in range(30)]
    gold = csv_text(id=IDS, document=documents, label=TRUTH)
    runs = {"right": csv_text(id=IDS, label=TRUTH), "some": csv_text(id=IDS, label=GIVEN)}
    alone = scored(Campaign("alone"), task("classification", measures, "", gold=gold), **runs)
    grouped = scored(
        Campaign("grouped"), task("classification", measures, 'group_column = "document"', gold=gold), **runs
    )
    assert [grouped["some"][name] for name in measures] == pytest.approx(
        [alone["some"][name] for name in measures]
    )
    # Four documents can show nothing at the level of 5%.
    assert (alone["right"]["rank_worst"], grouped["right"]["rank_worst"]) == (1, 2)


def test_the_public_share_takes_whole_groups(tmp_path):
    # One item of each pair is right, so only whole pairs give exactly a half.
    ids, truth = [f"i{number}" for number in DRAW.permutation(200)], DRAW.randint(2, size=200)
    gold = csv_text(id=ids, label=truth, pair=np.arange(200) // 2)
    write(
        "site/tasks/t.toml",
        task("classification", ["accuracy"], 'group_column = "pair"', gold=gold).read_text(),
    )
    write("site/tasks/gold.csv", gold)
    write("site/campaign.toml", '[[phases]]\nname = "main"\ntasks = ["t"]\n')
    with QuickSite(tmp_path / "site") as site:
        found = site.team().submit("main", csv_text(id=ids, label=(truth + np.arange(200)) % 2), task="t")
        assert found["scores"] == {"accuracy": 0.5}
        assert "30 of 100 groups" in site.leaderboard("main", "t").text


def test_a_group_is_not_split_between_the_shares(campaign):
    gold = csv_text(id=IDS, label=TRUTH, Usage=USAGE, document=["one"] * 60)
    with pytest.raises(SharedTaskError, match="both Public and Private"):
        campaign.export(
            task("classification", ["accuracy"], 'group_column = "document"', gold=gold), "public"
        )


def lines(labels):
    return "".join(f"{label}\n" for label in labels)


def test_several_files_are_scored_as_one_and_a_folder_answers_them(campaign):
    write("gold/a.txt", lines(TRUTH[:20]))
    write("gold/b.txt", lines(TRUTH[20:]))
    spec = task("classification", ["macro-F1"], 'gold = ["gold/b.txt", "gold/a.txt"]')
    parts = {"a.txt": lines(GIVEN[:20]), "B.csv": csv_text(label=GIVEN[20:])}
    for name, content in parts.items():
        write(f"folder/{name}", content)
    sent = [
        "folder",
        write("packed.zip", zipped(parts)),
        write("whole.txt", lines([*GIVEN[20:], *GIVEN[:20]])),
    ]
    files = campaign.add(spec, sent)
    assert files["valid"].all(), messages(files)
    scores = {run: row["macro-F1"] for run, row in by_run(campaign.table(spec)).items()}
    assert scores == dict.fromkeys(
        ("folder", "packed", "whole"), pytest.approx(metrics.f1_score(TRUTH, GIVEN, average="macro"))
    )
    assert "no file for b" in messages(campaign.add(spec, write("half/a.txt", parts["a.txt"]).parent))
    assert "in a.txt, the file has 40 rows" in refusal(
        campaign, spec, zipped({"a.txt": lines(GIVEN[20:]), "b.txt": lines(GIVEN[20:])})
    )
    assert exported(campaign, spec)[0]["file"] == "b"
    assert campaign.validate("public", "folder")["valid"].all()
