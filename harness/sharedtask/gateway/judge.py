"""A language model as a scorer's judge. Each of its replies is kept, and is never asked for again."""

import json
import sys
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock

from sharedtask.errors import ScorerError, SetupError
from sharedtask.files import write_whole
from sharedtask.gateway.listener import listening
from sharedtask.gateway.provider import Provider
from sharedtask.gateway.records import Reply
from sharedtask.gateway.requests import Request
from sharedtask.gateway.session import GatewaySession
from sharedtask.machine import this_machine
from sharedtask.sandbox.provisions import Provisions
from sharedtask.store.files import make_private
from sharedtask.store.layout import Store


class _KeptReplies:
    """By the request alone, so that two teams who give the same answer get the same verdict."""

    def __init__(self, store: Store, provider: Provider) -> None:
        self._store = store
        self._provider = provider
        self._asked: Counter[str] = Counter()
        self._counting = threading.Lock()

    def answer(self, request: Request, tokens_left: int) -> Reply:
        key = request.key
        # A scorer may ask the same several times, to take a vote.
        with self._counting:
            self._asked[key] += 1
            path = self._store.private_folder / "judge" / key[:2] / f"{key}-{self._asked[key]}.json"
        if not path.is_file():
            self._ask(request, path)
        try:
            return Reply(**json.loads(path.read_bytes())["reply"])
        except (ValueError, KeyError, TypeError):
            raise SetupError(f"{path} is damaged. Restore it, or delete it to ask the judge again.") from None

    def _ask(self, request: Request, path: Path) -> None:
        make_private(self._store.folder)
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.is_file():
                # Never cut short by this answer's budget, since other answers will get the same reply.
                reply = self._provider.ask(request, tokens_left=sys.maxsize)
                call = {"endpoint": request.endpoint, "request": request.content, "reply": reply.model_dump()}
                write_whole(path, json.dumps(call))


@contextmanager
def judging(models: Sequence[str], tokens: int, store: Path, stop: threading.Event) -> Iterator[Provisions]:
    """Around one run of a scorer. A provider's fault is raised even where the scorer made light of it."""
    provider = Provider(this_machine().variables)
    session = GatewaySession(models, tokens, provider, answer=_KeptReplies(Store(store), provider).answer)
    with closing(session), listening(session.handle, models[0], stop) as provisions:
        yield provisions
    if session.fault:
        raise session.fault
    if session.over_budget:
        raise ScorerError(f"{session.over_budget} The limit is scorer_tokens in [protocol].\n")
