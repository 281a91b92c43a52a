"""A team's own page: its limits, submissions, runs, members and tokens."""

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from sharedtask.errors import SharedTaskError
from sharedtask.phases.parts import counting_rule, steps_of
from sharedtask.phases.schedule import PhaseTable
from sharedtask.server import mail
from sharedtask.server.accounts import throttle
from sharedtask.server.accounts.access import (
    bar_to,
    for_approved_teams,
    for_members,
    for_people,
    form_page,
    person_of,
    team_of,
)
from sharedtask.server.accounts.links import invitation_link
from sharedtask.server.accounts.pages import FORM
from sharedtask.server.forms import AddressForm, TeamForm, TokenForm, faults
from sharedtask.server.leaderboards.run_scores import run_scores
from sharedtask.server.live import schedule, table_at
from sharedtask.server.models import Person, Team, new_code
from sharedtask.server.refusals import RefusalError
from sharedtask.server.services import service_sites
from sharedtask.server.submissions import runs
from sharedtask.server.submissions.allowance import Usage, require_open
from sharedtask.server.submissions.disclosure import Discloser
from sharedtask.server.submissions.receipts import checked_description
from sharedtask.server.teams import members as teams
from sharedtask.server.teams.standing import standing

SUBMISSIONS_ON_A_PAGE = 25


def _make_team(request: HttpRequest, person: Person) -> HttpResponse:
    registration = schedule().site.registration
    if registration == "closed":
        raise RefusalError(403, "No new team can register. To join a team, open its invitation.")
    form = TeamForm(request.POST or None)
    if form.is_valid():
        throttle.spend(throttle.FORMS_FROM_ONE_ADDRESS, throttle.address_of(request))
        try:
            teams.refuse_name_with_runs(form.cleaned_data["name"])
            team = teams.make_team(form.cleaned_data["name"], approved=registration == "open")
        except SharedTaskError as error:
            form.add_error("name", str(error))
        else:
            Person.objects.filter(pk=person.pk).update(team=team)
            return redirect("team")
    intro = "To join a team that exists, ask one of its members for the invitation link, and open it."
    return render(
        request, FORM, {"form": form, "heading": "Make a team", "intro": intro, "button": "Make it"}
    )


@form_page
@for_people
def overview(request: HttpRequest) -> HttpResponse:
    person = person_of(request)
    team = person.team
    if team is None:
        return _make_team(request, person)
    found = standing(team)
    page = Paginator(team.submissions.order_by("-id"), SUBMISSIONS_ON_A_PAGE).get_page(
        request.GET.get("page")
    )
    # Anyone may take a name that is free, so runs under it show only once the team is approved.
    own_runs = {table: runs.of_team(table, team) for table in found.tables} if team.approved else {}
    values = {
        "team": team,
        "standing": found,
        "page": page,
        "submissions": list(map(Discloser(), page)),
        "own_runs": {table: listed for table, listed in own_runs.items() if listed},
        "bar": bar_to(team),
        "counting_rule": counting_rule,
        "steps_of": steps_of,
        "service_sections": [site.team_section(team) for site in service_sites().values()],
        "invitation": invitation_link(team),
        "run_scores": run_scores,
        "sends_mail": settings.SENDS_MAIL,
    }
    return render(request, "server/team.html", values)


@require_POST
@for_approved_teams
def invite(request: HttpRequest) -> HttpResponse:
    team, form = team_of(request), AddressForm(request.POST)
    if not form.is_valid():
        raise RefusalError(422, faults(form))
    throttle.spend(throttle.MAILS_OF_ONE_TEAM, str(team.pk))
    text = f"You are invited to the team {team.name}. To join it, open:\n\n{invitation_link(team)}"
    if mail.send(form.cleaned_data["email"], "an invitation", text):
        messages.info(request, "The invitation is sent.")
    else:
        messages.info(request, "No mail could be sent. Pass the invitation link on yourself.")
    return redirect("team")


@require_POST
@for_members
def renew_invitation(request: HttpRequest) -> HttpResponse:
    Team.objects.filter(pk=team_of(request).pk).update(invitation=new_code())
    messages.info(request, "The invitation link is new, and the old one no longer works.")
    return redirect("team")


@require_POST
@for_members
def remove_member(request: HttpRequest, number: int) -> HttpResponse:
    team = team_of(request)
    member = get_object_or_404(team.members, pk=number)
    teams.remove_member(team, member)
    messages.info(request, f"{member.name} has left the team, and their tokens are revoked.")
    return redirect("team")


@never_cache
@require_POST
@for_approved_teams
def new_token(request: HttpRequest) -> HttpResponse:
    team, form = team_of(request), TokenForm(request.POST)
    if not form.is_valid():
        raise RefusalError(422, faults(form))
    token = teams.make_token(team, form.cleaned_data["label"], person_of(request))
    return render(request, "server/token.html", {"token": token, "address": settings.SETUP.url})


@require_POST
@for_members
def revoke_token(request: HttpRequest, number: int) -> HttpResponse:
    get_object_or_404(team_of(request).tokens, pk=number).delete()
    messages.info(request, "The token is revoked.")
    return redirect("team")


def _own_run(request: HttpRequest, key: str) -> tuple[PhaseTable, str]:
    team, table, name = team_of(request), table_at(key), request.POST.get("run", "")
    if not any(run.name == name for run in runs.of_team(table, team)):
        raise RefusalError(404, "Your team has no such run. Choose one on your team's page.")
    require_open(Usage(team, timezone.now()).allowance(table))
    return table, name


def _done(request: HttpRequest, sentence: str) -> HttpResponse:
    messages.info(request, sentence)
    return redirect("team")


@require_POST
@for_approved_teams
def describe_run(request: HttpRequest, key: str) -> HttpResponse:
    table, name = _own_run(request, key)
    runs.describe(table, name, checked_description(request.POST.get("description", "")))
    return _done(request, f"The description of {name} is saved.")


@require_POST
@for_approved_teams
def make_primary(request: HttpRequest, key: str) -> HttpResponse:
    table, name = _own_run(request, key)
    if "primary" not in steps_of(table.terms):
        raise RefusalError(
            409, f"In this phase a team is shown by {counting_rule(table.terms)}, and names none."
        )
    runs.make_primary(table, name)
    return _done(request, f"{name} is your primary run.")


@require_POST
@for_approved_teams
def withdraw_run(request: HttpRequest, key: str) -> HttpResponse:
    table, name = _own_run(request, key)
    runs.withdraw(table, name, by_team=True)
    return _done(request, f"{name} is withdrawn. It still counts against your limits.")


@require_POST
@for_approved_teams
def restore_run(request: HttpRequest, key: str) -> HttpResponse:
    table, name = _own_run(request, key)
    runs.restore(table, name, by_team=True)
    return _done(request, f"{name} is back in the table.")
