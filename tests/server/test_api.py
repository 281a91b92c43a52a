"""The API of a real server, on each database."""

import gzip
import hashlib
import http.client
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from live_site import Site, answer, answering, new_database, shell_program, toy_campaign, zipped
from support import wait_until, write

PHASES = {
    "free": 'accepts = ["file", "program"]',
    "second": 'tasks = ["toy/free"]',
    "board": "",
    "daily": "per_day = 3",
    "capped": "total = 2",
    "timed": "closes = 2100-01-01T00:00:00Z",
    "past": "closes = 2001-01-01T23:59:59-12:00",
    "future": "opens = 2100-01-01T00:00:00Z",
}
LIMITS = 'registration = "open"\n[limits]\nupload = "1 MB"\nfailures_per_hour = 6\n'


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def site(request, tmp_path_factory):
    root = toy_campaign(tmp_path_factory.mktemp("campaign"), PHASES, LIMITS)
    with new_database(request.param) as variables, Site(root, **variables) as site:
        assert (root / "server/database.sqlite3").exists() == (request.param == "sqlite")
        yield site


@pytest.fixture
def team(site):
    return site.team()


def test_a_file_gets_a_receipt_and_then_its_score(team):
    before, content = datetime.now(UTC), answer(15)
    response = team.post("free", content, id="first")
    receipt = response.json()
    assert (response.status_code, receipt["state"]) == (202, "queued")
    assert receipt["sha256"] == hashlib.sha256(content.encode()).hexdigest()
    assert (
        before - timedelta(seconds=0.001) <= datetime.fromisoformat(receipt["received"]) <= datetime.now(UTC)
    )
    found = team.ended(receipt["id"])
    assert (found["state"], found["run"], found["scores"]) == (
        "accepted",
        f"{team.name}_first",
        {"right": 0.75},
    )
    assert team.get("submissions").json() == [found]


def test_packed_files_and_windows_files_score_as_plain_ones(team):
    content = answer(5).encode()
    for files in ({"a.txt.gz": gzip.compress(content)}, {"a.zip": zipped({"out/a.txt": content})}):
        assert team.submit("free", files)["scores"] == {"right": 0.25}
    assert team.submit("free", {"é ü.txt": b"\xef\xbb\xbf" + content})["scores"] == {"right": 0.25}


def test_each_problem_has_its_file_and_line(team):
    found = team.submit(
        "free", {"mine.txt": answer().replace("TRUTH2\n", "!two\n").replace("TRUTH4\n", "?4\n")}
    )
    assert (found["state"], found["run"], found["scores"]) == ("invalid", None, None)
    assert found["problems"] == [
        {"file": "mine.txt", "severity": "error", "line": 3, "message": "!two is no word."},
        {"file": "mine.txt", "severity": "warning", "line": 5, "message": "?4 is doubtful."},
    ]


def test_a_submission_is_one_run(team):
    found = team.submit("free", {"a.txt": answer(), "b.txt": answer(3)})
    assert found["state"] == "invalid" and "Send each run by itself" in found["message"]
    hashes = [hashlib.sha256(content.encode()).hexdigest() for content in (answer(), answer(3))]
    assert found["sha256"] == hashlib.sha256(f"{hashes[0]}  a.txt\n{hashes[1]}  b.txt\n".encode()).hexdigest()


def test_a_repeated_key_gives_the_first_receipt_even_past_the_limit(site, team):
    with ThreadPoolExecutor(8) as pool:
        receipts = set(pool.map(lambda _: team.send("capped", key="same"), range(8)))
    team.send("capped")
    assert {team.send("capped", answer(1), key="same")} == receipts
    assert len(team.get("submissions").json()) == 2
    assert site.team().send("capped", key="same") not in receipts


@pytest.mark.parametrize(("phase", "allowed"), [("daily", 3), ("capped", 2)])
def test_limits_hold_under_simultaneous_requests(team, phase, allowed):
    with ThreadPoolExecutor(16) as pool:
        responses = list(pool.map(lambda _: team.post(phase), range(16)))
    assert sorted(response.status_code for response in responses) == [202] * allowed + [429] * (16 - allowed)
    assert 0 in (team.limit(phase)["left_today"], team.limit(phase)["left_total"])


def test_only_accepted_submissions_count_and_withdrawing_refunds_nothing(site, team):
    assert team.submit("capped", "!")["state"] == "invalid"
    assert team.submit("capped", answer(order=f"raise {site.root}/never"))["state"] == "error"
    assert team.submit("capped", route="checks")["state"] == "accepted"
    assert team.limit("capped")["left_total"] == 2
    accepted = team.submit("capped")
    site.organiser.do(f"/organiser/submissions/{accepted['id']}", act="withdraw")
    assert team.limit("capped")["left_total"] == 1


def test_unsuccessful_attempts_have_an_hourly_cap(team):
    for receipt in [team.send("free", "!") for _ in range(6)]:
        team.ended(receipt)
    refused = team.post("free")
    assert refused.status_code == 429 and "6 unsuccessful submissions" in refused.json()["detail"]
    assert team.post("free", route="checks").status_code == 202


def test_a_check_finds_problems_and_stores_nothing(site, team):
    assert 1 in [problem["line"] for problem in team.submit("free", "!no\n", route="checks")["problems"]]
    found = team.submit("free", route="checks")
    assert (found["state"], found["run"], found["scores"]) == ("accepted", None, None)
    assert not list(site.root.glob(f"runs/*/*/{team.name}*")) and team.get("submissions").json() == []


def test_the_leaderboard_has_each_teams_best_run_and_equals_the_terminals_rows(site):
    first, second = site.team(), site.team()
    for team, name, right in (
        (first, "low", 4),
        (first, "high", 19),
        (first, "late", 10),
        (second, "only", 5),
    ):
        team.submit("board", answer(right), id=name)
    assert site.ranking("board") == [(f"{first.name}_high", 0.95), (f"{second.name}_only", 0.25)]
    rows = site.leaderboard("board").json()["rows"]
    assert [(row["rank"], row["rank_range"]) for row in rows] == [(1, [1, 1]), (2, [2, 2])]
    printed = site.command("table", "toy", "--phase", "board", "--per-team", "best", "--format", "json")
    for row, full in zip(rows, json.loads(printed.stdout)["rows"], strict=True):
        assert row.pop("interval") == pytest.approx(full.pop("interval"), abs=5e-5)
        assert row == {key: value for key, value in full.items() if key not in ("message", "warnings")}


def test_an_id_again_is_a_revision_unless_it_fails(site, team):
    first, second = team.submit("free", answer(10), id="same"), team.submit("free", answer(4), id="SAME")
    assert team.submit("free", "!", id="same")["state"] == "invalid"
    assert team.submit("free", shell_program("exit 3"), id="same")["state"] == "failed"
    assert first["run"] == second["run"] and (first["run"], 0.2) in site.ranking("free")
    assert team.read(first["id"])["scores"] == {"right": 0.5}


def test_a_run_is_known_by_its_phase_team_and_id_and_not_by_a_name(site):
    short, long = site.teams("A", "A_b")
    runs = [
        short.submit("free", {"toy_A_b_c.txt": answer(1)}, id="b_c")["run"],
        long.submit("free", {"toy_A_b_c.txt": answer(2)}, id="c")["run"],
        short.submit("second", answer(3), id="b_c")["run"],
    ]
    rows = {
        row["team"]: (row["run"], row["scores"]["right"]) for row in site.leaderboard("free").json()["rows"]
    }
    assert len(set(runs)) == 3 and (rows["A"], rows["A_b"]) == ((runs[0], 0.05), (runs[1], 0.1))
    assert site.ranking("second") == [(runs[2], 0.15)]
    assert "already a team 'A'" in site.command("team", "add", "a", code=2).stderr


def test_the_end_of_the_upload_decides_a_deadline_however_long_the_queue(site, team):
    other = site.team()
    with site.held_up(other, "free"):
        closes = datetime.now(UTC) + timedelta(seconds=2)
        with site.edited("closes = 2100-01-01T00:00:00Z", f"closes = {closes.isoformat()}"):
            in_time = team.send("timed")
            form = {
                "data": {"task": "toy", "phase": "timed", "id": "slow"},
                "files": {"file": ("a", answer())},
            }
            request = site.http.build_request("POST", "/api/v1/submissions", headers=team.headers, **form)
            body = request.read()

            def slowly():
                yield body[:-50]
                time.sleep((closes - datetime.now(UTC)).total_seconds() + 0.1)
                yield body[-50:]

            late = site.http.post(request.url, headers=request.headers, content=slowly())
            assert late.status_code == 403 and "closed at" in late.json()["detail"]
            assert team.read(in_time)["state"] == "queued"
    with site.edited("closes = 2100-01-01T00:00:00Z", f"closes = {closes.isoformat()}"):
        assert team.ended(in_time)["state"] == "accepted"


def test_teams_take_turns(site):
    greedy, modest = site.team(), site.team()
    with site.held_up(greedy, "free") as running:
        many = [greedy.send("free", id=f"many{number}") for number in range(3)]
        one = modest.send("free", id="one")
        assert (greedy.read(running)["state"], modest.read(one)["place"]) == ("running", 1)
        assert [greedy.read(receipt)["place"] for receipt in many] == [2, 3, 4]
    greedy.ended(many[-1])
    as_stored = sorted(site.root.glob("runs/toy/free/*/run.json"), key=lambda path: path.stat().st_mtime_ns)
    order = [json.loads(path.read_text())["receipt"] for path in as_stored]
    assert order[-4:] == [one, *many]


def test_a_program_runs_in_a_sandbox_and_a_long_one_holds_up_no_file(site, team):
    peeking = f"cat {site.root}/tasks/free.txt {site.root}/server/secret-key\n"
    found = team.submit("free", shell_program(peeking + answering(answer(8))))
    assert (found["state"], found["scores"]) == ("accepted", {"right": 0.4})
    assert "stdout.log" not in site.organiser.read(f"/submissions/{found['id']}")
    assert "free.txt" in site.organiser.get(f"/submissions/{found['id']}/logs/stderr.log").text
    long = team.send("free", shell_program("sleep 50"))
    wait_until(lambda: any(child.children() for child in site.processes("programs")))
    assert team.submit("free")["state"] == "accepted" and team.read(long)["state"] == "running"
    site.organiser.do(f"/organiser/submissions/{long}", act="cancel")
    assert "cancelled" in team.ended(long)["message"]


@pytest.mark.parametrize(
    ("phase", "files", "reason"),
    [
        ("board", shell_program("true"), "takes no programs"),
        ("free", {"p.zip": zipped({"program.toml": 'command = ["sh"]', "../up.sh": ""})}, "outside"),
        ("free", {"program.toml": "comand = 1"}, "program.toml"),
        ("free", {"program.toml": 'command = ["sh"]\nrequirements = ["six"]'}, "installs no packages"),
        ("free", {"broken.zip": "not a zip"}, "cannot be opened"),
    ],
)
def test_an_upload_that_cannot_be_used_is_invalid_and_names_no_path(site, team, phase, files, reason):
    found = team.submit(phase, files)
    assert found["state"] == "invalid" and reason in str(found) and str(site.root) not in str(found)


def test_each_refusal_says_what_to_do(site, team):
    stranger = site.team()
    refusals = [
        (site.http.get("/api/v1/me"), 401, "Authorization: Bearer"),
        (site.http.get("/api/v1/me", headers={"Authorization": "Bearer st_no"}), 401, "team's page"),
        (team.post("past"), 403, "closed at 1 Jan 2001, 23:59 UTC−12:00"),
        (team.post("future"), 403, "opens at 1 Jan 2100"),
        (site.leaderboard("future"), 403, "not opened"),
        (team.get(f"submissions/{stranger.send('free')}"), 404, "no such submission"),
        (team.post("free", task="nothing"), 404, "Choose from: toy"),
        (team.post("free", "x" * 1_000_001), 413, "at most 1,000,000 bytes"),
        (team.post(None), 422, "Say which dataset"),
        (team.post(None, dataset="free"), 422, "Say which phase"),
        (team.post("free", id="a+b"), 422, "no '+'"),
        (team.post("free", id="a\0"), 422, "printable"),
        (team.post("free", id=None), 422, "`id`"),
    ]
    for response, status, advice in refusals:
        assert (response.status_code, advice in response.json()["detail"]) == (status, True), response.text
    assert team.get("submissions").json() == []


@pytest.mark.parametrize(
    ("path", "with_token", "length", "status"),
    [
        ("/api/v1/submissions", True, 10**12, 413),
        ("/api/v1/submissions", False, 900_000, 401),
        ("/submit/free/toy/free", False, 900_000, 403),
        ("/login", False, 900_000, 413),
    ],
)
def test_a_request_is_refused_before_its_body_is_read(site, team, path, with_token, length, status):
    token = f"Authorization: Bearer {team.token}\r\n" if with_token else ""
    head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {length}\r\n{token}"
    with socket.create_connection(("127.0.0.1", site.port), timeout=10) as connection:
        connection.sendall(f"{head}Content-Type: multipart/form-data; boundary=b\r\n\r\n".encode())
        assert connection.recv(12) == f"HTTP/1.1 {status}".encode()


def test_a_client_that_sends_everything_first_still_reads_its_refusal(site, team):
    connection = http.client.HTTPConnection("127.0.0.1", site.port, timeout=10)
    connection.request("POST", "/api/v1/submissions", b"x" * 30_000_000, team.headers)
    assert connection.getresponse().status == 413
    connection.close()


def test_submit_and_status_at_the_terminal(site):
    token = site.command("team", "add", "Shell").stdout
    variables = {"SHAREDTASK_SERVER": site.url, "SHAREDTASK_TOKEN": token.removesuffix("\n"), "TZ": "UTC"}

    def submit(path, phase, code):
        return site.command("submit", "toy", path, "--id", "x", "--phase", phase, code=code, **variables)

    good = submit(write("good.txt", answer(15)), "capped", code=0)
    assert good.stdout == "Shell_x: accepted.\nright 0.7500\n" and "sha256" in good.stderr
    assert "bad.txt:1: !\\x1b[2J is no word." in submit(write("bad.txt", "!\x1b[2J"), "capped", code=1).stdout
    write("mine/program.toml", 'command = ["./main.sh"]')
    write("mine/main.sh", "#!/bin/sh\n" + answering(answer(2))).chmod(0o755)
    assert "right 0.1000" in submit(write("mine/notes.txt", "").parent, "free", code=0).stdout
    status = site.command("status", **variables).stdout
    assert "toy on capped, phase capped: open\n  4 left today\n  1 left in all" in status
    assert "closes 2001-01-02 11:59:59 +0000 (2001-01-01 23:59:59 -1200)" in status
    assert "accepted  right 0.7500" in status and "annealing" not in status
    assert "team's page" in site.command("status", code=2, **variables | {"SHAREDTASK_TOKEN": "no"}).stderr
