"""What a worker does with one submission."""

import logging
import shutil
import tempfile
import traceback
from contextlib import suppress
from datetime import UTC, timedelta
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError
from django.utils import timezone

from sharedtask.actions import submit as action
from sharedtask.actions.submit import SubmitRequest, Submitted
from sharedtask.errors import SharedTaskError
from sharedtask.evaluation.shares import scores_for_shares
from sharedtask.execution.plans import RunOptions
from sharedtask.execution.workers import WorkerPool
from sharedtask.files import safe_name, write_synced
from sharedtask.intake.program_archives import is_program, source_file_in, unpack_program
from sharedtask.phases.schedule import PhaseTable
from sharedtask.reading.problems import Problem, UnreadableError
from sharedtask.server.live import schedule
from sharedtask.server.models import Lane, State, Submission
from sharedtask.server.services import offered_services
from sharedtask.server.submissions import queue, recovery, runs, uploads
from sharedtask.server.submissions.disclosure import ORGANISERS_LOG, PASSED_ON, SCORERS_LOG, table_of
from sharedtask.server.submissions.inputs import require_fit_input
from sharedtask.server.submissions.queue import Ending

log = logging.getLogger(__name__)
OUR_FAULT = "It does not count against your limits. The organiser can see why, and can retry it."
CHARGED = "It used tokens, so it counts against your limits."
CHECK_FORMAT = (
    "Often the answer's file names, format or number of rows are not what the task's page asks for."
)
MOST_PROBLEMS = 1000


def note_for_organiser(submission: Submission, text: str) -> None:
    with suppress(OSError), (submission.folder / ORGANISERS_LOG).open("a", errors="backslashreplace") as file:
        file.write(f"{timezone.now().isoformat()}\n{text.rstrip()}\n\n")


def process(submission: Submission, pool: WorkerPool) -> None:
    """The submission ends, or moves to the programs' lane."""
    try:
        # The rows of a joint receipt have no folder of their own until now.
        submission.folder.mkdir(exist_ok=True)
        table = table_of(submission)
        if table is None:
            raise SharedTaskError("campaign.toml no longer has this submission's phase or table.")
        found = _judge(submission, table, pool)
        if found is None:
            queue.change(submission, state=State.QUEUED, lane=Lane.PROGRAMS, worker="")
        else:
            queue.end(submission, _conclude(submission, table, found))
            uploads.drop_copy(submission)
    except DatabaseError:
        raise
    except Exception as error:
        known = isinstance(error, SharedTaskError | OSError)
        note_for_organiser(submission, str(error) if known else traceback.format_exc())
        log.error("Submission %s ended in an error. Its page has the log.", submission.receipt)
        recovery.give_up(submission, f"The server could not score it. {OUR_FAULT}")


def _judge(submission: Submission, table: PhaseTable, pool: WorkerPool) -> Submitted | None:
    campaign, track, paths = settings.SETUP.campaign, table.track, submission.paths
    # A worker that was killed may have stored it, and a restored store may be ahead of its database.
    if stored := recovery.stored_run(submission):
        return action.resume(pool, campaign, track, stored)
    request = SubmitRequest(
        track=track,
        team=submission.team.name,
        submission=submission.run_id,
        phase=table.terms.membership,
        receipt=submission.receipt,
        received=submission.received.astimezone(UTC).isoformat(timespec="microseconds"),
        offered=offered_services(),
        among_others=bool(submission.joint_receipt),
    )
    only_answers = track.kind.takes_zips and "program" not in table.phase.accepts
    if only_answers or not is_program(paths, track.kind.takes_code):
        if not only_answers and (source := source_file_in(paths)):
            return Submitted("invalid", _no_manifest(source, table))
        if submission.is_check:
            return action.check_files(campaign, pool, request, paths)
        if "file" not in table.phase.accepts:
            wanted = "a zip of your code" if track.kind.takes_code == "any" else "a folder with program.toml"
            return Submitted("invalid", f"This phase takes only programs. Send {wanted}.")
        if table.withholds_problems:
            queue.change(submission, saw_hidden_input=True)
        return action.submit_files(campaign, pool, request, paths)
    if submission.is_check:
        return Submitted("invalid", "The free check is for run files. Try a program with `sharedtask run`.")
    if "program" not in table.phase.accepts:
        return Submitted("invalid", "This phase takes no programs. Send the run file that yours writes.")
    return _run_program(submission, table, request, pool) if submission.lane == Lane.PROGRAMS else None


def _no_manifest(source: str, table: PhaseTable) -> str:
    if "program" not in table.phase.accepts:
        return f"It holds code ({source}) and no run file. Send the file that your program writes."
    return (
        f"It holds code ({source}), and no program.toml that says how to start it. "
        'Add one beside the code, with a line like: command = ["python", "main.py"]'
    )


def _run_program(
    submission: Submission, table: PhaseTable, request: SubmitRequest, pool: WorkerPool
) -> Submitted:
    track, setup = table.track, settings.SETUP
    seconds = len(track.cases) * track.task.spec.budget.wall_seconds + schedule().site.limits.scoring_seconds
    # Twice that, since a sandbox may have to wait for the CPUs of another.
    queue.change(submission, due=timezone.now() + timedelta(seconds=2 * seconds))
    for left_over in submission.folder.glob("unpacked-*"):
        shutil.rmtree(left_over)
    with tempfile.TemporaryDirectory(prefix="unpacked-", dir=submission.folder) as scratch:
        folder = Path(scratch).resolve()
        try:
            unpack_program(submission.paths, folder)
        except UnreadableError as error:
            return Submitted(
                "invalid", problems=[(submission.paths[0].name, Problem("error", None, str(error)))]
            )
        if table.hides_input:
            require_fit_input(table)
            queue.change(submission, saw_hidden_input=True)
        options = RunOptions(install=setup.install)
        return action.submit_program(setup.campaign, pool, request, folder, options)


def _conclude(submission: Submission, table: PhaseTable, found: Submitted) -> Ending:
    shutil.rmtree(submission.folder / "logs", ignore_errors=True)
    for name in (SCORERS_LOG, PASSED_ON):
        (submission.folder / name).unlink(missing_ok=True)
    if found.scorer_log:
        write_synced(submission.folder / SCORERS_LOG, found.scorer_log.encode(errors="backslashreplace"))
    for name, content in found.logs.items():
        write_synced(submission.folder / "logs" / safe_name(name), content)
    problems = [
        {"file": _storable(file), "severity": p.severity, "line": p.line, "message": _storable(p.message)}
        for file, p in found.problems[:MOST_PROBLEMS]
    ]
    if more := len(found.problems[MOST_PROBLEMS:]):
        problems.append(problems[-1] | {"line": None, "message": f"{more:,} more problems are not listed."})
    if found.verdict == "scorer-failed":
        hint = f" {CHECK_FORMAT}" if table.track.kind.takes_code else ""
        return Ending(State.ERROR, f"The task's scorer failed on it.{hint} {OUR_FAULT}", problems)
    if found.stored is None:
        message = f"{found.message} {CHARGED}" if found.is_charged else found.message
        return Ending(State(found.verdict), _storable(message), problems, is_charged=found.is_charged)
    scores_for_shares(table.schedule.rules, found.stored, table.track.scoring, table.track)
    message = runs.settle_revision(table, found.stored.run.name, submission)
    return Ending(State.ACCEPTED, message, problems, found.stored)


def _storable(text: str) -> str:
    """PostgreSQL takes neither a NUL nor half of a surrogate pair."""
    return text.replace("\0", "\\x00").encode(errors="backslashreplace").decode()
