"""A campaign as the first release with a server left it. Its folder, format-2, is never rewritten."""

import hashlib
import io
import json
import shutil
import sqlite3
import tarfile
import zipfile
from contextlib import closing

import pytest

from live_site import PASSWORD, Site, Team, Visitor
from support import FIXTURES, wait_until

TOKENS = {
    "Red": "st_eT2pvQBYAnUTPfOrQUQ5CT7cTTYKBDU6IG8rVhaa-2I",
    "Blue": "st_Lw7CwATHF-CNFzxTDdf7_wJsXKweQElkIRIDnnnBuug",
}
PROGRAM, QUEUED = "389e7195155b8d87ec27", "670c611b63243aa600e3"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = shutil.copytree(FIXTURES / "format-2", tmp_path_factory.mktemp("old") / "campaign")
    with closing(sqlite3.connect(root / "server/database.sqlite3")) as database:
        database.executescript((root / "database.sql").read_text(encoding="utf-8"))
    with Site(root) as site:
        team(site, "Blue").ended(QUEUED)
        yield site


def team(site, name):
    return Team(site, name, TOKENS[name])


def logged_in(site, email):
    person = Visitor(site)
    person.do("/login", login=email, password=PASSWORD)
    return person


@pytest.fixture(scope="module")
def organiser(site):
    return logged_in(site, "person0@example.org")


def receipts(site, name):
    found = reversed(team(site, name).get("submissions").json())
    return [(each["run_id"], each["state"], each["scores"] and each["scores"]["AP"]) for each in found]


def test_each_receipt_has_its_state_and_score_and_the_queue_goes_on(site):
    member = logged_in(site, "person1@example.org")
    assert "Red_regretted withdrawn" in member.read("/team")
    # A later release scores the open phase again, and a withdrawn run only once it is restored.
    wait_until(lambda: all(score for *_, score in receipts(site, "Blue")))
    member.do("/team/runs/test/t/test", run="Red_regretted", change="restore")
    wait_until(lambda: all(score for *_, score in receipts(site, "Red")[-2:]))
    assert receipts(site, "Red") == [
        ("best", "accepted", 1),
        ("chosen", "accepted", 0.25),
        ("chosen", "accepted", 0.5),
        ("broken", "invalid", None),
        # Its topics score 1, 1/2, 1/4 and 1/8, so this is the same public share as before.
        ("file", "accepted", (1 + 1 / 4) / 2),
        ("regretted", "accepted", 1),
    ]
    assert receipts(site, "Blue") == [
        ("only", "accepted", 0.25),
        ("program", "accepted", 0.5),
        ("waiting", "accepted", 0.25),
    ]
    assert team(site, "Red").read("ab760e04fefffb307418")["problems"][0]["line"] == 1
    assert team(site, "Red").read("173745baefd673432fa4")["check"]


def test_each_upload_and_log_is_there_and_what_was_hidden_still_is(site, organiser):
    for name in TOKENS:
        for found in team(site, name).get("submissions").json():
            sent = organiser.get(f"/submissions/{found['id']}/files/0").content
            assert hashlib.sha256(sent).hexdigest() == found["sha256"]
    assert organiser.get(f"/submissions/{PROGRAM}/logs/stderr.log").text == "A line of the log\n"
    assert team(site, "Blue").read(PROGRAM)["withheld"]
    assert team(site, "Red").get(f"submissions/{PROGRAM}").status_code == 404
    assert site.leaderboard("test", "t").status_code == 403


def test_the_release_is_the_same_on_the_site_and_at_the_terminal(site):
    board = site.leaderboard("dev", "t").json()
    flags = ("--at", "dev", "--dataset", "dev", "--per-team", "primary-or-best", "--format", "json")
    table = json.loads(site.command("table", "t", *flags).stdout)
    for rows in (board["rows"], table["rows"]):
        found = [(row["run"], row["scores"]["AP"], row["description"]) for row in rows]
        assert found == [("Red_chosen", 0.5, "The second try"), ("Blue_only", 0.25, None)]
    assert board["released"] and site.http.get("/downloads/units/dev/t/dev").status_code == 200


def test_accounts_limits_annealing_and_the_log_are_as_they_were(site, organiser):
    red = team(site, "Red")
    limit = red.limit("test")
    assert (limit["left_total"], limit["closes"][:10]) == (5, "2201-01-01")
    assert red.get("me").json()["notices"] == ["The test phase is open."]
    assert red.send("dev", task="t", key="once") == "79cf0e25af17df2391e6"
    (problem,) = red.get("problems").json()
    assert (problem["problem_id"], problem["charged_us"]) == ("SA-777138668742452735", 2996.718)
    assert red.get("me").json()["quotas"][0]["seconds_left"] == 14399.997
    assert "Released the phase dev, with scores by unit." in organiser.read("/organiser/log")
    assert "first-organiser" not in site.output.read_text()
    assert "person0@example.org" in organiser.read("/account")
    Visitor(site).do("/password/forgotten", email="person1@example.org")
    assert "/password/key/" in organiser.read("/organiser")


def test_each_upload_is_still_there_once_the_second_copies_are_removed(site, organiser):
    before = len(list(site.root.glob("server/uploads/*/files")))
    organiser.do("/organiser/disk", act="copies", sure="on")
    assert len(list(site.root.glob("server/uploads/*/files"))) < before
    for name in TOKENS:
        for found in team(site, name).get("submissions").json():
            sent = organiser.get(f"/submissions/{found['id']}/files/0").content
            assert found["id"] == PROGRAM or hashlib.sha256(sent).hexdigest() == found["sha256"]
    packed = zipfile.ZipFile(FIXTURES / f"format-2/server/uploads/{PROGRAM}/files/program.zip")
    with (
        packed,
        tarfile.open(fileobj=io.BytesIO(organiser.get(f"/submissions/{PROGRAM}/files/0").content)) as tar,
    ):
        assert sorted(tar.extractfile(each).read() for each in tar) == sorted(
            map(packed.read, packed.namelist())
        )
