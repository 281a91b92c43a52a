"""Solve one problem for a team, charge its quota, and issue the problem's id."""

import json
import secrets
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from sharedtask.campaign import CampaignFolders
from sharedtask.quantumclef.annealing import protocol
from sharedtask.quantumclef.annealing.broker import Broker
from sharedtask.quantumclef.annealing.issued import IssuedProblems, new_problem_id
from sharedtask.quantumclef.annealing.quota import Account, quota_key, team_account
from sharedtask.quantumclef.annealing.records import Anneal, AnnealerType
from sharedtask.quantumclef.annealing.request import RefusedError
from sharedtask.quantumclef.annealing.terms import Terms


@dataclass(frozen=True, kw_only=True)
class TeamsTerms:
    task: str
    terms: Terms
    team: str
    type: AnnealerType
    most_seconds: float
    """How long the solver may take, waiting included."""


@dataclass(frozen=True)
class Solved:
    result: dict[str, Any] | None = None
    refusal: str = ""
    problem: Anneal | None = None
    """The ledger's entry, which a problem that was stopped half way also has."""


@contextmanager
def _broker(asked: TeamsTerms) -> Iterator[Broker]:
    terms = asked.terms
    key = quota_key(asked.type)
    account = Account(team_account(asked.team), "the server's annealer", key, getattr(terms.budget, key))
    # A new seed each time, so that a problem sent twice is drawn twice unless it gives a seed of its own.
    broker = Broker(asked.type, terms.quota, account, seed=secrets.randbits(31), chip=terms.chip)
    reason = f"The server gives one problem at most {asked.most_seconds:g} s."
    timer = threading.Timer(asked.most_seconds, broker.close, [reason])
    timer.start()
    try:
        with closing(broker):
            yield broker
    finally:
        timer.cancel()


def anneal(campaign: CampaignFolders, asked: TeamsTerms, content: bytes) -> Solved:
    try:
        header, body = protocol.read_problem(content)
    except RefusedError as error:
        return Solved(refusal=str(error))
    with _broker(asked) as broker:
        reply = broker.handle(header, body)
    if "error" in reply[0]:
        return Solved(refusal=reply[0]["error"], problem=next(iter(broker.ledger), None))
    (problem,) = broker.ledger
    if asked.type in "SE":
        problem = problem.model_copy(update={"problem_id": new_problem_id(asked.type)})
    IssuedProblems(campaign.store).save(asked.task, asked.team, problem)
    result = protocol.write_result(reply, problem.variables)
    result["info"]["problem_id"] = problem.problem_id
    return Solved({**result, "warnings": broker.warnings}, problem=problem)


def describe(asked: TeamsTerms, with_properties: bool) -> Solved:
    """What a program may ask of the annealer before it sends a problem. It costs nothing."""
    result: dict[str, Any] = {"largest_clique": asked.terms.chip.largest_clique}
    if with_properties:
        with _broker(asked) as broker:
            header, written = broker.handle({"request": "properties"}, b"")
        if "error" in header:
            return Solved(refusal=header["error"])
        result["properties"] = json.loads(written)["properties"]
    return Solved(result)
