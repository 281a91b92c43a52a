"""Who is asking. The team always comes from here."""

from django.http import HttpRequest

from sharedtask.server.models import Person, Submission, Team
from sharedtask.server.refusals import RefusalError

NOT_APPROVED = "Your team is not approved. Wait for the organiser, or write to them."
NOT_YOURS = "Your team has no such submission. Check the receipt's id."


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


def approved_team_of(request: HttpRequest) -> Team:
    team = team_of(request)
    if not team.approved:
        raise RefusalError(403, NOT_APPROVED)
    return team


def organiser_of(request: HttpRequest) -> Person:
    person = person_of(request)
    if not person.is_organiser:
        raise RefusalError(403, "This is for the organiser. Log in with that account.")
    return person


def submission_of(request: HttpRequest, receipt: str) -> Submission:
    """Another team's looks just like one that does not exist."""
    person = person_of(request)
    submission = Submission.objects.filter(receipt=receipt).first()
    if submission is None or not (person.is_organiser or submission.team_id == person.team_id):
        raise RefusalError(404, NOT_YOURS)
    return submission
