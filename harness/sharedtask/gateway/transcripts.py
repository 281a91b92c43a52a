"""The private record of a case's calls, and its replay."""

import json
import os
import shutil
import tempfile
from collections import defaultdict, deque
from hashlib import sha256
from pathlib import Path

from sharedtask.errors import SetupError
from sharedtask.files import file_digest, safe_name, whole_file
from sharedtask.gateway.records import Reply, Spending
from sharedtask.gateway.requests import Request
from sharedtask.store.files import make_private
from sharedtask.store.layout import Store

MOST_BYTES = 2 * 10**9
NOT_RECORDED = "The program made a call that the stored run did not make, so it was stopped."


class NotRecordedError(Exception):
    """A program that is run again asks what it did not ask before."""


def transcript_path(store: Store, transcript: str) -> Path:
    return store.private_folder / "calls" / f"{safe_name(transcript)}.jsonl"


class Transcript:
    """A line of JSON for each call, in the order of the replies."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._draft = tempfile.TemporaryFile()  # noqa: SIM115 - `keep` closes it
        self._hash = sha256()

    def add(self, request: Request, reply: Reply) -> bool:
        """False once it is too large."""
        call = {"endpoint": request.endpoint, "request": request.content, "reply": reply.model_dump()}
        line = f"{json.dumps(call)}\n".encode()
        self._draft.write(line)
        self._hash.update(line)
        return self._draft.tell() <= MOST_BYTES

    def keep(self) -> str:
        """Its hash, under which the store then has it."""
        make_private(self._store.folder)
        path = transcript_path(self._store, self._hash.hexdigest())
        with self._draft, whole_file(path) as draft, draft.open("wb") as kept:
            self._draft.seek(0)
            shutil.copyfileobj(self._draft, kept)
            kept.flush()
            os.fsync(kept.fileno())
        return self._hash.hexdigest()


class Replay:
    """Equal requests get their replies in the recorded order, and others in any order."""

    def __init__(self, store: Store, recorded: Spending | None) -> None:
        self._replies: defaultdict[str, deque[Reply]] = defaultdict(deque)
        if not (recorded and recorded.transcript):
            return
        path = transcript_path(store, recorded.transcript)
        if not path.is_file() or file_digest(path) != recorded.transcript:
            raise SetupError(
                f"The record of the run's calls, {path}, is missing or has changed.", remedy="fresh"
            )
        with path.open("rb") as lines:
            for call in map(json.loads, lines):
                self._replies[Request(call["endpoint"], call["request"]).key].append(Reply(**call["reply"]))

    def answer(self, request: Request, tokens_left: int) -> Reply:
        try:
            return self._replies[request.key].popleft()
        except IndexError:
            raise NotRecordedError(NOT_RECORDED) from None
