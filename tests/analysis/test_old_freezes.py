"""A freeze of store format 1 or 2 keeps the method that it was made with."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from statsmodels.stats.multitest import multipletests

from sharedtask import SharedTaskError
from shown import rows, shown
from support import spec, write


def freeze_in_format_2(campaign, default_test):
    campaign.freeze("old")
    path = Path("runs/.frozen/old/freeze.json")
    frozen = json.loads(path.read_text())
    del frozen["checksum"]
    for table in frozen["tables"]:
        assert table["scoring"].pop("method") == 2
        table["scoring"] |= {"format": 2, "default_test": default_test}
    write(path, json.dumps({**frozen, "format": 2}))


def test_its_arrows_letters_and_ranges_come_from_three_tests(campaign, places):
    freeze_in_format_2(campaign, "t")
    table = shown(at="old", reference="middle", all_pairs=True, measure="AP")
    scores = [1 / places[row["run"]] for row in table["rows"]]
    others = [row for row in table["rows"] if row["run"] != "middle"]
    p = [stats.ttest_rel(1 / places[row["run"]], 1 / places["middle"]).pvalue for row in others]
    assert [row["p_adjusted"] for row in others] == approx(list(multipletests(p, method="holm")[1]))
    assert table["all_pairs"] == shown(test="tukey", measure="AP")["all_pairs"]

    claims = list(itertools.permutations(range(8), 2))
    p = [stats.ttest_rel(scores[i], scores[j], alternative="greater").pvalue for i, j in claims]
    ahead = np.zeros((8, 8), dtype=int)
    ahead[tuple(np.transpose(claims))] = multipletests(p, method="holm")[0]
    expected = np.transpose([1 + ahead.sum(axis=0), 8 - ahead.sum(axis=1)]).tolist()
    assert [row["rank_range"] for row in table["rows"]] == expected
    with pytest.raises(SharedTaskError, match="keeps the method"):
        shown(at="old", reference="middle", family="reference")


def test_a_formula_keeps_its_randomisation_test(campaign):
    random = np.random.default_rng(0)
    gold = random.choice(list("abc"), 200)
    write("tasks/gold.txt", "\n".join(gold))
    task = spec("classification", ["macro-F1"], 'gold = "gold.txt"\nreference = "a"')
    runs = {name: np.where(random.random(200) < 0.7, gold, random.permutation(gold)) for name in "abc"}
    campaign.add(task, [write(f"{name}.txt", "\n".join(labels)) for name, labels in runs.items()])
    freeze_in_format_2(campaign, "randomisation")
    old, same, new = (
        [row["p_adjusted"] for row in rows(**options).values()]
        for options in ({"at": "old"}, {"test": "randomisation", "family": "reference"}, {})
    )
    assert old == same != new
