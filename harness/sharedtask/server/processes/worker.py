"""A worker: takes submissions of one lane, or does the chores, and keeps its datasets loaded."""

import logging
import time
from contextlib import suppress

from django.conf import settings
from django.db import DatabaseError, connection

from sharedtask.actions.workers import open_workers
from sharedtask.execution.workers import WorkerPool
from sharedtask.server.live import live, schedule
from sharedtask.server.locks import holding
from sharedtask.server.models import Lane
from sharedtask.server.processes.chores import Chores
from sharedtask.server.submissions import jobs, queue
from sharedtask.server.submissions.recovery import take_back

log = logging.getLogger(__name__)
IDLE_SECONDS = 0.1


def next_submission(name: str, lane: str, pool: WorkerPool) -> bool:
    submission = queue.take(lane, name, schedule().site.limits.scoring_seconds)
    if submission:
        # So that it is scored against the data as it is this moment.
        live().current(thorough=True)
        jobs.process(submission, pool)
    return submission is not None


def work(name: str, warm_up: bool) -> None:
    lane = name.partition("-")[0]
    # The core's progress lines would drown the server's own.
    logging.getLogger("sharedtask").addHandler(logging.NullHandler())
    chores = None if lane in Lane.values else Chores()
    cold = []
    if warm_up and lane == Lane.FILES and not settings.SETUP.scheduler:
        tables = schedule().tables.values()
        cold = [table.track for table in tables if table.configured and not table.released]
    with open_workers(1, settings.SETUP.scheduler) as pool, holding(name):
        sound = False
        while True:
            try:
                if not sound:
                    take_back(name)
                    sound = True
                busy = chores.do_next(pool) if chores else next_submission(name, lane, pool)
            except (DatabaseError, OSError) as error:
                log.error("%s cannot use the database or the disk, and tries again: %s", name, error)
                connection.close()
                sound = busy = False
                time.sleep(2)
            if not busy and cold:
                # A fault of the data is reported with the first submission that meets it.
                with suppress(Exception):
                    track = cold.pop()
                    _ = track.scoring, track.data
            elif not busy:
                time.sleep(IDLE_SECONDS)
