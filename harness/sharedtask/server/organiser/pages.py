"""The organiser's overview, submissions, notices and log."""

from datetime import date, timedelta

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet
from django.db.models.functions import TruncDate
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from sharedtask.errors import count
from sharedtask.server import mail
from sharedtask.server.accounts.access import for_organisers, organiser_of
from sharedtask.server.asking import ask_first
from sharedtask.server.forms import NoticeForm, checked
from sharedtask.server.locks import held
from sharedtask.server.models import (
    WAITING,
    Act,
    Correction,
    Lane,
    Mail,
    Person,
    Release,
    State,
    Submission,
    Trouble,
)
from sharedtask.server.organiser.acts import Organiser
from sharedtask.server.organiser.attention import needing_attention
from sharedtask.server.organiser.releases import awaiting_retry
from sharedtask.server.refusals import RefusalError
from sharedtask.server.submissions import queue
from sharedtask.server.submissions.disclosure import Discloser

ROWS_ON_A_PAGE = 50
DAYS_SHOWN = 14


def _acting(request: HttpRequest) -> Organiser:
    return Organiser(organiser_of(request).email)


def _done(request: HttpRequest, sentence: str, page: str = "organiser", *arguments: str) -> HttpResponse:
    messages.info(request, sentence)
    return redirect(page, *arguments)


def _activity() -> list[dict[str, int | date]]:
    """The latest days that had submissions, in UTC, as the limits count them."""
    sent = Submission.objects.filter(is_check=False).annotate(day=TruncDate("received")).values("day")
    accepted = Count("id", filter=Q(state=State.ACCEPTED))
    days = sent.annotate(sent=Count("id"), accepted=accepted, teams=Count("team", distinct=True))
    return list(days.order_by("-day")[:DAYS_SHOWN])


@require_safe
@for_organisers
def overview(request: HttpRequest) -> HttpResponse:
    waiting = list(Submission.objects.filter(state__in=WAITING).select_related("team"))
    places = queue.places(Lane.FILES) | queue.places(Lane.PROGRAMS)
    waiting.sort(key=lambda submission: places.get(submission.pk, 0))
    disclose = Discloser(to_organiser=True)
    values = {
        "items": needing_attention(),
        "activity": _activity(),
        "correcting": Correction.objects.filter(failure="").exists(),
        "waiting": len(waiting),
        "queue": [(each.team, disclose(each)) for each in waiting[:ROWS_ON_A_PAGE]],
        "workers": held("*-[0-9]*"),
        "releases": {release.phase: release for release in Release.objects.all()},
        "now": timezone.now(),
    }
    return render(request, "server/organiser.html", values)


def _filtered(request: HttpRequest) -> QuerySet[Submission]:
    found = Submission.objects.select_related("team").order_by("-id")
    state, team, phase, words = (
        request.GET.get(name, "").replace("\0", "") for name in ("state", "team", "phase", "q")
    )
    if state == "awaiting":
        found = found.filter(pk__in=[each.pk for each in awaiting_retry()])
    elif state in State.values:
        found = found.filter(state=state)
    if team.isdecimal() and len(team) < 10:
        found = found.filter(team=int(team))
    if phase:
        found = found.filter(phase=phase)
    if words:
        of_team = Q(team__name__icontains=words) | Q(team__new_name__icontains=words)
        found = found.filter(of_team | Q(run_id__icontains=words) | Q(receipt=words))
    return found


@require_safe
@for_organisers
def submissions(request: HttpRequest) -> HttpResponse:
    page, disclose = (
        Paginator(_filtered(request), ROWS_ON_A_PAGE).get_page(request.GET.get("page")),
        Discloser(True),
    )
    # So that the way back from a submission leads to this same list.
    request.session["submissions"] = request.GET.urlencode()
    values = {"page": page, "rows": [(each.team, disclose(each)) for each in page], "states": State.values}
    return render(request, "server/submissions.html", values)


def _submission(receipt: str) -> Submission:
    return get_object_or_404(Submission, receipt=receipt)


@require_POST
@for_organisers
def retry(request: HttpRequest, receipt: str) -> HttpResponse:
    return _done(request, _acting(request).retry(_submission(receipt)), "submission", receipt)


@require_POST
@for_organisers
def retry_all(request: HttpRequest) -> HttpResponse:
    retried = 0
    for submission in awaiting_retry():
        try:
            _acting(request).retry(submission)
            retried += 1
        except RefusalError as refusal:
            messages.info(
                request, f"{submission.run_id} of {submission.team.shown} was not retried. {refusal}"
            )
    return _done(request, f"Retried {count(retried, 'submission')}.")


@require_POST
@for_organisers
def cancel(request: HttpRequest, receipt: str) -> HttpResponse:
    return _done(request, _acting(request).cancel(_submission(receipt)), "submission", receipt)


@require_POST
@for_organisers
def withdraw(request: HttpRequest, receipt: str) -> HttpResponse:
    return _done(request, _acting(request).set_withdrawn(_submission(receipt), True), "submission", receipt)


@require_POST
@for_organisers
def restore(request: HttpRequest, receipt: str) -> HttpResponse:
    return _done(request, _acting(request).set_withdrawn(_submission(receipt), False), "submission", receipt)


@require_POST
@for_organisers
def release_output(request: HttpRequest, receipt: str) -> HttpResponse:
    submission = _submission(receipt)
    text = (
        f"They may quote the hidden input, and {submission.team.shown} can then read them. Read them first."
    )
    question = ask_first(request, "Show the team its problems and logs?", text, "Show them")
    return question or _done(request, _acting(request).release_output(submission), "submission", receipt)


@require_POST
@for_organisers
def pass_log_on(request: HttpRequest, receipt: str) -> HttpResponse:
    submission = _submission(receipt)
    text = (
        f"It may quote the truth, and {submission.team.shown} can then read all of it. "
        "The submission then counts as invalid, and no longer waits for a retry."
    )
    question = ask_first(request, "Show the team the scorer's log?", text, "Show it")
    return question or _done(request, _acting(request).pass_log_on(submission), "submission", receipt)


@require_POST
@for_organisers
def post_notice(request: HttpRequest) -> HttpResponse:
    given = checked(NoticeForm(request.POST))
    if given["by_mail"]:
        text = f"{count(len(mail.participants()), 'person', 'people')} will get this: {given['text']}"
        if question := ask_first(request, "Post and mail the notice?", text, "Post and mail it"):
            return question
    return _done(request, _acting(request).post_notice(given["text"], given["by_mail"]))


@require_POST
@for_organisers
def remove_notice(request: HttpRequest, number: int) -> HttpResponse:
    return _done(request, _acting(request).remove_notice(number))


def _trouble(number: int) -> Trouble:
    trouble = Trouble.objects.filter(pk=number).first()
    if trouble is None:
        raise RefusalError(409, "This has been dealt with, or has changed. Look at the overview again.")
    return trouble


@require_POST
@for_organisers
def mend(request: HttpRequest, number: int) -> HttpResponse:
    return _done(request, _acting(request).mend(_trouble(number)))


@require_POST
@for_organisers
def leave_out(request: HttpRequest, number: int) -> HttpResponse:
    trouble = _trouble(number)
    text = (
        "The leaderboard will show only the runs that have a score now. You can still mend the others later."
    )
    question = ask_first(request, "Go on without these runs?", text, "Go on")
    return question or _done(request, _acting(request).leave_out(trouble))


@require_POST
@for_organisers
def retry_mail(request: HttpRequest) -> HttpResponse:
    number = Mail.objects.exclude(failure="").update(due=timezone.now() - timedelta(seconds=1))
    return _done(request, _acting(request).log(f"Asked for {count(number, 'mail')} to be tried again."))


@require_POST
@for_organisers
def discard_mail(request: HttpRequest) -> HttpResponse:
    failed = Mail.objects.exclude(failure="")
    text = f"{count(failed.count(), 'mail')} will never be sent."
    if question := ask_first(request, "Discard the mail that failed?", text, "Discard it"):
        return question
    return _done(request, _acting(request).log(f"Discarded {count(failed.delete()[0], 'mail')}."))


@require_POST
@for_organisers
def link_passed_on(request: HttpRequest, number: int) -> HttpResponse:
    person = get_object_or_404(Person, pk=number)
    Person.objects.filter(pk=number).update(forgot_password=None)
    return _done(request, _acting(request).log(f"Passed a link for a new password on to {person.email}."))


@require_safe
@for_organisers
def log(request: HttpRequest) -> HttpResponse:
    page = Paginator(Act.objects.all(), ROWS_ON_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "server/acts.html", {"page": page})
