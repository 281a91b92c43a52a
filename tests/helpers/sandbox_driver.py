"""Runs one job and prints how it ended. A process of its own can be another user, or be killed."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from sharedtask.sandbox import backends, landlock
from sharedtask.sandbox.job import Job, Limits

order = json.loads(sys.argv[1])
if order["backend"] == "old-landlock":
    order["backend"], landlock.abi = "landlock", lambda: 1
hidden = [Path(path) for path in order["hidden"]]
job = Job(
    order["command"],
    Path(order["folder"]),
    Limits(**order["limits"]),
    backends.usable_cpus()[: order["cpus"]],
    hidden,
)
print(
    json.dumps(
        asdict(backends.run(order["backend"], job)),
        default=lambda logs: logs[-2000:].decode(errors="replace"),
    )
)
