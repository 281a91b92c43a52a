"""The pages on which an organiser releases a phase, corrects it, and confirms an edit."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from sharedtask.actions import release as action
from sharedtask.errors import SharedTaskError
from sharedtask.phases.releasing import Review
from sharedtask.phases.views import as_unreleased
from sharedtask.render import guide
from sharedtask.server.accounts.access import for_organisers, form_page, organiser_of
from sharedtask.server.asking import ask_first
from sharedtask.server.leaderboards import boards
from sharedtask.server.live import schedule
from sharedtask.server.models import Correction, Release
from sharedtask.server.organiser import releases
from sharedtask.server.organiser.acts import Organiser
from sharedtask.server.refusals import RefusalError


def _review(request: HttpRequest, phase: str) -> Review:
    if phase not in schedule().phases:
        raise RefusalError(404, "There is no such phase. Choose one on the organiser's page.")
    return action.review(schedule(), None, phase, releases.site_state(phase))


def _refusal(request: HttpRequest, reviewed: Review) -> RefusalError | None:
    set_aside = request.POST.getlist("set_aside")
    if reviewed.obstacles or any(name not in set_aside for name in reviewed.unscored):
        return RefusalError(409, "Nothing was published. Deal with each point below first.")
    if "sure" not in request.POST:
        return RefusalError(422, "This cannot be undone. Tick the box that says so, and send it again.")
    return None


def _page(request: HttpRequest, reviewed: Review, refusal: RefusalError | None) -> HttpResponse:
    tables = schedule().of_phase(reviewed.phase)
    released = tables[0].released
    models = [boards.model_of(as_unreleased(table)) for table in reviewed.tables]
    titles = {table.track.place: guide.title(table.track) for table in tables}
    values = {
        "review": reviewed,
        "boards": [(titles[model.scoring.place], boards.drawn(model)) for model in models if model],
        "released": released,
        "differing": [run for table in tables for run in action.runs_that_differ(table.terms)],
        "waiting": releases.waiting_in(reviewed.phase),
        "refusal": refusal,
        "sent": request.POST,
    }
    return render(request, "server/release.html", values, status=refusal.status if refusal else 200)


@form_page
@for_organisers
def release(request: HttpRequest, phase: str) -> HttpResponse:
    organiser, by_unit = Organiser(organiser_of(request).email), "by_unit" in request.POST
    if request.method == "POST" and phase in schedule().phases and schedule().of_phase(phase)[0].released:
        messages.info(request, organiser.serve_units(phase, by_unit))
        return redirect("organiser")
    reviewed, refusal = _review(request, phase), None
    if request.method == "POST" and not (refusal := _refusal(request, reviewed)):
        if not Release.objects.filter(phase=phase, failure="").exists():
            releases.ask_for_release(organiser.who, phase, by_unit, request.POST.getlist("set_aside"))
        messages.info(request, f"The phase {phase} is closed, and is published once its queue is empty.")
        return redirect("organiser")
    return _page(request, reviewed, refusal)


@require_POST
@for_organisers
def serve_units(request: HttpRequest, phase: str) -> HttpResponse:
    if not schedule().rules.store.freezes.is_release(phase) or phase not in schedule().phases:
        raise RefusalError(409, "Only a released phase can serve values by item or topic.")
    text = "Anyone can then work out much of the truth, and what has been downloaded cannot be taken back."
    if question := ask_first(request, "Serve values by item or topic?", text, "Serve them"):
        return question
    messages.info(request, Organiser(organiser_of(request).email).serve_units(phase, True))
    return redirect("organiser")


@require_POST
@for_organisers
def correct(request: HttpRequest, phase: str) -> HttpResponse:
    reviewed = _review(request, phase)
    try:
        action.require_difference(schedule(), phase)
        reason = action.checked_reason(request.POST.get("reason", ""))
    except SharedTaskError as error:
        return _page(request, reviewed, RefusalError(409, str(error)))
    if refusal := _refusal(request, reviewed):
        return _page(request, reviewed, refusal)
    if not Correction.objects.filter(phase=phase, failure="").exists():
        Organiser(organiser_of(request).email).correct(phase, reason, request.POST.getlist("set_aside"))
    messages.info(request, f"The correction of the phase {phase} is being published.")
    return redirect("organiser")


@require_POST
@for_organisers
def confirm_edit(request: HttpRequest) -> HttpResponse:
    messages.info(request, Organiser(organiser_of(request).email).confirm_edit(request.POST.get("edit", "")))
    return redirect("organiser")
