"""One case's calls: checked, answered and counted."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

from sharedtask.errors import SetupError
from sharedtask.gateway.provider import Provider, fault
from sharedtask.gateway.records import CaseGateway, Reply, Spending
from sharedtask.gateway.requests import CallRefusedError, Request, checked
from sharedtask.gateway.transcripts import MOST_BYTES, NotRecordedError, Transcript
from sharedtask.model.records import CaseRecord, Outcome
from sharedtask.participant._wire import Message

# Further calls wait. So at most this many are under way when the budget is passed.
CALLS_AT_ONCE = 8
# How long a call that is under way when its case ends may take, so that its tokens are counted.
LAST_CALLS_SECONDS = 20
# A case that ran out of time is the provider's fault if failed tries took this share of it.
EXCUSING_SHARE = 0.05
Answerer = Callable[[Request, int], Reply]


def _message(reply: Reply, final: bool = False) -> Message:
    return {"status": reply.status, "media_type": reply.media_type, "final": final}, reply.text.encode()


class GatewaySession:
    def __init__(
        self,
        models: Sequence[str],
        budget: int,
        provider: Provider,
        answer: Answerer | None = None,
        transcript: Transcript | None = None,
    ) -> None:
        """`answer` takes the provider's place, for replies that were kept."""
        self.warnings: list[str] = []
        self.over_budget: str | None = None
        self.fault: SetupError | None = None
        self._models = models
        self._budget = budget
        self._provider = provider
        self._answer = answer or provider.ask
        self._transcript = transcript
        self.spent = Spending(calls=0, input_tokens=0, output_tokens=0, models=[])
        self._under_way = 0
        self._closed = False
        self._left_waiting = False
        self._changed = threading.Condition()

    def keep_to(self, cpus: Sequence[int]) -> None:
        """No work is done on this machine."""

    def _has_ended(self) -> bool:
        return bool(self._closed or self.over_budget or self.fault)

    def _ending(self) -> Message:
        reason = "The language model's provider failed." if self.fault else self.over_budget
        return _message(Reply.error(403, reason or "The case has ended."), final=True)

    def _warn(self, warning: str) -> None:
        with self._changed:
            if warning not in self.warnings:
                self.warnings.append(warning)

    def handle(self, header: dict[str, Any], body: bytes) -> Message:
        try:
            request = checked(header["path"], body, self._models)
        except CallRefusedError as error:
            self._warn("The gateway refused a call to the language model, and told the program why.")
            return _message(Reply.error(error.status, str(error)))
        with self._changed:
            self._changed.wait_for(lambda: self._under_way < CALLS_AT_ONCE)
            if self._has_ended():
                return self._ending()
            self._under_way += 1
        try:
            reply = self._answer(request, self._budget - self.spent.tokens)
            self._count(request, reply)
        except NotRecordedError as error:
            self._warn(str(error))
            return _message(Reply.error(403, str(error)), final=True)
        except SetupError as error:
            self.fault = self.fault or error
            return self._ending()
        finally:
            with self._changed:
                self._under_way -= 1
                self._changed.notify_all()
        return self._ending() if self.over_budget else _message(reply)

    def _count(self, request: Request, reply: Reply) -> None:
        with self._changed:
            spent = self.spent = Spending(
                calls=self.spent.calls + 1,
                input_tokens=self.spent.input_tokens + reply.input_tokens,
                output_tokens=self.spent.output_tokens + reply.output_tokens,
                models=sorted({*self.spent.models, request.model}),
            )
            if self._transcript and not self._transcript.add(request, reply):
                self.over_budget = (
                    f"The limit on a case's calls and their replies is {MOST_BYTES // 10**6:,} MB."
                )
            if spent.tokens > self._budget:
                self.over_budget = (
                    f"The limit on tokens is {self._budget:,}, and the program reached {spent.tokens:,}."
                )

    def close(self) -> None:
        with self._changed:
            if self._closed:
                return
            self._closed = True
            self._provider.stop_trying()
            if not self._changed.wait_for(lambda: not self._under_way, LAST_CALLS_SECONDS):
                self._warn("A call was still unanswered when the case ended, so its tokens are not counted.")
            self._left_waiting = self._under_way > 0
            if self._transcript:
                self.spent = self.spent.model_copy(update={"transcript": self._transcript.keep()})
                self._transcript = None
        self._provider.close()

    def check(self, record: CaseRecord) -> None:
        if self.over_budget:
            return
        if self.fault:
            raise self.fault
        if record.outcome == Outcome.TIMEOUT and record.usage:
            delayed = self._provider.lost_seconds > EXCUSING_SHARE * record.usage.wall_seconds
            if delayed or self._left_waiting:
                raise fault("kept the program waiting until its time ran out")

    def facts(self) -> CaseGateway:
        return CaseGateway(language_model=self.spent)
