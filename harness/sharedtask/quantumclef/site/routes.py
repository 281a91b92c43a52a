"""The annealer's part of the JSON API."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import Query, Router, Status

from sharedtask.quantumclef.site import jobs
from sharedtask.quantumclef.site.schemas import AnnealingProblem, AnnealingQuery, AnnealingResult
from sharedtask.server.api import READ_REFUSALS, UPLOAD_REFUSALS, Key, calling_team
from sharedtask.server.api_schemas import Refusal
from sharedtask.server.refusals import RefusalError

# The worker reads and checks a problem, so the web process has no schema of it.
PROBLEM_BODY = {"requestBody": {"content": {"application/json": {"schema": {"type": "object"}}}}}
PROBLEMS_LISTED = 100
router = Router()


@router.post(
    "/problems",
    response={202: AnnealingProblem, UPLOAD_REFUSALS: Refusal},
    openapi_extra=PROBLEM_BODY,
)
def anneal(request: HttpRequest, query: Query[AnnealingQuery], key: Key = None) -> Any:
    """Send the annealer a problem: `vartype`, `linear`, and any of `quadratic`, `offset` and `parameters`."""
    sent = jobs.Sent(query, body=request, idempotency_key=key)
    return Status(202, jobs.shown(jobs.receive(calling_team(request), sent)))


@router.get("/problems", response={200: list[AnnealingProblem], READ_REFUSALS: Refusal})
def problems(request: HttpRequest) -> Any:
    """The team's latest annealing problems, newest first."""
    return list(map(jobs.shown, jobs.latest(calling_team(request), PROBLEMS_LISTED)))


@router.get("/problems/{id}", response={200: AnnealingResult, READ_REFUSALS: Refusal})
def problem(request: HttpRequest, id: str) -> HttpResponse:
    """One of the team's annealing problems, with its result."""
    found = calling_team(request).annealing_jobs.filter(receipt=id).first() if id.isalnum() else None
    if found is None:
        raise RefusalError(404, "Your team has sent no such problem. Use the `id` that sending it gave you.")
    return HttpResponse(jobs.with_result(found), content_type="application/json")
