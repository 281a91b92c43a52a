"""The terms on which a task's programs anneal: the chip, the quotas, and what a solver will charge."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sharedtask.errors import SharedTaskError
from sharedtask.model.spec import Budget
from sharedtask.model.task import Task
from sharedtask.quantumclef.annealing.child import Child
from sharedtask.quantumclef.annealing.chips import Chip, task_chip
from sharedtask.quantumclef.annealing.quota import QuotaLedger, quota_of, team_account
from sharedtask.quantumclef.annealing.records import Anneal, AnnealerType
from sharedtask.quantumclef.annealing.request import RefusedError
from sharedtask.store.layout import Store

QUOTAS = ("annealing_seconds", "qpu_seconds")


@dataclass(frozen=True)
class Terms:
    budget: Budget
    chip: Chip
    quota: QuotaLedger
    solver: Mapping[str, Any]
    """The properties of the real solver that was asked for, if one was."""

    def seconds_left(self, team: str) -> dict[str, float]:
        """By the quota's key in the spec's budget."""
        spent = self.quota.spent
        return {key: max(0, getattr(self.budget, key) - spent(team_account(team), key)) for key in QUOTAS}

    def least_hybrid_seconds(self, problems: Sequence[Anneal]) -> float:
        """What the hybrid solver charges for such problems at the least, however easy they are."""
        import numpy as np

        sizes, seconds = zip(*self.solver["minimum_time_limit"], strict=True)
        return float(np.interp([each.variables for each in problems if each.variables], sizes, seconds).sum())


def _ask_solver(kind: AnnealerType) -> dict[str, Any]:
    child = Child(kind)
    try:
        return dict(json.loads(child.ask({"order": "describe"}, b"", lambda: None)[1]))
    except RefusedError as error:
        solver = "a D-Wave QPU" if kind == "Q" else "a Leap hybrid solver"
        raise SharedTaskError(
            f"The annealer {kind} needs {solver}, and none can be reached ({error}). "
            "Set one up with `dwave config create`.",
            remedy="emulate",
        ) from None
    finally:
        child.kill()


def terms_of(store: Store, task: Task, kind: AnnealerType = "S") -> Terms:
    """Q and H are refused here, before any program runs, where Ocean has no such solver to offer."""
    solver = _ask_solver(kind) if kind in "QH" else {}
    chip = task_chip(store.task_folder(task.id), task.spec.budget.chip, solver.get("largest_clique"))
    return Terms(task.spec.budget, chip, quota_of(store, task.id), solver.get("properties", {}))
