"""The annealer, as the core sees it."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sharedtask.errors import SharedTaskError, quote
from sharedtask.execution.services import Service, ServiceMeter
from sharedtask.execution.sessions import Handler
from sharedtask.execution.sockets import serving
from sharedtask.model.file_hooks import FileHooks
from sharedtask.model.records import Run
from sharedtask.model.task import Task
from sharedtask.model.track import Track
from sharedtask.quantumclef.annealing.declared import ProblemIdCheck, read_problems
from sharedtask.quantumclef.annealing.issued import IssuedProblems
from sharedtask.quantumclef.annealing.lab_workspace import lay_out_workspace
from sharedtask.quantumclef.annealing.records import AnnealerType, annealer_of, ledger_of
from sharedtask.quantumclef.annealing.tasks import anneals, type_called
from sharedtask.sandbox.provisions import Provisions
from sharedtask.store.layout import Store

if TYPE_CHECKING:
    from sharedtask.analysis.model import AnalysisHooks

log = logging.getLogger(__name__)
VARIABLE = "SHAREDTASK_ANNEALER"


class AnnealerService(Service):
    name = "annealer"
    site = "sharedtask.quantumclef.site.annealer:AnnealerSite"

    def setting(self, written: str) -> str | None:
        kind = type_called(written)
        return None if kind == "S" else kind

    def setting_for_rerun(self, run: Run, hardware: bool) -> str | None:
        kind = annealer_of(run) or "S"
        # A program that sent no problem then, perhaps because it crashed first, may send some now.
        if kind in ("Q", "H") and not hardware:
            raise SharedTaskError(f"{quote(run.name)} could spend real D-Wave time.", remedy="hardware")
        return self.setting(kind)

    def was_called(self, run: Run) -> bool:
        return bool(ledger_of(run))

    def meter(self, store: Store, track: Track, setting: str | None) -> ServiceMeter:
        from sharedtask.quantumclef.annealing.meter import AnnealingMeter

        return AnnealingMeter(store, track, type_called(setting))

    @contextmanager
    def way_in(
        self, track: Track, staged: Path, handle: Handler, stop: threading.Event
    ) -> Iterator[Provisions]:
        workspace = lay_out_workspace(staged, track.dataset) if anneals(track.task) else {}
        with serving(handle, stop) as address:
            yield Provisions(sockets={VARIABLE: address}, also_shown=workspace)

    @contextmanager
    def trial(
        self, track: Track, written: str | None, environment: Mapping[str, str], scratch: Path
    ) -> Iterator[Mapping[str, str]]:
        with (
            self._trial_handler(track, written, environment, scratch) as handle,
            serving(handle, threading.Event()) as address,
        ):
            yield {VARIABLE: address}

    @contextmanager
    def _trial_handler(
        self, track: Track, written: str | None, environment: Mapping[str, str], scratch: Path
    ) -> Iterator[Handler]:
        if server := environment.get("SHAREDTASK_SERVER"):
            from sharedtask.cli.client import Client
            from sharedtask.quantumclef.commands import RemoteAnnealer

            with Client(server, environment.get("SHAREDTASK_TOKEN")) as client:
                if allowed := client.get("/me")["annealers"]:
                    remote = RemoteAnnealer(client, allowed, written)
                    log.info("Problems go to the annealer at %s, and are charged to your team.", server)
                    yield partial(remote.handle, track.task.id)
                    return
            if written or anneals(track.task):
                raise SharedTaskError("This server has no annealer. Unset SHAREDTASK_SERVER to anneal here.")
        with _local_trial(track.task, type_called(written), scratch) as handle:
            yield handle

    def file_hooks(self, store: Store, listed: Path | None, offered: bool) -> FileHooks:
        return ProblemIdCheck(read_problems(listed), IssuedProblems(store), offered)

    def table_hooks(self, task: Task | None) -> "AnalysisHooks":
        from sharedtask.quantumclef.annealing.table_hooks import AnnealingHooks

        return AnnealingHooks(annealing_task=task is not None and anneals(task))

    def status(self, get: Callable[[str], Any]) -> tuple[dict[str, Any], list[str]]:
        from sharedtask.quantumclef.commands import problem_lines

        problems = get("/problems")
        return {"problems": problems}, problem_lines(problems)

    def diagnosis(self) -> str:
        from dwave.cloud.config import load_config

        try:
            if load_config().get("token"):
                return "D-Wave: a token is configured (not tried)"
        except Exception:
            return "D-Wave: Ocean's configuration cannot be read"
        return "D-Wave: no token, so only annealers S and E. `dwave config create` sets one up"


@contextmanager
def _local_trial(task: Task, kind: AnnealerType, scratch: Path) -> Iterator[Handler]:
    """It has the task's quota, in a ledger that is thrown away."""
    from sharedtask.quantumclef.annealing.broker import Broker
    from sharedtask.quantumclef.annealing.quota import Account, quota_key
    from sharedtask.quantumclef.annealing.terms import terms_of

    terms = terms_of(Store(scratch), task, kind)
    key = quota_key(kind)
    account = Account("trial", "trial", key, getattr(terms.budget, key))
    with closing(Broker(kind, terms.quota, account, seed=0, chip=terms.chip)) as broker:
        yield broker.handle
    for warning in broker.warnings:
        log.warning("warning: %s", warning)
    if broker.ledger:
        seconds = sum(problem.time_us for problem in broker.ledger) / 1e6
        log.info("Problems sent to the local annealer %s: %d, in %.3f s.", kind, len(broker.ledger), seconds)
