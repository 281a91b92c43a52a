"""A team's deadlines, and what is left of its limits and quotas."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from django.utils import timezone

from sharedtask.quantumclef.annealing.terms import Terms, terms_of
from sharedtask.server.live import schedule
from sharedtask.server.models import Team
from sharedtask.server.schedule import PhaseTable
from sharedtask.server.submissions.allowance import Allowance, Caps, Usage


@dataclass(frozen=True)
class Quota:
    task: str
    name: str
    seconds_left: float


@dataclass(frozen=True)
class Standing:
    tables: list[Allowance]
    caps: Caps
    quotas: list[Quota]


@lru_cache(maxsize=32)
def _terms(table: PhaseTable) -> Terms:
    """Kept, so that only the new lines of a task's ledger are read."""
    return terms_of(table.root, table.track.task)


def _quotas(team: Team, tables: Sequence[PhaseTable]) -> list[Quota]:
    """For the tasks in which the team is likely to anneal, and the annealers that it can reach."""
    offered = set(schedule().site.annealers)
    used = set(team.annealing_jobs.values_list("task", flat=True).distinct())

    def anneals(table: PhaseTable) -> bool:
        names_annealers = offered and "SA" in table.track.kind.methods
        return bool("program" in table.phase.accepts or names_annealers or table.track.task.id in used)

    quotas = []
    for task, table in {table.track.task.id: table for table in tables if anneals(table)}.items():
        left = _terms(table).seconds_left(team.name)
        quotas.append(Quota(task, "annealing", round(left["annealing_seconds"], 3)))
        if offered & {"Q", "H"}:
            quotas.append(Quota(task, "QPU time", round(left["qpu_seconds"], 3)))
    return quotas


def standing(team: Team) -> Standing:
    usage, tables = Usage(team, timezone.now()), list(schedule().tables.values())
    return Standing(
        tables=[usage.allowance(table) for table in tables],
        caps=usage.caps(schedule().site.limits),
        quotas=_quotas(team, tables),
    )
