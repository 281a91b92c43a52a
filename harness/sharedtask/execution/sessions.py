"""One case's calls to services."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from sharedtask.model.records import CaseRecord, Outcome, Record
from sharedtask.participant._wire import Message
from sharedtask.reading.problems import Problem

Handler = Callable[[dict[str, Any], bytes], Message]
ENDED: Message = ({"error": "The case has ended."}, b"")


class Session(Protocol):
    warnings: list[str]
    over_budget: str | None

    def handle(self, header: dict[str, Any], body: bytes) -> Message:
        """A reply with the key `final` stops the program."""

    def keep_to(self, cpus: Sequence[int]) -> None:
        """Do local work on the case's own CPUs."""

    def close(self) -> None: ...

    def check(self, record: CaseRecord) -> None:
        """Raises where the service, and not the program, is to blame for how the case ended."""

    def facts(self) -> Record:
        """Further keys of the case's record."""


class Sessions:
    """Opens a service's session at the case's first call to it, so most cases have none."""

    def __init__(self, open_session: Callable[[str], Session]) -> None:
        self._open_session = open_session
        self._opened: dict[str, Session] = {}
        self._cpus: Sequence[int] = ()
        self._closed = False
        self._lock = threading.Lock()

    def keep_to(self, cpus: Sequence[int]) -> None:
        self._cpus = cpus

    def handle(self, service: str, header: dict[str, Any], body: bytes) -> Message:
        with self._lock:
            if self._closed:
                return ENDED
            if service not in self._opened:
                self._opened[service] = self._open_session(service)
                self._opened[service].keep_to(self._cpus)
        return self._opened[service].handle(header, body)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for session in self._opened.values():
            session.close()

    def recorded_in(self, record: CaseRecord) -> CaseRecord:
        for session in self._opened.values():
            session.check(record)
            warnings = [Problem("warning", None, warning) for warning in session.warnings]
            update: dict[str, object] = {"problems": [*record.problems, *warnings]}
            if session.over_budget:
                update |= {"outcome": Outcome.OVER_BUDGET, "message": session.over_budget}
            record = record.model_copy(update=update).with_extra(session.facts())
        return record
