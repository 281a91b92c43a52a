"""What a run's record holds so that the run can be made again."""

from pydantic import Field

from sharedtask.model.programs import Wheel
from sharedtask.model.records import Record, Run

# The key, among a run's hashes, of its program in the store.
KEPT_PROGRAM = "kept_program"


class CasePackages(Record):
    """By case, since each machine of a cluster installs for itself."""

    packages: list[Wheel] = Field([])


class CaseGpus(Record):
    gpus: list[str] = Field([])
    """Their CDI names."""


class RunShared(Record):
    models: dict[str, str] = Field({})
    """The commit of each shared model."""
    folders: dict[str, str] = Field({})
    """The hash of each shared folder."""


class RunSource(Record):
    rerun_of: str | None = None
    """The table and name of the run whose kept program made this one."""


def wheels_of(run: Run) -> list[Wheel]:
    by_case = (record.extra(CasePackages).packages for record in run.cases.values())
    return next(filter(None, by_case), [])
