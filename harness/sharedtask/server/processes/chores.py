"""Work beside the queue: packing input, releasing a phase, and scoring again after a correction."""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass

from sharedtask.errors import SharedTaskError
from sharedtask.execution.workers import WorkerPool
from sharedtask.phases.schedule import PhaseTable
from sharedtask.server.live import live, schedule, table_at
from sharedtask.server.models import Correction, InputRequest, Release, Trouble
from sharedtask.server.organiser import fair_play, releases, troubles
from sharedtask.server.submissions import carrying, inputs

log = logging.getLogger(__name__)
CHECK_SECONDS = 0.5
# A table is looked at again only after this many times as long as the last look took.
REST = 10
LONGEST_REST_SECONDS = 60


@dataclass
class _Seen:
    table: PhaseTable
    revision: int
    has_trouble: bool
    rest_until: float


class Chores:
    def __init__(self) -> None:
        self._next_check = 0.0
        self._seen: dict[str, _Seen] = {}
        self._carried: dict[str, object] = {}
        self._look: Iterator[None] | None = None
        # What a killed worker left.
        fair_play.forget_unfinished()
        inputs.remove_drafts()
        schedule().rules.store.freezes.remove_drafts()

    def do_next(self, workers: WorkerPool) -> bool:
        """Whether there was anything to do."""
        if request := InputRequest.objects.filter(failure="").first():
            _pack(request)
            return True
        # Before a release, which then waits for these programs.
        if self._carry_over(workers):
            return True
        for asked in Release.objects.filter(done=False, failure=""):
            if not releases.waiting_in(asked.phase):
                releases.carry_out(asked, workers)
                return True
        if correction := Correction.objects.filter(failure="").first():
            releases.carry_out_correction(correction, workers)
            return True
        if trouble := Trouble.objects.filter(mending=True).first():
            self._mend(trouble, workers)
            return True
        if time.monotonic() > self._next_check:
            self.look_after_tables(workers)
            self._next_check = time.monotonic() + CHECK_SECONDS
        return self._look_for_copies(workers)

    def _look_for_copies(self, workers: WorkerPool) -> bool:
        if self._look is None and not fair_play.is_wanted():
            return False
        steps = self._look or fair_play.look(workers)
        self._look = None
        pause_at = time.monotonic() + CHECK_SECONDS
        for _ in steps:
            if time.monotonic() > pause_at:
                self._look = steps
                break
        return True

    def _carry_over(self, workers: WorkerPool) -> bool:
        for table in schedule().tables.values():
            if not (table.phase.programs_from and (teams := carrying.teams_due(table))):
                continue
            # A team whose programs are all withdrawn stays due, so look only after a change.
            state = (table, teams, [source.store.revision() for source in carrying.sources_of(table)])
            if self._carried.get(table.key) != state:
                try:
                    carrying.carry_over(table, teams, workers)
                except SharedTaskError as error:
                    log.error("No programs can be carried over to %s: %s", table.title, error)
                self._carried[table.key] = state
                return True
        return False

    def look_after_tables(self, workers: WorkerPool, rested: bool = False) -> None:
        for table in schedule().tables.values():
            seen = self._seen.get(table.key)
            # A table is a new object after the settings, its spec or its data have changed.
            if seen and seen.table is table:
                # A trouble may be mended by hand, as a damaged file is.
                changed = seen.has_trouble or seen.revision != table.store.revision()
                if not changed or not (rested or time.monotonic() > seen.rest_until):
                    continue
            self._look_after(table, workers)

    def _look_after(self, table: PhaseTable, workers: WorkerPool) -> None:
        start, revision = time.monotonic(), table.store.revision()
        has_trouble = troubles.look_after(table, workers)
        try:
            inputs.describe(table)
        except Exception as error:
            # The task's page does without it, and the table's troubles name data that does not load.
            log.debug("The download of %s is not described: %s", table.title, error)
        rest = min(REST * (time.monotonic() - start), LONGEST_REST_SECONDS)
        self._seen[table.key] = _Seen(table, revision, has_trouble, time.monotonic() + rest)

    def _mend(self, trouble: Trouble, workers: WorkerPool) -> None:
        table = live().current(thorough=True).tables.get(trouble.table)
        if table:
            try:
                troubles.mend(table, trouble.remedy, workers)
            except SharedTaskError as error:
                log.error("The runs of %s cannot be scored: %s", table.title, error)
            self._look_after(table, workers)
        self._seen.clear()
        Trouble.objects.filter(pk=trouble.pk).update(mending=False)


def _pack(request: InputRequest) -> None:
    try:
        live().current(thorough=True)
        inputs.pack(table_at(request.table))
    except Exception as error:
        InputRequest.objects.filter(pk=request.pk).update(failure=releases.reason_of(error))
    else:
        request.delete()
