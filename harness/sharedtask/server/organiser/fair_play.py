"""Runs that are too much alike. The organiser asks for a look, and the chores' worker takes it."""

from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from sharedtask.actions.fair_play import Findings, look_for_copies
from sharedtask.evaluation.workers import Workers
from sharedtask.files import write_whole
from sharedtask.model.records import Record
from sharedtask.render.guide import title
from sharedtask.server.accounts.access import for_organisers, organiser_of
from sharedtask.server.live import schedule
from sharedtask.server.models import State, Submission, Team
from sharedtask.server.organiser.acts import Acting
from sharedtask.server.organiser.releases import reason_of
from sharedtask.store.files import load_cached, now

WANTED, UNDER_WAY, FOUND = "wanted", "under-way", "found.json"


class OfTable(Record):
    title: str
    found: Findings = Findings()
    failure: str = ""


class Look(Record):
    started: str
    tables: list[OfTable]


def _path(name: str) -> Path:
    return Path(settings.SETUP.folder, "fair-play", name)


def is_wanted() -> bool:
    return _path(WANTED).exists()


def forget_unfinished() -> None:
    """A look that killed its worker must not start again by itself."""
    _path(UNDER_WAY).unlink(missing_ok=True)


def look(workers: Workers) -> Iterator[None]:
    """Yields after each run, so that other chores can come in between."""
    _path(WANTED).replace(_path(UNDER_WAY))
    try:
        started, looked = now(), []
        # Phases that share a dataset share its runs.
        for table in {table.store.folder: table for table in schedule().tables.values()}.values():
            if not table.store.has_runs():
                continue
            try:
                found = yield from look_for_copies(table.store, workers, table.track)
                looked.append(OfTable(title=title(table.track), found=found))
            except Exception as error:
                looked.append(OfTable(title=title(table.track), failure=reason_of(error)))
        write_whole(_path(FOUND), Look(started=started, tables=looked).model_dump_json())
    finally:
        forget_unfinished()


@require_safe
@for_organisers
def page(request: HttpRequest) -> HttpResponse:
    # In the order in which a look passes through them, so that none is missed.
    is_busy = is_wanted() or _path(UNDER_WAY).exists()
    last = load_cached(Look, _path(FOUND))
    accepted = Submission.objects.filter(state=State.ACCEPTED, is_check=False)
    values = {
        "is_busy": is_busy,
        "last": last,
        "since": accepted.filter(received__gt=last.started).count() if last else 0,
        "teams": {team.name: team for team in Team.objects.all()},
    }
    return render(request, "server/fair_play.html", values)


@require_POST
@for_organisers
def ask(request: HttpRequest) -> HttpResponse:
    if not is_wanted():
        write_whole(_path(WANTED), "")
        messages.info(request, Acting(organiser_of(request).email).log("Asked for the runs to be compared."))
    return redirect("fair-play")
