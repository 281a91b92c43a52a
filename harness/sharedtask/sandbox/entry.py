"""The one way into the sandbox, for a participant's program and for an organiser's scorer."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sharedtask.cache import cache_folder
from sharedtask.errors import SharedTaskError
from sharedtask.machine import this_machine
from sharedtask.model.records import Outcome
from sharedtask.sandbox import backends
from sharedtask.sandbox.job import Job, JobEnding, Limits
from sharedtask.sandbox.provisions import Provisions
from sharedtask.sandbox.runtimes import Host, Runtime
from sharedtask.sandbox.verdict import verdict

NO_SANDBOX = "This machine has no sandbox (`sharedtask doctor` says why)"


def machine_secrets() -> list[Path]:
    """What no sandbox shows, even where it lies among the system's files."""
    return [cache_folder(), *this_machine().credentials]


def best_backend(unless_trusted: SharedTaskError | None) -> str:
    """Where the machine has no sandbox, this raises the error, if one is given."""
    backend = backends.best()
    if backend == backends.NONE and unless_trusted:
        raise unless_trusted
    return backend


@dataclass(frozen=True)
class Sandbox:
    backend: str
    limits: Limits
    hidden: Sequence[Path] = ()
    runtime: Runtime = field(default_factory=Host)
    packages: Path | None = None
    may_link: bool = True

    def run(
        self,
        command: Sequence[str],
        folder: Path,
        *,
        cpus: Sequence[int],
        also_shown: Mapping[str, Path] | None = None,
        provisions: Provisions | None = None,
        also_writable: Sequence[Path] = (),
        stop: threading.Event | None = None,
    ) -> tuple[JobEnding, Outcome, str]:
        """How the command ended in a staged folder, what that is called, and a sentence about it."""
        provisions = provisions or Provisions()
        job = Job(
            command=command,
            folder=folder,
            limits=self.limits,
            cpus=cpus,
            hidden=[*machine_secrets(), *self.hidden],
            packages=self.packages,
            sockets=provisions.sockets,
            also_shown={**provisions.also_shown, **(also_shown or {})},
            provisions=provisions,
            also_writable=also_writable,
            may_link=self.may_link,
            runtime=self.runtime,
        )
        ending = backends.run(self.backend, job, stop)
        return ending, *verdict(ending, self.limits)
