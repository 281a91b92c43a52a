"""What a sandbox is asked to do, and how it ended."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from sharedtask.sandbox.provisions import DRIVERS, Provisions
from sharedtask.sandbox.runtimes import Host, Runtime
from sharedtask.sandbox.supervisor.disk import folder_size

if TYPE_CHECKING:  # The back ends are also tested on a Python that has no pydantic.
    from sharedtask.model.spec import Budget

# What a program adds to its own folder, which is a copy, counts as scratch.
WRITABLE = ("program", "output", "scratch")
USER = "participant"


@dataclass(frozen=True)
class Limits:
    wall_seconds: float
    cpu_seconds: float
    memory: int
    processes: int
    output: int
    scratch: int
    logs: int


def limits_of(budget: "Budget") -> Limits:
    sizes = (budget.memory, budget.processes, budget.output, budget.scratch, budget.logs)
    return Limits(budget.wall_seconds, budget.cores * budget.wall_seconds, *sizes)


@dataclass(frozen=True)
class Job:
    command: Sequence[str]
    folder: Path
    """Holds `program` and `input`, and optionally `site`: the Python packages that we give the program."""
    limits: Limits
    cpus: Sequence[int]
    hidden: Sequence[Path] = ()
    """Paths to keep out of reach even where they lie among the interpreter's or the system's files."""
    packages: Path | None = None
    """The program's own Python packages."""
    sockets: Mapping[str, str] = field(default_factory=dict)
    """The address of each service, by the environment variable that gives it to the program."""
    also_shown: Mapping[str, Path] = field(default_factory=dict)
    """Further paths, and the folder to show at each. Only bubblewrap can give them.

    A folder can be written there only if it is one of the job's own writable ones, or in `also_writable`.
    """
    also_writable: Sequence[Path] = ()
    may_link: bool = True
    """False where another sandbox reads what this one writes, and would follow a link to its own files."""
    runtime: Runtime = field(default_factory=Host)
    provisions: Provisions = field(default_factory=Provisions)


@dataclass(frozen=True)
class JobEnding:
    exit_code: int | None
    """Negative for a signal. None where the program never started or its supervisor was lost."""
    wall_seconds: float = 0
    cpu_seconds: float = 0
    peak_memory: int = 0
    breach: str | None = None
    """The name of the limit that was passed."""
    used: float = 0
    """The use of that limit."""
    stdout: bytes = b""
    stderr: bytes = b""


@dataclass(frozen=True)
class Launch:
    """How a back end starts the supervisor, and where the program then finds its folders."""

    prefix: Sequence[str]
    places: Mapping[str, str]
    settings: Mapping[str, object] = field(default_factory=dict)
    descriptors: Sequence[int] = ()


def places(job: Job) -> dict[str, Path]:
    """The folders that a program is given, by role."""
    names = ("program", "input", "site", "output", "scratch", DRIVERS, *job.provisions.places.values())
    found = {name: job.folder / name for name in names}
    if job.packages:
        found["packages"] = job.packages
    return {name: path for name, path in found.items() if path.is_dir()}


def program_bytes(job: Job) -> float:
    return folder_size(str(job.folder / "program"), float("inf"))


def environment(job: Job, seen: Mapping[str, str]) -> dict[str, str]:
    """All of a program's environment. Nothing comes from the organiser's."""
    threads = str(len(job.cpus))
    libraries = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR", "NUMBA", "RAYON")
    defaults = {
        "LANG": "C.UTF-8",
        **dict.fromkeys(("USER", "LOGNAME"), USER),
        "HOME": seen["scratch"],
        # numpy's and scipy's idle BLAS threads would spin against each other, and spend the CPU budget.
        "OPENBLAS_THREAD_TIMEOUT": "4",
        **dict.fromkeys(("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED", "PYTHONUTF8"), "1"),
        "PYTHONHASHSEED": "0",
    }
    contract = {
        "SHAREDTASK_INPUT": seen["input"],
        "SHAREDTASK_OUTPUT": seen["output"],
        **dict.fromkeys(("TMPDIR", "JOBLIB_TEMP_FOLDER"), seen["scratch"]),
        **{f"{library}_NUM_THREADS": threads for library in libraries},
        **dict.fromkeys(("VECLIB_MAXIMUM_THREADS", "LOKY_MAX_CPU_COUNT"), threads),
    }
    contract |= {variable: seen.get(variable, address) for variable, address in job.sockets.items()}
    python_path = [seen[name] for name in ("site", "packages") if name in seen]
    contract |= {variable: seen[variable] for variable in job.provisions.ports}
    contract |= {variable: seen[name] for variable, name in job.provisions.places.items()}
    variables = {**defaults, **job.runtime.variables(python_path), **job.provisions.variables, **contract}
    if DRIVERS in seen:
        for search_path in ("LD_LIBRARY_PATH", "PATH"):
            variables[search_path] = ":".join(filter(None, [seen[DRIVERS], variables.get(search_path)]))
    return variables
