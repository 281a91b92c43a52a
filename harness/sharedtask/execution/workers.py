"""Runs cases and scoring side by side.

Threads are enough: sandboxes are processes of their own, and LightGBM, faiss and Arrow release the GIL.
"""

import itertools
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, Any, Self

from sharedtask.errors import SharedTaskError
from sharedtask.evaluation.workers import Item, Result
from sharedtask.execution.sessions import Sessions
from sharedtask.model.track import Track

if TYPE_CHECKING:
    from sharedtask.execution.cases import CaseJob, CaseResult


class WorkerPool:
    """Does the work on this machine."""

    remote = False
    chose_its_jobs = False

    def __init__(self, jobs: int = 1) -> None:
        if jobs < 1:
            raise SharedTaskError("The number of jobs starts at 1.")
        self.jobs = jobs
        self._executor = ThreadPoolExecutor(jobs)
        self._closing = threading.Event()
        self._stops: set[threading.Event] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.set()
        for stop in list(self._stops):
            stop.set()
        self._executor.shutdown(cancel_futures=True)

    def map(
        self, work: Callable[[Item], Result], items: Iterable[Item], ordered: bool = False
    ) -> Iterator[tuple[Item, Result]]:
        """Each item with its result. Few results wait at a time, so memory does not grow with the items."""
        remaining = iter(items)
        if self.jobs == 1:
            yield from ((item, work(item)) for item in remaining)
            return
        running: dict[Future[Result], Item] = {}
        while True:
            for item in itertools.islice(remaining, 2 * self.jobs - len(running)):
                running[self._executor.submit(work, item)] = item
            if not running:
                return
            for future in (
                [next(iter(running))] if ordered else wait(running, return_when=FIRST_COMPLETED).done
            ):
                yield running.pop(future), future.result()

    def call(self, function: Callable[..., Result], track: Track, *arguments: Any) -> Result:
        return function(track, *arguments)

    def run_case(
        self, track: Track, job: "CaseJob", new_sessions: Callable[[], Sessions]
    ) -> "tuple[CaseResult, Sessions]":
        from sharedtask.execution.cases import run_case

        sessions = new_sessions()
        stop = threading.Event()
        self._stops.add(stop)
        try:
            if self._closing.is_set():
                raise InterruptedError
            return run_case(track, job, sessions.handle, sessions.keep_to, stop), sessions
        finally:
            self._stops.discard(stop)
            sessions.close()
