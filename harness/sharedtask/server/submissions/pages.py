"""Getting the input, sending a submission, and reading what became of it."""

import secrets
from contextlib import suppress
from pathlib import Path

from django.http import (
    FileResponse,
    Http404,
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    StreamingHttpResponse,
)
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.clickjacking import xframe_options_sameorigin
from django.views.decorators.http import require_safe

from sharedtask.errors import printable
from sharedtask.model.task import ALL
from sharedtask.server.accounts.access import (
    after_terms,
    approved_team_of,
    for_approved_teams,
    for_participants,
    for_people,
    form_page,
    is_organiser,
    submission_of,
)
from sharedtask.server.leaderboards.places import place_of
from sharedtask.server.live import Wanted, schedule, table_at, tables_overall
from sharedtask.server.models import Submission
from sharedtask.server.refusals import RefusalError
from sharedtask.server.submissions import inputs, uploads
from sharedtask.server.submissions.allowance import Usage
from sharedtask.server.submissions.disclosure import Discloser, has_log_to_pass_on, may_quote_input, table_of
from sharedtask.server.submissions.receipts import Upload, receive

TAIL_LINES, LONGEST_LINE = 20, 300
# A scorer's page may quote an answer. It gets an origin of its own, runs no script and loads nothing.
PAGE_POLICY = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; media-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)


def _packing(request: HttpRequest) -> HttpResponse:
    response = render(request, "server/packing.html", status=202)
    response["Refresh"] = "3"
    return response


@require_safe
@for_participants
@after_terms
def starter_kit(request: HttpRequest, key: str) -> HttpResponseBase:
    table = table_at(key)
    if not table.gives_program(timezone.now()):
        raise RefusalError(404, "There is no such starter kit. The task's page has the downloads.")
    path = inputs.starter_path(table)
    if not path.is_file():
        return _packing(request)
    return FileResponse(
        path.open("rb"), as_attachment=True, filename=f"{table.track.task.id}-starter-kit.zip"
    )


@require_safe
@for_participants
@after_terms
def public_input(request: HttpRequest, key: str) -> HttpResponseBase:
    table = table_at(key)
    if not table.gives_input(timezone.now()):
        raise RefusalError(403, "This input is not public here. The task's page says what is.")
    path = inputs.packed(table)
    if path is None:
        return _packing(request)
    track = table.track
    name = "-".join(filter(None, (track.task.id, track.dataset, track.variant)))
    return FileResponse(path.open("rb"), as_attachment=True, filename=f"{name}.zip")


@require_safe
@for_participants
@after_terms
def phase_download(request: HttpRequest, phase: str, name: str) -> HttpResponseBase:
    tables = schedule().of_phase(phase)
    if not (tables and name in tables[0].downloads):
        raise Http404
    if not tables[0].terms.has_opened(timezone.now()):
        raise RefusalError(403, "You can download this once the phase has opened.")
    return FileResponse(tables[0].downloads[name].open("rb"), as_attachment=True, filename=name)


@form_page
@for_approved_teams
@after_terms
def upload(request: HttpRequest, key: str) -> HttpResponse:
    now, team, every = timezone.now(), approved_team_of(request), tables_overall(key)
    table = every[0] if every else table_at(key)
    refusal = None
    if request.method == "POST":
        track = table.track
        sent = Upload(
            wanted=Wanted(track.task.id, ALL if every else track.dataset, track.variant, table.phase.name),
            run_id=request.POST.get("id", ""),
            files=request.FILES.getlist("file"),
            ended=now,
            description=request.POST.get("description", ""),
            answers=request.POST.dict(),
            is_check="check" in request.POST,
            idempotency_key=request.POST.get("key"),
        )
        try:
            return redirect("submission", receive(team, sent).given_receipt)
        except RefusalError as error:
            refusal = error
    values = {
        "table": table,
        "every_dataset": bool(every),
        "allowance": Usage(team, now).allowance(table),
        "refusal": refusal,
        "sent": request.POST,
        # So that a double click is one submission.
        "key": secrets.token_hex(16),
    }
    response = render(request, "server/upload.html", values, status=refusal.status if refusal else 200)
    # Or going back to the form would bring back its key, and with it the earlier receipt.
    response["Cache-Control"] = "no-store"
    return response


def _tail(log: Path) -> list[str]:
    lines = log.read_text(encoding="utf-8", errors="replace").rstrip().splitlines()[-TAIL_LINES:]
    return [printable(line.expandtabs()[:LONGEST_LINE]) for line in lines]


@require_safe
@for_people
def detail(request: HttpRequest, receipt: str) -> HttpResponse:
    submission = submission_of(request, receipt)
    disclose, table = Discloser(to_organiser=is_organiser(request)), table_of(submission)
    shown, logs = disclose.receipt(list(Submission.with_receipt(receipt)), receipt), disclose.logs(submission)
    stands = shown.scores and shown.run and not (shown.replaced or shown.withdrawn)
    values = {
        "submission": submission,
        "shown": shown,
        "logs": logs,
        "tails": {
            name: tail for name, log in logs.items() if shown.state != "accepted" and (tail := _tail(log))
        },
        "table": table,
        "now": timezone.now(),
        "place": place_of(table, submission.team, str(shown.run), shown.scores or {})
        if table and stands
        else None,
        "may_quote_input": may_quote_input(submission),
        "has_log_to_pass_on": has_log_to_pass_on(submission),
        "has_page": disclose.page(submission) is not None,
        "team_sees_page": Discloser().page(submission) is not None,
    }
    page = "joint_submission" if receipt == submission.joint_receipt else "submission"
    return render(request, f"server/{page}.html", values)


def _download(path: Path, name: str) -> FileResponse:
    return FileResponse(
        path.open("rb"), as_attachment=True, filename=name, content_type="application/octet-stream"
    )


@require_safe
@for_people
@xframe_options_sameorigin
def detailed_results(request: HttpRequest, receipt: str) -> HttpResponseBase:
    page = Discloser(to_organiser=is_organiser(request)).page(submission_of(request, receipt))
    if page is None:
        raise Http404
    headers = {"Content-Security-Policy": PAGE_POLICY}
    return FileResponse(page.open("rb"), content_type="text/html; charset=utf-8", headers=headers)


@require_safe
@for_people
def sent_file(request: HttpRequest, receipt: str, number: int) -> HttpResponseBase:
    submission = submission_of(request, receipt)
    if number >= len(submission.files):
        raise Http404
    with suppress(FileNotFoundError):
        return _download(submission.paths[number], submission.paths[number].name)
    found = uploads.in_store(uploads.rows_of(submission))
    if found is None or not all(kept.path.is_file() for kept in found.files.values()):
        raise RefusalError(404, "This upload's files are no longer kept.")
    sent = submission.files[number]
    if same := next((kept for kept in found.files.values() if kept.sha256 == sent["sha256"]), None):
        return _download(same.path, sent["name"])
    disposition = f'attachment; filename="{submission.given_receipt}.tar"'
    headers = {"Content-Type": "application/x-tar", "Content-Disposition": disposition}
    return StreamingHttpResponse(found.as_tar(), headers=headers)


@require_safe
@for_people
def log(request: HttpRequest, receipt: str, name: str) -> HttpResponseBase:
    logs = Discloser(to_organiser=is_organiser(request)).logs(submission_of(request, receipt))
    if name not in logs:
        raise Http404
    return FileResponse(logs[name].open("rb"), content_type="text/plain; charset=utf-8")
