"""What this machine offers every campaign. No score depends on any of it.

Whatever starts a process calls `settle` with its environment, so that nothing deeper reads it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

# D-Wave's client also reads its token from these, which lie among the system's files.
CREDENTIALS = (Path("/usr/share/dwave"), Path("/usr/local/share/dwave"))


@dataclass(frozen=True)
class Machine:
    cache: Path = field(default_factory=lambda: Path(platformdirs.user_cache_dir("sharedtask")).resolve())
    sandbox: str | None = None
    """The back end to use in place of the best."""
    cgroup: str | None = None
    credentials: tuple[Path, ...] = CREDENTIALS


_settled = Machine()


def this_machine() -> Machine:
    return _settled


def settle(environment: Mapping[str, str]) -> None:
    global _settled
    cache = environment.get("SHAREDTASK_CACHE")
    token_file = environment.get("DWAVE_CONFIG_FILE")
    _settled = Machine(
        cache=Path(cache).resolve() if cache else Machine().cache,
        sandbox=environment.get("SHAREDTASK_SANDBOX") or None,
        cgroup=environment.get("SHAREDTASK_CGROUP") or None,
        credentials=(*CREDENTIALS, Path(token_file).resolve()) if token_file else CREDENTIALS,
    )
