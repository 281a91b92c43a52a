"""Gives each sandbox CPUs and GPUs of its own, across all of a user's commands on a machine."""

import itertools
import logging
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TypeVar

from filelock import FileLock, Timeout

from sharedtask.cache import cache_folder
from sharedtask.errors import count
from sharedtask.files import safe_name

log = logging.getLogger(__name__)
POLL_SECONDS = 0.05
SAY_AFTER_POLLS = 40
Name = TypeVar("Name", int, str)


@contextmanager
def reserving(noun: str, names: Sequence[Name], needed: int, stop: threading.Event) -> Iterator[list[Name]]:
    """Wait until enough are free. The kernel frees them if we die."""
    folder = cache_folder() / f"{noun.lower()}s" / socket.gethostname()
    folder.mkdir(parents=True, exist_ok=True)
    for attempt in itertools.count():
        with ExitStack() as held:
            taken: list[Name] = []
            with FileLock(folder / "choosing.lock"):
                for name in names:
                    if len(taken) < needed:
                        with suppress(Timeout):
                            held.enter_context(FileLock(folder / f"{safe_name(str(name))}.lock", timeout=0))
                            taken.append(name)
                if len(taken) < needed:
                    held.close()
            if len(taken) == needed:
                yield taken
                return
        if attempt == SAY_AFTER_POLLS:
            log.info("Waiting for %s, which other programs are using.", count(needed, f"free {noun}"))
        if stop.wait(POLL_SECONDS):
            raise InterruptedError
