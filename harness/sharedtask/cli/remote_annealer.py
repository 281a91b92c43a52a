"""Under `try`, passes a program's problems on to the campaign's server."""

import json
import logging
from typing import Any

from sharedtask.cli.client import Client
from sharedtask.errors import SharedTaskError, choose
from sharedtask.participant._wire import Message
from sharedtask.quantumclef.annealing import protocol
from sharedtask.quantumclef.annealing.request import RefusedError

log = logging.getLogger(__name__)
# What stands in for a type that the organiser does not allow, nearest first.
STAND_INS = {"S": "SEQH", "E": "ESQH", "Q": "QEHS", "H": "HQES"}


class RemoteAnnealer:
    def __init__(self, client: Client, chosen: str | None) -> None:
        self._client, self._allowed = client, client.get("/me")["annealers"]
        if not self._allowed:
            raise SharedTaskError("This server has no annealer. Unset SHAREDTASK_SERVER to anneal here.")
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
            found = self._client.anneal(task, kind, "sample", protocol.write_problem(header, body))
        except (SharedTaskError, RefusedError) as error:
            return {"error": str(error)}, b""
        for warning in found["result"]["warnings"]:
            self._warn(warning)
        log.info("Problem %s, type %s: %.3f s.", found["problem_id"], kind, found["time_us"] / 1e6)
        return protocol.read_result(found["result"])

    def _type_for(self, asked: object) -> str:
        wanted = asked if isinstance(asked, str) and asked in STAND_INS else "S"
        kind = self._chosen or next(each for each in STAND_INS[wanted] if each in self._allowed)
        if asked and asked != kind:
            self._warn(f"The program asked for annealer {asked}, and the server uses {kind}.")
        return kind

    def _describe(self, task: str, kind: str, ask: str) -> dict[str, Any]:
        if (kind, ask) not in self._described:
            self._described[kind, ask] = self._client.anneal(task, kind, ask, b"")["result"]
        return self._described[kind, ask]

    def _warn(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            log.warning("warning: %s", message)
