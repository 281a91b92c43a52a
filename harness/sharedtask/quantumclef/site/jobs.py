"""Takes a team's request to the annealer, and shows what became of it. Nothing is solved here."""

import os
import tempfile
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.http import HttpRequest, UnreadablePostError
from django.utils import timezone

from sharedtask.errors import quote
from sharedtask.quantumclef.site.offer import annealing_tables
from sharedtask.quantumclef.site.schemas import AnnealingProblem, AnnealingQuery
from sharedtask.server.live import Wanted, schedule, tables_matching
from sharedtask.server.locks import one_writer
from sharedtask.server.models import WAITING, AnnealingJob, State, Team
from sharedtask.server.refusals import RefusalError
from sharedtask.server.submissions.allowance import Usage
from sharedtask.server.submissions.receipts import checked_key

MOST_WAITING = 100
MOST_IN_AN_HOUR = 20_000
CHUNK_BYTES = 2**20
EXPIRED = "The result was kept for a day, and is gone. The problem's id is still valid."


@dataclass(frozen=True)
class Sent:
    query: AnnealingQuery
    body: HttpRequest
    idempotency_key: str | None


def _open_task(team: Team, written: str) -> str:
    tables = tables_matching(Wanted(written))
    if tables[0].track.task.id not in {table.track.task.id for table in annealing_tables()}:
        raise RefusalError(403, f"The organiser offers no annealer for task {tables[0].track.task.id}.")
    usage = Usage(team, timezone.now())
    closures = [usage.allowance(table).closure for table in tables]
    if all(closures):
        raise RefusalError(403, " ".join(dict.fromkeys(map(str, closures))))
    return tables[0].track.task.id


def _allowed_type(written: str) -> str:
    allowed = schedule().site.annealers
    if written not in allowed:
        advice = f"Choose from: {', '.join(allowed)}." if allowed else "Anneal on your own machine."
        raise RefusalError(403, f"The organiser does not offer the annealer {quote(written)}. {advice}")
    return written


def _require_room(team: Team) -> None:
    jobs = team.annealing_jobs
    if jobs.filter(state__in=WAITING).count() >= MOST_WAITING:
        raise RefusalError(429, f"Your team has {MOST_WAITING} problems waiting. Wait until one has ended.")
    if jobs.filter(received__gt=timezone.now() - timedelta(hours=1)).count() >= MOST_IN_AN_HOUR:
        raise RefusalError(
            429, f"Your team has sent {MOST_IN_AN_HOUR:,} problems in the last hour. Try again later."
        )


def _keep(request: HttpRequest, path: Path) -> None:
    with tempfile.NamedTemporaryFile(dir=settings.SETUP.folder / "incoming") as draft:
        while chunk := request.read(CHUNK_BYTES):
            draft.write(chunk)
        if draft.tell() < int(request.headers.get("Content-Length") or 0):
            raise UnreadablePostError
        draft.flush()
        os.fsync(draft.fileno())
        os.link(draft.name, path)


def _earlier(team: Team, key: str | None) -> AnnealingJob | None:
    return team.annealing_jobs.filter(idempotency_key=key).first() if key else None


def receive(team: Team, sent: Sent) -> AnnealingJob:
    """The problem is on the disk before its row is written. The worker removes one that gets no row."""
    key = checked_key(sent.idempotency_key)
    if earlier := _earlier(team, key):
        return earlier
    job = AnnealingJob(
        team=team,
        idempotency_key=key,
        type=_allowed_type(sent.query.type),
        task=_open_task(team, sent.query.task),
        ask=sent.query.ask,
    )
    _require_room(team)
    if job.ask == "sample":
        _keep(sent.body, job.problem_path)
    with one_writer():
        earlier = _earlier(team, key)
        if not earlier:
            _require_room(team)
            job.save()
    return earlier or job


def latest(team: Team, most: int) -> list[AnnealingJob]:
    """Without the questions about the chip, which cost nothing."""
    return list(team.annealing_jobs.filter(ask="sample").order_by("-id")[:most])


def shown(job: AnnealingJob) -> AnnealingProblem:
    return AnnealingProblem.model_validate(vars(job) | {"id": job.receipt})


def with_result(job: AnnealingJob) -> bytes:
    """As JSON. A result may have millions of values, so it is passed on without being parsed."""
    problem = shown(job)
    result = b"null"
    if job.state == State.ACCEPTED:
        try:
            result = job.result_path.read_bytes()
        except FileNotFoundError:
            problem.message = EXPIRED
    return b'{"result":' + result + b"," + problem.model_dump_json().encode().removeprefix(b"{")
