"""Who is asking, and who may. The team always comes from here, and every view names its role."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_http_methods

from sharedtask.server.live import schedule
from sharedtask.server.models import Person, Submission, Team
from sharedtask.server.refusals import RefusalError

TEAM_STATES = ("waiting", "approved", "suspended", "declined")
BARS = {
    "waiting": "Your team is not approved yet. Wait for the organiser, or write to them.",
    "declined": "Your team is declined, so it cannot take part.",
    "suspended": "Your team is suspended. It cannot submit, and its runs are left out of every table that is "
    "not yet released.",
}
NOT_YOURS = "Your team has no such submission. Check the receipt's id."
View = TypeVar("View", bound=Callable[..., Any])
form_page = require_http_methods(["GET", "HEAD", "POST"])


def visitor_of(request: HttpRequest) -> Person | None:
    user = getattr(request, "user", None)
    return user if isinstance(user, Person) else None


def is_organiser(request: HttpRequest) -> bool:
    visitor = visitor_of(request)
    return visitor is not None and visitor.is_organiser


def person_of(request: HttpRequest) -> Person:
    person = visitor_of(request)
    if person is None:
        raise RefusalError(401, "Log in first.")
    return person


def team_of(request: HttpRequest) -> Team:
    team = person_of(request).team
    if team is None:
        raise RefusalError(403, "You are in no team. Make one on your team's page, or open an invitation.")
    return team


def is_suspended(team: Team) -> bool:
    return schedule().rules.is_suspended(team.name)


def state_of(team: Team) -> str:
    if is_suspended(team):
        return "suspended"
    return "approved" if team.approved else "declined" if team.declined else "waiting"


def bar_to(team: Team) -> str | None:
    """Why the team may not take part, if it may not."""
    bar = BARS.get(state_of(team))
    return f"{bar} The organiser's reason: {team.reason}" if bar and team.reason else bar


def takes_part(person: Person | None) -> bool:
    return bool(person and person.team and not bar_to(person.team))


def must_accept_terms(person: Person) -> bool:
    return bool(schedule().site.terms) and not (person.accepted_terms or person.is_organiser)


def approved_team_of(request: HttpRequest) -> Team:
    team = team_of(request)
    if bar := bar_to(team):
        raise RefusalError(403, bar)
    return team


def organiser_of(request: HttpRequest) -> Person:
    person = person_of(request)
    if not person.is_organiser:
        raise RefusalError(403, "This is for the organiser. Log in with that account.")
    return person


def submission_of(request: HttpRequest, receipt: str) -> Submission:
    """Another team's looks just like one that does not exist."""
    person = person_of(request)
    submission = Submission.with_receipt(receipt).first()
    if submission is None or not (person.is_organiser or submission.team_id == person.team_id):
        raise RefusalError(404, NOT_YOURS)
    return submission


def after_terms(view: View) -> View:
    """Stands below the view's role."""

    @wraps(view)
    def guarded(request: HttpRequest, *arguments: Any, **names: Any) -> Any:
        if not must_accept_terms(person_of(request)):
            return view(request, *arguments, **names)
        if request.method == "POST":
            raise RefusalError(
                403, "Nothing was submitted. Accept the terms first. Your team's page links them."
            )
        return redirect(f"{reverse('terms')}?{urlencode({'next': request.path})}")

    return cast(View, guarded)


def _role(check: Callable[[HttpRequest], object]) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *arguments: Any, **names: Any) -> Any:
            check(request)
            return view(request, *arguments, **names)

        guarded.has_role = True  # type: ignore[attr-defined]
        return cast(View, guarded)

    return decorate


for_anyone = _role(lambda request: None)
for_people = _role(person_of)
for_members = _role(team_of)
for_approved_teams = _role(approved_team_of)
for_participants = _role(lambda request: is_organiser(request) or approved_team_of(request))
for_organisers = _role(organiser_of)
