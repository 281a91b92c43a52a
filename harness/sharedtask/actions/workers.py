"""The pool that an action works with."""

from sharedtask.errors import SharedTaskError
from sharedtask.execution.machine_workers import MachineWorkers
from sharedtask.execution.workers import WorkerPool


def open_workers(jobs: int | None = None, scheduler: str | None = None) -> WorkerPool:
    """This machine's cores, or the Dask cluster at `scheduler`. Use it in a `with` block."""
    if not scheduler:
        return MachineWorkers() if jobs is None else WorkerPool(jobs)
    try:
        from sharedtask.execution.cluster import ClusterWorkers
    except ImportError:
        raise SharedTaskError(
            "A scheduler needs Dask. Install sharedtask with its `cluster` extra."
        ) from None
    return ClusterWorkers(scheduler, jobs)
