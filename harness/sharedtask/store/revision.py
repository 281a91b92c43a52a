"""A table's lock, and the number by which caches know that the table has changed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from sharedtask.files import whole_file

_held: set[tuple[int, Path]] = set()


class Revision(NamedTuple):
    number: int = 0
    """Every write raises it."""
    runs: int = 0
    """Only a new run raises it, so that scoring does not make the next `add` list the table again."""


def revision_of(table: Path) -> Revision:
    try:
        return Revision(*map(int, (table / ".revision").read_bytes().split()))
    except (OSError, ValueError, TypeError):
        return Revision()


def is_locked_here(table: Path) -> bool:
    return (threading.get_ident(), table) in _held


@contextmanager
def locked(table: Path) -> Iterator[None]:
    """A thread that holds the lock may take it again."""
    from filelock import FileLock

    if is_locked_here(table):
        yield
        return
    holder = (threading.get_ident(), table)
    table.mkdir(parents=True, exist_ok=True)
    with FileLock(table / ".lock").acquire(poll_interval=0.005):
        _held.add(holder)
        try:
            yield
        finally:
            _held.remove(holder)


def _raise(table: Path, new_runs: int) -> None:
    now = revision_of(table)
    # Not synced, since no cache outlives a loss of power.
    with whole_file(table / ".revision") as draft:
        draft.write_bytes(b"%d %d\n" % (now.number + 1, now.runs + new_runs))


@contextmanager
def writing(table: Path, new_runs: int = 0) -> Iterator[None]:
    """Raises the number before the write, in case of a kill, and after it, for those who read meanwhile."""
    with locked(table):
        _raise(table, new_runs)
        yield
        _raise(table, 0)
