"""The links that make an organiser or a new password, and the one that joins a team."""

from django.contrib.auth.tokens import default_token_generator
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.http import urlsafe_base64_encode

from sharedtask.server import mail
from sharedtask.server.models import Person, Team


def _first_organiser_code() -> str | None:
    if Person.objects.filter(is_organiser=True).exists():
        return None
    return salted_hmac("first organiser", "", algorithm="sha256").hexdigest()[:40]


def first_organiser_link() -> str | None:
    """None once there is an organiser."""
    code = _first_organiser_code()
    return mail.link(reverse("first-organiser", args=[code])) if code else None


def makes_first_organiser(code: str) -> bool:
    expected = _first_organiser_code()
    return expected is not None and constant_time_compare(code, expected)


def invitation_link(team: Team) -> str:
    return mail.link(reverse("join", args=[team.invitation]))


def password_link(person: Person) -> str:
    who = urlsafe_base64_encode(str(person.pk).encode())
    return mail.link(reverse("new-password", args=[who, default_token_generator.make_token(person)]))


def offer_new_password(person: Person) -> None:
    """By mail, or else through the organiser."""
    text = (
        f"Choose a new password within three days:\n\n{password_link(person)}\n\n"
        "If you did not ask for one, there is nothing to do."
    )
    if not mail.send(person.email, "a new password", text):
        Person.objects.filter(pk=person.pk).update(forgot_password=timezone.now())
