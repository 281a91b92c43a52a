"""Starts the web process and the workers, restarts them, and holds the workers to their limits."""

import logging
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field

import psutil
from django.conf import settings
from django.db import DatabaseError, connection
from django.utils import timezone

from sharedtask.errors import SharedTaskError
from sharedtask.server.live import live, schedule
from sharedtask.server.models import Lane, State, Submission
from sharedtask.server.services import offered_services
from sharedtask.server.submissions import queue
from sharedtask.server.submissions.recovery import give_up, recover

log = logging.getLogger(__name__)
TICK_SECONDS = 0.2
LONGEST_PAUSE = 8
STEADY_SECONDS = 20
CHORES = "chores"
# glibc would give threads heaps of their own, each of which stays as large as it ever was.
ONE_HEAP = {"MALLOC_ARENA_MAX": "1"}


@dataclass
class Child:
    name: str
    arguments: list[str]
    descriptors: list[int] = field(default_factory=list)
    process: subprocess.Popen[bytes] | None = None
    variables: dict[str, str] = field(default_factory=dict)
    started: float = 0
    pause: float = 0.25
    ended: float = 0

    def start(self, *more: str) -> None:
        # -P keeps the campaign's folder off the import path.
        command = [sys.executable, "-P", "-m", "sharedtask.server.processes.child", *self.arguments, *more]
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=sys.stderr,
            env=self.variables | os.environ,
            pass_fds=self.descriptors,
            start_new_session=True,
        )
        self.started = time.monotonic()

    def kill(self) -> None:
        if self.process:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()
            self.process = None
            self.ended = time.monotonic()

    def keep_alive(self) -> None:
        if self.process and self.process.poll() is not None:
            log.warning("%s ended with status %d, and is started again.", self.name, self.process.returncode)
            self.kill()
            steady = self.ended - self.started > STEADY_SECONDS
            self.pause = 0.25 if steady else min(2 * self.pause, LONGEST_PAUSE)
        if self.process is None and time.monotonic() > self.ended + self.pause:
            self.start()

    def memory(self) -> int:
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(self.process.pid).memory_info().rss if self.process else 0
        return 0


class Supervisor:
    def __init__(self, listener: socket.socket, jobs: int) -> None:
        self.web = Child("web", ["web", str(listener.fileno())], [listener.fileno()], variables=ONE_HEAP)
        names = [f"{Lane.FILES}-{number}" for number in range(jobs)]
        names += [f"{Lane.PROGRAMS}-{number}" for number in range(max(1, jobs // 2))]
        self.workers = {name: Child(name, ["worker", name]) for name in (*names, CHORES)}
        if settings.SENDS_MAIL:
            self.workers["mail"] = Child("mail", ["mail"])
        self._jobs = jobs
        self._fault: str | None = None

    def run(self) -> None:
        try:
            self.web.start()
            for worker in self.workers.values():
                # Only the first time, so that data which kills a worker does not do so for ever.
                worker.start("warm-up")
            while True:
                self._tick()
                time.sleep(TICK_SECONDS)
        finally:
            self._stop()

    def _tick(self) -> None:
        try:
            self._hold_to_limits()
            # An edit of the campaign may bring the first task that needs a service.
            for name in offered_services():
                self.workers.setdefault(name, Child(name, ["service", name, str(self._jobs)]))
        except (DatabaseError, OSError, SharedTaskError) as error:
            log.error("The queue cannot be read or written: %s", error)
            connection.close()
            time.sleep(1)
        for child in (self.web, *self.workers.values()):
            child.keep_alive()

    def _hold_to_limits(self) -> None:
        limits = schedule().site.limits
        fault = live().fault or " ".join(schedule().rules.held) or None
        if fault not in (None, self._fault):
            log.error("The last edit is not in force. %s", fault)
        self._fault = fault
        most_memory = limits.scoring_memory or psutil.virtual_memory().total // 2
        too_big = [worker for worker in self.workers.values() if worker.memory() > most_memory]
        for cancelled in Submission.objects.filter(state=State.QUEUED).exclude(stop_reason=""):
            give_up(cancelled, cancelled.stop_reason)
        for submission in Submission.objects.filter(state=State.RUNNING):
            worker = self.workers.get(submission.worker)
            if worker is None or worker.process is None:
                recover(submission.worker)
            elif submission.stop_reason:
                worker.kill()
            elif worker in too_big:
                self._stop_one(submission, f"Scoring it took more than {most_memory:,} bytes of memory.")
            elif submission.due and timezone.now() > submission.due:
                self._stop_one(submission, f"Scoring it took more than {limits.scoring_seconds:g} seconds.")
        for worker in too_big:
            log.warning("%s took more than %s bytes, and is started again.", worker.name, f"{most_memory:,}")
            worker.kill()
            worker.pause = min(2 * worker.pause, LONGEST_PAUSE)

    def _stop_one(self, submission: Submission, reason: str) -> None:
        if queue.ask_to_stop(submission, f"{reason} If the file is right, tell the organiser."):
            self.workers[submission.worker].kill()

    def _stop(self) -> None:
        if self.web.process:
            self.web.process.terminate()
        for worker in self.workers.values():
            worker.kill()
        if self.web.process:
            with suppress(subprocess.TimeoutExpired):
                self.web.process.wait(timeout=8)
        self.web.kill()
        with suppress(DatabaseError, OSError):
            for name in self.workers:
                recover(name)
