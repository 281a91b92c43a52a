"""Whether a team may submit now, and what is left of its limits."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sharedtask.errors import count, quote
from sharedtask.phases.settings import SiteLimits
from sharedtask.server.models import UNSUCCESSFUL, WAITING, Grant, Release, State, Submission, Team
from sharedtask.server.refusals import RefusalError
from sharedtask.server.schedule import PhaseTable

# One that has not ended holds its place, and gives it back if it is not accepted.
COUNTED = (*WAITING, State.ACCEPTED)


@dataclass(frozen=True)
class Allowance:
    """One team's standing in one table of one phase. None is no limit."""

    table: PhaseTable
    at: datetime
    closes: datetime | None
    released: bool
    left_today: int | None
    left_total: int | None

    @property
    def closure(self) -> str | None:
        """Why the phase is not open for this team, if it is not."""
        phase = self.table.phase
        if phase.opens and self.at < phase.opens:
            return f"The phase {quote(phase.name)} opens at {phase.opens.isoformat()}. Come back then."
        if self.released:
            return f"The phase {quote(phase.name)} has ended with the release of its results."
        if self.closes and self.at > self.closes:
            return (
                f"The phase {quote(phase.name)} closed at {self.closes.isoformat()}. "
                "Only the organiser can give you more time."
            )
        return None

    def require_open(self) -> None:
        if self.closure:
            raise RefusalError(403, self.closure)

    def require_attempt(self) -> None:
        if self.left_total == 0:
            raise RefusalError(
                429,
                "Your team has used all its submissions to this table in this phase. "
                "Only the organiser can grant more.",
            )
        if self.left_today == 0:
            raise RefusalError(
                429, "Your team has used today's submissions to this table. Send it after 00:00 UTC."
            )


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
        self._sent = list(Submission.objects.filter(team_id=team.pk).values(*columns))
        self._grants = list(Grant.objects.filter(team_id=team.pk))
        self._releasing = {
            phase for phase, failure in Release.objects.values_list("phase", "failure") if not failure
        }

    def allowance(self, table: PhaseTable) -> Allowance:
        phase, today, columns = table.phase, self._at.astimezone(UTC).date(), table.columns
        grants = [grant for grant in self._grants if grant.phase == phase.name]
        closes = phase.closes
        if closes:
            latest = max([closes, *(grant.closes for grant in grants if grant.closes)])
            closes = latest.astimezone(closes.tzinfo)
        days = [
            row["received"].date()
            for row in self._sent
            if row["state"] in COUNTED and not row["is_check"] and columns.items() <= row.items()
        ]
        left_today = left_total = None
        if phase.per_day:
            granted = sum(grant.attempts for grant in grants if grant.created.date() == today)
            left_today = max(0, phase.per_day + granted - days.count(today))
        if phase.total:
            left_total = max(0, phase.total + sum(grant.attempts for grant in grants) - len(days))
        return Allowance(
            table=table,
            at=self._at,
            closes=closes,
            released=phase.name in self._releasing or table.released,
            left_today=left_today,
            left_total=left_total,
        )

    def caps(self, limits: SiteLimits) -> Caps:
        since = self._at - timedelta(hours=1)
        recent = [row for row in self._sent if row["received"] > since]
        failures = sum(row["state"] in UNSUCCESSFUL and not row["is_check"] for row in recent)
        return Caps(
            failures=max(0, limits.failures_per_hour - failures),
            checks=max(0, limits.checks_per_hour - sum(row["is_check"] for row in recent)),
            waiting=max(0, limits.waiting - sum(row["state"] in WAITING for row in self._sent)),
            limits=limits,
        )
