"""Runs a job under our supervisor, inside whatever a back end sets up."""

import marshal
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from sharedtask.sandbox import cgroup, seccomp, syscalls
from sharedtask.sandbox.job import Job, JobEnding, Launch, environment, program_bytes
from sharedtask.sandbox.logs import Logs

START = "import sys; sys.path.append(sys.argv[1]); from supervisor.main import main; main(int(sys.argv[2]))"
# How long a supervisor may overrun the wall time, or ignore a stop, before it is killed.
GRACE_SECONDS = 10


def supervise(job: Job, launch: Launch, stop: threading.Event) -> JobEnding:
    """The supervisor ends the program as soon as our end of the line closes, however we die."""
    settings = {
        **launch.settings,
        "command": job.runtime.command(job.command),
        "working_folder": job.runtime.working_folder(job.command) or launch.places["program"],
        "environment": environment(job, launch.places),
        "places": dict(launch.places),
        "limits": asdict(job.limits),
        "program_bytes": program_bytes(job),
        "cpus": list(job.cpus),
        "filter": syscalls.common_filter(job.may_link),
        "compare_call": seccomp.number("kcmp"),
        "seccomp_call": seccomp.number("seccomp"),
    }
    line, far_end = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)

    def hang_up() -> None:
        with suppress(OSError):
            line.shutdown(socket.SHUT_WR)

    with cgroup.limited(job.limits) as group, line, far_end:
        supervisor = [sys.executable, "-I", "-S", "-c", START, str(Path(launch.places["supervisor"]).parent)]
        with subprocess.Popen(
            [*(group.prefix() if group else []), *launch.prefix, *supervisor, str(far_end.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={},
            pass_fds=[far_end.fileno(), *launch.descriptors],
            start_new_session=True,
        ) as process:
            far_end.close()
            logs = Logs([process.stdout, process.stderr], job.limits.logs, hang_up)
            report: dict[str, object] = {}
            try:
                line.settimeout(0.1)
                deadline = time.monotonic() + job.limits.wall_seconds + GRACE_SECONDS
                with suppress(ConnectionError):
                    line.send(marshal.dumps(settings))
                    while "exit_code" not in report and time.monotonic() < deadline:
                        if stop.is_set():
                            hang_up()
                        with suppress(TimeoutError):
                            message, listeners, _, _ = socket.recv_fds(line, 4096, 1)
                            if not message:
                                break
                            # Only the supervisor holds the other end.
                            if listeners:
                                os.set_inheritable(listeners[0], False)
                                port = job.provisions.ports[message.decode()]
                                port.serve(socket.socket(fileno=listeners[0]))
                            else:
                                report |= marshal.loads(message)
            finally:
                hang_up()
                _end(process, None if launch.prefix else report.pop("group", None), "exit_code" in report)
                report.pop("group", None)
            stdout, stderr = logs.finish()
        ending = JobEnding(**{"exit_code": None, **report}, stdout=stdout, stderr=stderr)  # type: ignore[arg-type]
        if group and not ending.breach and (name := group.breach()):
            return replace(ending, breach=name, used=getattr(job.limits, name))
    if logs.size > job.limits.logs and not ending.breach:
        return replace(ending, breach="logs", used=logs.size)
    return ending


def _end(process: "subprocess.Popen[bytes]", group: object, reported: bool) -> None:
    """Wait for the supervisor. If it was lost, do its work and kill the program's process group."""
    if not reported:
        if isinstance(group, int):
            with suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_SECONDS)
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
