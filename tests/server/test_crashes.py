"""A receipt is never lost and never counted twice, and every submission ends."""

import json
import os
import sqlite3
import subprocess
import threading
from collections import Counter
from contextlib import suppress
from unittest import mock

import httpx
import psutil
import pytest

from live_site import Site, Team, Visitor, answer, toy_campaign
from quick_site import QuickSite
from support import lacking, tool, wait_until, write

PHASES = {"dev": "per_day = 1000\ntotal = 1000"}
LIMITS = 'registration = "open"\n[limits]\nscoring_seconds = 100\nscoring_memory = "500 MB"\nwaiting = 1000\n'


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(toy_campaign(tmp_path_factory.mktemp("campaign"), PHASES, LIMITS)) as site:
        yield site


def stored_receipts(site, team):
    records = site.root.glob(f"runs/toy/dev/{team.name}_*/run.json")
    return Counter(json.loads(path.read_text())["receipt"] for path in records)


def kill(site, victim):
    doomed = (
        [] if victim == "serve" else [each for role in victim.split("+") for each in site.processes(role)]
    )
    for process in doomed:
        process.kill()
    if victim == "serve":
        children = psutil.Process(site.process.pid).children(recursive=True)
        site.process.kill()
        site.process.wait()
        wait_until(lambda: not any(map(_lives, children)))
        site.start()
    else:
        assert doomed


def _lives(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("victim", ["web", "files", "web+files", "serve"])
def test_no_receipt_is_lost_or_doubled_across_kill_9(site, victim):
    team, receipts, killed = site.team(), [], threading.Event()

    def keep_sending():
        while not killed.is_set() and len(receipts) < 100:

            def sent():
                with suppress(httpx.HTTPError, RuntimeError):
                    return team.send("dev", key=f"key{len(receipts)}", id="again")

            receipts.append(wait_until(sent))
            killed.wait(0.05)

    sender = threading.Thread(target=keep_sending)
    with site.held_up(team, "dev") as running:
        sender.start()
        wait_until(lambda: len(receipts) > 3)
        kill(site, victim)
        killed.set()
        sender.join()
    wait_until(site.is_up)
    receipts.append(running)
    assert {team.ended(receipt)["state"] for receipt in receipts} == {"accepted"}
    assert stored_receipts(site, team) == Counter(set(receipts))
    assert len(team.get("submissions").json()) == len(receipts) == 1000 - team.limit("dev")["left_total"]


def test_a_worker_killed_between_storing_a_run_and_recording_that_does_not_store_it_again(site):
    team = site.team()
    database = sqlite3.connect(site.root / "server/database.sqlite3", timeout=30)
    with site.held_up(team, "dev") as receipt:
        # The worker can then store the run, and cannot write the receipt's state.
        database.execute("BEGIN IMMEDIATE")
    wait_until(lambda: stored_receipts(site, team))
    kill(site, "files")
    database.close()
    found = team.ended(receipt)
    assert (found["state"], found["scores"]) == ("accepted", {"right": 1.0})
    assert stored_receipts(site, team) == {receipt: 1}


def test_a_scorer_that_takes_too_long_or_too_much_is_stopped_and_harms_no_other(site):
    team = site.team()
    with site.edited("scoring_seconds = 100", "scoring_seconds = 1"):
        slow = team.submit("dev", answer(order=f"wait {site.root}/never"))
    greedy, fine = team.send("dev", answer(order="hoard")), team.send("dev")
    assert slow["state"] == "error" and "more than 1 seconds" in slow["message"]
    assert "more than 500,000,000 bytes of memory" in team.ended(greedy)["message"]
    assert team.ended(fine)["state"] == "accepted" and team.limit("dev")["left_total"] == 999


@pytest.mark.slow
def test_a_submission_that_kills_every_worker_ends(site):
    team, gate = site.team(), site.root / "shut"
    receipt = team.send("dev", answer(order=f"wait {gate}"))
    for _ in range(5):
        wait_until(gate.with_suffix(".reached").exists)
        gate.with_suffix(".reached").unlink()
        kill(site, "files")
        wait_until(lambda: site.http.get("/healthz").status_code == 503)
    assert "died again and again" in team.ended(receipt)["message"]


def test_a_full_disk_refuses_the_upload_and_loses_nothing(tmp_path):
    own_mounts = [tool("unshare"), "--map-root-user", "--mount"]
    if subprocess.run(
        [*own_mounts, "mount", "-t", "tmpfs", "none", tmp_path], capture_output=True
    ).returncode:
        lacking("this machine does not let a test mount a small disk")
    root = toy_campaign(tmp_path / "campaign", PHASES)
    mounting = 'mkdir server && mount -t tmpfs -o size=30m none server && exec "$@"'
    with Site(root, prefix=[*own_mounts, "sh", "-c", mounting, "sh"]) as site:
        person = Visitor(site).sign_up()
        person.do("/team", name="Full")
        team = Team(site, "Full", person.new_token())
        before = team.submit("dev")
        filler = f"/proc/{site.process.pid}/root{root}/server/filler"

        def fill():
            with suppress(OSError):
                write(filler, b"x" * 30 * 2**20)

        form = {"data": {"task": "toy", "id": "big"}, "files": {"file": ("a", "x" * 3_000_000)}}
        request = site.http.build_request("POST", "/api/v1/submissions", headers=team.headers, **form)

        def filling_meanwhile():
            yield request.read()[:1_000_000]
            wait_until(lambda: os.listdir(filler.replace("filler", "incoming")))
            fill()
            yield request.read()[1_000_000:]

        midway = site.http.post(request.url, headers=request.headers, content=filling_meanwhile())
        for refused in (midway, team.post("dev")):
            assert refused.status_code == 507 and "nothing was recorded" in refused.json()["detail"]
        os.unlink(filler)
        after = team.submit("dev")
        assert team.get("submissions").json() == [after, before] and after["state"] == "accepted"


def test_a_submission_during_which_the_site_is_stopped_again_and_again_ends(tmp_path):
    with QuickSite(toy_campaign(tmp_path / "campaign", PHASES)) as site:
        from sharedtask.server.submissions import queue, recovery

        team = site.team()
        with mock.patch.object(site, "work"):
            receipt = team.send("dev")
            for _ in range(recovery.MOST_INTERRUPTIONS):
                assert queue.take("files", "files-1", 60)
                # What the supervisor does when it is told to stop.
                recovery.recover("files-1")
        found = team.read(receipt)
        assert found["state"] == "error" and "or the site did" in found["message"]
