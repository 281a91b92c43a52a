"""The tasks for which a site speaks of annealing, and what their teams have left."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from sharedtask.phases.schedule import PhaseTable
from sharedtask.quantumclef.annealing.quota import has_annealed
from sharedtask.quantumclef.annealing.tasks import anneals
from sharedtask.server.live import schedule
from sharedtask.server.models import Team

if TYPE_CHECKING:
    from sharedtask.quantumclef.annealing.terms import Terms


@dataclass(frozen=True)
class QuotaLeft:
    task: str
    name: str
    seconds_left: float


def annealing_tables() -> list[PhaseTable]:
    """An organiser who names annealers, and has no annealing task, means them for every task."""
    current = schedule()
    tables = list(current.tables.values())
    named = "annealers" in current.site.model_fields_set and current.site.annealers
    if named and not any(anneals(table.track.task) for table in tables):
        return tables
    return [
        each
        for each in tables
        if anneals(each.track.task) or has_annealed(current.rules.store, each.track.task.id)
    ]


def offered_types() -> list[str]:
    return list(schedule().site.annealers) if annealing_tables() else []


@lru_cache(maxsize=32)
def _terms(table: PhaseTable) -> "Terms":
    """Kept, so that only the new lines of a task's ledger are read."""
    from sharedtask.quantumclef.annealing.terms import terms_of

    return terms_of(table.schedule.rules.store, table.track.task)


def quotas_of(team: Team) -> list[QuotaLeft]:
    offered = set(schedule().site.annealers)
    tables = [table for table in annealing_tables() if offered or "program" in table.phase.accepts]
    quotas = []
    for task, table in {table.track.task.id: table for table in tables}.items():
        left = _terms(table).seconds_left(team.name)
        quotas.append(QuotaLeft(task, "annealing", round(left["annealing_seconds"], 3)))
        if offered & {"Q", "H"}:
            quotas.append(QuotaLeft(task, "QPU time", round(left["qpu_seconds"], 3)))
    return quotas
