"""Whether a team may submit to a table now, and what is left of its limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from sharedtask.errors import quote
from sharedtask.phases.rules import Terms
from sharedtask.phases.settings import Phase
from sharedtask.phases.times import readable


@dataclass(frozen=True)
class Granted:
    """More time or more attempts for one team in one phase."""

    day: date
    closes: datetime | None
    attempts: int


def deadline(phase: Phase, grants: Sequence[Granted]) -> datetime | None:
    if phase.closes is None:
        return None
    latest = max([phase.closes, *(grant.closes for grant in grants if grant.closes)])
    return latest.astimezone(phase.closes.tzinfo)


@dataclass(frozen=True)
class Allowance:
    """One team's standing in one table of one phase. None is no limit."""

    terms: Terms
    at: datetime
    grants: Sequence[Granted]
    counted: Sequence[datetime]
    """When each submission arrived that counts against the limits."""
    being_released: bool

    @property
    def closes(self) -> datetime | None:
        return deadline(self.terms.phase, self.grants)

    @property
    def left_today(self) -> int | None:
        if self.terms.per_day is None:
            return None
        today = self.at.astimezone(UTC).date()
        # A retry counts on the day of its arrival, so a later grant must make room there too.
        granted = sum(grant.attempts for grant in self.grants if grant.day >= today)
        sent = sum(moment.astimezone(UTC).date() == today for moment in self.counted)
        return max(0, self.terms.per_day + granted - sent)

    @property
    def left_total(self) -> int | None:
        if self.terms.total is None:
            return None
        return max(0, self.terms.total + sum(grant.attempts for grant in self.grants) - len(self.counted))

    @property
    def has_ended_for_good(self) -> bool:
        return self.being_released or self.terms.has_ended_for_good

    @property
    def closure(self) -> str | None:
        """Why the phase is not open for this team, if it is not."""
        phase = self.terms.phase
        name = quote(phase.name)
        if phase.opens and self.at < phase.opens:
            return f"The phase {name} opens at {readable(phase.opens)}. Come back then."
        if not self.terms.has_opened(self.at):
            return f"The phase {name} opens when the results of the phase {quote(str(phase.after))} are out."
        if self.being_released or self.terms.released:
            return f"The phase {name} has ended with the release of its results."
        if self.has_ended_for_good:
            return f"The phase {name} has ended, since another phase has released scores on its data."
        if self.closes and self.at > self.closes:
            closed = readable(self.closes)
            return f"The phase {name} closed at {closed}. Only the organiser can give you more time."
        return None

    @property
    def exhaustion(self) -> str | None:
        """Which limit is used up, if one is."""
        if self.left_total == 0:
            return (
                "Your team has used all its submissions to this dataset in this phase. "
                "Only the organiser can grant more."
            )
        if self.left_today != 0:
            return None
        tomorrow = datetime.combine(self.at.astimezone(UTC).date() + timedelta(days=1), time(), UTC)
        used = "Your team has used today's submissions to this dataset"
        if self.closes and self.closes <= tomorrow:
            return (
                f"{used}, and the phase closes before the next day starts. Only the organiser can grant more."
            )
        return f"{used}. You can send more from {readable(tomorrow)}."
