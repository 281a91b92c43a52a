"""The front page, the tasks' pages and the organiser's own pages, which anyone may see."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db import connection
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_safe

from sharedtask.errors import SharedTaskError
from sharedtask.phases.schedule import PhaseTable
from sharedtask.render.guide import Guide, program_contract
from sharedtask.render.templating import ASSETS
from sharedtask.server import mail, texts
from sharedtask.server.accounts.access import bar_to, for_anyone, must_accept_terms, visitor_of
from sharedtask.server.leaderboards import boards
from sharedtask.server.live import schedule
from sharedtask.server.locks import held
from sharedtask.server.models import Lane, Person
from sharedtask.server.submissions import inputs
from sharedtask.server.submissions.allowance import open_to

ROBOTS = "User-agent: *\nDisallow: /join/\nDisallow: /password/\nDisallow: /first-organiser/\n"


@require_safe
@for_anyone
def health(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    up = bool(held(f"{Lane.FILES}-*"))
    return JsonResponse({"site": True, "worker": up}, status=200 if up else 503)


@for_anyone
def robots(request: HttpRequest) -> HttpResponse:
    """Keeps search engines off the links that are secrets."""
    return HttpResponse(ROBOTS, content_type="text/plain")


@require_safe
@for_anyone
def report_asset(request: HttpRequest, name: str) -> HttpResponseBase:
    if name not in ("style.css", "sort.js"):
        raise Http404
    return FileResponse((ASSETS / name).open("rb"), headers={"Cache-Control": "max-age=60"})


@require_safe
@for_anyone
def picture(request: HttpRequest, folder: str, name: str) -> HttpResponseBase:
    path = texts.picture_at(request.get_full_path().partition("?")[0])
    if path is None:
        raise Http404
    # An SVG file may hold a script.
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
    return FileResponse(
        path.open("rb"), headers={"Cache-Control": "max-age=60", "Content-Security-Policy": policy}
    )


@require_safe
@for_anyone
def page(request: HttpRequest, slug: str) -> HttpResponse:
    found = texts.menu().get(slug)
    if found is None:
        raise Http404
    return render(request, "server/text.html", {"page": found})


@dataclass(frozen=True)
class Step:
    label: str
    address: str


def _next_step(person: Person | None, now: datetime) -> Step | None:
    current = schedule()
    tables = list(current.tables.values())
    running = [table for table in tables if not table.has_ended(now)]
    if person and person.is_organiser:
        return Step("See what needs you", reverse("organiser"))
    if person and person.team and not bar_to(person.team) and (open_now := open_to(person.team, tables)):
        if must_accept_terms(person):
            return Step("Read the terms", reverse("terms"))
        if not person.team.submissions.exists() or len(open_now) > 1:
            return Step("See what to send", reverse("task", args=[open_now[0].track.task.id]))
        return Step("Submit a run", reverse("upload", args=[open_now[0].key]))
    if not running:
        released = [table for table in tables if table.released and not table.terms.follows]
        return Step("See the results", reverse("leaderboard", args=[released[-1].key])) if released else None
    if person is None:
        closed = current.site.registration == "closed"
        return (
            Step("Log in", reverse("login")) if closed else Step("Register to take part", reverse("register"))
        )
    return Step("Your team" if person.team else "Make or join a team", reverse("team"))


def _public_board(table: PhaseTable, now: datetime) -> boards.Board | None:
    with suppress(SharedTaskError):
        if not table.terms.secrecy(now):
            return boards.latest_board(table)
    return None


@require_safe
@for_anyone
def home(request: HttpRequest) -> HttpResponse:
    now, tasks = timezone.now(), dict[str, list[tuple[PhaseTable, boards.Board | None]]]()
    for table in schedule().tables.values():
        tasks.setdefault(table.track.task.id, []).append((table, _public_board(table, now)))
    values = {
        "about": texts.about(),
        "now": now,
        "tasks": tasks,
        "step": _next_step(visitor_of(request), now),
    }
    return render(request, "server/home.html", values)


@require_safe
@for_anyone
def task(request: HttpRequest, task: str) -> HttpResponse:
    tables = [table for table in schedule().tables.values() if table.track.task.id == task]
    if not tables:
        raise Http404
    now = timezone.now()
    contents = inputs.contents_of([table for table in tables if table.gives_input(now)])
    # The examples are for a table that takes submissions now, if there is one.
    main = next(
        (table for table in tables if table.terms.has_opened(now) and not table.has_ended(now)), tables[0]
    )
    guide = Guide.of(main.track, None)
    programs = [table for table in tables if "program" in table.phase.accepts]
    values = {
        "task": main.track.task,
        "tables": tables,
        "main": main,
        "about": texts.page_at(main.track.task.page),
        "now": now,
        "contents": contents,
        "measures": guide.measures,
        "run_format": contents[main].run_format if main in contents else guide.run_format,
        "contract": program_contract(programs[0].track, settings.SETUP.install) if programs else None,
        "address": mail.link(""),
    }
    return render(request, "server/task.html", values)
