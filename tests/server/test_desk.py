"""The organiser's acts on teams and people: each is done, done again, and undone."""

import csv
import html
import io
import json
import re
from datetime import UTC, datetime, timedelta, timezone

import pytest
from django.test import override_settings

from live_site import Visitor, answer, text_of, toy_campaign
from quick_site import QuickSite

ZONE = timezone(timedelta(hours=-12))
PHASES = {
    "dev": 'per_day = "unlimited"\ncloses = 2100-01-01T00:00:00-12:00',
    "once": "total = 1",
    "past": "closes = 2001-01-01T00:00:00-12:00",
    "last": "",
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with QuickSite(toy_campaign(tmp_path_factory.mktemp("campaign"), PHASES, top="")) as site:
        yield site


@pytest.fixture
def mails(site):
    from sharedtask.server.models import Mail

    with override_settings(SENDS_MAIL=True):
        yield lambda person: [
            f"{each.subject} {each.text}" for each in Mail.objects.filter(address=person.email)
        ]
    Mail.objects.all().delete()


def logged(site, words):
    from sharedtask.server.models import Act

    return Act.objects.filter(who=site.organiser.email, what__contains=words).count()


def twice(site, path, **fields):
    for _ in range(2):
        site.organiser.do(path, **fields)


def applicant(site, name):
    from sharedtask.server.models import Team

    person = Visitor(site).sign_up()
    person.do("/team", name=name)
    return person, Team.objects.get(name=name).pk


def rows(site, name):
    return list(csv.DictReader(io.StringIO(site.organiser.get(f"/organiser/lists/{name}.csv").text)))


def test_teams_wait_are_declined_with_a_reason_and_are_approved_together(site, mails):
    (person, first), (_, second) = applicant(site, "Ants"), applicant(site, "Bees")
    assert "2 teams wait" in site.organiser.read("/organiser") and "is waiting" in person.read("/team")
    twice(site, f"/organiser/teams/{first}", act="decline", reason="No affiliation")
    assert "declined" in person.read("/team") and "No affiliation" in person.read("/team")
    assert "1 team waits" in site.organiser.read("/organiser") and logged(site, "Declined the team Ants") == 1
    twice(site, "/organiser/teams/approve", team=[first, second])
    assert "for approval" not in site.organiser.read("/organiser") and logged(site, "teams Ants, Bees") == 1
    assert "No affiliation" not in person.read("/team")
    assert ["declined" in mails(person)[0], "approved" in mails(person)[1]] == [True] * len(mails(person))


def test_a_suspension_has_a_reason_and_is_lifted(site):
    team = site.team()
    run, path = team.submit("dev")["run"], f"/organiser/teams/{team.number}"
    twice(site, path, act="suspend", reason="Two accounts")
    assert "Two accounts" in team.post("dev").json()["detail"] and run not in dict(site.ranking("dev"))
    twice(site, path, act="lift")
    assert run in dict(site.ranking("dev")) and logged(site, f"the team {team.name}.") == 2
    assert site.organiser.post(path, act="decline").status_code == 409


def test_a_renamed_team_keeps_its_runs_and_limits_and_both_names_are_taken(site):
    team, other = site.team(), site.team()
    run, path = team.submit("once")["run"], f"/organiser/teams/{team.number}"

    def names():
        printed = site.command("table", "toy", "--dataset", "once", "--format", "json").stdout
        tables = (site.leaderboard("once").json(), json.loads(printed))
        return {row["team"] for table in tables for row in table["rows"] if row["run"] == run}

    twice(site, path, act="rename", name="Polite")
    assert names() == {"Polite"} and team.post("once").status_code == 429 and logged(site, "to Polite") == 1
    assert team.name not in text_of(site.http.get("/leaderboards/once/toy/once")).replace(run, "")
    for name in ("POLITE", team.name):
        assert (
            site.organiser.post(f"/organiser/teams/{other.number}", act="rename", name=name).status_code
            == 409
        )
    site.organiser.do(path, act="rename", name=team.name)
    assert names() == {team.name}


def test_deleting_a_team_asks_first_and_leaves_its_members_their_accounts(site):
    team = site.team()
    member, run, path = team.member(), team.submit("dev")["run"], f"/organiser/teams/{team.number}"
    assert "for good" in text_of(site.organiser.post(path, act="delete")) and run in dict(site.ranking("dev"))
    site.organiser.do(path, act="delete", sure="on")
    assert run not in dict(site.ranking("dev")) and team.get("me").status_code == 401
    assert "Make a team" in member.read("/team")
    assert site.organiser.post(path, act="delete", sure="on").status_code == 404


def test_an_extension_is_in_the_campaigns_zone_and_is_shortened_and_revoked(site):
    team, other = site.team(), site.team()
    path = f"/organiser/teams/{team.number}/grant"
    for days in (3, 1):
        until = (datetime.now(ZONE) + timedelta(days=days)).replace(second=0, microsecond=0)
        twice(site, path, phase="past", closes=f"{until:%Y-%m-%dT%H:%M}", key=f"form {days}")
        assert datetime.fromisoformat(team.limit("past")["closes"]) == until
    assert (team.post("past").status_code, other.post("past").status_code) == (202, 403)
    (revoke,) = re.findall(r"/organiser/teams/\d+/grants/\d+/revoke", team.card())
    twice(site, revoke)
    assert "closed at 1 Jan 2001, 00:00 UTC−12:00" in team.post("past").json()["detail"]
    assert logged(site, f"Granted {team.name}") == 2 and logged(site, f"Revoked a grant to {team.name}") == 1


def test_attempts_are_granted_once_and_a_grant_with_no_effect_is_refused(site):
    team = site.team()
    path, tomorrow = (
        f"/organiser/teams/{team.number}/grant",
        f"{datetime.now(UTC) + timedelta(2):%Y-%m-%dT%H:%M}",
    )
    twice(site, path, phase="once", attempts=1, key="one form")
    assert [team.post("once").status_code for _ in range(3)] == [202, 202, 429]
    for idle in ({"phase": "past", "attempts": 1}, {"phase": "once", "closes": tomorrow}):
        assert "Nothing was granted" in text_of(site.organiser.post(path, **idle))
    assert "Nothing was granted" in text_of(site.organiser.post(path, phase="dev", closes=tomorrow))


def test_making_an_organiser_asks_first_and_is_undone(site):
    from sharedtask.server.models import Person

    person = site.team().member()
    assert "This person competes" in text_of(
        site.organiser.post("/organiser/people/promote", email=person.email)
    )
    assert person.get("/organiser").status_code == 403
    twice(site, "/organiser/people/promote", email=person.email, sure="on")
    assert person.get("/organiser").status_code == 200 and logged(site, f"Made {person.email}") == 1
    page = site.organiser.get("/organiser/people").text
    twice(site, re.search(r"/organiser/people/\d+/demote", page.rpartition(person.email)[2])[0])
    assert person.get("/organiser").status_code == 403
    last = Person.objects.get(is_organiser=True).pk
    assert site.organiser.post(f"/organiser/people/{last}/demote", sure="on").status_code == 409


def test_the_lists_for_the_overview_paper_are_those_of_the_terminal(site):
    alone, team = site.teams("=Alone", "Pair")
    members = [team.member().email for _ in range(2)]
    team.submit("dev", id="one", description="A forest")
    listed = rows(site, "teams")
    assert [(r["state"], r["email"], r["runs"]) for r in listed if r["team"] == "Pair"] == [
        ("approved", address, "1") for address in sorted(members)
    ]
    assert [r["email"] for r in listed if r["team"] == f"'{alone.name}"] == [""]
    assert list(csv.DictReader(io.StringIO(site.command("team", "list", "--format", "csv").stdout))) == listed
    assert [r["description"] for r in rows(site, "runs") if r["team"] == "Pair"] == ["A forest"]


@pytest.mark.parametrize(
    "content",
    [
        "name,email,group\nAl Ash,al{n}@example.org,Reds {n}\nBo Birch,BO{n}@example.org,Reds {n}\n",
        "Course 7\n\nSurname;First name;E-Mail;Team\nAsh;Al;al{n}@example.org;Reds {n}\n"
        "Birch;Bo; bo{n}@example.org ;reds {n}\n;;;\n",
    ],
    ids=["clean", "as-saved"],
)
def test_a_class_list_is_shown_first_and_invites_each_student_once(site, mails, content):
    number, student = len(content), Visitor(site)
    student.email = f"al{number}@example.org"
    for shown in (f"Al Ash al{number}@example.org", "invitation already"):
        page = site.organiser.post(
            "/organiser/class-list", files={"file": ("c.csv", content.format(n=number))}
        )
        assert shown in text_of(page)
        site.organiser.do("/organiser/class-list", sure="on")
    (mail,) = mails(student)
    assert student.email in [row["email"] for row in rows(site, "invitations")]
    student.sign_up(re.search(r"/join/\w+", mail)[0])
    assert f"Team Reds {number}" in student.read("/team") and "waiting" not in student.read("/team")
    assert student.email not in [row["email"] for row in rows(site, "invitations")]


def test_a_class_list_with_a_wrong_address_names_its_line(site):
    content = "email\na@example.org\nb@example.org\nc@\n"
    refusal = site.organiser.post("/organiser/class-list", files={"file": ("c.csv", content)})
    assert refusal.status_code == 422 and "c.csv:4" in text_of(refusal)


def test_errors_are_retried_together_and_then_need_nobody(site):
    mend, teams = site.root / "mend", [site.team(), site.team()]
    receipts = [team.submit("dev", answer(6, order=f"raise {mend}"))["id"] for team in teams]
    assert "2 submissions ended in an error" in site.organiser.read("/organiser")
    site.organiser.get("/organiser/submissions?state=awaiting")
    assert "submissions?state=awaiting" in html.unescape(
        site.organiser.get(f"/submissions/{receipts[0]}").text
    )
    mend.touch()
    twice(site, "/organiser/retry")
    assert [team.read(receipt)["state"] for team, receipt in zip(teams, receipts, strict=True)] == [
        "accepted"
    ] * 2
    assert "ended in an error" not in site.organiser.read("/organiser")


def test_a_notice_is_mailed_only_if_asked_and_a_release_always_is(site, mails):
    team = site.team()
    member = team.member()
    twice(site, "/organiser/notices", text="Quiet news")
    assert "will get this" in text_of(
        site.organiser.post("/organiser/notices", text="Loud news", by_mail="on")
    )
    twice(site, "/organiser/notices", text="Loud news", by_mail="on", sure="on")
    team.submit("last")
    site.release("last")
    notice, release = mails(member)
    assert "Loud news" in notice and "/leaderboards/last/toy/last" in release
    assert text_of(site.http.get("/")).count("Quiet news") == 1
    twice(site, re.search(r"/organiser/notices/\d+/remove", site.organiser.get("/organiser").text)[0])
    assert "Loud news" not in site.http.get("/").text


def test_the_organiser_is_mailed_once_about_what_needs_them(site, mails):
    from sharedtask.server.organiser.attention import tell_organisers

    applicant(site, "Crows")
    tell_organisers()
    tell_organisers()
    (mail,) = mails(site.organiser)
    assert "for approval" in mail
