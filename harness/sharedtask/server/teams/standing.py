"""A team's deadlines, and what is left of its limits."""

from dataclasses import dataclass

from django.utils import timezone

from sharedtask.phases.limits import Allowance
from sharedtask.phases.schedule import PhaseTable
from sharedtask.server.live import schedule
from sharedtask.server.models import Team
from sharedtask.server.submissions.allowance import Caps, Usage


@dataclass(frozen=True)
class Standing:
    tables: dict[PhaseTable, Allowance]
    caps: Caps


def standing(team: Team) -> Standing:
    usage, tables = Usage(team, timezone.now()), list(schedule().tables.values())
    return Standing(
        tables={table: usage.allowance(table) for table in tables},
        caps=usage.caps(schedule().site.limits),
    )
