"""Registering, logging in, joining a team, and passwords."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, views
from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy

from sharedtask.server.accounts import links as accounts
from sharedtask.server.accounts import throttle
from sharedtask.server.accounts.access import for_anyone, form_page, visitor_of
from sharedtask.server.forms import AddressForm, PersonForm
from sharedtask.server.live import schedule
from sharedtask.server.locks import one_writer
from sharedtask.server.models import Act, Person, Team
from sharedtask.server.refusals import RefusalError

FORM = "server/form.html"


def _count_form(request: HttpRequest) -> None:
    throttle.spend(throttle.FORMS_FROM_ONE_ADDRESS, throttle.address_of(request))


def _sign_up(request: HttpRequest, page: dict[str, str], team: Team | None, code: str = "") -> HttpResponse:
    """The form that makes an account. With the right `code`, the account is the first organiser's."""
    form = PersonForm(request.POST or None)
    if request.method == "POST":
        _count_form(request)
    if not form.is_valid():
        return render(request, FORM, {"form": form, "button": "Make the account", **page})
    person = form.save(commit=False)
    person.team = team
    try:
        with one_writer():
            person.is_organiser = accounts.makes_first_organiser(code)
            if code and not person.is_organiser:
                raise RefusalError(404, "This link has been used. Log in instead.")
            person.save()
    except IntegrityError:
        raise RefusalError(409, "This address has an account already. Log in instead.") from None
    if person.is_organiser:
        Act.objects.create(who=person.email, what="Became the first organiser.")
    login(request, person)
    return redirect("organiser" if person.is_organiser else "team")


@form_page
@for_anyone
def register(request: HttpRequest) -> HttpResponse:
    if schedule().site.registration == "closed":
        raise RefusalError(403, "Registration is closed. Ask your team or the organiser for an invitation.")
    page = {"heading": "Register", "intro": "Make an account first. You can then make a team, or join one."}
    return _sign_up(request, page, team=None)


@form_page
@for_anyone
def first_organiser(request: HttpRequest, code: str) -> HttpResponse:
    if not accounts.makes_first_organiser(code):
        raise RefusalError(404, "This link is wrong, or it has been used. Log in instead.")
    return _sign_up(request, {"heading": "Make the organiser's account"}, team=None, code=code)


@form_page
@for_anyone
def join(request: HttpRequest, code: str) -> HttpResponse:
    team, person = Team.objects.filter(invitation=code).first(), visitor_of(request)
    if team is None:
        raise RefusalError(404, "This invitation is wrong, or it was replaced. Ask the team for a new one.")
    title = f"Join {team.name}"
    if person is None:
        intro = "Make an account to join this team. If you have one, log in and open the invitation again."
        return _sign_up(request, {"heading": title, "intro": intro}, team)
    if person.team:
        raise RefusalError(409, f"You are in the team {person.team.name}. To join another, leave it first.")
    if request.method != "POST":
        return render(request, FORM, {"form": None, "heading": title, "button": "Join the team"})
    Person.objects.filter(pk=person.pk).update(team=team)
    return redirect("team")


class Login(views.LoginView):
    template_name = FORM
    extra_context = {"heading": "Log in", "button": "Log in", "offers_new_password": True}

    def get_context_data(self, **values: Any) -> dict[str, Any]:
        # Django's own `site` would hide the campaign's.
        return {**super().get_context_data(**values), "site": schedule().site}

    def _visitor_key(self) -> tuple[str, str]:
        field = self.get_form().fields["username"]
        account = str(field.to_python(self.request.POST.get("username", ""))).lower()
        return account[:300], throttle.address_of(self.request)

    def post(self, request: HttpRequest, *arguments: Any, **options: Any) -> HttpResponse:
        # Counted before the password is tried, so that simultaneous guesses count too.
        account, address = self._visitor_key()
        _count_form(request)
        throttle.spend(throttle.LOGINS_OF_ONE_VISITOR, account, address)
        throttle.spend(throttle.LOGINS_TO_ONE_ACCOUNT, account)
        return super().post(request, *arguments, **options)

    def form_valid(self, form: Any) -> HttpResponse:
        account, address = self._visitor_key()
        throttle.forget(throttle.LOGINS_OF_ONE_VISITOR, account, address)
        throttle.forget(throttle.LOGINS_TO_ONE_ACCOUNT, account)
        Person.objects.filter(pk=form.get_user().pk).update(forgot_password=None)
        if form.get_user().is_organiser:
            self.next_page = "organiser"
        return super().form_valid(form)


@form_page
@for_anyone
def forgotten_password(request: HttpRequest) -> HttpResponse:
    form = AddressForm(request.POST or None)
    if not form.is_valid():
        return render(
            request, FORM, {"form": form, "heading": "Forgotten password", "button": "Ask for a link"}
        )
    address = form.cleaned_data["email"].lower()
    _count_form(request)
    throttle.spend(throttle.MAILS_TO_ONE_ADDRESS, address)
    if person := Person.objects.filter(email=address).first():
        accounts.offer_new_password(person)
    way = "by mail" if settings.SENDS_MAIL else "from the organiser, since this site sends no mail"
    messages.info(request, f"If that address has an account, you get a link for a new password {way}.")
    return redirect("login")


class NewPassword(views.PasswordResetConfirmView):
    template_name = FORM
    extra_context = {"heading": "Choose a new password", "button": "Set the password"}
    success_url = reverse_lazy("login")

    def render_to_response(self, context: dict[str, Any], **options: Any) -> HttpResponse:
        if not self.validlink:
            raise RefusalError(404, "This link is wrong, used or over three days old. Ask for a new one.")
        return super().render_to_response(context, **options)

    def form_valid(self, form: Any) -> HttpResponse:
        form.user.forgot_password = None
        messages.info(self.request, "The password is set. Log in with it.")
        return super().form_valid(form)


class ChangePassword(views.PasswordChangeView):
    template_name = FORM
    extra_context = {"heading": "Change your password", "button": "Change the password"}
    success_url = reverse_lazy("home")

    def form_valid(self, form: Any) -> HttpResponse:
        messages.info(self.request, "The password is changed.")
        return super().form_valid(form)
