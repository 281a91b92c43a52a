"""A team's own page: its limits, submissions, runs, members and tokens."""

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from sharedtask.errors import SharedTaskError, count
from sharedtask.intake.describing import clear_primary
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
    must_accept_terms,
    person_of,
    team_of,
)
from sharedtask.server.accounts.links import invitation_link
from sharedtask.server.asking import ask_first
from sharedtask.server.forms import AddressForm, TeamForm, TokenForm, checked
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
from sharedtask.server.teams.standing import counted_run, standing

SUBMISSIONS_ON_A_PAGE = 25
NEW_TOKEN = "new-token"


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
        request,
        "server/form.html",
        {"form": form, "heading": "Make a team", "intro": intro, "button": "Make it"},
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
    own_runs = {table: listed for table, listed in own_runs.items() if listed}
    values = {
        "team": team,
        "standing": found,
        "counted": {table: counted_run(table, team, own) for table, own in own_runs.items()},
        "page": page,
        "submissions": list(map(Discloser(), page)),
        "own_runs": own_runs,
        "has_runs": bool(own_runs),
        "members": list(team.members.order_by("id")),
        "bar": bar_to(team),
        "must_accept": must_accept_terms(person),
        "steps_of": steps_of,
        "service_sections": [site.team_section(team) for site in service_sites().values()],
        "invitation": invitation_link(team),
        "run_scores": run_scores,
    }
    return render(request, "server/team.html", values)


@require_POST
@for_approved_teams
def invite(request: HttpRequest) -> HttpResponse:
    team, address = team_of(request), checked(AddressForm(request.POST))["email"]
    throttle.spend(throttle.MAILS_OF_ONE_TEAM, str(team.pk))
    text = f"You are invited to the team {team.shown}. To join it, open:\n\n{invitation_link(team)}"
    if mail.send(address, "an invitation", text) and not mail.is_failing():
        return _done(request, f"The invitation is on its way to {address}.")
    return _done(request, "No mail can be sent at present. Pass the invitation link on yourself.")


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
    alone, is_self = team.members.count() == 1, member == person_of(request)
    if alone and team.approved and teams.has_runs(team.name):
        raise RefusalError(
            409, "You are the team's only member, and nobody could reach its runs. Invite someone first."
        )
    text = (
        "The invitation link is replaced, and the team's tokens are revoked, since any may have been shared."
    )
    if alone:
        text += " You are its only member, so only the organiser could let you back in."
    heading = f"Leave the team {team.shown}?" if is_self else f"Remove {member.name} from the team?"
    keep = ("keep_tokens", "Keep the tokens that others made. None of them was shared.")
    option = keep if team.tokens.exclude(made_by=member).exists() else None
    if question := ask_first(request, heading, text, "Leave the team" if is_self else "Remove them", option):
        return question
    keep_tokens = "keep_tokens" in request.POST
    teams.remove_member(team, member, keep_tokens)
    if is_self:
        return _done(request, f"You have left the team {team.shown}.")
    revoked = "their tokens are revoked" if keep_tokens else "all tokens are revoked. Make new ones below"
    return _done(request, f"{member.name} has left the team, and {revoked}.")


@never_cache
@form_page
@for_approved_teams
def new_token(request: HttpRequest) -> HttpResponse:
    """The token waits in a signed cookie for the next page, so that reloading that page makes no other."""
    if request.method == "POST":
        label = checked(TokenForm(request.POST))["label"]
        response: HttpResponse = redirect("new-token")
        token = teams.make_token(team_of(request), label, person_of(request))
        secure = settings.SESSION_COOKIE_SECURE
        response.set_signed_cookie(
            NEW_TOKEN, token, path=request.path, max_age=60, httponly=True, secure=secure
        )
        return response
    token = request.get_signed_cookie(NEW_TOKEN, "")
    made = teams.token_of(token)
    if made is None or made.made_by != person_of(request):
        return _done(
            request, "A token is shown only once. If you did not copy it, revoke it and make another."
        )
    response = render(request, "server/token.html", {"token": token, "address": settings.SETUP.url})
    response.delete_cookie(NEW_TOKEN, path=request.path)
    return response


@require_POST
@for_members
def revoke_token(request: HttpRequest, number: int) -> HttpResponse:
    get_object_or_404(team_of(request).tokens, pk=number).delete()
    messages.info(request, "The token is revoked.")
    return redirect("team")


def _save_descriptions(request: HttpRequest, table: PhaseTable, own: list[runs.TeamRun]) -> int:
    """Whichever button was pressed, so that none that was typed is lost."""
    typed = {run.name: request.POST.get(f"description of {run.name}") for run in own}
    if "description" in request.POST:
        typed[request.POST.get("run", "")] = request.POST.get("description")
    wanted = {name: checked_description(text) for name, text in typed.items() if text is not None}
    changed = [run.name for run in own if wanted.get(run.name, run.description) != run.description]
    for name in changed:
        runs.describe(table, name, wanted[name])
    return len(changed)


def _own_run(request: HttpRequest, key: str, needed: bool = True) -> tuple[PhaseTable, str]:
    team, table = team_of(request), table_at(key)
    name, own = request.POST.get("run") or request.GET.get("run", ""), runs.of_team(table, team)
    if (needed or name) and not any(run.name == name for run in own):
        raise RefusalError(404, "Your team has no such run. Choose one on your team's page.")
    require_open(Usage(team, timezone.now()).allowance(table))
    if saved := _save_descriptions(request, table, own):
        messages.info(request, f"Saved {count(saved, 'description')}.")
    elif not needed:
        messages.info(request, "No description has changed.")
    return table, name


def _done(request: HttpRequest, sentence: str) -> HttpResponse:
    messages.info(request, sentence)
    return redirect("team")


@require_POST
@for_approved_teams
def describe_runs(request: HttpRequest, key: str) -> HttpResponse:
    _own_run(request, key, needed=False)
    return redirect("team")


@require_POST
@for_approved_teams
def clear_choice(request: HttpRequest, key: str) -> HttpResponse:
    table, name = _own_run(request, key)
    clear_primary(table.store, name)
    return _done(request, f"{name} is not your primary run.")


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
