"""What anyone may see."""

from django.db import connection
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from sharedtask.phases.schedule import PhaseTable
from sharedtask.render.templating import ASSETS
from sharedtask.server.accounts.access import for_anyone, is_organiser
from sharedtask.server.leaderboards import boards
from sharedtask.server.leaderboards.overall import overall_board
from sharedtask.server.live import schedule, table_at, tables_overall
from sharedtask.server.locks import held
from sharedtask.server.models import Lane
from sharedtask.server.refusals import RefusalError
from sharedtask.server.templating import markdown_file

ROBOTS = "User-agent: *\nDisallow: /join/\nDisallow: /password/\nDisallow: /first-organiser/\n"
DOWNLOAD_TYPES = {"csv": "text/csv", "tex": "text/plain", "md": "text/plain", "units": "text/csv"}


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
def home(request: HttpRequest) -> HttpResponse:
    current = schedule()
    about = markdown_file(current.campaign.root / current.site.about) if current.site.about else None
    return render(request, "server/home.html", {"about": about, "now": timezone.now()})


@require_safe
@for_anyone
def task(request: HttpRequest, task: str) -> HttpResponse:
    tables = [table for table in schedule().tables.values() if table.track.task.id == task]
    if not tables:
        raise Http404
    found = tables[0].track.task
    about = markdown_file(found.path.with_suffix(".md"))
    values = {"task": found, "tables": tables, "about": about, "now": timezone.now()}
    return render(request, "server/task.html", values)


def _visible(request: HttpRequest, key: str) -> tuple[PhaseTable, str | None]:
    """The table, and why only the organiser sees it, if that is so."""
    table = table_at(key)
    secrecy = table.terms.secrecy(timezone.now())
    if secrecy and not is_organiser(request):
        raise RefusalError(403, secrecy)
    return table, secrecy


def _overall(request: HttpRequest, tables: list[PhaseTable], every_run: bool) -> HttpResponse:
    # Secrecy is the phase's, so one table speaks for all.
    table, secrecy = _visible(request, tables[0].key)
    board = overall_board(tables, every_run)
    values = {"table": table, "board": board, "every_run": every_run, "private": bool(secrecy)}
    return render(request, "server/overall.html", values)


@require_safe
@for_anyone
def leaderboard(request: HttpRequest, key: str) -> HttpResponse:
    every_run = request.GET.get("runs") == "all"
    if tables := tables_overall(key):
        return _overall(request, tables, every_run)
    table, secrecy = _visible(request, key)
    values = {
        "table": table,
        "board": boards.board(table, every_run),
        "corrections": [
            (each, boards.board(table, every_run, each.freeze)) for each in boards.corrections(table)
        ],
        "every_run": every_run,
        "private": bool(secrecy),
        "by_unit": boards.gives_units(table),
    }
    return render(request, "server/leaderboard.html", values)


@require_safe
@for_anyone
def download(request: HttpRequest, form: str, key: str) -> HttpResponse:
    table, _ = _visible(request, key)
    if form == "units" and not boards.gives_units(table):
        raise RefusalError(403, "Scores by unit could give the truth away, so they are not served here.")
    corrections = {str(number): each.freeze for number, each in enumerate(boards.corrections(table), 1)}
    asked = request.GET.get("correction")
    if asked and asked not in corrections:
        raise Http404
    board = boards.board(
        table, every_run=request.GET.get("runs") == "all", freeze=corrections.get(asked or "")
    )
    if form not in DOWNLOAD_TYPES or board.model is None:
        raise Http404
    stem = key.replace("/", "-") + (f"-correction-{asked}" if asked else "")
    name = f"{stem}-by-unit.csv" if form == "units" else f"{stem}.{form}"
    return HttpResponse(
        board.download(form),
        content_type=f"{DOWNLOAD_TYPES[form]}; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, name)},
    )
