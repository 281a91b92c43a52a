"""The gateway, as the core sees it."""

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sharedtask.errors import count
from sharedtask.execution.plans import Plan
from sharedtask.execution.services import Service, ServiceMeter
from sharedtask.execution.sessions import Handler, Session
from sharedtask.gateway.records import RunGateway, spending_of, spendings
from sharedtask.gateway.transcripts import NOT_RECORDED, Replay, Transcript
from sharedtask.machine import this_machine
from sharedtask.model.records import Run
from sharedtask.model.task import Task
from sharedtask.model.track import Track
from sharedtask.sandbox.provisions import Provisions
from sharedtask.store.layout import Store

if TYPE_CHECKING:
    from sharedtask.analysis.model import AnalysisHooks

log = logging.getLogger(__name__)


def _terms(task: Task) -> RunGateway:
    return RunGateway(
        language_models=task.spec.environment.language_models, token_budget=task.spec.budget.tokens
    )


class GatewayMeter(ServiceMeter):
    def __init__(self, store: Store, task: Task) -> None:
        self._store = store
        self._terms = _terms(task)

    def _terms_of(self, plan: Plan) -> RunGateway:
        """A replay has the run's own, since a model that is gone may have left the spec."""
        earlier = plan.replays.extra(RunGateway) if plan.replays else None
        return earlier if earlier and earlier.language_models else self._terms

    def variables(self, plan: Plan) -> Mapping[str, str]:
        models = self._terms_of(plan).language_models
        return {"OPENAI_MODEL": models[0]} if models else {}

    def session(self, plan: Plan, case: str, team_pays: bool) -> Session:
        from sharedtask.gateway.provider import Provider
        from sharedtask.gateway.session import GatewaySession

        terms = self._terms_of(plan)
        models, budget = terms.language_models, terms.token_budget or 0
        provider = Provider(this_machine().variables)
        if plan.replays is None:
            return GatewaySession(models, budget, provider, transcript=Transcript(self._store))
        earlier = plan.replays.cases.get(case)
        replay = Replay(self._store, spending_of(earlier) if earlier else None)
        return GatewaySession(models, budget, provider, answer=replay.answer)

    def facts(self, plan: Plan, run: Run) -> RunGateway | None:
        return self._terms if self._terms.language_models else None

    def is_current(self, run: Run) -> bool:
        """A run that today's terms would have allowed is not paid for again."""
        models, budget = self._terms.language_models, self._terms.token_budget or 0
        if not (spent := spendings(run)):
            return True
        same_first = run.extra(RunGateway).language_models[:1] == models[:1]
        return same_first and all(each.tokens <= budget and set(each.models) <= set(models) for each in spent)


class GatewayService(Service):
    name = "gateway"
    charges_failures = True

    def was_called(self, run: Run) -> bool:
        return any(spending.tokens for spending in spendings(run))

    def meter(self, store: Store, track: Track, setting: str | None) -> ServiceMeter:
        return GatewayMeter(store, track.task)

    @contextmanager
    def way_in(
        self, track: Track, staged: Path, handle: Handler, stop: threading.Event
    ) -> Iterator[Provisions]:
        if not (models := track.task.spec.environment.language_models):
            yield Provisions()
            return
        from sharedtask.gateway.listener import listening

        with listening(handle, models[0], stop) as provisions:
            yield provisions

    @contextmanager
    def trial(
        self, track: Track, written: str | None, environment: Mapping[str, str], scratch: Path
    ) -> Iterator[Mapping[str, str]]:
        terms = _terms(track.task)
        if not terms.language_models:
            yield {}
            return
        from sharedtask.gateway.listener import listening
        from sharedtask.gateway.provider import URL, Provider
        from sharedtask.gateway.session import GatewaySession

        first = terms.language_models[0]
        if not environment.get(URL):
            log.info("%s is not set, so the program has your own OPENAI_ variables, and no meter.", URL)
            yield {"OPENAI_MODEL": environment.get("OPENAI_MODEL", first)}
            return
        session = GatewaySession(terms.language_models, terms.token_budget or 0, Provider(environment))
        with closing(session), listening(session.handle, first, threading.Event()) as given:
            yield {
                **given.variables,
                **{variable: port.open_here() for variable, port in given.ports.items()},
            }
        if session.fault:
            raise session.fault
        log.info(
            "The program used %s of its %s.",
            f"{session.spent.tokens:,}",
            count(terms.token_budget or 0, "token"),
        )

    def about_rerun(self, again: Run, replayed: bool) -> str | None:
        if not (spent := spendings(again)):
            return None
        if not replayed:
            tokens = count(sum(each.tokens for each in spent), "token")
            return f"The language model was asked afresh, for {tokens}."
        calls = count(sum(each.calls for each in spent), "call")
        said = f"The language model was not asked, and its stored replies were replayed ({calls})."
        stopped = any(each.message == NOT_RECORDED for case in again.cases.values() for each in case.problems)
        return f"{said} {NOT_RECORDED}" if stopped else said

    def table_hooks(self, task: Task | None) -> "AnalysisHooks":
        from sharedtask.gateway.table_hooks import TokenHooks

        return TokenHooks()

    def obstacle(self, track: Track) -> str | None:
        from sharedtask.gateway.provider import Provider

        if not (track.task.spec.environment.language_models or track.kind.has_a_judge):
            return None
        reason = Provider(this_machine().variables).obstacle
        return f"The task has a language model, but {reason}." if reason else None

    def diagnosis(self) -> str:
        from sharedtask.gateway.provider import Provider

        obstacle = Provider(this_machine().variables).obstacle
        return f"Language model: {obstacle or 'a provider is configured (not tried)'}"
