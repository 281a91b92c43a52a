"""Leaderboards, their downloads, and the comparison of two runs."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import content_disposition_header, urlencode
from django.views.decorators.http import require_safe

from sharedtask.errors import SharedTaskError
from sharedtask.phases.schedule import PhaseTable
from sharedtask.server.accounts.access import for_anyone, is_organiser
from sharedtask.server.leaderboards import boards
from sharedtask.server.leaderboards.boards import Asked
from sharedtask.server.leaderboards.overall import overall_board
from sharedtask.server.live import table_at, tables_overall
from sharedtask.server.refusals import RefusalError

DOWNLOAD_TYPES = {"csv": "text/csv", "tex": "text/plain", "md": "text/plain", "units": "text/csv"}


def _visible(request: HttpRequest, key: str) -> tuple[PhaseTable, str | None]:
    """The table, and why only the organiser sees it, if that is so."""
    table = table_at(key)
    secrecy = table.terms.secrecy(timezone.now())
    if secrecy and not is_organiser(request):
        raise RefusalError(403, secrecy)
    return table, secrecy


def _filters(table: PhaseTable) -> dict[str, list[str]]:
    """For each public question, the answers that the runs have."""
    public = [question.key for question in table.schedule.site.questions if question.public]
    return {key: values for key in public if (values := boards.board(table).tags.get(key.casefold()))}


def _asked(request: HttpRequest, table: PhaseTable) -> Asked:
    corrections = {str(number): each.freeze for number, each in enumerate(boards.corrections(table), 1)}
    correction = request.GET.get("correction")
    if correction and correction not in corrections:
        raise Http404
    where = []
    for key, values in _filters(table).items():
        if value := request.GET.get(f"q-{key}"):
            if value not in values:
                raise RefusalError(404, "No run has this answer. Choose one on the leaderboard.")
            where.append((key, value))
    return Asked(request.GET.get("runs") == "all", corrections.get(correction or ""), tuple(where))


def _query(asked: Asked, correction: int | None = None) -> str:
    fields = {"runs": "all" if asked.every_run else None, "correction": correction}
    fields |= {f"q-{key}": value for key, value in asked.where}
    query = urlencode({name: value for name, value in fields.items() if value})
    return f"?{query}" if query else ""


def _overall(request: HttpRequest, tables: list[PhaseTable]) -> HttpResponse:
    # Secrecy is the phase's, so one table speaks for all.
    table, secrecy = _visible(request, tables[0].key)
    every_run = request.GET.get("runs") == "all"
    values = {"table": table, "board": overall_board(tables, every_run), "every_run": every_run}
    return render(request, "server/overall.html", {**values, "private": bool(secrecy), "now": timezone.now()})


@require_safe
@for_anyone
def leaderboard(request: HttpRequest, key: str) -> HttpResponse:
    if tables := tables_overall(key):
        return _overall(request, tables)
    table, secrecy = _visible(request, key)
    asked = _asked(request, table)._replace(freeze=None)
    values = {
        "table": table,
        "board": boards.board(table, asked),
        "corrections": [
            (each, boards.board(table, asked._replace(freeze=each.freeze)), _query(asked, number))
            for number, each in enumerate(boards.corrections(table), 1)
        ],
        "asked": asked,
        "query": _query(asked),
        "other_runs": _query(asked._replace(every_run=not asked.every_run)),
        "filters": _filters(table),
        "private": bool(secrecy),
        "by_unit": boards.gives_units(table),
        "now": timezone.now(),
    }
    return render(request, "server/leaderboard.html", values)


def _attachment(text: str, form: str, name: str) -> HttpResponse:
    return HttpResponse(
        text,
        content_type=f"{DOWNLOAD_TYPES[form]}; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, name)},
    )


def _overall_download(request: HttpRequest, form: str, tables: list[PhaseTable]) -> HttpResponse:
    table, _ = _visible(request, tables[0].key)
    board = overall_board(tables, request.GET.get("runs") == "all")
    if form not in ("csv", "tex", "md") or (text := board.download(form)) is None:
        raise Http404
    return _attachment(text, form, f"{table.overall_key.replace('/', '-')}.{form}")


@require_safe
@for_anyone
def download(request: HttpRequest, form: str, key: str) -> HttpResponse:
    if tables := tables_overall(key):
        return _overall_download(request, form, tables)
    table, _ = _visible(request, key)
    if form == "units" and not boards.gives_units(table):
        raise RefusalError(403, "Scores by unit could give the truth away, so they are not served here.")
    asked = _asked(request, table)
    board = boards.board(table, asked)
    if form not in DOWNLOAD_TYPES or board.model is None:
        raise Http404
    stem = key.replace("/", "-") + (f"-correction-{request.GET['correction']}" if asked.freeze else "")
    name = f"{stem}-by-unit.csv" if form == "units" else f"{stem}.{form}"
    return _attachment(board.download(form), form, name)


@require_safe
@for_anyone
def compare(request: HttpRequest, key: str) -> HttpResponse:
    from sharedtask.analysis.analyse import tested_among
    from sharedtask.analysis.head_to_head import head_to_head
    from sharedtask.render import head_to_head as words

    table, _ = _visible(request, key)
    asked, later = _asked(request, table), boards.corrections(table)
    corrected = next((each for each in later if each.freeze == asked.freeze), later[-1] if later else None)
    asked = asked._replace(freeze=corrected.freeze if corrected else None)
    names = [request.GET.get("first", ""), request.GET.get("second", "")]
    model = boards.board(table, asked).model
    every = boards.board(table, asked._replace(every_run=True)).model
    # The leaderboard's own p, where it has both runs.
    if not (model and set(names) <= {row.name for row in model.ranked}):
        model = tested_among(every, names) if every and every.family_runs else every
    found = fault = None
    if model and all(names):
        try:
            found = head_to_head(model, *names)
        except SharedTaskError as error:
            fault = str(error)
    values = {
        "table": table,
        "names": names,
        "corrected": corrected,
        "asked": asked,
        "choices": every.ranked if every else [],
        "found": found,
        "answer": words.answer(found) if found else None,
        "method": words.caption(found) if found else None,
        "fault": fault,
        "now": timezone.now(),
    }
    return render(request, "server/compare.html", values, status=422 if fault else 200)
