"""What this machine offers every campaign. No score depends on any of it.

Whatever starts a process calls `settle` with its environment, so that nothing deeper reads it.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

# D-Wave's client also reads its token from these, which lie among the system's files.
CREDENTIALS = (Path("/usr/share/dwave"), Path("/usr/local/share/dwave"))
# As in Podman. A device of a later folder takes the place of its namesake.
CDI_FOLDERS = (Path("/etc/cdi"), Path("/var/run/cdi"))


@dataclass(frozen=True)
class Machine:
    cache: Path = field(default_factory=lambda: Path(platformdirs.user_cache_dir("sharedtask")).resolve())
    sandbox: str | None = None
    """The back end to use in place of the best."""
    cgroup: str | None = None
    credentials: tuple[Path, ...] = CREDENTIALS
    cdi_folders: tuple[Path, ...] = CDI_FOLDERS
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    """All that start with SHAREDTASK_, for the services. Some are secret."""


_settled = Machine()


def this_machine() -> Machine:
    return _settled


def settle(environment: Mapping[str, str]) -> None:
    global _settled
    cache = environment.get("SHAREDTASK_CACHE")
    token_file = environment.get("DWAVE_CONFIG_FILE")
    cdi = environment.get("SHAREDTASK_CDI")
    _settled = Machine(
        cache=Path(cache).resolve() if cache else Machine().cache,
        sandbox=environment.get("SHAREDTASK_SANDBOX") or None,
        cgroup=environment.get("SHAREDTASK_CGROUP") or None,
        credentials=(*CREDENTIALS, Path(token_file).resolve()) if token_file else CREDENTIALS,
        cdi_folders=tuple(map(Path, cdi.split(os.pathsep))) if cdi else CDI_FOLDERS,
        variables={name: value for name, value in environment.items() if name.startswith("SHAREDTASK_")},
    )
