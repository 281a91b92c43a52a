"""Services: what a case may call outside its sandbox. Each meters its calls, and records them in the run."""

import pkgutil
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sharedtask.execution.plans import Plan
from sharedtask.execution.sessions import Handler, Session
from sharedtask.model.file_hooks import FileHooks
from sharedtask.model.records import CaseRecord, Record, Run
from sharedtask.model.task import Task
from sharedtask.model.track import Track
from sharedtask.sandbox.provisions import Provisions
from sharedtask.store.layout import Store

if TYPE_CHECKING:
    from sharedtask.analysis.model import AnalysisHooks

# By name, so that the core imports none of them.
BUNDLED = ("sharedtask.quantumclef.service:AnnealerService", "sharedtask.gateway.service:GatewayService")
Rehearsal = Callable[[Plan], list[CaseRecord]]


class ServiceMeter(ABC):
    """A service on the terms of one table, for the runs of one command."""

    @abstractmethod
    def session(self, plan: Plan, case: str, team_pays: bool) -> Session:
        """Called when a case first calls the service."""

    @abstractmethod
    def facts(self, plan: Plan, run: Run) -> Record | None:
        """Further keys of the run's record."""

    @abstractmethod
    def is_current(self, run: Run) -> bool:
        """Whether a stored run was made on today's terms."""

    def variables(self, plan: Plan) -> Mapping[str, str]:
        """In place of those of the service's way in, for a run that is made on its earlier terms."""
        return {}

    def refusals(self, plans: Sequence[Plan], rehearse: Rehearsal) -> dict[Plan, str]:
        """The plans that could not be paid for, and why. `rehearse` runs one with the default settings."""
        return {}

    def left_for(self, team: str) -> str | None:
        """A sentence about what the team has left, where the service has a quota for it."""
        return None


class Service(ABC):
    """Import heavy libraries inside the methods, since every command loads every service."""

    name: str
    """Also the name of the option that chooses its setting, such as a type of annealer."""
    site: str | None = None
    """The name of its `ServiceSite`, which only a server loads."""
    charges_failures = False
    """Whether a failed submission that called it counts against the team's limits."""

    @abstractmethod
    def was_called(self, run: Run) -> bool: ...

    @abstractmethod
    def meter(self, store: Store, track: Track, setting: str | None) -> ServiceMeter: ...

    @abstractmethod
    def way_in(
        self, track: Track, staged: Path, handle: Handler, stop: threading.Event
    ) -> AbstractContextManager[Provisions]:
        """What a case's sandbox needs to call the service. A reply that is `final` sets `stop`."""

    @abstractmethod
    def trial(
        self, track: Track, written: str | None, environment: Mapping[str, str], scratch: Path
    ) -> AbstractContextManager[Mapping[str, str]]:
        """The service under `try`, which charges nothing to the store. Gives the command's variables."""

    @abstractmethod
    def table_hooks(self, task: Task | None) -> "AnalysisHooks":
        """The task is None where its spec is not at hand."""

    @abstractmethod
    def diagnosis(self) -> str:
        """A line for `doctor`."""

    def obstacle(self, track: Track) -> str | None:
        """Why the task's programs could not call it here, as a sentence for the organiser."""
        return None

    def setting(self, written: str) -> str | None:
        """The setting as it is spelled in a run's name, or None for the default."""
        return None

    def setting_for_rerun(self, run: Run, hardware: bool) -> str | None:
        """The run's own. Raises if that would use real hardware without leave."""
        return None

    def about_rerun(self, again: Run, replayed: bool) -> str | None:
        """A sentence that says where the replies of a run that was made again came from."""
        return None

    def file_hooks(self, store: Store, listed: Path | None, offered: bool) -> FileHooks:
        """Checks a run file's cited calls against the organiser's list, and the site's if `offered`."""
        return FileHooks()

    def status(self, get: Callable[[str], Any]) -> tuple[dict[str, Any], list[str]]:
        """Further fields and lines for `status`, given a way to read the site's API."""
        return {}, []


@cache
def services() -> dict[str, Service]:
    found = [pkgutil.resolve_name(name)() for name in BUNDLED]
    return {service.name: service for service in found}


def checked_settings(written: Mapping[str, str | None]) -> dict[str, str]:
    """Those that are not the defaults, by their services' names."""
    found = {name: services()[name].setting(text) for name, text in written.items() if text is not None}
    return {name: setting for name, setting in found.items() if setting}
