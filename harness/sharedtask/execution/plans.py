"""The runs that a command wants made."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, cast, get_args

from sharedtask.errors import SharedTaskError, choose
from sharedtask.model.programs import Program, Wheel
from sharedtask.model.records import Role
from sharedtask.phases.settings import Membership
from sharedtask.quantumclef.annealing.records import AnnealerType

MOST_REPEATS = 1000


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """How programs are run."""

    annealer: str = "S"
    repeats: int = 1
    no_sandbox: bool = False
    install: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.repeats <= MOST_REPEATS:
            raise SharedTaskError(f"The number of repeats is from 1 to {MOST_REPEATS:,}.")
        _ = self.annealer_type

    @property
    def annealer_type(self) -> AnnealerType:
        return cast(AnnealerType, choose("annealer", self.annealer, get_args(AnnealerType)))


@dataclass(frozen=True, eq=False, kw_only=True)
class Plan:
    """One run to make."""

    program: Program
    origin: Literal["baseline", "program"]
    team: str
    submission: str
    role: Role = "ranked"
    annealer: AnnealerType = "S"
    seed: int = 0
    size: int | None = None
    phase: Membership = field(default_factory=Membership)
    rerun_of: str | None = None
    wheels: Sequence[Wheel] = ()
    """What to install in place of whatever the requirements lead to today."""
    attempt: str = field(init=False, default_factory=lambda: uuid.uuid4().hex[:12])

    @property
    def name(self) -> str:
        parts = [self.submission if self.origin == "baseline" else f"{self.team}_{self.submission}"]
        if self.annealer != "S":
            parts.append(self.annealer)
        if self.size:
            parts.append(f"size{self.size}")
        if self.seed:
            parts.append(f"seed{self.seed}")
        return "+".join(parts)


def repeats_of(plans: Sequence[Plan], repeats: int) -> list[Plan]:
    """The further seeds of each plan."""
    return [replace(plan, role="repeat", seed=seed) for plan in plans for seed in range(1, repeats)]
