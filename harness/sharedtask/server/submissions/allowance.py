"""What a team has sent and been granted, held against the rules of each phase and the site's own caps."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from sharedtask.errors import count
from sharedtask.phases.limits import Allowance, Granted
from sharedtask.phases.schedule import PhaseTable
from sharedtask.phases.settings import SiteLimits
from sharedtask.server.models import UNSUCCESSFUL, WAITING, Grant, Release, State, Submission, Team
from sharedtask.server.refusals import RefusalError

# One that has not ended holds its place, and gives it back if it is not accepted.
COUNTED = (*WAITING, State.ACCEPTED)


def _uploads(rows: Iterable[Mapping[str, object]]) -> int:
    return len({row["joint_receipt"] or row["receipt"] for row in rows})


def require_open(allowance: Allowance) -> None:
    if allowance.closure:
        raise RefusalError(403, allowance.closure)


def being_released() -> set[str]:
    return set(Release.objects.filter(failure="").values_list("phase", flat=True))


def open_to(team: Team, tables: Iterable[PhaseTable]) -> list[PhaseTable]:
    usage = Usage(team, timezone.now())
    return [table for table in tables if not usage.allowance(table).closure]


@dataclass(frozen=True)
class Caps:
    """What is left of the caps that hold for a team over all tables."""

    failures: int
    checks: int
    waiting: int
    limits: SiteLimits

    def require_room(self, is_check: bool) -> None:
        if self.waiting == 0:
            waiting = count(self.limits.waiting, "submission")
            raise RefusalError(429, f"Your team has {waiting} in the queue. Wait until one has ended.")
        if is_check and self.checks == 0:
            checks = count(self.limits.checks_per_hour, "check")
            raise RefusalError(429, f"Your team has made {checks} in the last hour. Try again later.")
        if not is_check and self.failures == 0:
            failures = count(self.limits.failures_per_hour, "unsuccessful submission")
            raise RefusalError(429, f"Your team has made {failures} in the last hour. Try again later.")


class Usage:
    """What a team has sent and been granted, as it stands at one moment."""

    def __init__(self, team: Team, at: datetime) -> None:
        self._at = at
        columns = ("state", "is_check", "received", "phase", "task", "dataset", "variant")
        rows = Submission.objects.filter(team_id=team.pk)
        self._sent = list(rows.values(*columns, "receipt", "joint_receipt", "is_charged"))
        self._grants = list(Grant.objects.filter(team_id=team.pk))
        self._releasing = being_released()
        self._counted: dict[tuple[str, str, str, str | None], list[datetime]] = {}
        for row in self._sent:
            if (row["state"] in COUNTED or row["is_charged"]) and not row["is_check"]:
                names = (row["phase"], row["task"], row["dataset"], row["variant"])
                self._counted.setdefault(names, []).append(row["received"])

    def allowance(self, table: PhaseTable) -> Allowance:
        phase = table.phase.name
        return Allowance(
            terms=table.terms,
            at=self._at,
            grants=[
                Granted(grant.created.date(), grant.closes, grant.attempts)
                for grant in self._grants
                if grant.phase == phase
            ],
            counted=[
                moment
                for names, moments in self._counted.items()
                if table.schedule.table_of(*names) is table
                for moment in moments
            ],
            being_released=phase in self._releasing,
        )

    def caps(self, limits: SiteLimits) -> Caps:
        since = self._at - timedelta(hours=1)
        recent = [row for row in self._sent if row["received"] > since]
        failures = _uploads(row for row in recent if row["state"] in UNSUCCESSFUL and not row["is_check"])
        return Caps(
            failures=max(0, limits.failures_per_hour - failures),
            checks=max(0, limits.checks_per_hour - _uploads(row for row in recent if row["is_check"])),
            waiting=max(0, limits.waiting - _uploads(row for row in self._sent if row["state"] in WAITING)),
            limits=limits,
        )
