"""What a case costs beyond its program: staging, the sandbox, the services' sockets and cleaning up."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.timing import Row, in_turn, seconds

from sharedtask.environment import open_campaign
from sharedtask.execution.cases import CaseJob, run_case
from sharedtask.model.programs import Program
from sharedtask.sandbox import backends


def rows() -> Iterator[Row]:
    (folder := Path("program")).mkdir()
    (folder / "program.toml").write_text('command = ["python", "main.py"]')
    (folder / "main.py").write_text(
        "import os\nopen(os.environ['SHAREDTASK_OUTPUT'] + '/answer.txt', 'w').write('1')"
    )
    campaign = open_campaign()
    track = campaign.track(campaign.task("1A"), "digits", None)
    environment = {**os.environ, "SHAREDTASK_OUTPUT": "."}
    bare = partial(subprocess.run, [sys.executable, folder / "main.py"], env=environment, check=True)

    def case(backend: str) -> None:
        job = CaseJob(
            program=Program.load(folder),
            case="all",
            repeat=0,
            size=None,
            backend=backend,
            trusted=False,
            may_install=False,
            store=campaign.runs,
        )
        assert (
            run_case(
                track, job, lambda *request: ({}, b""), lambda cpus: None, threading.Event()
            ).record.outcome
            == "ok"
        )

    for backend in ("bubblewrap", "landlock"):
        if reason := backends.obstacle(backend):
            print(f"Left out: {backend}, since {reason}.", file=sys.stderr)
            continue
        ours, peer = in_turn(21, partial(seconds, partial(case, backend)), partial(seconds, bare))
        yield Row(f"A case in {backend}", ours * 1000, "a bare subprocess", peer * 1000, "ms")
