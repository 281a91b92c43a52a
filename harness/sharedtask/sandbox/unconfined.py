"""No isolation, for machines that offer none. The limits are still watched, through psutil."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import asdict

import psutil

from sharedtask.sandbox.job import Job, JobEnding, environment, places, program_bytes
from sharedtask.sandbox.logs import Logs
from sharedtask.sandbox.provisions import link_lent
from sharedtask.sandbox.supervisor.disk import folder_size, scratch_size

POLL_SECONDS = 0.05


def run_unconfined(job: Job, stop: threading.Event) -> JobEnding:
    link_lent(job.folder, job.provisions)
    seen = {name: str(path) for name, path in places(job).items()}
    seen |= {variable: port.open_here() for variable, port in job.provisions.ports.items()}
    # Windows starts no program without the first, and has no home folder without the second.
    windows = {"SYSTEMROOT": os.environ.get("SYSTEMROOT", ""), "USERPROFILE": seen["scratch"]}
    shipped_bytes = program_bytes(job)
    started = time.monotonic()
    try:
        process = subprocess.Popen(
            job.runtime.command(job.command),
            cwd=seen["program"],
            env={**environment(job, seen), **(windows if sys.platform == "win32" else {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except OSError as error:
        return JobEnding(127, stderr=f"cannot start {job.command[0]}: {error.strerror}\n".encode())
    logs = Logs([process.stdout, process.stderr], job.limits.logs, lambda: None)
    main, cpu, peak, breach = psutil.Process(process.pid), dict[psutil.Process, float](), 0, None
    try:
        while True:
            memory = threads = 0
            with suppress(psutil.Error):
                for member in (main, *main.children(recursive=True)):
                    with suppress(psutil.Error):
                        cpu[member] = sum(member.cpu_times()[:2])
                        memory, threads = memory + member.memory_info().rss, threads + member.num_threads()
            peak, running = max(peak, memory), process.poll() is None
            use = {
                "wall_seconds": time.monotonic() - started,
                "cpu_seconds": sum(cpu.values()),
                "memory": peak,
            }
            use |= {"processes": threads, "logs": logs.size}
            use["output"] = folder_size(seen["output"], job.limits.output)
            use["scratch"] = scratch_size(seen, shipped_bytes, job.limits.scratch)
            breach = next((name for name, limit in asdict(job.limits).items() if use[name] > limit), None)
            if breach or not running or stop.is_set():
                break
            with suppress(subprocess.TimeoutExpired):
                process.wait(POLL_SECONDS)
    finally:
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        for member in (main, *cpu):
            with suppress(psutil.Error):
                member.kill()
        with process:
            stdout, stderr = logs.finish()
    if not breach and logs.size > job.limits.logs:
        breach, use["logs"] = "logs", logs.size
    used = use[breach] if breach else 0
    return JobEnding(
        process.returncode, use["wall_seconds"], use["cpu_seconds"], peak, breach, used, stdout, stderr
    )
