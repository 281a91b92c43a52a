"""The organiser's pages."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from sharedtask.errors import count
from sharedtask.server.accounts.access import organiser_of
from sharedtask.server.accounts.links import invitation_link, password_link
from sharedtask.server.forms import GrantForm, NoticeForm, faults
from sharedtask.server.leaderboards import boards
from sharedtask.server.live import schedule
from sharedtask.server.locks import held
from sharedtask.server.models import (
    WAITING,
    Act,
    InputRequest,
    Lane,
    Notice,
    Person,
    Release,
    State,
    Submission,
    Team,
)
from sharedtask.server.organiser.acts import Organiser
from sharedtask.server.refusals import RefusalError
from sharedtask.server.submissions import queue
from sharedtask.server.submissions.disclosure import Discloser

ROWS_ON_A_PAGE = 50
NO_SUCH_ACT = "Use one of the page's buttons."


def _acting(request: HttpRequest) -> Organiser:
    return Organiser(organiser_of(request))


def _done(request: HttpRequest, sentence: str, page: str, *arguments: str) -> HttpResponse:
    messages.info(request, sentence)
    return redirect(page, *arguments)


def _lost_tables() -> list[str]:
    """Accepted runs leave the site when their phase or table is renamed or removed."""
    accepted = Submission.objects.filter(state=State.ACCEPTED, is_check=False)
    groups = accepted.values_list("phase", "task", "dataset", "variant").annotate(Count("id"))
    sizes = {"/".join(filter(None, names)): size for *names, size in groups}
    return [
        f"The campaign no longer has {key}, which has {count(size, 'accepted submission')}. "
        "The runs are still stored. To show them as before, give the phase and the table their old names."
        for key, size in sizes.items()
        if key not in schedule().tables
    ]


@require_safe
def overview(request: HttpRequest) -> HttpResponse:
    organiser_of(request)
    waiting = list(Submission.objects.filter(state__in=WAITING).select_related("team"))
    places = queue.places(Lane.FILES) | queue.places(Lane.PROGRAMS)
    waiting.sort(key=lambda submission: places.get(submission.pk, 0))
    disclose = Discloser(to_organiser=True)
    failed_inputs = InputRequest.objects.exclude(failure="")
    values = {
        "warnings": [
            *dict.fromkeys(schedule().warnings),
            *boards.share_faults(),
            *_lost_tables(),
            *(f"The input of {each.table} could not be packed: {each.failure}" for each in failed_inputs),
        ],
        "waiting": len(waiting),
        "queue": [(each.team, disclose(each)) for each in waiting[:ROWS_ON_A_PAGE]],
        "workers": held("*-[0-9]*"),
        "unapproved": Team.objects.filter(approved=False).count(),
        "errors": Submission.objects.filter(state=State.ERROR).count(),
        "releases": {release.phase: release for release in Release.objects.all()},
        "forgetful": [(each, password_link(each)) for each in Person.objects.exclude(forgot_password=None)],
    }
    return render(request, "server/organiser.html", values)


@require_safe
def teams(request: HttpRequest) -> HttpResponse:
    organiser_of(request)
    listed = Team.objects.annotate(sent=Count("submissions")).prefetch_related("members", "grants")
    values = {
        "teams": listed.order_by("approved", "folded"),
        "invitation_link": invitation_link,
        "loners": Person.objects.filter(team=None).order_by("email"),
    }
    return render(request, "server/teams.html", values)


@require_POST
def act_on_team(request: HttpRequest, number: int) -> HttpResponse:
    organiser, act = _acting(request), request.POST.get("act")
    if act not in ("approve", "suspend"):
        raise RefusalError(422, NO_SUCH_ACT)
    return _done(
        request, organiser.set_approved(get_object_or_404(Team, pk=number), act == "approve"), "teams"
    )


@require_POST
def grant(request: HttpRequest, number: int) -> HttpResponse:
    organiser, form = _acting(request), GrantForm(request.POST, schedule().phases)
    if not form.is_valid():
        raise RefusalError(422, faults(form))
    given, team = form.cleaned_data, get_object_or_404(Team, pk=number)
    done = organiser.grant(team, given["phase"], closes=given["closes"], attempts=given["attempts"] or 0)
    return _done(request, done, "teams")


@require_POST
def promote(request: HttpRequest, number: int) -> HttpResponse:
    return _done(request, _acting(request).promote(get_object_or_404(Person, pk=number)), "teams")


@require_safe
def submissions(request: HttpRequest) -> HttpResponse:
    organiser_of(request)
    found = Submission.objects.select_related("team").order_by("-id")
    state, team = request.GET.get("state", ""), request.GET.get("team", "")
    if state in State.values:
        found = found.filter(state=state)
    if team.isdecimal() and len(team) < 10:
        found = found.filter(team=int(team))
    page, disclose = Paginator(found, ROWS_ON_A_PAGE).get_page(request.GET.get("page")), Discloser(True)
    values = {"page": page, "rows": [(each.team, disclose(each)) for each in page], "states": State.values}
    return render(request, "server/submissions.html", values)


@require_POST
def act_on_submission(request: HttpRequest, receipt: str) -> HttpResponse:
    organiser, act = _acting(request), request.POST.get("act")
    submission = get_object_or_404(Submission, receipt=receipt)
    if act == "retry":
        done = organiser.retry(submission)
    elif act == "cancel":
        done = organiser.cancel(submission)
    elif act in ("withdraw", "restore"):
        done = organiser.set_withdrawn(submission, withdrawn=act == "withdraw")
    elif act == "release-output":
        done = organiser.release_output(submission)
    else:
        raise RefusalError(422, NO_SUCH_ACT)
    return _done(request, done, "submission", receipt)


@require_POST
def post_notice(request: HttpRequest) -> HttpResponse:
    organiser, form = _acting(request), NoticeForm(request.POST)
    if not form.is_valid():
        raise RefusalError(422, faults(form))
    return _done(request, organiser.post_notice(form.cleaned_data["text"]), "organiser")


@require_POST
def remove_notice(request: HttpRequest, number: int) -> HttpResponse:
    return _done(request, _acting(request).remove_notice(get_object_or_404(Notice, pk=number)), "organiser")


@require_POST
def release(request: HttpRequest, phase: str) -> HttpResponse:
    organiser = _acting(request)
    if "sure" not in request.POST:
        raise RefusalError(422, "A release cannot be undone. Tick the box that says so, and send it again.")
    return _done(request, organiser.release(phase, by_unit="by_unit" in request.POST), "organiser")


@require_safe
def log(request: HttpRequest) -> HttpResponse:
    organiser_of(request)
    page = Paginator(Act.objects.all(), ROWS_ON_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "server/acts.html", {"page": page})
