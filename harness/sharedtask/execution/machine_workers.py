"""The workers of a command that was given no number of jobs."""

import threading
from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from sharedtask.evaluation.workers import Result
from sharedtask.execution.memory import SharedAmount, free_bytes
from sharedtask.execution.sessions import Sessions
from sharedtask.execution.workers import WorkerPool
from sharedtask.model.track import Track
from sharedtask.sandbox.backends import usable_cpus
from sharedtask.sandbox.cpus import cpus_needed

if TYPE_CHECKING:
    from sharedtask.execution.cases import CaseJob, CaseResult

# For each job, which may hold two files that wait their turn.
BYTES_FOR_A_JOB = 10**9
PARSED_TO_PLAIN = 4


def _answer_bytes(argument: object) -> int:
    if isinstance(argument, dict):
        return sum(map(_answer_bytes, argument.values()))
    return len(argument) if isinstance(argument, bytes) else 0


def _data_bytes(track: Track) -> int:
    """A kind may train on all of its data to score one answer. It does not load what it only passes on."""
    if track.practice or track.absence:
        return 0
    loaded = (path for role, path in track.files.items() if role != "documents")
    return sum(path.stat().st_size for path in loaded if path.is_file())


class MachineWorkers(WorkerPool):
    """A job for each core. Work waits while the memory or the CPUs that it needs are taken."""

    chose_its_jobs = True

    def __init__(self) -> None:
        cores, free = len(usable_cpus()), free_bytes()
        super().__init__(max(1, min(cores, free // BYTES_FOR_A_JOB)))
        self._cpus = SharedAmount(cores)
        self._memory = SharedAmount(free)
        self._one_at_a_time = threading.Lock()

    def call(self, function: Callable[..., Result], track: Track, *arguments: Any) -> Result:
        needed = _data_bytes(track) + PARSED_TO_PLAIN * sum(map(_answer_bytes, arguments))
        # An organiser's own kind may keep state that threads would share, such as a global random seed.
        bundled = type(track.kind).__module__.startswith("sharedtask.")
        turn = nullcontext() if bundled else self._one_at_a_time
        with turn, self._memory.holding(needed):
            return super().call(function, track, *arguments)

    def run_case(
        self, track: Track, job: "CaseJob", new_sessions: Callable[[], Sessions]
    ) -> "tuple[CaseResult, Sessions]":
        budget = track.task.spec.budget
        # A participant's program may take its whole budget. A baseline takes about what scoring does.
        needed = min(budget.memory, BYTES_FOR_A_JOB + _data_bytes(track)) if job.trusted else budget.memory
        with self._cpus.holding(cpus_needed(budget.cores)), self._memory.holding(needed):
            return super().run_case(track, job, new_sessions)
