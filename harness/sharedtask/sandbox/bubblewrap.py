"""Isolation by namespaces, through bubblewrap."""

import os
import shutil
import subprocess
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from pathlib import Path

from sharedtask.sandbox import visible
from sharedtask.sandbox.job import USER, WRITABLE, Job, Launch, places
from sharedtask.sandbox.runtimes import Image, ImageError

SUPERVISOR = Path(__file__).parent / "supervisor"
USER_ID = 1000
IMAGE_ROOT = "/sandbox/image"
CPU_FACTS = "/sys/devices/system/cpu"
MOST_IMAGE_MOUNTS = 1000
# The sandbox has a loopback of its own, so any number is free. Programs' own servers take lower ones.
FIRST_PORT = 61_000


@cache
def _program() -> list[str]:
    found = shutil.which("bwrap")
    if not found:
        raise OSError("bwrap is not installed")
    offered = subprocess.run([found, "--help"], capture_output=True, check=False).stdout
    # Older versions lack these two. The seccomp filter and the meter do their work there.
    return [found, *(["--disable-userns"] if b"--disable-userns" in offered else [])]


def _interpreter_links() -> Iterator[tuple[str, Path]]:
    """The symlinks that lead to the interpreter from outside the readable folders."""
    path = Path(sys.executable)
    while path.is_symlink():
        target = Path(os.path.normpath(path.parent / os.readlink(path)))
        if not any(map(path.is_relative_to, visible.readable())):
            yield str(target.resolve()), path
        path = target


def _namespaces() -> list[str]:
    arguments = [*_program(), "--unshare-all", "--unshare-user", "--cap-drop", "ALL"]
    return [*arguments, "--uid", str(USER_ID), "--gid", str(USER_ID), "--hostname", "sandbox"]


def _host_files(hidden: Sequence[Path]) -> list[str]:
    """The system's and the interpreter's files."""
    arguments = []
    for path in visible.readable():
        arguments += ["--ro-bind", str(path), str(path)]
    for target, link in _interpreter_links():
        arguments += ["--symlink", target, str(link)]
    for path in visible.to_hide(hidden):
        # A folder such as /lib is mounted under each of its names, so a path is covered under each.
        for root in visible.readable():
            if path.is_relative_to(root.resolve()):
                alias = str(root / path.relative_to(root.resolve()))
                cover = ["--tmpfs", alias, "--remount-ro"] if path.is_dir() else ["--ro-bind", os.devnull]
                arguments += [*cover, alias]
    return arguments


def _kernel_files(root: str, job: Job) -> list[str]:
    sized = ["--size", str(job.limits.memory + 2**20)] if len(_program()) > 1 else []
    arguments = ["--proc", f"{root}/proc", "--remount-ro", f"{root}/proc", "--dev", f"{root}/dev"]
    for place, device in job.provisions.devices.items():
        arguments += ["--dev-bind", str(device), f"{root}{place}"]
    return [*arguments, *sized, "--tmpfs", f"{root}/dev/shm", "--remount-ro", f"{root}/dev"]


def _name_files(folder: Path) -> dict[str, Path]:
    """Files in which a program finds its user and its host, and none of this machine's."""
    texts = {
        "passwd": f"root:x:0:0::/:/bin/sh\n{USER}:x:{USER_ID}:{USER_ID}::/sandbox/scratch:/bin/sh\n",
        "group": f"root:x:0:\n{USER}:x:{USER_ID}:\n",
        "hosts": "127.0.0.1 localhost sandbox\n",
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    return {f"/etc/{name}": folder / name for name in texts}


def _binds(root: str, shown: Mapping[str, Path], writable: Collection[Path]) -> list[str]:
    arguments = []
    for place, path in shown.items():
        arguments += ["--bind" if path in writable else "--ro-bind", str(path), f"{root}{place}"]
    return arguments


def _image_files(root: Path, ours: Collection[str], place: str = "") -> Iterator[list[str]]:
    """All of an image but the places that are `ours`.

    A folder on the way to one of those is rebuilt entry by entry. So nothing is ever mounted on a path
    that the image supplies, where one of its links could lead anywhere.
    """
    for entry in sorted(Path(f"{root}{place}").iterdir()):
        inner = f"{place}/{entry.name}"
        if inner in ours:
            continue
        if any(taken.startswith(f"{inner}/") for taken in ours):
            if not entry.is_symlink() and entry.is_dir():
                yield from _image_files(root, ours, inner)
        elif entry.is_symlink():
            yield ["--symlink", os.readlink(entry), f"{IMAGE_ROOT}{inner}"]
        else:
            yield ["--ro-bind", str(entry), f"{IMAGE_ROOT}{inner}"]


def _carry_tmp(image: Image, scratch: Path) -> None:
    """The scratch folder covers /tmp, so an image that works there gets a copy of what it keeps there."""
    own = image.root / "tmp"
    if Path(image.starts_in).is_relative_to("/tmp") and not own.is_symlink() and own.is_dir():
        shutil.copytree(own, scratch, symlinks=True, dirs_exist_ok=True)


def _image_root(image: Image, job: Job, shown: Mapping[str, Path], writable: Collection[Path]) -> list[str]:
    """The supervisor needs our Python, so it stays outside this folder, and the program enters it."""
    if Path(CPU_FACTS).is_dir():
        shown = {**shown, CPU_FACTS: Path(CPU_FACTS)}
    mounts = list(islice(_image_files(image.root, {*shown, "/proc", "/dev"}), MOST_IMAGE_MOUNTS + 1))
    if len(mounts) > MOST_IMAGE_MOUNTS:
        raise ImageError(f"The image has over {MOST_IMAGE_MOUNTS:,} entries in / and /etc. Use subfolders.")
    return [
        *("--cap-add", "CAP_SYS_CHROOT", "--dir", IMAGE_ROOT),
        *chain.from_iterable(mounts),
        *_kernel_files(IMAGE_ROOT, job),
        *_binds(IMAGE_ROOT, shown, writable),
    ]


def _mount_points(job: Job) -> dict[str, Path]:
    """They are made here, since the folders around them are read-only in the sandbox."""
    for name, path in job.provisions.lent.items():
        point = job.folder / name
        point.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            point.mkdir()
        else:
            point.touch()
    return {f"/sandbox/{name}": path for name, path in job.provisions.lent.items()}


@contextmanager
def launch(job: Job) -> Iterator[Launch]:
    lent = _mount_points(job)
    given = {**places(job), "supervisor": SUPERVISOR}
    given |= {variable: Path(address) for variable, address in job.sockets.items()}
    seen = {name: f"/sandbox/{name}" for name in given}
    writable = [given[name] for name in WRITABLE] + [*job.also_writable]
    tmp = {"/tmp": given["scratch"]}
    shown = {seen[name]: path for name, path in given.items()} | _name_files(job.folder) | {**job.also_shown}
    shown |= lent
    ports = {variable: number for number, variable in enumerate(job.provisions.ports, FIRST_PORT)}
    seen |= {
        variable: port.address.format(port=ports[variable]) for variable, port in job.provisions.ports.items()
    }
    arguments = [*_namespaces(), "--as-pid-1", *_kernel_files("", job)]
    settings = {"shared_memory": "/dev/shm", "own_namespace": True, "ports": ports}
    if isinstance(job.runtime, Image):
        _carry_tmp(job.runtime, given["scratch"])
        arguments += _image_root(job.runtime, job, tmp | shown, writable)
        settings |= {"root": IMAGE_ROOT, "shared_memory": f"{IMAGE_ROOT}/dev/shm"}
    else:
        # Before the host's files, since the interpreter may itself be under /tmp.
        arguments += _binds("", tmp, writable)
    arguments += [*_host_files(job.hidden), *_binds("", shown, writable)]
    yield Launch([*arguments, "--remount-ro", "/", "--chdir", "/"], seen, settings)


def around_tool(shown: Mapping[str, Path], writable: Collection[Path]) -> list[str]:
    """What to put before a tool of ours that works on a stranger's files, so that it can write no others."""
    arguments = [*_namespaces(), "--die-with-parent", "--proc", "/proc", "--dev", "/dev"]
    return [*arguments, *_host_files(()), *_binds("", shown, writable), "--remount-ro", "/", "--chdir", "/"]
