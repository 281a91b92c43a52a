"""The server's annealer, and the run files that cite its problems."""

import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from live_site import Site, new_database, text_of
from sharedtask import Campaign
from support import FIXTURES, cli, messages, program, quick_spec, serving, spec, wait_until, write

SETTINGS = """
annealers = ["S", "E"]
[limits]
annealing_problem_seconds = 900
[[phases]]
name = "open"
tasks = ["t", "small"]
closes = 2100-01-01T00:00:00Z
"""
# Its lowest energy is -2, where only the second variable is 1.
PAIR = {"vartype": "BINARY", "linear": [-1, -2], "quadratic": [[0, 1, 4]], "parameters": {"num_reads": 5}}
OTHER = PAIR | {"linear": [-3, -2]}
ENDLESS = {"vartype": "SPIN", "linear": [1] * 500, "parameters": {"num_reads": 1000, "num_sweeps": 10**6}}


@pytest.fixture(scope="module", params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def site(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("campaign")
    with chdir(root):
        quick_spec()
        budget = "[budget]\nannealing_seconds = 0.3"
        spec("ranking-features", ["nDCG@10"], 'embedded = "digits"', tables=budget, name="small")
        write("campaign.toml", SETTINGS)
        Campaign().export("t", "public")
    with new_database(request.param) as database, Site(root, **database) as site:
        yield site


def post(team, problem, key=None, **query):
    return team.site.http.post(
        "/api/v1/problems",
        params={"task": "t", **query},
        content=problem if isinstance(problem, bytes) else json.dumps(problem),
        headers=team.headers | ({"Idempotency-Key": key} if key else {}),
    )


def reaching(team, sent, states=("accepted", "invalid", "error")):
    assert sent.status_code == 202, sent.text

    def reached():
        found = team.get(f"problems/{sent.json()['id']}").json()
        return found["state"] in states and found

    return wait_until(reached)


def solve(team, problem=PAIR, **query):
    return reaching(team, post(team, problem, **query))


def spent(team):
    (quota,) = (quota for quota in team.get("me").json()["quotas"] if quota["task"] == "t")
    return 14400 - quota["seconds_left"]


def submit(team, name, run_id, *problems):
    content = f"1\n2\n{[problem['problem_id'] for problem in problems]}"
    found = team.submit("open", {name: content}, task="t", id=run_id)
    assert found["state"] == "accepted", found
    return found


def table(site):
    found = json.loads(site.command("table", "t", "--format", "json").stdout)
    return {row["run"]: row for row in found["rows"]}, {twin["run"]: twin for twin in found["twins"]}


def variables(team, server=None):
    return {"SHAREDTASK_SERVER": server or team.site.url, "SHAREDTASK_TOKEN": team.token}


def test_a_notebook_anneals_on_the_server_and_its_run_stands_beside_its_twin(site):
    (team,) = site.teams("Red")
    shutil.copy(FIXTURES / "feature_selection.ipynb", "mine.ipynb")
    scripts = Path(sys.executable).parent
    jupyter = dict.fromkeys(("JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "IPYTHONDIR"), str(Path.cwd()))
    environment = variables(team) | jupyter | {"PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}"}
    done = cli(
        "try", site.root / "public", "--real-input", "--", "jupyter-execute", "mine.ipynb", **environment
    )
    assert "asked for annealer Q, and the server uses E" in done.stderr
    assert "t_d_SA_Red_mi.txt: valid" in done.stdout and "t_d_QA_Red_mi.txt: valid" in done.stdout

    rows, twins = table(site)
    problems = {problem["type"]: problem for problem in team.get("problems").json()}
    for name, kind in (("SA_Red_mi", "S"), ("QA_Red_mi", "E")):
        row = rows[name]
        assert (row["type"], row["annealing"], row["flags"], row["size"]) == (kind, "measured", [], 10)
        assert row["annealing_us"] == round(problems[kind]["time_us"]) > 0
    twin = twins["QA_Red_mi"]
    assert (twin["twin"], twin["same_qubo"]) == ("SA_Red_mi", True)
    assert twin["time_ratio"] == pytest.approx(problems["E"]["time_us"] / problems["S"]["time_us"])
    page = text_of(site.http.get("/leaderboards/open/t/d?runs=all"))
    assert f"{problems['E']['time_us']:,.0f} {problems['S']['time_us']:,.0f}" in page


def test_a_problem_is_solved_charged_and_listed(site):
    team = site.team()
    found = solve(team, PAIR | {"parameters": {"num_reads": 5, "label": "<b>mine", "colour": 1}})
    result = found["result"]
    assert min(zip(result["energies"], result["samples"], strict=True)) == (-2, [0, 1])
    assert result["info"]["problem_id"] == found["problem_id"] and "beta_range" in result["info"]
    assert "ignored these parameters: colour" in result["warnings"][0]
    assert found["charged_us"] > 0 and spent(team) == pytest.approx(found["charged_us"] / 1e6, abs=0.001)
    assert solve(team, b"", ask="clique")["result"] == {"largest_clique": 180}
    assert [each["id"] for each in team.get("problems").json()] == [found["id"]]
    for shown in (team.member().read("/team"), cli("status", **variables(team)).stdout):
        assert found["problem_id"] in shown and "<b>mine" in shown and "of annealing" in shown


def test_a_retry_after_a_lost_connection_is_charged_once(site):
    team, posts = site.team(), []

    class LosesTheFirstAnswer(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            answer = site.http.request(self.command, self.path, content=body, headers=dict(self.headers))
            if "ask=sample" in self.path:
                posts.append(answer.json()["id"])
                if len(posts) == 1:
                    return
            self.send_response(answer.status_code)
            self.end_headers()
            self.wfile.write(answer.content)

        do_GET = do_POST = relay

    code = """
    import dimod
    from sharedtask.participant.annealer import Annealer
    Annealer().sample(dimod.generators.ran_r(1, 30), num_reads=50)
    case.answer([1])
    """
    with serving(LosesTheFirstAnswer) as address:
        cli("try", site.root / "public", program("p", code), "--real-input", **variables(team, address))
    (problem,) = team.get("problems").json()
    assert posts == [problem["id"], problem["id"]] and problem["charged_us"] > 2000
    assert spent(team) == pytest.approx(problem["charged_us"] / 1e6, abs=0.001)


def test_requests_with_one_key_at_one_time_are_one_problem(site):
    team = site.team()
    with ThreadPoolExecutor(6) as threads:
        answers = list(threads.map(lambda _: post(team, PAIR, key="same"), range(6)))
    assert {answer.json()["id"] for answer in answers} == {each["id"] for each in team.get("problems").json()}
    assert len(team.get("problems").json()) == 1


def test_the_table_measures_own_ids_flags_others_and_pairs_by_qubo(site):
    team, rival = site.team(), site.team()
    simulated, other, emulated = solve(team), solve(team, OTHER), solve(team, type="E")
    second = solve(team, OTHER)
    runs = {
        "twin": submit(team, "t_QA_x_x.txt", "b", simulated),
        "same id": submit(team, "t_SA_x_x.txt", "a", other, second),
        "emulated": submit(team, "t_QA_x_x.txt", "a", emulated),
        "partly": submit(team, "t_SA_x_x.txt", "c", other, {"problem_id": "SA-7"}),
        "rival's": submit(rival, "t_SA_x_x.txt", "a", simulated),
    }
    rows, twins = table(site)
    facts = {key: (rows[run["run"]]["annealing_us"], rows[run["run"]]["flags"]) for key, run in runs.items()}
    assert facts == {
        "twin": (round(simulated["time_us"]), []),
        "same id": (round(other["time_us"] + second["time_us"]), ["shared-problem"]),
        "emulated": (round(emulated["time_us"]), []),
        "partly": (None, ["declared", "unknown-problem", "shared-problem"]),
        "rival's": (None, ["declared", "unknown-problem"]),
    }
    assert twins[runs["emulated"]["run"]]["twin"] == runs["twin"]["run"]
    assert "solved for this team" in runs["rival's"]["problems"][0]["message"]
    assert "with annealer S" in runs["twin"]["problems"][0]["message"]


@pytest.mark.parametrize(("annealers", "flagged"), [('["S"]', True), ("[]", False)])
def test_foreign_ids_are_flagged_only_where_the_server_offers_an_annealer(site, annealers, flagged):
    with site.edited('["S", "E"]', annealers):
        found = site.team().submit("open", {"small_SA_x_x.txt": "1\n['SA-7']"}, task="small")
    rows = json.loads(site.command("table", "small", "--format", "json").stdout)["rows"]
    (flags,) = (row["flags"] for row in rows if row["run"] == found["run"])
    assert ("unknown-problem" in flags, bool(found["problems"])) == (flagged, flagged)


def test_a_file_added_at_the_terminal_is_measured_too(site):
    team = site.team()
    problem = solve(team)
    file = write(f"t_d_SA_{team.name}_mail.txt", f"3\n['{problem['problem_id'].lower()}']")
    with chdir(site.root):
        assert messages(Campaign().add("t", file)) == ""
    assert table(site)[0][file.stem]["annealing_us"] == round(problem["time_us"])


@pytest.mark.parametrize(
    ("problem", "said"),
    [
        (b"", "Invalid JSON"),
        (b'{"vartype": "SPIN", "linear": [NaN]}', "linear.0"),
        (PAIR | {"quadratic": [[0, 2, 1]]}, "does not join two of the variables"),
        (PAIR | {"lin\0ear": []}, "Extra inputs"),
        (PAIR | {"parameters": {"num_reads": 0}}, "num_reads"),
        (ENDLESS | {"parameters": {"num_reads": 10**5}}, "fewer reads"),
    ],
)
def test_a_bad_problem_is_refused_and_costs_nothing(site, problem, said):
    team = site.team()
    found = solve(team, problem)
    assert (found["state"], found["problem_id"], spent(team)) == ("invalid", None, 0)
    assert said in found["message"]


def test_what_the_organiser_does_not_allow_is_refused(site):
    team = site.team()
    assert "Choose from: S, E" in post(team, PAIR, type="Q").json()["detail"]
    assert post(team, PAIR, task="none").status_code == 404
    assert post(team, bytes(50 * 10**6 + 1)).status_code == 413
    with site.edited("2100", "2020"):
        assert "closed" in post(team, PAIR).json()["detail"]
    with site.edited('annealers = ["S", "E"]', ""):
        assert team.get("me").json()["annealers"] == ["S"]
    assert team.get("problems").json() == []


def test_the_quota_and_the_time_limit_stop_a_problem(site):
    team = site.team()
    assert "quota annealing_seconds is 0.3 s" in solve(team, ENDLESS, task="small")["message"]
    assert solve(team, task="small")["state"] == "invalid"
    with site.edited("= 900", "= 0.5"):
        assert "at most 0.5 s" in solve(team, ENDLESS)["message"]
    assert solve(team)["state"] == "accepted"


def test_teams_take_turns_and_a_problem_is_not_solved_again_after_a_crash(site):
    team, rival = site.team(), site.team()
    running = post(team, ENDLESS)
    reaching(team, running, ["running"])
    waiting = [post(team, PAIR) for _ in range(99)]
    assert post(team, PAIR).status_code == 429
    latecomer = post(rival, PAIR)
    (worker,) = site.processes("annealer")
    worker.kill()
    assert "Send it again" in reaching(team, running)["message"]
    assert reaching(rival, latecomer)["state"] == "accepted"
    assert team.get(f"problems/{waiting[-1].json()['id']}").json()["state"] == "queued"
    assert reaching(team, waiting[-1])["state"] == "accepted"


def test_a_result_is_kept_for_a_day_and_its_id_for_good(site):
    team = site.team()
    problem = solve(team)
    os.utime(site.root / f"server/problems/{problem['id']}.result.json", (0, 0))
    site.processes("annealer")[0].kill()
    wait_until(lambda: "is gone" in team.get(f"problems/{problem['id']}").json()["message"])
    assert submit(team, "t_SA_x_x.txt", "late", problem)["problems"] == []
