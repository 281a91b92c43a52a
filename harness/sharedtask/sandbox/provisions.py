"""What a sandbox is given besides its own folders: shared files, devices, and the ways to services."""

import socket
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path

# The folder, beside a job's own, with the libraries and tools of its devices.
DRIVERS = "drivers"


@dataclass(frozen=True)
class Port:
    """A port of the sandbox's own loopback, at which a service outside answers."""

    address: str
    """What the program is told, with `{port}` for the number."""
    serve: Callable[[socket.socket], None]
    """Is given the listening socket, which it then owns. It must not block."""

    def open_here(self) -> str:
        """Serve on this machine's loopback, for a program that has no sandbox. Gives the address."""
        listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        address = self.address.format(port=listener.getsockname()[1])
        self.serve(listener)
        return address


@dataclass(frozen=True, kw_only=True)
class Provisions:
    """Sockets, ports and `places` are listed by the environment variable that gives each to the program."""

    variables: Mapping[str, str] = field(default_factory=dict)
    sockets: Mapping[str, str] = field(default_factory=dict)
    ports: Mapping[str, Port] = field(default_factory=dict)
    places: Mapping[str, str] = field(default_factory=dict)
    """The names of further folders in the job's folder, which the program may read."""
    lent: Mapping[str, Path] = field(default_factory=dict)
    """Files and folders to read without a copy, by their paths in the job's folder, within a place."""
    also_shown: Mapping[str, Path] = field(default_factory=dict)
    """As in a `Job`."""
    devices: Mapping[str, Path] = field(default_factory=dict)
    """This machine's device files, by their paths in the sandbox."""

    def __or__(self, other: "Provisions") -> "Provisions":
        names = [each.name for each in fields(self)]
        return Provisions(**{name: {**getattr(self, name), **getattr(other, name)} for name in names})


def link_lent(folder: Path, provisions: Provisions) -> None:
    """For the back ends that cannot mount."""
    for name, path in provisions.lent.items():
        link = folder / name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path, target_is_directory=path.is_dir())
