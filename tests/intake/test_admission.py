"""`add`, `run` and `submit` store a run by the same rules."""

from pathlib import Path

import pytest

from sharedtask import SharedTaskError
from sharedtask.actions.submit import SubmitRequest, submit_files
from sharedtask.environment import open_campaign
from sharedtask.execution.workers import WorkerPool
from sharedtask.phases.settings import Membership
from sharedtask.store.files import now
from support import echo_spec, messages, program, track, write


def send(campaign, way, task, team, submission, answer="1"):
    """Why the run was refused, if it was."""
    if way == "add":
        return messages(campaign.add(task, write(f"{team}_{submission}", answer), team=team), "error")
    if way == "run":
        try:
            campaign.run(task, program("p", f"case.answer([{answer}])"), team=team, id=submission)
        except SharedTaskError as error:
            return str(error)
        return ""
    request = SubmitRequest(
        track=track(task),
        team=team,
        submission=submission,
        phase=Membership(),
        receipt="r",
        received=now(),
        offered=(),
    )
    with WorkerPool() as workers:
        return submit_files(open_campaign("runs"), workers, request, [write("run.txt", answer)]).message


@pytest.mark.parametrize("way", ["run", "submit"])
def test_another_team_with_the_same_joined_name_gets_a_suffix_and_keeps_it(campaign, way):
    task = echo_spec()
    assert not send(campaign, way, task, "A", "b_c", "1")
    assert not send(campaign, way, task, "A_b", "c", "2")
    assert not send(campaign, way, task, "A_b", "c", "2")
    rows = campaign.table(task)[["run", "team", "gain"]].values.tolist()
    assert rows == [["A_b_c+2", "A_b", 2], ["A_b_c", "A", 1]]


@pytest.mark.parametrize("way", ["add", "run", "submit"])
def test_the_cap_and_a_baselines_name_hold_for_every_way(campaign, way):
    program("tasks/Red_base", "case.answer([0])")
    task = echo_spec(top='max_runs_per_team = 1\nbaselines = ["Red_base"]')
    assert "belongs to a baseline" in send(campaign, way, task, "Red", "base")
    assert not send(campaign, way, task, "Red", "one")
    assert "the cap is 1" in send(campaign, way, task, "Red", "two")
    assert [path.name for path in Path("runs/t/d").glob("[!.]*")] == ["Red_one"]


def test_only_the_site_lets_a_file_follow_the_teams_program(campaign):
    task = echo_spec()
    assert not send(campaign, "run", task, "Red", "x", "1")
    assert "belongs to a program" in send(campaign, "add", task, "Red", "x", "2")
    assert not send(campaign, "submit", task, "Red", "x", "3")
    assert "belongs to a run file" in send(campaign, "run", task, "Red", "x", "4")
    assert list(campaign.table(task)["gain"]) == [3]
