"""Accounts: passwords, addresses, invitations, tokens, and a login elsewhere."""

import re
import sqlite3

import pytest
from django.test import override_settings

from live_site import PASSWORD, Visitor, text_of, toy_campaign
from quick_site import QuickSite


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with QuickSite(toy_campaign(tmp_path_factory.mktemp("campaign"), {"dev": ""})) as site:
        yield site


@pytest.fixture
def outbox(site):
    """A site with mail, none of which is delivered."""
    from sharedtask.server.models import Mail

    with override_settings(SENDS_MAIL=True, ACCOUNT_EMAIL_VERIFICATION="optional"):
        yield Mail.objects
    Mail.objects.all().delete()


def link_in(mail):
    return re.search(r"http://\S+", mail.text)[0]


def new_token(member):
    return {"Authorization": f"Bearer {member.new_token()}"}


def test_closed_registration_still_lets_invited_people_in(site):
    with site.edited('"open"', '"closed"'):
        assert site.http.get("/register").status_code == 403
        team = site.team()
        assert f"Team {team.name}" in team.member().read("/team")


def test_an_invitation_outlasts_logging_in(site):
    team, person = site.team(), Visitor(site).sign_up()
    person.do("/logout")
    invitation = re.search(r"/join/\w+", team.card())[0]
    person.get(invitation)
    assert person.log_in().headers["Location"] == invitation
    person.do(invitation)
    assert f"Team {team.name}" in person.read("/team")


def test_logins_are_throttled_however_the_address_is_spelt(site):
    person, guesser = Visitor(site).sign_up(), Visitor(site)
    spellings = [person.email, person.email.upper(), f" {person.email}", person.email.title(), person.email]
    assert {guesser.post("/login", login=name, password="guess").status_code for name in spellings} == {200}
    assert guesser.post("/login", login=person.email, password=PASSWORD).status_code == 429


def test_an_address_has_one_account(site):
    person, other = Visitor(site).sign_up(), Visitor(site)
    form = {"name": "Other", "password1": PASSWORD, "password2": PASSWORD}
    assert "already registered" in text_of(other.post("/register", email=person.email.upper(), **form))
    assert "Another account" in text_of(other.sign_up().post("/account", email=person.email, action_add=""))


def test_without_mail_the_organiser_passes_on_a_link_for_a_new_password(site):
    person, again = Visitor(site).sign_up(), Visitor(site)
    again.get(again.do("/password/forgotten", email=person.email.upper()).headers["Location"])
    assert "sends no mail" in again.read("/login")
    link = re.search(rf"{person.email} (\S+)", site.organiser.read("/organiser"))[1]
    again.do(again.get(link).headers["Location"], password1=f"new {PASSWORD}", password2=f"new {PASSWORD}")
    assert "wrong, used" in Visitor(site).read(link) and person.email not in site.organiser.read("/organiser")
    again.do("/login", login=person.email, password=f"new {PASSWORD}")
    assert person.get("/team").headers["Location"].startswith("/login")


def test_when_mail_fails_nobody_is_told_that_the_link_was_sent(site, outbox):
    person, again = Visitor(site).sign_up(), Visitor(site)
    again.do("/password/forgotten", email=person.email)
    assert "/password/key/" not in site.organiser.read("/organiser")
    outbox.update(failure="Connection refused")
    again.get("/password/asked")
    assert "mail is failing" in again.read("/login")
    assert re.search(rf"{person.email} \S+/password/key/", site.organiser.read("/organiser"))


def test_without_mail_a_mistyped_address_changes_at_once(site):
    person = Visitor(site).sign_up()
    person.do("/account", email="Right@Example.org", action_add="")
    assert Visitor(site).post("/login", login=person.email, password=PASSWORD).status_code == 200
    Visitor(site).do("/login", login="right@example.org", password=PASSWORD)


def test_with_mail_an_address_changes_once_it_is_confirmed(site, outbox):
    person = Visitor(site).sign_up()
    assert "not confirmed" in person.read("/account")
    person.do(link_in(outbox.get(address=person.email)))
    assert "not confirmed" not in person.read("/account")
    person.do("/account", email="moved@example.org", action_add="")
    Visitor(site).do("/password/forgotten", email="moved@example.org")
    assert outbox.get(subject__endswith="a new password").address == person.email
    person.do(link_in(outbox.get(address="moved@example.org")))
    Visitor(site).do("/login", login="moved@example.org", password=PASSWORD)
    assert Visitor(site).post("/login", login=person.email, password=PASSWORD).status_code == 200


def test_a_deleted_account_leaves_its_teams_runs(site):
    team = site.team()
    member, run = team.member(), team.submit("dev")["run"]
    token = new_token(member)
    assert "and its runs stay" in text_of(member.post("/account/delete"))
    member.do("/account/delete", sure="on")
    assert member.log_in().status_code == 200 and member.email not in team.card()
    assert site.http.get("/api/v1/me", headers=token).status_code == 401 and (run, 1.0) in site.ranking("dev")
    assert site.organiser.post("/account/delete", sure="on").status_code == 409


def test_a_token_is_shown_once_and_never_stored(site):
    member = site.team().member()
    token = member.new_token()
    with sqlite3.connect(site.root / "server/database.sqlite3") as database:
        assert token not in "".join(database.iterdump())
    assert member.get("/team/tokens").status_code == 302
    assert member.read("/team").count("Made by Somebody") == 1


def test_removing_a_member_asks_first_and_revokes_what_may_have_been_shared(site):
    team = site.team()
    stays, goes = team.member(), team.member()
    shared, remove = new_token(stays), re.findall(r"/team/members/\d+/remove", stays.get("/team").text)[1]
    assert "Remove Somebody" in text_of(stays.post(remove)) and f"Team {team.name}" in goes.read("/team")
    stays.do(remove, sure="on")
    refusal = site.http.get("/api/v1/me", headers=shared)
    assert refusal.status_code == 401 and "revoked" in refusal.json()["detail"]
    assert f"Team {team.name}" not in goes.read("/team")


def test_the_only_member_cannot_lose_a_team_that_has_runs(site):
    team = site.team()
    member = team.member()
    leave = re.search(r"/team/members/\d+/remove", member.get("/team").text)[0]
    team.submit("dev")
    assert "Leave the team" not in member.read("/team") and member.post(leave, sure="on").status_code == 409


def test_a_form_that_is_sent_after_the_login_ended_says_so_and_shows_what_was_typed(site):
    member = site.team().member()
    member.http.cookies.delete("sessionid")
    said = text_of(member.post("/team/runs/dev/toy/dev", change="describe", description="A long thought"))
    assert "nothing was submitted" in said and "A long thought" in said
    assert "nothing was submitted" in text_of(member.post("/submit/dev/toy/dev", files={"file": ("a", "b")}))
