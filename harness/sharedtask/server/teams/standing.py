"""A team's deadlines, and what is left of its limits."""

from dataclasses import dataclass

from django.utils import timezone

from sharedtask.server.live import schedule
from sharedtask.server.models import Team
from sharedtask.server.submissions.allowance import Allowance, Caps, Usage


@dataclass(frozen=True)
class Standing:
    tables: list[Allowance]
    caps: Caps


def standing(team: Team) -> Standing:
    usage, tables = Usage(team, timezone.now()), list(schedule().tables.values())
    return Standing(
        tables=[usage.allowance(table) for table in tables],
        caps=usage.caps(schedule().site.limits),
    )
