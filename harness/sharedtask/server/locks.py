"""File locks. The kernel frees them when their process dies, however it dies."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.db import transaction

# A backup holds it alone. Whoever removes an upload shares it.
BACKUP = "backup"


def _path(name: str, site: Path | None = None) -> Path:
    return Path(site or settings.SETUP.folder, "locks", name)


@contextmanager
def holding(name: str, wait: bool = True, shared: bool = False, site: Path | None = None) -> Iterator[None]:
    """Without `wait`, raises `BlockingIOError` if another holds the lock."""
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    with _path(name, site).open("a") as file:
        fcntl.flock(file, mode if wait else mode | fcntl.LOCK_NB)
        yield


def is_held(name: str) -> bool:
    with _path(name).open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def held(pattern: str) -> list[str]:
    return [path.name for path in sorted(_path("").glob(pattern)) if is_held(path.name)]


@contextmanager
def one_writer() -> Iterator[None]:
    """A transaction that no other of its kind overlaps, so that what it counts stays true until it writes.

    The lock means the same on SQLite and on PostgreSQL, and wakes a waiter at once, where SQLite polls.
    """
    with holding("database"), transaction.atomic():
        yield
