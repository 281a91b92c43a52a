"""Refusals, as a page or as JSON."""

from contextlib import suppress
from urllib.parse import urlencode, urlsplit

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import BadRequest, DisallowedHost, SuspiciousOperation, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse

from sharedtask.server.asking import came_from
from sharedtask.server.refusals import RefusalError

FORM_TYPE = "application/x-www-form-urlencoded"
# The fields in which a person may have written at length.
TYPED = ("text", "reason", "description")


def _typed(request: HttpRequest) -> list[tuple[str, str]]:
    """An upload's body is not read for this, and its page keeps what was typed."""
    if request.content_type != FORM_TYPE:
        return []
    with suppress(SuspiciousOperation, BadRequest, OSError):
        return [(name, str(text)) for name, text in request.POST.items() if name.startswith(TYPED) and text]
    return []


def refused(request: HttpRequest, refusal: RefusalError) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": str(refusal)}, status=refusal.status)
    back = came_from(request)
    values = {"reason": str(refusal), "typed": _typed(request), "back": back, "log_in": None}
    if refusal.status != 401:
        return render(request, "server/refused.html", values, status=refusal.status)
    if request.method != "POST":
        return redirect_to_login(request.get_full_path())
    values["reason"] = "You are no longer logged in, so nothing was submitted."
    values["log_in"] = f"{reverse('login')}?{urlencode({'next': urlsplit(back).path})}"
    return render(request, "server/refused.html", values, status=403)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    reason = "The request cannot be read. Check how it is made, and send it again."
    if isinstance(exception, DisallowedHost):
        reason = f"This site answers at {settings.SETUP.url}. For another address, start it with --url."
    if isinstance(exception, TooManyFilesSent):
        most = settings.DATA_UPLOAD_MAX_NUMBER_FILES
        return refused(request, RefusalError(413, f"A submission has at most {most} files. Send a zip."))
    return refused(request, RefusalError(400, reason))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refused(request, RefusalError(404, "There is nothing at this address. Check how it is written."))


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    advice = (
        "Nothing was submitted, because the form is out of date or cookies are off. "
        "Go back, load the page again, and send it again."
    )
    return refused(request, RefusalError(403, advice))


def too_many(request: HttpRequest) -> HttpResponse:
    return refused(request, RefusalError(429, "There were too many attempts. Wait a while, and try again."))


def crashed(request: HttpRequest) -> HttpResponse:
    """Uses neither the database nor a template, since either may be the cause."""
    sentence = "The server failed. Try again, and tell the organiser if it fails again."
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": sentence}, status=500)
    return HttpResponse(sentence, content_type="text/plain", status=500)
