"""GPUs, as this machine's Container Device Interface (CDI) specs describe them."""

import logging
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from sharedtask.errors import SetupError, count, some
from sharedtask.machine import this_machine
from sharedtask.sandbox.backends import BUBBLEWRAP
from sharedtask.sandbox.provisions import DRIVERS, Provisions
from sharedtask.sandbox.reserving import reserving
from sharedtask.sandbox.visible import SYSTEM

log = logging.getLogger(__name__)


class _Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True, defer_build=True)


class _Node(_Part):
    path: str
    host_path: str = ""

    @property
    def source(self) -> Path:
        return Path(self.host_path or self.path)


class _Mount(_Part):
    host_path: str
    container_path: str


class _Edits(_Part):
    env: list[str] | None = None
    device_nodes: list[_Node] | None = None
    mounts: list[_Mount] | None = None


class _Device(_Part):
    name: str
    container_edits: _Edits


class _Spec(_Part):
    kind: str
    devices: list[_Device]
    container_edits: _Edits | None = None


@dataclass(frozen=True)
class Gpu:
    own: _Edits
    common: _Edits
    """What all devices of its spec need."""


def _specs() -> Iterator[_Spec]:
    import yaml

    for folder in this_machine().cdi_folders:
        for path in sorted(path for path in folder.glob("*") if path.suffix in (".json", ".yaml")):
            try:
                content = path.read_bytes()
                is_json = path.suffix == ".json"
                yield (
                    _Spec.model_validate_json(content)
                    if is_json
                    else _Spec.model_validate(yaml.safe_load(content))
                )
            except (OSError, ValueError, yaml.YAMLError):
                log.warning("%s cannot be read as a CDI spec, so its devices are left out.", path)


def listed() -> dict[str, Gpu]:
    """Each GPU once, by its CDI name. Specs also name each by its UUID, and all of them together."""
    named = {
        f"{spec.kind}={device.name}": Gpu(device.container_edits, spec.container_edits or _Edits())
        for spec in _specs()
        for device in spec.devices
        if spec.kind.endswith("/gpu") and device.name != "all"
    }
    first_names: dict[object, str] = {}
    for name, gpu in named.items():
        first_names.setdefault(frozenset(node.source for node in gpu.own.device_nodes or ()) or name, name)
    return {name: named[name] for name in first_names.values()}


def _existing(path: Path) -> Path:
    if not path.exists():
        raise SetupError(f"A CDI spec names {path}, which this machine lacks. Generate the spec again.")
    return path


def _names_of(file: Path) -> list[str]:
    """The links beside a library are the names by which it is loaded. Podman has a hook make them."""
    links = (entry for entry in os.scandir(file.parent) if entry.is_symlink())
    return [link.name for link in links if os.path.realpath(link) == os.path.realpath(file)]


def _mounted(mount: _Mount) -> Provisions:
    """The system's folders are read-only, so what belongs in them goes into a folder on the search paths."""
    source, place = _existing(Path(mount.host_path)), Path(mount.container_path)
    in_system = any(map(place.is_relative_to, SYSTEM))
    searched = in_system or ".so" in place.suffixes
    return Provisions(
        also_shown={} if in_system else {str(place): source},
        lent={f"{DRIVERS}/{name}": source for name in (place.name, *_names_of(source)) if searched},
    )


def _provisions(gpus: Sequence[Gpu]) -> Provisions:
    # Drivers look their devices up there.
    found = Provisions(also_shown={"/sys": Path("/sys")})
    for edits in (*(gpu.common for gpu in gpus), *(gpu.own for gpu in gpus)):
        found |= Provisions(
            variables={name: value for name, _, value in (each.partition("=") for each in edits.env or ())},
            devices={node.path: _existing(node.source) for node in edits.device_nodes or ()},
        )
        for mount in edits.mounts or ():
            found |= _mounted(mount)
    return found


def usable(needed: int, backend: str) -> dict[str, Gpu]:
    """All of the machine's GPUs. Raises if a case cannot have that many."""
    gpus = listed()
    if len(gpus) < needed:
        folders = some([str(folder) for folder in this_machine().cdi_folders])
        raise SetupError(
            f"The task's budget has {count(needed, 'GPU')}, and this machine has {len(gpus) or 'none'}. "
            f"GPUs are found through the CDI specs in {folders}, and `sharedtask doctor` lists them."
        )
    if backend != BUBBLEWRAP:
        raise SetupError(
            f"Only bubblewrap can give a case GPUs of its own, and the sandbox here is {backend}."
        )
    return gpus


@contextmanager
def reserved(needed: int, backend: str, stop: threading.Event) -> Iterator[tuple[list[str], Provisions]]:
    """Wait for that many GPUs, and give their names and what a sandbox needs to use them."""
    if not needed:
        yield [], Provisions()
        return
    gpus = usable(needed, backend)
    with reserving("GPU", list(gpus), needed, stop) as names:
        yield names, _provisions([gpus[name] for name in names])
