"""Types Q and H through the server, against the loopback stand-in for D-Wave's service."""

import json
from contextlib import chdir

import pytest

from dwave_mock import TOKEN
from live_site import Site
from sharedtask import Campaign
from support import cli, program, quick_spec, snapshot, wait_until, write

SETTINGS = """
annealers = ["S", "Q", "H"]
[[phases]]
name = "open"
tasks = ["t"]
"""
PROBLEM = {"vartype": "SPIN", "linear": [1] * 4, "quadratic": [[0, 1, 1]], "parameters": {"num_reads": 10}}
USES_THE_CHIP = """
import dimod
from dwave.system import DWaveSampler, EmbeddingComposite
chip = DWaveSampler()
assert chip.properties["num_reads_range"] == [1, 10000] and len(chip.nodelist) == 40
bqm = dimod.generators.ran_r(1, 4).relabel_variables(dict(enumerate("abcd")))
found = EmbeddingComposite(chip).sample(bqm, num_reads=10, return_embedding=True)
assert list(found.record.chain_break_fraction) == [0]
assert set(found.info["embedding_context"]["embedding"]) == set("abcd")
case.answer([1])
"""


@pytest.fixture
def team(cloud, tmp_path):
    write(tmp_path / "campaign/campaign.toml", SETTINGS)
    with chdir(tmp_path / "campaign"):
        Campaign().export(quick_spec("qpu_seconds = 5"), tmp_path / "public")
    with Site(tmp_path / "campaign") as site:
        yield site.teams("Red")[0]


def ask(team, kind, what="sample"):
    query = {"task": "t", "type": kind, "ask": what}
    sent = team.site.http.post("/api/v1/problems", params=query, json=PROBLEM, headers=team.headers)

    def ended():
        found = team.get(f"problems/{sent.json()['id']}").json()
        return found["state"] not in ("queued", "running") and found

    return wait_until(ended)


def qpu_seconds_left(team):
    (quota,) = (quota for quota in team.get("me").json()["quotas"] if quota["name"] == "QPU time")
    return quota["seconds_left"]


def row_citing(team, problem):
    team.submit("open", {"t_QA_x_x.txt": f"1\n['{problem['problem_id']}']"}, task="t")
    (row,) = json.loads(team.site.command("table", "t", "--format", "json").stdout)["rows"]
    return row["type"], row["annealing"], row["annealing_us"], row["flags"]


def test_a_program_without_a_token_uses_the_qpu_and_every_type_tells_its_clique(team, cloud):
    clique = ask(team, "S", "clique")["result"]
    assert clique["largest_clique"] < 40 and ask(team, "Q", "clique")["result"] == clique

    variables = {"SHAREDTASK_SERVER": team.site.url, "SHAREDTASK_TOKEN": team.token, "DWAVE_API_TOKEN": ""}
    cli("try", "public", program("p", USES_THE_CHIP), "--real-input", **variables)
    (problem,) = team.get("problems").json()
    assert len(cloud.problems) == 1 and qpu_seconds_left(team) == pytest.approx(5 - 0.0159, abs=0.001)
    assert row_citing(team, problem) == ("Q", "measured", 15970, [])
    assert not any(TOKEN.encode() in content for content in snapshot(team.site.root).values())

    # What a run at the terminal leaves, when it meets a smaller chip.
    write(team.site.root / "runs/t/.largest-clique", "3")
    assert [ask(team, kind, "clique")["result"] for kind in "SQ"] == 2 * [{"largest_clique": 3}]


@pytest.mark.slow
def test_the_hybrid_solver_is_described_charged_and_not_sent_what_the_quota_cannot_pay(team, cloud):
    assert ask(team, "H", "properties")["result"]["properties"]["minimum_time_limit"][0] == [1, 3]
    problem = ask(team, "H")
    assert problem["result"]["samples"] == [[1, 1, 1, 1]]
    assert "quota qpu_seconds is 5 s" in ask(team, "H")["message"]
    assert len(cloud.problems) == 1 and qpu_seconds_left(team) == pytest.approx(2.01)
    assert row_citing(team, problem) == ("H", "measured", 2_990_000, [])
