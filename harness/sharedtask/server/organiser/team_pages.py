"""The organiser's pages on teams and people."""

import secrets
from dataclasses import astuple

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Max, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST, require_safe

from sharedtask.errors import SharedTaskError, count
from sharedtask.server.accounts.access import TEAM_STATES, for_organisers, form_page, organiser_of, state_of
from sharedtask.server.accounts.links import invitation_link
from sharedtask.server.asking import ask_first, came_from
from sharedtask.server.forms import GrantForm, ReasonForm, TeamForm, checked
from sharedtask.server.live import schedule
from sharedtask.server.models import Person, Team
from sharedtask.server.organiser import class_lists, listings
from sharedtask.server.organiser.team_acts import TeamActs, offered_acts
from sharedtask.server.refusals import RefusalError
from sharedtask.server.submissions.disclosure import Discloser

TEAMS_ON_A_PAGE = 100
SUBMISSIONS_SHOWN = 10
CLASS_LIST = "class list"


def _acting(request: HttpRequest) -> TeamActs:
    return TeamActs(organiser_of(request).email)


def _team(number: int) -> Team:
    team = Team.objects.filter(pk=number).first()
    if team is None:
        raise RefusalError(404, "There is no such team. It may have been deleted.")
    return team


def _done(request: HttpRequest, sentence: str, team: int | None = None) -> HttpResponse:
    messages.info(request, sentence)
    return redirect("act-on-team", team) if team else redirect("teams")


@require_safe
@for_organisers
def teams(request: HttpRequest) -> HttpResponse:
    found = Team.objects.prefetch_related("members")
    if words := request.GET.get("q", "").replace("\0", "").strip():
        named = Q(name__icontains=words) | Q(new_name__icontains=words)
        with_member = Q(members__name__icontains=words) | Q(members__email__icontains=words)
        found = found.filter(pk__in=Team.objects.filter(named | with_member))
    real = Q(submissions__is_check=False)
    listed = list(
        found.annotate(sent=Count("submissions", filter=real), last=Max("submissions__received", filter=real))
    )
    if (state := request.GET.get("state")) in TEAM_STATES:
        listed = [team for team in listed if state_of(team) == state]
    orders = {
        "state": lambda team: TEAM_STATES.index(state_of(team)),
        "name": lambda team: team.shown.casefold(),
        "submissions": lambda team: -team.sent,
        "last": lambda team: -team.last.timestamp() if team.last else 0,
        "registered": lambda team: -team.created.timestamp(),
    }
    order = request.GET.get("sort") if request.GET.get("sort") in orders else "state"
    listed.sort(key=orders["name"])
    listed.sort(key=orders[str(order)])
    values = {
        "page": Paginator(listed, TEAMS_ON_A_PAGE).get_page(request.GET.get("page")),
        "states": TEAM_STATES,
        "order": order,
        "invited": len(class_lists.invitation_rows()),
    }
    return render(request, "server/teams.html", values)


@require_safe
@for_organisers
def team(request: HttpRequest, number: int) -> HttpResponse:
    found, disclose = _team(number), Discloser(to_organiser=True)
    values = {
        "team": found,
        "acts": offered_acts(found),
        "invitation": invitation_link(found),
        "rows": [(found, disclose(each)) for each in found.submissions.order_by("-id")[:SUBMISSIONS_SHOWN]],
        "key": secrets.token_hex(16),
    }
    return render(request, "server/one_team.html", values)


@require_POST
@for_organisers
def approve_team(request: HttpRequest, number: int) -> HttpResponse:
    return _done(request, _acting(request).approve([_team(number)]), number)


@require_POST
@for_organisers
def approve_teams(request: HttpRequest) -> HttpResponse:
    numbers = [int(each) for each in request.POST.getlist("team") if each.isdecimal() and len(each) < 10]
    messages.info(request, _acting(request).approve(list(Team.objects.filter(pk__in=numbers))))
    return redirect(came_from(request))


@require_POST
@for_organisers
def decline_team(request: HttpRequest, number: int) -> HttpResponse:
    reason = checked(ReasonForm(request.POST))["reason"]
    return _done(request, _acting(request).decline(_team(number), reason), number)


@require_POST
@for_organisers
def suspend_team(request: HttpRequest, number: int) -> HttpResponse:
    reason = checked(ReasonForm(request.POST))["reason"]
    return _done(request, _acting(request).set_suspended(_team(number), True, reason), number)


@require_POST
@for_organisers
def lift_suspension(request: HttpRequest, number: int) -> HttpResponse:
    return _done(request, _acting(request).set_suspended(_team(number), False), number)


@require_POST
@for_organisers
def rename_team(request: HttpRequest, number: int) -> HttpResponse:
    return _done(
        request, _acting(request).rename(_team(number), checked(TeamForm(request.POST))["name"]), number
    )


@require_POST
@for_organisers
def delete_team(request: HttpRequest, number: int) -> HttpResponse:
    found = _team(number)
    text = (
        f"This deletes its tokens and its {count(found.submissions.count(), 'submission')} for good, and "
        "withdraws its runs from every table that is not released. Its members keep their accounts."
    )
    question = ask_first(request, f"Delete the team {found.shown}?", text, "Delete the team")
    return question or _done(request, _acting(request).delete(found))


@require_POST
@for_organisers
def grant(request: HttpRequest, number: int) -> HttpResponse:
    given = checked(GrantForm(request.POST, schedule().phases, schedule().zone))
    done = _acting(request).grant(
        _team(number), given["phase"], given["closes"], given["attempts"] or 0, given["key"]
    )
    return _done(request, done, number)


@require_POST
@for_organisers
def revoke_grant(request: HttpRequest, number: int, grant: int) -> HttpResponse:
    return _done(request, _acting(request).revoke(_team(number), grant), number)


@require_safe
@for_organisers
def people(request: HttpRequest) -> HttpResponse:
    values = {
        "organisers": Person.objects.filter(is_organiser=True).order_by("email"),
        "loners": Person.objects.filter(team=None, is_organiser=False).order_by("email"),
    }
    return render(request, "server/people.html", values)


@require_POST
@for_organisers
def promote(request: HttpRequest) -> HttpResponse:
    address = request.POST.get("email", "").replace("\0", "").strip().lower()
    person = Person.objects.filter(email=address).select_related("team").first()
    if person is None:
        raise RefusalError(404, "No account has this address. The person must register first.")
    text = "An organiser sees every team's submissions and hidden scores, and can release results."
    if person.team:
        text += f" This person competes, in the team {person.team.shown}."
    if question := ask_first(
        request, f"Make {person.name} ({address}) an organiser?", text, "Make organiser"
    ):
        return question
    messages.info(request, _acting(request).set_organiser(person, True))
    return redirect("people")


@require_POST
@for_organisers
def demote(request: HttpRequest, number: int) -> HttpResponse:
    person = get_object_or_404(Person, pk=number)
    is_self = person == organiser_of(request)
    text = "Only another organiser can make you one again."
    if is_self and (question := ask_first(request, "Stop being an organiser?", text, "Step down")):
        return question
    messages.info(request, _acting(request).set_organiser(person, False))
    return redirect("home" if is_self else "people")


@require_safe
@for_organisers
def listing(request: HttpRequest, name: str) -> HttpResponse:
    lists = {
        "teams.csv": (listings.member_rows, listings.MEMBER_COLUMNS),
        "runs.csv": (listings.run_rows, listings.RUN_COLUMNS),
        "invitations.csv": (class_lists.invitation_rows, ("name", "email", "team", "link")),
    }
    if name not in lists:
        raise Http404
    rows, columns = lists[name]
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(
        listings.as_table(rows(), columns), content_type="text/csv; charset=utf-8", headers=headers
    )


@form_page
@for_organisers
def class_list(request: HttpRequest) -> HttpResponse:
    """The list is shown before anyone is invited."""
    students, fault = None, None
    if "sure" in request.POST:
        students = [class_lists.Student(*each) for each in request.session.pop(CLASS_LIST, [])]
        try:
            return _done(request, class_lists.invite(_acting(request), students))
        except SharedTaskError as error:
            raise RefusalError(409, str(error)) from None
    if file := request.FILES.get("file"):
        try:
            students = class_lists.read_class_list(str(file.name), file.read())
            request.session[CLASS_LIST] = list(map(astuple, students))
        except SharedTaskError as error:
            fault = str(error)
    values = {"students": students, "new": class_lists.not_yet_invited(students or []), "fault": fault}
    return render(request, "server/class_list.html", values, status=422 if fault else 200)
