"""A campaign as version 0.3.0 left it. Its folder, format-3, is never rewritten.

`seen.json` there has what that version's site answered. Each run has every nth item wrong.
"""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from live_site import PASSWORD, Team, Visitor
from quick_site import QuickSite
from sharedtask import Campaign
from support import FIXTURES, by_run

SEEN = json.loads((FIXTURES / "format-3/seen.json").read_text(encoding="utf-8"))


@pytest.fixture
def root(tmp_path):
    return shutil.copytree(FIXTURES / "format-3", tmp_path / "campaign")


@pytest.fixture
def site(root):
    with closing(sqlite3.connect(root / "server/database.sqlite3")) as database:
        database.executescript((root / "database.sql").read_text(encoding="utf-8"))
    with QuickSite(root) as site:
        yield site


def parts(rows, *keys):
    return [{key: row[key] for key in keys} for row in rows]


def test_the_release_and_its_correction_open_without_the_spec_or_the_data(root, monkeypatch):
    shutil.rmtree(root / "tasks")
    monkeypatch.chdir(root)
    official, corrected = (
        {run: row["accuracy"] for run, row in by_run(Campaign().table("t", dataset="dev", at=name)).items()}
        for name in ("dev", "dev+correction-1")
    )
    assert corrected == pytest.approx({"Red_best": 0.9, "Red_chosen": 0.8, "Blue_only": 0.75})
    assert official == pytest.approx(corrected | {"Grey_only": 0.5})


def test_the_stored_answers_and_the_program_give_the_same_again(root, monkeypatch):
    monkeypatch.chdir(root)
    assert set(Campaign().verify("t")["result"]) == {"same"}
    assert list(Campaign().rerun("t", "Blue_program")["result"]) == ["same"]


def test_the_site_shows_what_it_showed_and_the_queue_goes_on(site):
    red, blue, grey = (Team(site, name, token) for name, token in SEEN["tokens"].items())
    assert blue.read(SEEN["queued"])["state"] == "accepted"
    for team in (red, blue):
        now = [found for found in team.get("submissions").json() if found["id"] != SEEN["queued"]]
        keys = ("id", "state", "received", "sha256", "scores", "problems")
        assert parts(now, *keys) == parts(SEEN["receipts"][team.name], *keys)
    for phase in ("dev", "late"):
        keys = ("run", "rank", "rank_range", "scores", "submitted", "tags")
        now = site.leaderboard(phase, "t").json()["rows"]
        assert parts(now, *keys) == parts(SEEN["leaderboards"][phase]["rows"], *keys)
    assert (red.limit("test")["left_total"], red.limit("test")["closes"][:10]) == (101, "2201-01-01")
    assert grey.post("test", task="t").status_code == 403

    organiser = Visitor(site)
    organiser.do("/login", login=SEEN["organiser"], password=PASSWORD)
    assert "A laptop" in organiser.get("/organiser/lists/runs.csv").text
    for found in SEEN["receipts"]["Red"]:
        assert organiser.get(f"/submissions/{found['id']}/files/0").text.startswith("0.")
