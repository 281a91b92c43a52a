"""The annealer in the commands `try` and `status`."""

import json
import logging
import secrets
import time
from collections.abc import Sequence
from typing import Any

from sharedtask.cli.client import PATIENT_TRIES, Client
from sharedtask.cli.live import shown_time
from sharedtask.errors import SharedTaskError, choose
from sharedtask.participant._wire import Message
from sharedtask.quantumclef.annealing import protocol
from sharedtask.quantumclef.annealing.request import RefusedError

log = logging.getLogger(__name__)
PROBLEMS_SHOWN = 10
# What stands in for a type that the organiser does not allow, nearest first.
STAND_INS = {"S": "SEQH", "E": "ESQH", "Q": "QEHS", "H": "HQES"}


class RemoteAnnealer:
    def __init__(self, client: Client, allowed: Sequence[str], chosen: str | None) -> None:
        self._client = client
        self._allowed = allowed
        self._chosen = choose("annealer on this server called", chosen, self._allowed) if chosen else None
        self._described: dict[tuple[str, str], dict[str, Any]] = {}
        self._said: set[str] = set()

    def handle(self, task: str, header: dict[str, Any], body: bytes) -> Message:
        kind, request = self._type_for(header.get("asks_for")), header.get("request")
        try:
            if request == "type":
                return {"type": kind, **self._describe(task, kind, "clique")}, b""
            if request == "properties":
                return {}, json.dumps(self._describe(task, kind, "properties")).encode()
            found = self._solve(task, kind, "sample", protocol.write_problem(header, body))
        except (SharedTaskError, RefusedError) as error:
            return {"error": str(error)}, b""
        for warning in found["result"]["warnings"]:
            self._warn(warning)
        log.info("Problem %s, type %s: %.3f s.", found["problem_id"], kind, found["time_us"] / 1e6)
        return protocol.read_result(found["result"])

    def _solve(self, task: str, kind: str, ask: str, body: bytes) -> Any:
        """The solved problem. A try that is repeated has the same key, so it is charged once."""
        sent = self._client.ask(
            "POST",
            "/problems",
            tries=PATIENT_TRIES,
            params={"task": task, "type": kind, "ask": ask},
            content=body,
            headers={"Idempotency-Key": secrets.token_hex(16), "Content-Type": "application/json"},
        )
        pause = 0.02
        while True:
            time.sleep(pause)
            found = self._client.ask("GET", f"/problems/{sent['id']}", tries=PATIENT_TRIES)
            if found["state"] == "accepted":
                return found
            if found["state"] not in ("queued", "running"):
                raise SharedTaskError(found["message"])
            pause = min(pause * 1.3, 3)

    def _type_for(self, asked: object) -> str:
        wanted = asked if isinstance(asked, str) and asked in STAND_INS else "S"
        kind = self._chosen or next(each for each in STAND_INS[wanted] if each in self._allowed)
        if asked and asked != kind:
            self._warn(f"The program asked for annealer {asked}, and the server uses {kind}.")
        return kind

    def _describe(self, task: str, kind: str, ask: str) -> dict[str, Any]:
        if (kind, ask) not in self._described:
            self._described[kind, ask] = self._solve(task, kind, ask, b"")["result"]
        return self._described[kind, ask]

    def _warn(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            log.warning("warning: %s", message)


def problem_lines(problems: Sequence[dict[str, Any]]) -> list[str]:
    lines = ["", "The latest annealing problems, newest first:"] if problems else []
    for found in problems[:PROBLEMS_SHOWN]:
        facts = [shown_time(found["received"]), f"task {found['task']}", f"type {found['type']}"]
        if found["state"] == "accepted":
            facts += [found["problem_id"], f"{found['time_us']:,.0f} µs", found["label"]]
        else:
            facts += [found["state"], found["message"]]
        lines.append("  " + "  ".join(facts).rstrip())
    return lines
