"""The harness's handle on a solving process."""

import atexit
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import psutil

from sharedtask.participant._wire import Message, pack, receive
from sharedtask.quantumclef.annealing.request import NotRunError, RefusedError

_idle: dict[str, "queue.SimpleQueue[Child]"] = {kind: queue.SimpleQueue() for kind in "SEQH"}


class Child:
    def __init__(self, kind: str) -> None:
        self.kind, self._cpu_seconds = kind, 0.0
        threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "sharedtask.quantumclef.annealing.worker", kind],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, **threads},
            start_new_session=True,
        )
        self._replies: queue.Queue[Message] = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    @classmethod
    def hire(cls, kind: str) -> "Child":
        """A child that has already loaded its libraries, if one is idle."""
        with suppress(queue.Empty):
            while not (child := _idle[kind].get_nowait()).alive:
                pass
            return child
        return cls(kind)

    def release(self) -> None:
        if self.alive and self.kind in "SE":
            _idle[self.kind].put(self)
        else:
            self.kill()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def pin(self, cpus: Sequence[int]) -> None:
        """Keep to the sandbox's CPUs, so that annealing takes nothing from another run."""
        if cpus and sys.platform == "linux":
            with suppress(psutil.Error):
                psutil.Process(self._process.pid).cpu_affinity(list(cpus))

    def cpu_seconds(self) -> float:
        """What it has used so far. Once it is dead, what it had used when last asked."""
        if self.alive:
            with suppress(psutil.Error):
                self._cpu_seconds = sum(psutil.Process(self._process.pid).cpu_times()[:2])
        return self._cpu_seconds

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as stream, suppress(EOFError, ValueError, OSError):
            while True:
                self._replies.put(receive(stream))
        self._replies.put(({"error": "The solver's process ended."}, b""))

    def ask(self, order: dict[str, Any], body: bytes, while_waiting: Callable[[], None]) -> Message:
        """The child's reply. `while_waiting` is called often, and if it raises, the child is killed."""
        assert self._process.stdin
        try:
            with suppress(OSError):
                self._process.stdin.write(pack(order, body))
                self._process.stdin.flush()
            while True:
                with suppress(queue.Empty):
                    reply = self._replies.get(timeout=0.02)
                    break
                while_waiting()
        except BaseException:
            self.kill()
            raise
        if "error" in reply[0]:
            raise (NotRunError if reply[0].get("not_run") else RefusedError)(reply[0]["error"])
        return reply

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            self._process.stdin and self._process.stdin.close()


@atexit.register
def _dismiss_idle() -> None:
    for idle in _idle.values():
        while not idle.empty():
            idle.get().kill()
