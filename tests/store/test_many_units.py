"""With many units, scores are stored as arrays, and the units' names once for the table."""

import io
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from sharedtask.model.by_unit import ByUnit
from sharedtask.model.counts import Counts
from sharedtask.model.records import Scores
from sharedtask.model.units import FEW_UNITS

ITEMS = FEW_UNITS + 200
RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.integers(4, size=ITEMS)
RUNS = {name: np.where(RANDOM.random(ITEMS) < 0.7, TRUTH, 0) for name in ("a", "b")}


def written(name, labels, rows):
    Path(name).write_text("id,label\n" + "".join(f"é{row},{labels[row]}\n" for row in rows), encoding="utf-8")
    return name


@pytest.fixture
def added(campaign):
    written("gold.csv", TRUTH, range(ITEMS))
    Path("t.toml").write_text(
        'id = "t"\nkind = "classification"\nmeasures = ["accuracy", "macro-F1"]\n'
        '[datasets.d]\ngold = "gold.csv"\n'
    )
    files = [written(f"{name}.csv", given, RANDOM.permutation(ITEMS)) for name, given in RUNS.items()]
    campaign.add("t.toml", files)
    return campaign


def assert_right(table):
    for name, given in RUNS.items():
        found, pair = table.set_index("run").loc[name], (TRUTH, given)
        assert found["accuracy"] == pytest.approx(metrics.accuracy_score(*pair), abs=1e-14)
        assert found["macro-F1"] == pytest.approx(metrics.f1_score(*pair, average="macro"), abs=1e-14)


def test_the_names_are_stored_once_and_a_freeze_has_its_own(added):
    (names,) = Path("runs/t/d/.units").iterdir()
    assert all(path.stat().st_size < 6000 for path in Path("runs").glob("t/d/*/scores/*"))
    assert_right(added.table("t.toml"))
    added.freeze("final")
    names.unlink()
    assert_right(added.table("t.toml", at="final"))


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_text('["x"]')])
def test_names_that_are_lost_or_changed_are_made_again(added, harm):
    (names,) = Path("runs/t/d/.units").iterdir()
    before = names.read_bytes()
    harm(names)
    in_another_process("table", "t.toml")
    assert names.read_bytes() == before


def test_an_archive_by_unit_gives_tables_without_the_data(added):
    added.archive("results", by_unit=True)
    Path("gold.csv").unlink()
    shown = in_another_process(
        "table", "t.toml", "--runs", "results", "--test", "bootstrap", "--format", "csv"
    )
    assert_right(pd.read_csv(io.StringIO(shown)))


def in_another_process(*arguments):
    """Which has no names in memory."""
    command = [Path(sys.executable).with_name("sharedtask"), *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


@pytest.mark.parametrize("size", [0, 3, ITEMS])
def test_values_read_like_the_dict_that_they_came_from(size):
    values = {f"u{place}": None if place % 3 == 1 else RANDOM.normal() for place in range(size)}
    scores = Scores(
        values={"m": values}, counts={"c": Counts.of({unit: {"n": len(unit)} for unit in values})}
    )
    for copy in (Scores.model_validate_json(scores.model_dump_json()), pickle.loads(pickle.dumps(scores))):
        assert copy == scores
        assert list(copy.values["m"].items()) == list(values.items())
        assert {unit: copy.values["m"][unit] for unit in copy.values["m"]} == values
    assert ByUnit.of(values).only({"u1", "u2", "v"}) == {u: v for u, v in values.items() if u in ("u1", "u2")}
