"""The worker for annealing problems. Each is solved in a process of its own, and a thread waits for it."""

import json
import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, cast

from django.conf import settings
from django.db import DatabaseError, connection

from sharedtask.errors import SharedTaskError, printable
from sharedtask.files import write_whole
from sharedtask.phases.schedule import PhaseTable
from sharedtask.quantumclef.annealing.chips import task_chip
from sharedtask.quantumclef.annealing.records import AnnealerType
from sharedtask.server.live import Wanted, schedule, tables_matching
from sharedtask.server.locks import holding, one_writer
from sharedtask.server.models import WAITING, AnnealingJob, State

if TYPE_CHECKING:
    from sharedtask.quantumclef.annealing.terms import Terms

log = logging.getLogger(__name__)
IDLE_SECONDS = 0.05
KEPT_SECONDS = 24 * 3600
TIDYING_SECONDS = 600
INTERRUPTED = "The server stopped while it solved this problem, and may have charged for it. Send it again."
OUR_FAULT = "The server could not solve this problem. Tell the organiser, whose log has the reason."
Columns = dict[str, Any]


@lru_cache(maxsize=32)
def _terms(table: PhaseTable, kind: AnnealerType) -> "Terms":
    """Kept, since asking a real solver is slow. After an edit of the settings, a table is a new object."""
    from sharedtask.quantumclef.annealing.terms import terms_of

    if kind != "Q" and "Q" in table.schedule.site.annealers:
        # The QPU's clique must be known first, or a run and its twin would split their problems differently.
        with suppress(SharedTaskError):
            _terms(table, "Q")
    return terms_of(table.schedule.rules.store, table.track.task, kind)


def _terms_now(table: PhaseTable, kind: AnnealerType) -> "Terms":
    """The clique may have shrunk since, through a QPU that came online or a run at the terminal."""
    terms = _terms(table, kind)
    folder = table.schedule.rules.store.task_folder(table.track.task.id)
    return replace(terms, chip=task_chip(folder, terms.budget.chip))


def _solve(job: AnnealingJob) -> Columns:
    from sharedtask.quantumclef.site.solving import TeamsTerms, anneal, describe

    current = schedule()
    kind = cast(AnnealerType, job.type)
    if kind not in current.site.annealers:
        return {"state": State.INVALID, "message": f"The organiser no longer offers the annealer {kind}."}
    request = TeamsTerms(
        task=job.task,
        terms=_terms_now(tables_matching(Wanted(job.task))[0], kind),
        team=job.team.name,
        type=kind,
        most_seconds=current.site.limits.annealing_problem_seconds,
    )
    if job.ask == "sample":
        found = anneal(settings.SETUP.campaign, request, job.problem_path.read_bytes())
    else:
        found = describe(request, with_properties=job.ask == "properties")
    columns: Columns = {}
    if found.problem:
        columns = found.problem.model_dump(include={"time_us", "charged_us", "variables", "label"})
    if found.result is None:
        return columns | {"state": State.INVALID, "message": printable(found.refusal)}
    write_whole(job.result_path, json.dumps(found.result, separators=(",", ":")))
    return columns | {"state": State.ACCEPTED, "problem_id": found.problem and found.problem.problem_id}


def _outcome(job: AnnealingJob) -> Columns:
    try:
        return _solve(job)
    except (SharedTaskError, OSError) as error:
        log.error("An annealing problem of %s cannot be solved: %s", job.team.name, error)
    except Exception:
        log.exception("An annealing problem of %s cannot be solved.", job.team.name)
    return {"state": State.ERROR, "message": OUR_FAULT}


def _change(job: AnnealingJob, columns: Columns) -> None:
    with one_writer():
        AnnealingJob.objects.filter(pk=job.pk).update(**columns)


def _remove_old_files() -> None:
    waiting = {job.problem_path for job in AnnealingJob.objects.filter(state__in=WAITING)}
    for path in (settings.SETUP.folder / "problems").iterdir():
        with suppress(FileNotFoundError):
            if path not in waiting and path.stat().st_mtime < time.time() - KEPT_SECONDS:
                path.unlink()


class Turns:
    """Starts one problem of a team at a time, and the team that has waited longest comes first."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._executor = ThreadPoolExecutor(threads)
        self._running: dict[AnnealingJob, Future[Columns]] = {}
        self._last_served: dict[int, float] = {}

    def end_finished(self) -> None:
        for job, future in list(self._running.items()):
            if future.done():
                _change(job, future.result())
                del self._running[job]
                job.problem_path.unlink(missing_ok=True)

    def start_next(self) -> bool:
        if len(self._running) >= self._threads:
            return False
        busy = [job.team_id for job in self._running]
        ready = AnnealingJob.objects.filter(state=State.QUEUED).exclude(team__in=busy).order_by("id")
        teams = list(ready.values_list("team", flat=True))
        if not teams:
            return False
        team = min(teams, key=lambda each: self._last_served.get(each, 0))
        job = ready.filter(team=team).select_related("team")[0]
        _change(job, {"state": State.RUNNING})
        self._last_served[team] = time.monotonic()
        self._running[job] = self._executor.submit(_outcome, job)
        return True

    def give_up_orphans(self) -> None:
        """They may have been charged already, so they are never solved again."""
        ours = [job.pk for job in self._running]
        with one_writer():
            orphans = AnnealingJob.objects.filter(state=State.RUNNING).exclude(pk__in=ours)
            orphans.update(state=State.ERROR, message=INTERRUPTED)


def work(threads: int) -> None:
    turns = Turns(threads)
    next_tidying = 0.0
    with holding("annealer"):
        while True:
            try:
                if time.monotonic() >= next_tidying:
                    turns.give_up_orphans()
                    _remove_old_files()
                    next_tidying = time.monotonic() + TIDYING_SECONDS
                turns.end_finished()
                if not turns.start_next():
                    time.sleep(IDLE_SECONDS)
            except (DatabaseError, OSError) as error:
                log.error("The annealer cannot use the database or the disk, and tries again: %s", error)
                connection.close()
                time.sleep(2)
