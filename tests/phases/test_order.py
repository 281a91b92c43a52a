"""An input whose order or ids predict its labels is not given out."""

import json
import random
from pathlib import Path

import pytest

from sharedtask import SharedTaskError
from sharedtask.phases.order import giveaway
from support import spec, write


def shuffled(size=200, classes="abc", seed=0):
    return random.Random(seed).choices(classes, k=size)


def numbers(size):
    return [str(number) for number in range(1, size + 1)]


def task(labels, ids=None, keys=""):
    ids = ids or [f"i{random.Random(row).getrandbits(40):x}" for row in range(len(labels))]
    rows = [
        f"{name},text {row} of the set,{label}"
        for row, (name, label) in enumerate(zip(ids, labels, strict=True))
    ]
    write("tasks/gold.csv", "\n".join(["id,text,label", *rows]))
    return spec("classification", ["accuracy"], f'gold = "gold.csv"\n{keys}')


@pytest.mark.parametrize(
    "labels",
    [
        sorted(shuffled()),
        sorted(shuffled(24, "ab")),
        ["a"] * 990 + ["b"] * 10,
        list("ab") * 50,
        list("abcdefghijklmnopq") * 20,
        sorted(shuffled(100)) + sorted(shuffled(100)),
        sorted(shuffled(3000, range(100))),
    ],
    ids=["sorted", "small", "rare", "in turns", "long turns", "two files", "many classes"],
)
def test_an_order_that_predicts_is_found(labels):
    assert giveaway(numbers(len(labels)), labels).by == "order"


@pytest.mark.parametrize(
    "form", ["{label}_{row}", "{row}-{label}", "img/{row}_{label}.png", "{code}{row:03}"]
)
def test_ids_that_predict_are_found(form):
    labels = shuffled()
    rows = random.Random(1).sample(range(200), 200)
    ids = [
        form.format(label=label, row=row, code=ord(label)) for row, label in zip(rows, labels, strict=True)
    ]
    assert giveaway(ids, labels).by == "ids"


@pytest.mark.parametrize("size", [4, 12, 20, 40, 100, 1000])
def test_a_random_order_passes_however_small(size):
    assert not any(giveaway(numbers(size), shuffled(size, "ab", seed)) for seed in range(4))


@pytest.mark.parametrize("name", ["stance", "emotion", "irony"])
def test_a_real_order_with_a_small_effect_passes(real_data, name):
    folder = real_data / "tweeteval/gold"
    paths = sorted([*folder.glob(f"{name}.txt"), *folder.glob(f"{name}/*.txt")])
    labels = [line for path in paths for line in path.read_text().split()]
    assert len(labels) > 700 and giveaway(numbers(len(labels)), labels) is None


def test_export_refuses_a_sorted_gold_and_shuffling_mends_it(campaign):
    labels = sorted(shuffled())
    with pytest.raises(SharedTaskError, match=r'the order of the input .* write order = "shuffle"'):
        campaign.export(task(labels), "public")
    assert not Path("public").exists()
    campaign.export(task(labels, keys='order = "shuffle"'), "public")
    items = [json.loads(line) for line in Path("public/all/test.jsonl").read_text().splitlines()]
    assert campaign.add("t", write("by-position.txt", "\n".join(labels)))["valid"].all()
    assert len(items) == 200 and campaign.table("t")["accuracy"][0] < 0.5
    campaign.export(task(labels, keys='order = "keep"'), "kept")


def test_telling_ids_are_mended_by_new_ones(campaign):
    labels = shuffled()
    ids = [f"{label}{row}" for row, label in enumerate(labels)]
    with pytest.raises(SharedTaskError, match='id_column = ""'):
        campaign.export(task(labels, ids, 'order = "shuffle"'), "public")
    campaign.export(task(labels, ids, 'order = "shuffle"\nid_column = ""'), "public")
    assert json.loads(Path("public/all/test.jsonl").read_text().splitlines()[0])["id"] == "1"


def test_an_input_that_teams_have_is_left_as_it_is_unless_it_was_refused_before(campaign):
    labels = sorted(shuffled())
    campaign.add(task(labels), write("theirs.txt", "\n".join(labels)), team="Red")
    campaign.export("t", "public")
    other = write("tasks/u.toml", Path("tasks/t.toml").read_text().replace('"t"', '"u"'))
    for _ in range(2):
        with pytest.raises(SharedTaskError, match="would give its labels away"):
            campaign.export(other, "again")
        campaign.add(other, "theirs.txt", team="Red")
