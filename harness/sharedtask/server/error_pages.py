"""Refusals, as a page or as JSON."""

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import DisallowedHost, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from sharedtask.server.refusals import RefusalError


def refused(request: HttpRequest, refusal: RefusalError) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": str(refusal)}, status=refusal.status)
    if refusal.status == 401:
        return redirect_to_login(request.get_full_path() if request.method == "GET" else "")
    return render(request, "server/refused.html", {"reason": str(refusal)}, status=refusal.status)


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
    advice = "This form is out of date, or cookies are off. Go back, load the page again, and send it again."
    return refused(request, RefusalError(403, advice))


def crashed(request: HttpRequest) -> HttpResponse:
    """Uses neither the database nor a template, since either may be the cause."""
    sentence = "The server failed. Try again, and tell the organiser if it fails again."
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": sentence}, status=500)
    return HttpResponse(sentence, content_type="text/plain", status=500)
