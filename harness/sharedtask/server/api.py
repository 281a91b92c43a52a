"""The JSON API. Its own description is at /api/v1/docs."""

from typing import Annotated, Any, cast

from django.conf import settings
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from ninja import File, Form, Header, NinjaAPI, Query, Status, UploadedFile
from ninja.errors import AuthenticationError, ValidationError
from ninja.security import HttpBearer

from sharedtask.errors import SharedTaskError
from sharedtask.model.task import ALL
from sharedtask.server import api_schemas as schemas
from sharedtask.server import mail
from sharedtask.server.accounts.access import NOT_YOURS, bar_to, must_accept_terms
from sharedtask.server.error_pages import refused
from sharedtask.server.leaderboards import boards
from sharedtask.server.leaderboards.overall import overall_board
from sharedtask.server.live import Wanted, schedule, tables_matching
from sharedtask.server.middleware import as_refusal
from sharedtask.server.models import Notice, State, Submission, Team
from sharedtask.server.refusals import RefusalError
from sharedtask.server.services import service_sites
from sharedtask.server.submissions.disclosure import Discloser
from sharedtask.server.submissions.receipts import Upload, receive
from sharedtask.server.teams.members import token_of
from sharedtask.server.teams.standing import standing

NO_TOKEN = "Send the header `Authorization: Bearer TOKEN`, with a token from your team's page."
WRONG_TOKEN = "This token is wrong, or it was revoked. Make a new one on your team's page."
UPLOAD_REFUSALS = frozenset({400, 401, 403, 404, 411, 413, 422, 429, 503, 507})
READ_REFUSALS = frozenset({400, 401, 403, 404, 422, 503})
Key = Annotated[str | None, Header(alias="Idempotency-Key")]


class TeamToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Team | None:
        found = token_of(token.strip())
        if found is None:
            return None
        if bar := bar_to(found.team):
            raise RefusalError(403, bar)
        if request.method == "POST" and found.made_by and must_accept_terms(found.made_by):
            raise RefusalError(
                403, f"Whoever made this token must first accept the terms, at {mail.link('/terms')}."
            )
        return found.team


api = NinjaAPI(title="sharedtask", version="1", urls_namespace="api", auth=TeamToken())


def calling_team(request: HttpRequest) -> Team:
    return cast(Team, cast(Any, request).auth)


def _wanted(names: schemas.TableNames) -> Wanted:
    return Wanted(names.task, names.dataset, names.variant, names.phase)


def _refuse(request: HttpRequest, error: Any) -> HttpResponse:
    if isinstance(error, AuthenticationError):
        has_token = request.headers.get("Authorization", "").casefold().startswith("bearer ")
        response = refused(request, RefusalError(401, WRONG_TOKEN if has_token else NO_TOKEN))
        response["WWW-Authenticate"] = "Bearer"
        return response
    if isinstance(error, ValidationError):
        faults = "; ".join(f"`{fault['loc'][-1]}`: {fault['msg']}" for fault in error.errors[:5])
        return refused(request, RefusalError(422, f"Mend the request, and send it again. {faults}."))
    if refusal := as_refusal(error):
        return refused(request, refusal)
    raise error


for handled in (AuthenticationError, ValidationError, SharedTaskError, OSError, OperationalError):
    api.add_exception_handler(handled, _refuse)


def _take(
    request: HttpRequest, form: schemas.NewSubmission, files: list[UploadedFile], key: str | None, check: bool
) -> Status[dict[str, object]]:
    upload = Upload(
        wanted=_wanted(form),
        run_id=form.id,
        files=files,
        ended=timezone.now(),
        description=form.description,
        answers=request.POST.dict(),
        is_check=check,
        idempotency_key=key,
    )
    receipt = receive(calling_team(request), upload)
    own_names = {
        "id": receipt.given_receipt,
        "check": receipt.is_check,
        "dataset": ALL if receipt.joint_receipt else receipt.dataset,
        "state": State.QUEUED if receipt.joint_receipt else receipt.state,
    }
    return Status(202, vars(receipt) | own_names)


@api.post("/submissions", response={202: schemas.Receipt, UPLOAD_REFUSALS: schemas.Refusal})
def submit(
    request: HttpRequest, form: Form[schemas.NewSubmission], file: File[list[UploadedFile]], key: Key = None
) -> Any:
    """Send the files of one run, for one dataset or for several, or a zip of a program's folder.

    An answer to one of the organiser's questions is a further field, named by the question's key.
    """
    return _take(request, form, file, key, check=False)


@api.post("/checks", response={202: schemas.Receipt, UPLOAD_REFUSALS: schemas.Refusal})
def check(
    request: HttpRequest, form: Form[schemas.NewSubmission], file: File[list[UploadedFile]], key: Key = None
) -> Any:
    """Have run files checked for free. Nothing is scored or stored. Read the result as a submission's."""
    return _take(request, form, file, key, check=True)


@api.get("/submissions", response={200: list[schemas.Submission], READ_REFUSALS: schemas.Refusal})
def submissions(request: HttpRequest) -> Any:
    """The team's submissions, newest first."""
    receipts: dict[str, list[Submission]] = {}
    for row in calling_team(request).submissions.filter(is_check=False).order_by("id"):
        receipts.setdefault(row.given_receipt, []).append(row)
    disclose = Discloser()
    return [disclose.receipt(rows, code) for code, rows in reversed(receipts.items())]


@api.get("/submissions/{id}", response={200: schemas.Submission, READ_REFUSALS: schemas.Refusal})
def submission(request: HttpRequest, id: str) -> Any:
    """One of the team's submissions or checks."""
    rows = list(Submission.with_receipt(id).filter(team=calling_team(request))) if id.isalnum() else []
    if not rows:
        raise RefusalError(404, NOT_YOURS)
    return Discloser().receipt(rows, id)


@api.get("/leaderboard", auth=None, response={200: schemas.Leaderboard, READ_REFUSALS: schemas.Refusal})
def leaderboard(request: HttpRequest, names: Query[schemas.TableNames]) -> HttpResponse:
    """The run that counts for each team. Of several tables, it takes the latest that has runs.

    The dataset `all` gives the overall ranking, whose rows are those of `sharedtask table --overall`.
    """
    wanted = _wanted(names)
    table = boards.public_table(tables_matching(wanted))
    board = overall_board(table.siblings) if wanted.every_dataset else boards.board(table)
    return HttpResponse(board.json, content_type="application/json")


@api.get("/me", response={200: schemas.Me, READ_REFUSALS: schemas.Refusal})
def me(request: HttpRequest) -> Any:
    """The team, its deadlines, and what is left of each limit."""
    found = standing(calling_team(request))
    limits = [
        {
            **table.columns,
            "opens": table.phase.opens,
            "closes": each.closes,
            "open": each.closure is None,
            "accepts": table.phase.accepts,
            "left_today": each.left_today,
            "left_total": each.left_total,
        }
        for table, each in found.tables.items()
    ]
    return {
        "team": calling_team(request).shown,
        "questions": [question.model_dump() for question in schedule().site.questions],
        "limits": limits,
        "installs": settings.SETUP.install,
        "failures_left_this_hour": found.caps.failures,
        "checks_left_this_hour": found.caps.checks,
        **{
            key: value
            for site in service_sites().values()
            for key, value in site.team_fields(calling_team(request)).items()
        },
        "notices": [notice.text for notice in Notice.objects.all()],
    }
