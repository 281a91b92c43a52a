"""A phase with `after`."""

import json
import re

import pytest

from live_site import ITEMS, answer, text_of, toy_campaign
from quick_site import QuickSite
from support import write

PHASES = {"test": "public_share = 0.25", "late": 'after = "test"\ntasks = ["toy/test"]'}


@pytest.fixture
def site(tmp_path):
    with QuickSite(toy_campaign(tmp_path / "campaign", PHASES)) as site:
        yield site


def test_late_runs_stand_beside_the_official_ones_on_their_units_and_change_nothing(site):
    early, late = site.teams("early", "newcomer")
    early.submit("test", answer(12), id="a")
    assert "opens when the results" in late.post("late").json()["detail"]
    assert site.leaderboard("late").status_code == 403
    site.release("test")
    official = site.leaderboard("test").text
    ((_, score),) = site.ranking("test")

    assert late.submit("late", answer(12), id="same")["scores"] == {"right": round(score, 4)}
    early.submit("late", answer(ITEMS), id="a")
    site.command("add", "toy", write("posted.txt", answer(0)), "--team", "Post")
    rows = site.leaderboard("late").json()["rows"]
    assert [(row["team"], row["late"]) for row in rows if row["team"] != "newcomer"] == [
        ("early", True),
        ("early", False),
        ("Post", True),
    ]
    assert [row["scores"]["right"] for row in rows] == [1, round(score, 4), round(score, 4), 0]
    assert len(re.findall('class="state late"', site.http.get("/leaderboards/late/toy/test").text)) == 3
    assert site.leaderboard("test").text == official == site.leaderboard(None).text

    done = site.command("table", "toy", "--format", "json")
    assert [row["run"] for row in json.loads(done.stdout)["rows"]] == ["early_a"]
    assert "would differ" not in done.stderr and "also runs in the phase late" in done.stderr
    assert "Late: sent after" in site.command("table", "toy", "--phase", "late").stdout
    assert "still needs" in site.command("archive", "out", "--by-unit", code=2).stderr

    # The units are the freeze's, whatever the file says later.
    with site.edited("0.25", "0.5"):
        assert site.leaderboard("late").json()["rows"] == rows


@pytest.mark.parametrize(
    ("new", "fault"),
    [
        ('after = "tset"', "no phase above this one"),
        ('after = "test"\npublic_share = 0.25', "Remove public_share"),
    ],
)
def test_a_slip_in_a_late_phase_is_named(site, new, fault):
    with site.edited('after = "test"', new):
        assert fault in text_of(site.organiser.get("/organiser"))


def test_a_late_phase_takes_its_tasks_and_its_hidden_input_from_the_one_before(tmp_path):
    root = toy_campaign(tmp_path / "campaign", {"test": 'accepts = ["program"]'})
    with (root / "campaign.toml").open("a") as file:
        file.write('[[phases]]\nname = "late"\nafter = "TEST"\n')
    with QuickSite(root) as site:
        site.release("test")
        assert site.team().member().get("/input/late/toy/test").status_code == 403
