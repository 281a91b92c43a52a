"""`compare`, at the terminal and in Python."""

import json

import numpy as np
import pytest
from pytest import approx

from sharedtask import SharedTaskError
from shown import rows, shown
from support import cli, spec, write


def test_it_gives_the_tables_own_figures_and_the_units_that_each_run_wins(campaign, places):
    (found,) = campaign.compare("t", "POOR", "middle").to_dict("records")
    in_table = rows(reference="middle")["poor"]["comparisons"]["AP"]
    assert [found[key] for key in ("difference", "p", "p_adjusted")] == [
        in_table[key] for key in ("difference", "p", "p_adjusted")
    ]
    assert [found["low"], found["high"]] == in_table["interval"] and found["better"] is None
    gaps = 1 / places["poor"] - 1 / places["middle"]
    assert found["difference"] == approx(gaps.mean())
    assert sorted(map(int, found["units_won"])) == list(np.flatnonzero(gaps > 0))
    assert gaps[int(found["units_lost"][0])] == gaps.min()
    assert json.loads(cli("compare", "t", "poor", "middle", "--format", "json").stdout) == found
    text = cli("compare", "t", "poor", "middle").stdout
    assert "poor and middle cannot be told apart in AP" in text
    assert campaign.compare("t", "poor", "best")["verdict"][0].startswith(
        "best is significantly better than poor"
    )
    assert f"middle wins on {(gaps < 0).sum()} topics" in text


def test_units_that_give_the_truth_away_are_named_only_on_request(campaign):
    write("tasks/gold.csv", "id,label\nitem-one,x\nitem-two,y\n")
    task = spec("classification", ["macro-F1"], 'gold = "gold.csv"')
    campaign.add(task, [write("a", "x\nx\n"), write("b", "x\ny\n")])
    for form in ("terminal", "json"):
        text = cli("compare", "t", "a", "b", "--format", form).stdout
        assert "cannot be told apart" in text and "item-two" not in text
    assert campaign.compare("t", "a", "b", by_unit=True)["units_lost"][0] == ["item-two"]


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (("a", "bb"), {}, "no run 'bb'"),
        (("a", "b"), {"team": "a"}, "no run 'b'"),
        (("a", "A"), {}, "Name two runs"),
        (("a", "b"), {"reference": "c", "family": "reference"}, "neither of these runs"),
        (("a", "b"), {"dataset": "all"}, "one dataset"),
        (("a", "b"), {"measure": "Judged@5"}, "No test can compare"),
    ],
)
def test_what_cannot_be_compared_is_refused(campaign, add_runs, names, options, message):
    add_runs({"a": [1, 2], "b": [2, 3], "c": [3, 1]})
    with pytest.raises(SharedTaskError, match=message):
        campaign.compare("t", *names, **options)


def test_a_table_warns_where_one_unit_holds_most_of_a_differences_variance(campaign, add_runs):
    add_runs({"a": [1] + [10, 11] * 10, "b": [20] + [11, 10] * 10, "c": [2, 4, 9] * 7})
    warning = "One topic holds most of the variance of the difference between a and b (95%)."
    assert any(note.startswith(warning) for note in shown()["notes"])
    assert any(note.startswith(warning) for note in campaign.compare("t", "b", "a")["notes"][0])
    assert not any("variance" in note for note in campaign.compare("t", "b", "c")["notes"][0])
