"""A program's own Python packages, installed before its sandbox starts."""

import json
import logging
import re
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from sharedtask.cache import cached_folder
from sharedtask.errors import SharedTaskError, some
from sharedtask.files import digest
from sharedtask.model.programs import Wheel

log = logging.getLogger(__name__)
REPORT, PINS = ".wheels.json", ".pins.txt"
CPU_BUILDS = (
    "PyPI has no CPU builds of PyTorch for Linux. The organiser allows them with "
    'indexes = ["https://download.pytorch.org/whl/cpu"] in the spec\'s [environment].'
)
_WHEELS = TypeAdapter(list[Wheel])


def merged(tasks: Sequence[str], own: Sequence[str]) -> list[str]:
    """The task's requirements and the program's. Where both name a package, the program's counts."""
    if not tasks:
        return list(own)
    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name

    named = {canonicalize_name(Requirement(written).name) for written in own}
    return [*(each for each in tasks if canonicalize_name(Requirement(each).name) not in named), *own]


def _pip_install(folder: Path, arguments: Sequence[str], may_build: bool = False) -> None:
    pip = [sys.executable, "-I", "-m", "pip", "install", "--quiet"]
    pip += ["--prefer-binary"] if may_build else ["--only-binary", ":all:"]
    # In an empty folder, pip cannot take a requirement for the name of a local file.
    done = subprocess.run(
        [*pip, "--target", ".", "--report", REPORT, *arguments],
        cwd=folder,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        how = "" if may_build else " from wheels"
        advice = CPU_BUILDS if re.search(r"distribution found for \S+\+cpu", done.stderr) else ""
        raise SharedTaskError(
            f"The program's packages cannot be installed{how}:\n{done.stderr[-1500:]}{advice}"
        )
    wheels = [
        Wheel(
            name=each["metadata"]["name"],
            version=each["metadata"]["version"],
            sha256=each["download_info"]["archive_info"].get("hashes", {}).get("sha256"),
        )
        for each in json.loads((folder / REPORT).read_bytes())["install"]
    ]
    # Programs can read this folder, and pip's own report has the address of the organiser's index.
    (folder / REPORT).write_bytes(_WHEELS.dump_json(sorted(wheels, key=lambda wheel: wheel.name)))


def _cached(
    requirements: Sequence[str],
    may_install: bool,
    install: Callable[[Path], None],
    indexes: Sequence[str] = (),
) -> Path:
    def build(folder: Path) -> None:
        names = some((written.partition(" --hash")[0] for written in requirements), 20)
        if not may_install:
            raise SharedTaskError(f"The program needs more packages: {names}.", remedy="install")
        log.info("Installing %s", names)
        install(folder)

    key = digest(sorted(requirements), sys.version, sysconfig.get_platform(), REPORT, *indexes)
    return cached_folder("packages", key, build)


def _from(indexes: Sequence[str]) -> list[str]:
    return [f"--extra-index-url={index}" for index in indexes]


def installed(requirements: Sequence[str], may_install: bool, indexes: Sequence[str] = ()) -> Path | None:
    """The folder that holds these packages. Wheels only, so none of their code runs outside the sandbox."""
    if not requirements:
        return None
    arguments = [*_from(indexes), "--", *requirements]
    return _cached(requirements, may_install, lambda folder: _pip_install(folder, arguments), indexes)


def installed_for_organiser(requirements: Sequence[str], indexes: Sequence[str] = ()) -> Path | None:
    """For a scorer or an ingestion program. The organiser named these, so one with no wheel is built."""
    if not requirements:
        return None
    arguments = [*_from(indexes), "--", *requirements]
    return _cached(requirements, True, lambda folder: _pip_install(folder, arguments, True), indexes)


def wheels_in(folder: Path | None) -> list[Wheel]:
    return _WHEELS.validate_json((folder / REPORT).read_bytes()) if folder else []


def installed_again(
    wheels: Sequence[Wheel], requirements: Sequence[str], may_install: bool, indexes: Sequence[str] = ()
) -> Path | None:
    """The folder that holds exactly the wheels that these requirements once led to."""
    with suppress(SharedTaskError):
        if wheels_in(folder := installed(requirements, may_install=False, indexes=indexes)) == list(wheels):
            return folder
    lines = [f"{wheel.name}=={wheel.version}" for wheel in wheels]
    # pip takes hashes for all or for none, and an index may have given another kind of hash.
    if all(wheel.sha256 for wheel in wheels):
        lines = [f"{line} --hash=sha256:{wheel.sha256}" for line, wheel in zip(lines, wheels, strict=True)]

    def install(folder: Path) -> None:
        (folder / PINS).write_text("\n".join(lines), encoding="utf-8")
        _pip_install(folder, [*_from(indexes), "--no-deps", "--requirement", PINS])

    return _cached(lines, may_install, install)
