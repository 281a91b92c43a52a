"""What is decided before a request's body is read, and the headers of every response."""

import errno
import logging
import shutil
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, UnreadablePostError
from django.utils.deprecation import MiddlewareMixin

from sharedtask.errors import SharedTaskError
from sharedtask.server.accounts.access import approved_team_of, organiser_of
from sharedtask.server.error_pages import refused
from sharedtask.server.live import schedule
from sharedtask.server.refusals import DISK_FULL, RefusalError, too_large

log = logging.getLogger(__name__)
MOST_FORM_BYTES = 100_000
# Room for the database and the store, after an upload is on the disk.
SPARE_BYTES = 10**7
# Ninja has one address for each path, and names it after one of its operations.
API_UPLOADS = ("/api/v1/submissions", "/api/v1/checks")
API_PROBLEMS = "/api/v1/problems"
MOST_PROBLEM_BYTES = 50 * 10**6
MOST_CLASS_LIST_BYTES = 5 * 10**6
POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
# The form that logs in elsewhere leads to addresses that only the provider knows.
if not settings.OUTSIDE_LOGIN:
    POLICY += "; form-action 'self'"


def guard(respond: Callable[[HttpRequest], HttpResponseBase]) -> Callable[[HttpRequest], HttpResponseBase]:
    def guarded(request: HttpRequest) -> HttpResponseBase:
        response = respond(request)
        if request.method == "POST":
            # Django leaves the file that it was writing when an upload broke off.
            for handler in request.upload_handlers:
                handler.upload_interrupted()
        response.headers.setdefault("Content-Security-Policy", POLICY)
        response.headers.setdefault("Cache-Control", "private, no-cache")
        return response

    return guarded


def as_refusal(error: BaseException) -> RefusalError | None:
    """What to tell the user about an error that is no fault in our code."""
    if isinstance(error, RefusalError):
        return error
    if isinstance(error, SharedTaskError):
        # Its text is for the organiser: it may name paths, or quote the data.
        log.error("%s", error)
        return RefusalError(503, "The campaign's data or results cannot be read now. Tell the organiser.")
    if isinstance(error, UnreadablePostError):
        return RefusalError(400, "The upload broke off, and nothing was recorded. Send it again.")
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        log.error("The disk is full.")
        return RefusalError(507, DISK_FULL)
    if isinstance(error, OperationalError):
        log.error("The database failed: %s", error)
        return RefusalError(503, "The server's database does not answer. Try again in a minute.")
    return None


def _check_upload(size: int) -> None:
    limit = schedule().site.limits.upload
    # The form's other fields and its boundaries are no part of the submission.
    if size > limit + MOST_FORM_BYTES:
        raise too_large(limit)
    _check_disk(size)


def _check_disk(size: int) -> None:
    if shutil.disk_usage(settings.SETUP.folder).free < 2 * size + SPARE_BYTES:
        log.error("An upload of %s bytes was refused, because the disk is nearly full.", f"{size:,}")
        raise RefusalError(507, DISK_FULL)


class BodyLimits(MiddlewareMixin):
    """Stands before the CSRF check, which is the first to read a form."""

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        try:
            self._check(request)
        except (RefusalError, OSError) as error:
            if refusal := as_refusal(error):
                return refused(request, refusal)
            raise
        return None

    def _check(self, request: HttpRequest) -> None:
        if request.method != "POST":
            return
        if "Transfer-Encoding" in request.headers:
            raise RefusalError(411, "Send the request with a Content-Length header, and not in chunks.")
        size = int(request.headers.get("Content-Length") or 0)
        page = request.resolver_match and request.resolver_match.url_name
        if request.path in API_UPLOADS:
            # The API looks at the token before it reads the body.
            _check_upload(size)
        elif request.path == API_PROBLEMS:
            if size > MOST_PROBLEM_BYTES:
                raise RefusalError(413, f"A problem has at most {MOST_PROBLEM_BYTES:,} bytes. Split it.")
            _check_disk(size)
        elif page == "class-list":
            organiser_of(request)
            if size > MOST_CLASS_LIST_BYTES:
                raise RefusalError(413, f"A class list has at most {MOST_CLASS_LIST_BYTES:,} bytes.")
        elif page == "upload":
            approved_team_of(request)
            _check_upload(size)
            # Read here, where a full disk is told to the sender. In the CSRF check it would be a crash.
            _ = request.FILES
        elif size > MOST_FORM_BYTES:
            raise RefusalError(413, f"This form takes at most {MOST_FORM_BYTES:,} bytes. Shorten the text.")

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        refusal = as_refusal(error)
        return refused(request, refusal) if refusal else None
