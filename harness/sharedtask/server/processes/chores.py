"""Work beside the queue: packing input, releasing a phase, and scoring again after a correction."""

import logging
import time

from django.conf import settings

from sharedtask.actions.release import release
from sharedtask.errors import SharedTaskError
from sharedtask.evaluation.results import current_results
from sharedtask.execution.workers import WorkerPool
from sharedtask.server.live import live, schedule, stamps
from sharedtask.server.locks import one_writer
from sharedtask.server.models import WAITING, Act, InputRequest, Release, Submission
from sharedtask.server.submissions import inputs, runs

log = logging.getLogger(__name__)
RESCORING_CHECK_SECONDS = 1


class Chores:
    def __init__(self) -> None:
        self._next_check = 0.0
        self._seen: dict[str, object] = {}
        self._restored: object = None

    def do_next(self, pool: WorkerPool) -> bool:
        """Whether there was anything to do."""
        if request := InputRequest.objects.filter(failure="").first():
            _pack(request)
            return True
        for asked in Release.objects.filter(done=False, failure=""):
            if not Submission.objects.filter(phase=asked.phase, state__in=WAITING, is_check=False).exists():
                _release(asked, pool)
                return True
        if time.monotonic() > self._next_check:
            self._score_again(pool)
            self._next_check = time.monotonic() + RESCORING_CHECK_SECONDS
        return False

    def _score_again(self, pool: WorkerPool) -> None:
        """A track is a new object after its spec or data has changed."""
        restored = stamps([runs.last_restored()])
        if restored != self._restored:
            self._restored = restored
            self._seen.clear()
        for table in schedule().tables.values():
            track = table.track
            if self._seen.get(table.key) is track:
                continue
            self._seen[table.key] = track
            try:
                if table.store.has_runs():
                    current_results(table.store, pool, track)
            except (SharedTaskError, OSError) as error:
                log.error("The runs of %s cannot be scored: %s", table.title, error)


def _reason(error: Exception) -> str:
    if not isinstance(error, SharedTaskError | OSError):
        log.exception("A chore failed.")
    return str(error) or type(error).__name__


def _pack(request: InputRequest) -> None:
    try:
        inputs.pack(live().current(thorough=True).table(request.table))
    except Exception as error:
        InputRequest.objects.filter(pk=request.pk).update(failure=_reason(error))
    else:
        request.delete()


def _release(asked: Release, pool: WorkerPool) -> None:
    failure = ""
    try:
        current = live().current(thorough=True)
        tracks = [table.track for table in current.of_phase(asked.phase)]
        if not tracks:
            raise SharedTaskError("campaign.toml no longer has this phase.")
        release(settings.SETUP.campaign, pool, current.file, asked.phase, tracks)
    except Exception as error:
        failure = _reason(error)
    outcome = f"could not be frozen: {failure}" if failure else "is frozen and published."
    with one_writer():
        Release.objects.filter(pk=asked.pk).update(done=not failure, failure=failure)
        Act.objects.create(who="the server", what=f"The phase {asked.phase} {outcome}")
