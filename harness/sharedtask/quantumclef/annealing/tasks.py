"""Which tasks are about annealing, and with which annealer."""

from typing import cast, get_args

from sharedtask.errors import choose
from sharedtask.model.spec import Budget
from sharedtask.model.task import Task
from sharedtask.quantumclef.annealing.records import AnnealerType

BUDGET_KEYS = {"annealing_seconds", "qpu_seconds", "chip"}


def type_called(written: str | None) -> AnnealerType:
    return cast(AnnealerType, choose("annealer", "S" if written is None else written, get_args(AnnealerType)))


def anneals(task: Task) -> bool:
    """Whether it has one of the lab's kinds, or a budget for annealing. Any task's programs may anneal."""
    budget = task.spec.budget
    given = {key for key in BUDGET_KEYS & budget.model_fields_set if getattr(budget, key)}
    if type(task.kind).__module__.startswith("sharedtask."):
        # Specs that were copied from the bundled ones may spell the defaults out.
        given = {key for key in given if getattr(budget, key) != Budget.model_fields[key].default}
    return bool(given) or "SA" in task.kind.methods
