"""When a leaderboard is built again: by the first request after a change or, if that is slow, by a thread."""

import gc
import logging
import threading
import time
from abc import ABC, abstractmethod
from typing import Generic, TypeVar

log = logging.getLogger(__name__)
Built = TypeVar("Built")
QUICK_SECONDS = 2
LOOK_SECONDS = 0.1


class Kept(ABC, Generic[Built]):
    def __init__(self, follows_changes: bool) -> None:
        """What does not follow changes is built only when it is asked for."""
        self._follows_changes = follows_changes
        self._lock = threading.Lock()
        self._built: Built | None = None
        self._built_from: object = None
        self._has_thread = False
        self._rest_until = 0.0

    @abstractmethod
    def state(self) -> object:
        """It changes whenever the result of `build` may."""

    @abstractmethod
    def build(self) -> Built: ...

    @abstractmethod
    def finish(self, built: Built) -> None:
        """Do what would otherwise be left to the first request."""

    @abstractmethod
    def is_large(self, built: Built) -> bool: ...

    @abstractmethod
    def is_wanted(self) -> bool:
        """False once no request can come for it any more."""

    def is_stale(self) -> bool:
        return self.state() != self._built_from

    def current(self) -> Built:
        with self._lock:
            if self._built is not None and (self._has_thread or time.monotonic() < self._rest_until):
                return self._built
            if self._built is None or self.is_stale():
                # Should the building fail, the old one is not taken for the new.
                self._built = None
                self._built = self._build_for_request()
            return self._built

    def _build_for_request(self) -> Built:
        self._built_from = self.state()
        start = time.thread_time()
        built = self.build()
        took = time.thread_time() - start
        if self._follows_changes and (took > QUICK_SECONDS or self.is_large(built)):
            self._has_thread = True
            threading.Thread(target=self._follow, daemon=True).start()
        elif took > QUICK_SECONDS:
            # So that uploads get most of the process.
            self._rest_until = time.monotonic() + 3 * took
        return built

    def _settled_state(self, patience: float) -> object:
        """A submission is several writes. In a rush they never end, and uploads get the time meanwhile."""
        deadline = time.monotonic() + patience
        while True:
            before = self.state()
            time.sleep(2 * LOOK_SECONDS)
            if self.state() == before or time.monotonic() > deadline:
                return self.state()

    def _follow(self) -> None:
        took = 0.0
        try:
            while self.is_wanted():
                time.sleep(LOOK_SECONDS)
                if self.is_stale():
                    # Pages that were served leave cycles, which would keep earlier leaderboards in memory.
                    gc.collect()
                    state = self._settled_state(max(took, 1))
                    start = time.monotonic()
                    built = self.build()
                    self.finish(built)
                    took = time.monotonic() - start
                    with self._lock:
                        self._built = built
                        self._built_from = state
        except Exception as error:
            # The next request builds it, and so meets the fault and tells of it.
            log.debug("A leaderboard is not built: %s", error)
        with self._lock:
            self._built = None
            self._has_thread = False
