"""The back ends behind one interface, and which of them this machine offers."""

import importlib
import os
import sys
import tempfile
import threading
from functools import cache
from pathlib import Path

from sharedtask.errors import SetupError, SharedTaskError, choose
from sharedtask.machine import this_machine
from sharedtask.sandbox import cgroup
from sharedtask.sandbox.job import Job, JobEnding, Limits

BUBBLEWRAP, LANDLOCK, NONE = "bubblewrap", "landlock", "none"
BACKENDS = (BUBBLEWRAP, LANDLOCK, NONE)


def run(backend: str, job: Job, stop: threading.Event | None = None) -> JobEnding:
    """Run a job to its end, or until `stop` is set. No process of its own is left afterwards."""
    if job.provisions.ports and backend == LANDLOCK:
        raise SetupError(
            f"This task needs a port on the sandbox's loopback, for {' and '.join(job.provisions.ports)}. "
            "Landlock has only the machine's loopback, which must stay closed. Install bubblewrap."
        )
    for name in ("output", "scratch", *job.provisions.places.values()):
        (job.folder / name).mkdir(exist_ok=True)
    if backend == NONE:
        from sharedtask.sandbox.unconfined import run_unconfined

        return run_unconfined(job, stop or threading.Event())
    from sharedtask.sandbox.supervised import supervise

    with importlib.import_module(f"sharedtask.sandbox.{backend}").launch(job) as launch:
        return supervise(job, launch, stop or threading.Event())


def usable_cpus() -> list[int]:
    if sys.platform == "linux":
        return sorted(os.sched_getaffinity(os.getpid()))
    return list(range(os.cpu_count() or 1))


@cache
def obstacle(backend: str) -> str | None:
    """Why a back end does not work here, found by running Python in it. None if it does."""
    if backend == NONE:
        return None
    if sys.platform != "linux":
        return "it needs Linux"
    with tempfile.TemporaryDirectory() as folder:
        for name in ("program", "input"):
            Path(folder, name).mkdir()
        limits = Limits(60, 60, 10**9, 8, 10**6, 10**6, 10**6)
        try:
            ending = run(
                backend, Job(["python", "-S", "-c", "import select"], Path(folder), limits, usable_cpus())
            )
        except (OSError, ImportError, ValueError, NotImplementedError) as error:
            return str(error)
    said = ending.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return None if ending.exit_code == 0 else said or "Python does not start in it"


def best() -> str:
    """The best back end that works, or the one that SHAREDTASK_SANDBOX names."""
    # A cgroup that cannot be used would fail every probe, and so look like a machine with no sandbox.
    cgroup.delegated()
    if named := this_machine().sandbox:
        backend = choose("sandbox back end", named, BACKENDS)
        if reason := obstacle(backend):
            raise SharedTaskError(
                f"SHAREDTASK_SANDBOX asks for {backend}, which does not work here: {reason}."
            )
        return backend
    return next(backend for backend in BACKENDS if not obstacle(backend))
