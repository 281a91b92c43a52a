"""Keeps work that runs side by side within the machine's memory."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def free_bytes() -> int:
    """What the machine has available, or what a container allows if that is less."""
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):
        return min(free, int(CONTAINER_LIMIT.read_text()))
    return free


class SharedAmount:
    """An amount that threads share. One that needs more than all of it goes alone."""

    def __init__(self, total: int) -> None:
        self._total, self._held = total, 0
        self._changed = threading.Condition()

    @contextmanager
    def holding(self, amount: int) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._held or self._held + amount <= self._total)
            self._held += amount
        try:
            yield
        finally:
            with self._changed:
                self._held -= amount
                self._changed.notify_all()
