"""The links that make an organiser or a new password, and the one that joins a team."""

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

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
    names = {"uidb36": user_pk_to_url_str(person), "key": default_token_generator.make_token(person)}
    return mail.link(reverse("account_reset_password_from_key", kwargs=names))
