"""A task that is not about annealing meets no annealer, unless its program or its organiser asks for one."""

import json
from pathlib import Path

import pytest

from live_site import Site, toy_campaign
from sharedtask.quantumclef.annealing.tasks import anneals
from support import (
    cli,
    echo_spec,
    program,
    quick_spec,
    spec,
    stored_run,
    table_json,
    track,
    wait_until,
    write,
)

COLUMNS = {"type", "annealing_us", "annealing", "annealing_clock"}
ANNEALING = """
import dimod
from sharedtask.participant.annealer import Annealer
Annealer().sample(dimod.BQM({0: 1}, {}, 0, "BINARY"), num_reads=1)
case.answer([2])
"""
PROBLEM = {"vartype": "BINARY", "linear": [-1], "parameters": {"num_reads": 1}}


def test_a_program_that_does_not_anneal_leaves_no_trace_of_the_annealer(campaign):
    task = echo_spec()
    campaign.run(task, program("p", "import os\ncase.answer([int(os.path.exists('/config/workspace'))])"))
    campaign.add(task, write("file", "0"))
    table = campaign.table(task)
    assert list(table["gain"]) == [0, 0] and not COLUMNS & set(table)
    assert "anneal" not in cli("table", task, "--format", "csv").stdout
    for name in ("local_p", "file"):
        assert "ledger" not in json.dumps(stored_run(name)) and "annealer" not in stored_run(name)
    assert not list(Path("runs").rglob(".annealing*"))
    assert {table_json(task)["rows"][0][field] for field in COLUMNS} == {None}


def test_a_program_of_any_task_may_still_anneal(campaign):
    row = campaign.run(echo_spec(), program("p", ANNEALING)).iloc[0]
    assert (row["gain"], row["type"], row["annealing"]) == (2, "S", "measured")


def test_the_labs_tables_keep_their_columns_though_no_run_has_annealed(campaign):
    task = quick_spec()
    campaign.add(task, write("plain", "1\n2\n"))
    assert set(campaign.table(task)) >= COLUMNS


@pytest.mark.parametrize(
    ("kind", "budget", "expected"),
    [
        ("trec-run", "", False),
        ("trec-run", "annealing_seconds = 14400\nqpu_seconds = 120", False),
        ("trec-run", "annealing_seconds = 0", False),
        ("trec-run", "annealing_seconds = 60", True),
        ("echo.py:Echo", "annealing_seconds = 14400", True),
    ],
)
def test_a_budget_makes_an_annealing_task(kind, budget, expected):
    echo_spec()
    dataset = 'qrels = "qrels.txt"' if kind == "trec-run" else ""
    assert anneals(track(spec(kind, ["AP"], dataset, tables=f"[budget]\n{budget}")).task) is expected


def test_a_site_has_no_annealer_until_its_organiser_asks_for_one(tmp_path):
    root = toy_campaign(tmp_path / "site", {"dev": 'accepts = ["file", "program"]'})
    with Site(root) as site:
        (team,) = site.teams("Red")

        def send():
            return site.http.post("/api/v1/problems?task=toy", json=PROBLEM, headers=team.headers)

        assert team.submit("dev")["state"] == "accepted"
        me = team.get("me").json()
        status = site.command("status", SHAREDTASK_SERVER=site.url, SHAREDTASK_TOKEN=team.token).stdout
        assert (me["annealers"], me["quotas"], send().status_code) == ([], [], 403)
        assert "anneal" not in (team.member().read("/team") + status).lower()
        assert not site.processes("annealer")

        with site.edited("title =", 'annealers = ["S"]\ntitle ='):
            wait_until(lambda: site.processes("annealer") and team.get("me").json()["annealers"])
            sent = send().json()["id"]
            wait_until(lambda: team.get(f"problems/{sent}").json()["state"] == "accepted")
            assert "seconds of annealing are left" in team.member().read("/team")
