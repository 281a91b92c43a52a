"""What django-allauth needs to know of this site: who may register, where people go next, and its mail."""

from typing import Any
from urllib.parse import urlsplit

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.signals import email_added, password_reset, user_signed_up
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.contrib.auth.signals import user_logged_in
from django.dispatch import receiver
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from sharedtask.server import mail
from sharedtask.server.accounts import links, throttle
from sharedtask.server.accounts.access import person_of
from sharedtask.server.live import schedule
from sharedtask.server.locks import one_writer
from sharedtask.server.models import Act, Person, Team

# Keys of the session, for a link that was opened before logging in.
INVITATION, FIRST_ORGANISER = "invitation", "first organiser"
# The pages say these things themselves.
UNSAID = ("account/messages/logged_in.txt", "account/messages/email_confirmation_sent.txt")


def invited_team(request: HttpRequest) -> Team | None:
    return Team.objects.filter(invitation=request.session.get(INVITATION, "")).first()


class Accounts(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        if schedule().site.registration != "closed" or invited_team(request):
            return True
        return links.makes_first_organiser(request.session.get(FIRST_ORGANISER, ""))

    def get_login_redirect_url(self, request: HttpRequest) -> str:
        person, team = person_of(request), invited_team(request)
        if team and not person.team:
            return reverse("join", args=[team.invitation])
        return reverse("organiser" if person.is_organiser else "team")

    get_signup_redirect_url = get_login_redirect_url

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("account_email")

    def get_client_ip(self, request: HttpRequest) -> str:
        return throttle.address_of(request)

    def add_message(
        self, request: HttpRequest, level: int, message_template: str | None = None, *more: Any, **named: Any
    ) -> None:
        if message_template not in UNSAID:
            super().add_message(request, level, message_template, *more, **named)

    def _visitor(self, request: HttpRequest, credentials: dict[str, Any]) -> tuple[str, str]:
        return str(credentials.get("email", "")).strip().lower()[:300], throttle.address_of(request)

    def pre_authenticate(self, request: HttpRequest, **credentials: Any) -> None:
        """allauth's own limit would let anyone lock an account by guessing five times."""
        account, address = self._visitor(request, credentials)
        throttle.spend(throttle.LOGINS_OF_ONE_VISITOR, account, address)
        throttle.spend(throttle.LOGINS_TO_ONE_ACCOUNT, account)

    def authenticate(self, request: HttpRequest, **credentials: Any) -> Any:
        person = super().authenticate(request, **credentials)
        if person:
            account, address = self._visitor(request, credentials)
            throttle.forget(throttle.LOGINS_OF_ONE_VISITOR, account, address)
            throttle.forget(throttle.LOGINS_TO_ONE_ACCOUNT, account)
        return person

    def send_password_reset_mail(self, user: Person, email: str, context: dict[str, Any]) -> None:
        Person.objects.filter(pk=user.pk).update(forgot_password=timezone.now())
        text = f"Choose a new password within three days:\n\n{links.password_link(user)}\n\n"
        # Never to an address that waits to be confirmed, which may be mistyped.
        mail.send(user.email, "a new password", f"{text}If you did not ask for one, there is nothing to do.")

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        if "activate_url" in context:
            # Never from the request's Host header, which its sender chooses.
            link = mail.link(urlsplit(context["activate_url"]).path)
            mail.send(
                email, "confirm your address", f"To confirm that this address is yours, open:\n\n{link}"
            )


class OutsideAccounts(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def populate_user(self, request: HttpRequest, sociallogin: Any, data: dict[str, Any]) -> Person:
        person: Person = super().populate_user(request, sociallogin, data)
        parts = " ".join(filter(None, (data.get("first_name"), data.get("last_name"))))
        person.name = (data.get("name") or parts or person.email.partition("@")[0])[:100]
        return person

    def get_signup_form_initial_data(self, sociallogin: Any) -> dict[str, Any]:
        return {"email": sociallogin.user.email, "name": sociallogin.user.name}


@receiver(user_signed_up)
def _follow_link(request: HttpRequest, user: Person, **more: Any) -> None:
    with one_writer():
        user.team = invited_team(request)
        user.is_organiser = links.makes_first_organiser(request.session.pop(FIRST_ORGANISER, ""))
        user.save()
        if user.is_organiser:
            Act.objects.create(who=user.email, what="Became the first organiser.")
    request.session.pop(INVITATION, None)


@receiver([user_logged_in, password_reset])
def _needs_no_link(user: Person, **more: Any) -> None:
    Person.objects.filter(pk=user.pk).update(forgot_password=None)


@receiver(email_added)
def _take_unconfirmed(user: Person, email_address: Any, **more: Any) -> None:
    """A site with no mail cannot confirm an address, so it takes the new one at once."""
    if not settings.SENDS_MAIL:
        email_address.set_as_primary()
        type(email_address).objects.filter(user=user).exclude(pk=email_address.pk).delete()
