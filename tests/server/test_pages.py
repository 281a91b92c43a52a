"""What the site tells a participant."""

import csv
import io
import re
import zipfile
from datetime import UTC, datetime, timedelta

import pytest

from live_site import answer, text_of, toy_campaign, zipped
from quick_site import QuickSite
from support import write

TOP = """registration = "open"
logo = "logo.svg"
contact = "chairs@example.org"
pages = ["pages/rules.md"]
"""
QUESTIONS = """
[[questions]]
key = "data"
text = "Which data did you use?"
choices = ["closed", "open"]
public = true
required = true

[[questions]]
key = "cost"
text = "What did it cost?"
"""
SVG = '<svg xmlns="http://www.w3.org/2000/svg"/>'


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    soon = datetime.now(UTC).replace(hour=23, minute=59, second=59, microsecond=999_999)
    phases = {
        "dev": 'per_day = "unlimited"\naccepts = ["file", "program"]',
        "asked": "",
        "daily": "per_day = 1",
    }
    phases["ending"] = f"per_day = 1\ncloses = {soon.isoformat()}"
    root = toy_campaign(tmp_path_factory.mktemp("campaign"), phases, top=TOP)
    write(root / "pages/rules.md", "# House rules\n\n![A plan](img/plan.svg) [The truth](../tasks/dev.txt)")
    for name in ("logo.svg", "pages/img/plan.svg", "pages/img/unlinked.svg"):
        write(root / name, SVG)
    write(root / "terms.md", "# Terms\n\nBe kind.")
    with QuickSite(root) as site:
        yield site


def test_a_page_is_in_the_menu_and_serves_the_pictures_that_it_links_and_no_other_file(site):
    assert "House rules" in text_of(site.http.get("/")) and "mailto:chairs@" in site.http.get("/").text
    pictures = set(re.findall(r'src="(/pictures/[^"]+)"', site.http.get("/pages/rules").text))
    assert [site.http.get(each).text for each in pictures] == [SVG, SVG]
    others = [each.replace("plan", "unlinked").replace("logo.svg", "terms.md") for each in pictures]
    assert {site.http.get(each).status_code for each in (*others, "/tasks/dev.txt")} == {404}


def test_terms_are_accepted_before_downloading_or_submitting(site):
    member = site.team().member()
    token = {"Authorization": f"Bearer {member.new_token()}"}
    run = {"data": {"task": "toy/dev", "id": "a"}, "files": {"file": ("a.txt", answer())}, "headers": token}
    with site.edited("logo =", 'terms = "terms.md"\nlogo ='):
        asked = member.get("/input/dev/toy/dev").headers["Location"]
        assert "Be kind" in member.read(asked)
        assert member.post("/submit/dev/toy/dev", files=run["files"], id="a").status_code == 403
        assert "accept the terms" in site.http.post("/api/v1/submissions", **run).json()["detail"]
        member.post(asked)
        assert zipfile.ZipFile(io.BytesIO(member.get("/input/dev/toy/dev").content)).read("toy-dev/README.md")
        assert site.http.post("/api/v1/submissions", **run).status_code == 202


def test_only_public_answers_become_tags_and_they_filter_the_leaderboard(site):
    first, second = site.team(), site.team()
    with site.edited("\n[[phases]]", f"{QUESTIONS}\n[[phases]]"):
        assert "Choose from: closed, open" in first.post("asked").json()["detail"]
        assert first.post("asked", data="both").status_code == 422
        assert first.post("asked", route="checks").status_code == 202
        receipt = first.submit("asked", answer(9), data="Closed", cost="SECRET-SUM")["id"]
        second.submit("asked", data="open")
        assert [row["tags"] for row in site.leaderboard("asked").json()["rows"]] == [
            {"data": "open"},
            {"data": "closed"},
        ]
        for path in ("/leaderboards/asked/toy/asked", "/downloads/csv/asked/toy/asked"):
            filtered = site.http.get(path, params={"q-data": "closed"}).text
            assert first.name in filtered and second.name not in filtered and "SECRET-SUM" not in filtered
        assert "SECRET-SUM" in first.member().read(f"/submissions/{receipt}")
        assert "SECRET-SUM" in site.organiser.get("/organiser/lists/runs.csv").text
    assert not any(b"SECRET-SUM" in path.read_bytes() for path in site.root.glob("runs/**/*.json"))


def test_a_run_has_its_time_everywhere_and_any_two_can_be_compared(site):
    team = site.team()
    good, poor = team.submit("dev", answer(20)), team.submit("dev", answer(2))
    (row,) = (row for row in site.leaderboard("dev").json()["rows"] if row["team"] == team.name)
    sent = datetime.fromisoformat(row["submitted"])
    assert abs(sent - datetime.fromisoformat(good["received"])) < timedelta(seconds=1)
    listed = csv.DictReader(io.StringIO(site.http.get("/downloads/csv/dev/toy/dev").text))
    assert row["submitted"] in [each["submitted"] for each in listed]
    assert all(
        f"{sent:%H:%M} UTC" in site.http.get(f"/downloads/{form}/dev/toy/dev").text for form in ("md", "tex")
    )
    compared = text_of(
        site.http.get("/compare/dev/toy/dev", params={"first": good["run"], "second": poor["run"]})
    )
    assert "0.9000" in compared and "better" in compared
    member = team.member()
    assert "your team's run on the leaderboard" in member.read(f"/submissions/{good['id']}")
    assert "another of your runs counts" in member.read(f"/submissions/{poor['id']}")
    assert member.get("/leaderboards/dev/toy/dev").text.count('class="ours"') == 1


def test_a_used_limit_says_when_more_can_be_sent_and_the_form_takes_no_upload(site):
    team = site.team()
    for phase in ("daily", "ending"):
        team.submit(phase)
    assert re.search(r"from \d+ \w+ \d{4}, 00:00 UTC", team.post("daily").json()["detail"])
    assert "closes before the next day" in team.post("ending").json()["detail"]
    assert ">Submit</button>" not in team.member().get("/submit/daily/toy/daily").text


@pytest.mark.parametrize(("phase", "advice"), [("dev", "no program.toml"), ("daily", "no run file")])
def test_code_with_no_manifest_is_not_read_as_a_run(site, phase, advice):
    code = zipped({"mine/main.py": "import os,json", "mine/requirements.txt": "numpy"})
    found = site.team().submit(phase, {"mine.zip": code})
    assert (found["state"], found["problems"]) == ("invalid", []) and advice in found["message"]


def test_replaced_and_withdrawn_submissions_say_so(site):
    team = site.team()
    member, old, new = team.member(), team.submit("dev", id="same"), team.submit("dev", id="same")
    member.do("/team/runs/dev/toy/dev", run=new["run"], change="withdraw")
    fates = [(found["replaced"], found["withdrawn"]) for found in map(team.read, (old["id"], new["id"]))]
    assert fates == [(True, False), (False, True)]
    assert "same replaced" in member.read("/team") and "same withdrawn" in member.read("/team")


def test_any_button_saves_every_description_and_an_abandoned_choice_stays_abandoned(site):
    team, path = site.team(), "/team/runs/dev/toy/dev"
    member = team.member()
    best, first, second = (team.submit("dev", answer(right))["run"] for right in (20, 5, 6))

    def shown():
        return next(row for row in site.leaderboard("dev").json()["rows"] if row["team"] == team.name)

    typed = {f"description of {run}": f"About {run}" for run in (best, first)}
    member.do(f"{path}?run={first}", change="primary", **typed)
    assert (shown()["run"], shown()["description"]) == (first, f"About {first}")
    for change in ("clear", "withdraw"):
        for run in (first, second):
            member.do(path, run=run, change="primary")
        member.do(path, run=second, change=change)
        assert (shown()["run"], shown()["description"]) == (best, f"About {best}")
