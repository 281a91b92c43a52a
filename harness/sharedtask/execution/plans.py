"""The runs that a command wants made."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from sharedtask.errors import SharedTaskError
from sharedtask.intake.admission import Applicant
from sharedtask.model.programs import Program, Wheel
from sharedtask.model.records import Role, Run
from sharedtask.model.track import Track
from sharedtask.phases.settings import Membership

MOST_REPEATS = 1000


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """How programs are run."""

    settings: Mapping[str, str] = field(default_factory=dict)
    """What was chosen for each service, as it was written."""
    repeats: int = 1
    no_sandbox: bool = False
    install: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.repeats <= MOST_REPEATS:
            raise SharedTaskError(f"The number of repeats is from 1 to {MOST_REPEATS:,}.")


@dataclass(frozen=True, eq=False, kw_only=True)
class Plan:
    """One run to make."""

    program: Program
    origin: Literal["baseline", "program"]
    team: str
    submission: str
    role: Role = "ranked"
    settings: Mapping[str, str] = field(default_factory=dict)
    """Those of the services that are not the defaults."""
    seed: int = 0
    size: int | None = None
    phase: Membership = field(default_factory=Membership)
    rerun_of: str | None = None
    wheels: Sequence[Wheel] = ()
    """What to install in place of whatever the requirements lead to today."""
    commits: Mapping[str, str] = field(default_factory=dict)
    """The commit of each shared model, in place of today's."""
    replays: Run | None = None
    """The run whose recorded replies a service gives again, if it keeps them."""
    attempt: str = field(init=False, default_factory=lambda: uuid.uuid4().hex[:12])

    @property
    def name(self) -> str:
        parts = [self.submission if self.origin == "baseline" else f"{self.team}_{self.submission}"]
        parts += self.settings.values()
        if self.size:
            parts.append(f"size{self.size}")
        if self.seed:
            parts.append(f"seed{self.seed}")
        return "+".join(parts)

    def charges_team(self, track: Track) -> bool:
        """Baselines, practice runs and reruns each have an account of their own with a service."""
        return self.origin == "program" and not track.practice and self.rerun_of is None

    @property
    def applicant(self) -> Applicant:
        return Applicant(
            name=self.name,
            team=self.team,
            submission=self.submission,
            origin=self.origin,
            phase=self.phase,
            role=self.role,
        )


def repeats_of(plans: Sequence[Plan], repeats: int) -> list[Plan]:
    """The further seeds of each plan."""
    return [replace(plan, role="repeat", seed=seed) for plan in plans for seed in range(1, repeats)]
