"""Phases at the terminal and in Python, with no server."""

import json
from pathlib import Path

import pytest

from sharedtask import SharedTaskError
from support import by_run, cli, trec_spec, write

SETTINGS = """
[[phases]]
name = "final"
tasks = ["t/d"]
scores = "blind"
public_share = 0.3

[[phases]]
name = "dev"
tasks = ["T"]
public_share = 0.3
"""


def run_file(name, right):
    """Topics 0 to 9, of which those in `right` have their one relevant document."""
    return write(f"{name}.txt", "".join(f"{t} Q0 {'a' if t in right else 'b'} 1 1 x\n" for t in range(10)))


@pytest.fixture
def task():
    write("campaign.toml", SETTINGS)
    return trec_spec("".join(f"{topic} 0 a 1\n" for topic in range(10)), top="max_runs_per_team = 1")


def test_one_name_in_two_phases_is_two_runs_and_each_phase_has_its_own_cap(campaign, task):
    campaign.add(task, run_file("mine", range(10)), team="Red")
    added = campaign.add(task, run_file("mine", []), team="Red", phase="DEV")
    assert list(added["run"]) == ["mine+dev"] and added["valid"].all()
    assert {run: row["AP"] for run, row in by_run(campaign.table(task, unreleased=True)).items()} == {
        "mine": 1,
        "mine+dev": 0,
    }
    assert list(campaign.table(task, phase="final", unreleased=True)["run"]) == ["mine"]
    assert json.loads(Path("runs/t/d/mine/run.json").read_text())["phase"] == "final"


def test_a_run_from_before_the_phases_belongs_to_the_strictest(campaign, task):
    write("campaign.toml", "")
    campaign.add(task, run_file("early", [1]), team="Red")
    write("campaign.toml", SETTINGS)
    campaign.add(task, run_file("later", [1]), team="Blue", phase="dev")
    assert list(campaign.table(task, phase="final", unreleased=True)["run"]) == ["early"]
    assert list(campaign.table(task, phase="dev")["run"]) == ["later"]


def test_a_phases_table_uses_the_public_share_and_its_freeze_the_rest(campaign, task):
    right = {0, 1, 2, 3, 4}
    campaign.add(task, run_file("half", right), team="Red")
    campaign.add(task, run_file("rival", right), team="Red", phase="dev")
    public = set(campaign.scores(task, phase="dev")["unit"].astype(int))
    campaign.freeze("end", phase="final")
    assert (
        len(public) == 3
        and set(campaign.scores(task, at="end", unreleased=True)["unit"].astype(int))
        == set(range(10)) - public
    )
    assert by_run(campaign.table(task, phase="dev"))["rival"]["AP"] == pytest.approx(len(right & public) / 3)
    frozen = by_run(campaign.table(task, at="end", unreleased=True))
    assert list(frozen) == ["half"] and frozen["half"]["AP"] == pytest.approx(len(right - public) / 7)
    assert by_run(campaign.table(task, phase="dev"))["rival"]["flags"] == ""
    assert "rival" not in campaign.report("site", phase="final", unreleased=True).read_text()


def test_a_phase_that_is_unknown_or_lacks_the_table_is_refused(campaign, task):
    with pytest.raises(SharedTaskError, match="Choose from: final, dev"):
        campaign.add(task, run_file("a", []), team="Red", phase="test")
    write("campaign.toml", SETTINGS.replace('"T"', '"1A"'))
    with pytest.raises(SharedTaskError, match="'dev' does not have task t on d"):
        campaign.add(task, run_file("a", []), team="Red", phase="dev")


@pytest.mark.parametrize(
    "closes", ["2027-04-30", "2027-04-30T12:00:00", '"30/04/2027"', '"2027-04-30 12:00"']
)
def test_a_deadline_without_an_offset_is_an_error_with_its_line(campaign, task, closes):
    write("campaign.toml", f"{SETTINGS}closes = {closes}\n")
    with pytest.raises(
        SharedTaskError, match=r"campaign.toml:12: phases.closes: .* 2027-04-30T23:59:59-12:00"
    ):
        campaign.add(task, run_file("a", []), team="Red")


def test_a_correction_of_the_truth_moves_no_unit_into_or_out_of_the_public_share(campaign, task):
    campaign.add(task, run_file("mine", []), team="Red", phase="dev")
    public = set(campaign.scores(task, phase="dev")["unit"])
    dropped = min(public)
    write("tasks/qrels.txt", "".join(f"{topic} 0 a 1\n" for topic in range(10) if str(topic) != dropped))
    assert set(campaign.scores(task, phase="dev")["unit"]) == public - {dropped}


def test_a_smaller_share_lies_within_a_larger_one(campaign, task):
    write("campaign.toml", SETTINGS.replace("0.3", "0.99"))
    campaign.add(task, run_file("mine", []), team="Red", phase="dev")
    shares = [set(campaign.scores(task, phase="dev")["unit"])]
    for share in (0.55, 0.3, 0.01):
        write("campaign.toml", SETTINGS.replace("0.3", str(share)))
        cli("confirm", "--yes")
        shares.insert(0, set(campaign.scores(task, phase="dev")["unit"]))
    assert list(map(len, shares)) == [1, 3, 6, 9] and shares[0] < shares[1] < shares[2] < shares[3]
