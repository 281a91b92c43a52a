import json
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

from sharedtask.files import PACKAGE
from sharedtask.sandbox import backends
from sharedtask.sandbox.job import JobEnding, Limits
from support import ROOT, lacking, write

NOBODY = 65534
ROOMY = {
    "wall_seconds": 60,
    "cpu_seconds": 60,
    "memory": 10**9,
    "processes": 200,
    "output": 10**8,
    "scratch": 10**8,
    "logs": 10**8,
}
PRELUDE = """import os, signal, socket, subprocess, sys, time
OUT, TMP = os.environ['SHAREDTASK_OUTPUT'], os.environ['TMPDIR']
"""


@pytest.fixture(scope="session")
def public_copy():
    """The sandbox's code where any user can read it."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        for name in ("psutil", "platformdirs"):
            shutil.copytree(Path(pytest.importorskip(name).__file__).parent, Path(folder, name))
        shutil.copytree(PACKAGE, Path(folder, "sharedtask"))
        yield Path(shutil.copy(ROOT / "tests" / "helpers" / "sandbox_driver.py", folder))


@dataclass
class Box:
    backend: str
    driver: Path
    python: str
    identity: dict
    folder: Path
    """The user's own, outside every sandbox."""

    def own(self, *paths):
        for path in paths if self.identity else ():
            os.chown(path, NOBODY, NOBODY)

    def file(self, name, text="secret"):
        path = write(self.folder / name, text)
        self.own(path, path.parent)
        return path

    def spawn(self, *command, **options):
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "ORGANISERS_TOKEN": "secret"}
        return subprocess.Popen(command, cwd=self.folder, env=environment, **self.identity, **options)

    def start(self, code, backend=None, hidden=(), command=("python", "-S", "main.py"), cpus=1, **limits):
        case = Path(tempfile.mkdtemp(dir=self.folder))
        files = [
            write(case / "program/main.py", PRELUDE + textwrap.dedent(code)),
            write(case / "input/data", "public"),
        ]
        (case / "program/link").symlink_to(self.folder / "truth")
        self.own(case, *files, *(file.parent for file in files))
        self.limits, self.case = Limits(**ROOMY | limits), case
        order = {"backend": backend or self.backend, "command": command, "folder": str(case), "cpus": cpus}
        order |= {"limits": ROOMY | limits, "hidden": list(map(str, hidden))}
        return self.spawn(self.python, self.driver, json.dumps(order), stdout=subprocess.PIPE)

    def run(self, code, **options):
        return JobEnding(**json.loads(self.start(code, **options).communicate()[0]))


@pytest.fixture(
    params=[f"{b} {u}" for b in ("bubblewrap", "landlock") for u in ("root", "user")] + ["old-landlock user"]
)
def box(request, public_copy):
    """Each back end as each user. `old-landlock` uses only what Linux 5.13 offers."""
    backend, user = request.param.split()
    if reason := backends.obstacle(backend.removeprefix("old-")):
        lacking(f"{backend} does not work here: {reason}")
    if user == "root" and os.geteuid():
        lacking("the tests do not run as root")
    identity = (
        {"user": NOBODY, "group": NOBODY, "extra_groups": []} if user == "user" and not os.geteuid() else {}
    )
    with tempfile.TemporaryDirectory() as folder:
        found = Box(
            backend, public_copy, "/usr/bin/python3" if identity else sys.executable, identity, Path(folder)
        )
        found.own(folder)
        yield found
