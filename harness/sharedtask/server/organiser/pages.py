"""The organiser's pages."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from sharedtask.errors import count
from sharedtask.phases.edits import edit_id
from sharedtask.server.accounts.access import for_organisers, organiser_of
from sharedtask.server.accounts.links import invitation_link, password_link
from sharedtask.server.forms import GrantForm, NoticeForm, faults
from sharedtask.server.live import schedule
from sharedtask.server.locks import held
from sharedtask.server.models import (
    WAITING,
    Act,
    Correction,
    InputRequest,
    Lane,
    Notice,
    Person,
    Release,
    State,
    Submission,
    Team,
    Trouble,
)
from sharedtask.server.organiser.acts import Organiser
from sharedtask.server.organiser.releases import awaiting_retry
from sharedtask.server.refusals import RefusalError
from sharedtask.server.submissions import queue
from sharedtask.server.submissions.disclosure import Discloser

ROWS_ON_A_PAGE = 50


def _acting(request: HttpRequest) -> Organiser:
    return Organiser(organiser_of(request).email)


def _done(request: HttpRequest, sentence: str, page: str, *arguments: str) -> HttpResponse:
    messages.info(request, sentence)
    return redirect(page, *arguments)


def _lost_tables() -> list[str]:
    """Accepted runs leave the site when their phase or table is renamed or removed."""
    accepted = Submission.objects.filter(state=State.ACCEPTED, is_check=False)
    groups = accepted.values_list("phase", "task", "dataset", "variant").annotate(Count("id"))
    sizes = {
        "/".join(filter(None, names)): size for *names, size in groups if not schedule().table_of(*names)
    }
    return [
        f"The campaign no longer has {key}, which has {count(size, 'accepted submission')}. "
        "The runs are still stored. To show them as before, give the phase and the table their old names."
        for key, size in sizes.items()
    ]


@require_safe
@for_organisers
def overview(request: HttpRequest) -> HttpResponse:
    waiting = list(Submission.objects.filter(state__in=WAITING).select_related("team"))
    places = queue.places(Lane.FILES) | queue.places(Lane.PROGRAMS)
    waiting.sort(key=lambda submission: places.get(submission.pk, 0))
    disclose = Discloser(to_organiser=True)
    failed_inputs = InputRequest.objects.exclude(failure="")
    troubles = list(Trouble.objects.filter(table__in=list(schedule().tables)).order_by("id"))
    troubled = {each.table for each in troubles}
    values = {
        "warnings": [
            *dict.fromkeys(schedule().warnings),
            *_lost_tables(),
            *(
                f"The input of {each.table} could not be packed: {each.failure}"
                for each in failed_inputs
                if each.table not in troubled
            ),
            *(
                f"The correction of {each.phase} failed: {each.failure}"
                for each in Correction.objects.exclude(failure="")
            ),
        ],
        "troubles": [(each, schedule().tables[each.table]) for each in troubles],
        "edit": edit_id(schedule().campaign),
        "correcting": Correction.objects.filter(failure="").exists(),
        "waiting": len(waiting),
        "queue": [(each.team, disclose(each)) for each in waiting[:ROWS_ON_A_PAGE]],
        "workers": held("*-[0-9]*"),
        "unapproved": Team.objects.filter(approved=False).count(),
        "errors": len(awaiting_retry()),
        "releases": {release.phase: release for release in Release.objects.all()},
        "forgetful": [(each, password_link(each)) for each in Person.objects.exclude(forgot_password=None)],
    }
    return render(request, "server/organiser.html", values)


@require_safe
@for_organisers
def teams(request: HttpRequest) -> HttpResponse:
    listed = Team.objects.annotate(sent=Count("submissions")).prefetch_related("members", "grants")
    values = {
        "teams": listed.order_by("approved", "folded"),
        "invitation_link": invitation_link,
        "loners": Person.objects.filter(team=None).order_by("email"),
    }
    return render(request, "server/teams.html", values)


@require_POST
@for_organisers
def approve_team(request: HttpRequest, number: int) -> HttpResponse:
    return _done(request, _acting(request).approve(get_object_or_404(Team, pk=number)), "teams")


@require_POST
@for_organisers
def suspend_team(request: HttpRequest, number: int) -> HttpResponse:
    return _done(request, _acting(request).set_suspended(get_object_or_404(Team, pk=number), True), "teams")


@require_POST
@for_organisers
def lift_suspension(request: HttpRequest, number: int) -> HttpResponse:
    return _done(request, _acting(request).set_suspended(get_object_or_404(Team, pk=number), False), "teams")


@require_POST
@for_organisers
def grant(request: HttpRequest, number: int) -> HttpResponse:
    organiser, form = _acting(request), GrantForm(request.POST, schedule().phases)
    if not form.is_valid():
        raise RefusalError(422, faults(form))
    given, team = form.cleaned_data, get_object_or_404(Team, pk=number)
    done = organiser.grant(team, given["phase"], closes=given["closes"], attempts=given["attempts"] or 0)
    return _done(request, done, "teams")


@require_POST
@for_organisers
def promote(request: HttpRequest, number: int) -> HttpResponse:
    return _done(request, _acting(request).promote(get_object_or_404(Person, pk=number)), "teams")


@require_safe
@for_organisers
def submissions(request: HttpRequest) -> HttpResponse:
    found = Submission.objects.select_related("team").order_by("-id")
    state, team = request.GET.get("state", ""), request.GET.get("team", "")
    if state in State.values:
        found = found.filter(state=state)
    if team.isdecimal() and len(team) < 10:
        found = found.filter(team=int(team))
    page, disclose = Paginator(found, ROWS_ON_A_PAGE).get_page(request.GET.get("page")), Discloser(True)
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
    return _done(request, _acting(request).release_output(_submission(receipt)), "submission", receipt)


@require_POST
@for_organisers
def post_notice(request: HttpRequest) -> HttpResponse:
    organiser, form = _acting(request), NoticeForm(request.POST)
    if not form.is_valid():
        raise RefusalError(422, faults(form))
    return _done(request, organiser.post_notice(form.cleaned_data["text"]), "organiser")


@require_POST
@for_organisers
def remove_notice(request: HttpRequest, number: int) -> HttpResponse:
    return _done(request, _acting(request).remove_notice(get_object_or_404(Notice, pk=number)), "organiser")


def _trouble(number: int) -> Trouble:
    trouble = Trouble.objects.filter(pk=number).first()
    if trouble is None:
        raise RefusalError(409, "This has been dealt with, or has changed. Look at the overview again.")
    return trouble


@require_POST
@for_organisers
def mend(request: HttpRequest, number: int) -> HttpResponse:
    return _done(request, _acting(request).mend(_trouble(number)), "organiser")


@require_POST
@for_organisers
def leave_out(request: HttpRequest, number: int) -> HttpResponse:
    return _done(request, _acting(request).leave_out(_trouble(number)), "organiser")


@require_safe
@for_organisers
def log(request: HttpRequest) -> HttpResponse:
    page = Paginator(Act.objects.all(), ROWS_ON_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "server/acts.html", {"page": page})
