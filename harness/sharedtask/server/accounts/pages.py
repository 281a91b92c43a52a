"""What the site adds to django-allauth's pages: invitations, the terms, and deleting an account."""

import logging
from collections.abc import Callable
from typing import Any

from allauth.account import views
from allauth.account.adapter import get_adapter
from allauth.account.forms import AddEmailForm
from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST, require_safe

from sharedtask.server import mail, texts
from sharedtask.server.accounts import links
from sharedtask.server.accounts.access import for_anyone, for_people, form_page, person_of, visitor_of
from sharedtask.server.accounts.adapters import FIRST_ORGANISER, INVITATION
from sharedtask.server.asking import ask_first
from sharedtask.server.locks import one_writer
from sharedtask.server.models import Mail, Person, Team, Token
from sharedtask.server.refusals import RefusalError

log = logging.getLogger(__name__)


class NewAddressForm(AddEmailForm):  # type: ignore[misc]
    def clean_email(self) -> str:
        address: str = super().clean_email()
        if Person.objects.filter(email=address).exclude(pk=self.user.pk).exists():
            raise forms.ValidationError("Another account has this address.")
        return address


def _sign_up(request: HttpRequest, heading: str, intro: str) -> HttpResponse:
    view = views.SignupView.as_view(extra_context={"heading": heading, "intro": intro})
    response: HttpResponse = view(request)
    return response


@form_page
@for_anyone
def register(request: HttpRequest) -> HttpResponse:
    if not get_adapter(request).is_open_for_signup(request):
        raise RefusalError(403, "Registration is closed. Ask your team or the organiser for an invitation.")
    return _sign_up(request, "Register", "Make an account first. You can then make a team, or join one.")


@form_page
@for_anyone
def first_organiser(request: HttpRequest, code: str) -> HttpResponse:
    if not links.makes_first_organiser(code):
        raise RefusalError(404, "This link is wrong, or it has been used. Log in instead.")
    if visitor_of(request):
        raise RefusalError(409, "This link makes a new account. Log out, and open it again.")
    request.session[FIRST_ORGANISER] = code
    return _sign_up(request, "Make the organiser's account", "")


@form_page
@for_anyone
def join(request: HttpRequest, code: str) -> HttpResponse:
    team, person = Team.objects.filter(invitation=code).first(), visitor_of(request)
    if team is None:
        raise RefusalError(404, "This invitation is wrong, or it was replaced. Ask the team for a new one.")
    if person is None:
        request.session[INVITATION] = code
        return _sign_up(request, f"Join {team.shown}", "Make an account to join this team.")
    request.session.pop(INVITATION, None)
    if person.team:
        raise RefusalError(409, f"You are in the team {person.team.shown}. To join another, leave it first.")
    if request.method != "POST":
        values = {"form": None, "heading": f"Join {team.shown}", "button": "Join the team"}
        return render(request, "server/form.html", values)
    Person.objects.filter(pk=person.pk).update(team=team)
    return redirect("team")


@require_safe
@for_anyone
def password_asked(request: HttpRequest) -> HttpResponse:
    if not settings.SENDS_MAIL:
        way = "This site sends no mail, so the organiser will pass the link on to you."
    elif mail.is_failing():
        way = "The site's mail is failing at present, so the organiser will pass the link on to you."
    else:
        way = "It comes by mail. If that cannot be delivered, the organiser will pass it on to you."
    messages.info(request, f"If that address has an account, you get a link for a new password. {way}")
    return redirect("login")


@require_safe
@for_anyone
def password_set(request: HttpRequest) -> HttpResponse:
    return redirect("login")


@require_safe
@for_anyone
def expired_link(request: HttpRequest, **names: Any) -> HttpResponse:
    messages.info(request, "That link is too old. Ask for a new one.")
    return redirect("account_reset_password")


@form_page
@for_anyone
def terms(request: HttpRequest) -> HttpResponse:
    page, onward = texts.terms(), request.GET.get("next", "")
    if page is None:
        raise Http404
    if request.method != "POST":
        return render(request, "server/terms.html", {"page": page})
    Person.objects.filter(pk=person_of(request).pk, accepted_terms=None).update(accepted_terms=timezone.now())
    messages.info(request, "You have accepted the terms.")
    if not url_has_allowed_host_and_scheme(onward, None):
        return redirect("team")
    # A download would leave this page standing.
    if onward.startswith(("/input/", "/starter-kit/", "/files/")):
        return render(request, "server/onward.html", {"onward": onward})
    return redirect(onward)


@require_POST
@for_people
def delete_account(request: HttpRequest) -> HttpResponse:
    person = person_of(request)
    if person.is_organiser and not Person.objects.filter(is_organiser=True).exclude(pk=person.pk).exists():
        raise RefusalError(409, "You are the only organiser. Make someone else an organiser first.")
    stays = f" The team {person.team.shown} and its runs stay." if person.team else ""
    text = f"Your name, your address and the tokens that you made are deleted for good.{stays}"
    if question := ask_first(request, "Delete your account?", text, "Delete my account"):
        return question
    with one_writer():
        Token.objects.filter(made_by=person).delete()
        Mail.objects.filter(address=person.email).delete()
        Person.objects.filter(pk=person.pk).delete()
    logout(request)
    messages.info(request, "Your account is deleted.")
    return redirect("home")


def at_provider(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @for_anyone
    def asking(request: HttpRequest, provider_id: str) -> HttpResponse:
        try:
            return view(request, provider_id)
        except (OSError, KeyError) as error:
            log.error("The login with %s failed: %r", settings.OUTSIDE_LOGIN, error)
            reason = f"{settings.OUTSIDE_LOGIN} does not answer. Try again, or log in with your password."
            raise RefusalError(503, reason) from None

    return asking
