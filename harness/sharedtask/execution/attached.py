"""Runs a participant's own command with the terminal attached, and with no sandbox or budget."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from sharedtask.errors import SharedTaskError, quote


@contextmanager
def _leaving_interrupts_to_the_command() -> Iterator[None]:
    """In a debugger or a notebook server, Ctrl-C does not mean the end."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)


def case_variables(staged: Path, output: Path, python_path: Sequence[str]) -> dict[str, str]:
    """What a command needs on top of the user's own environment."""
    return {
        "SHAREDTASK_INPUT": str(staged / "input"),
        "SHAREDTASK_OUTPUT": str(output),
        "PYTHONPATH": os.pathsep.join([str(staged / "site"), *filter(None, python_path)]),
    }


def run_attached(command: Sequence[str], folder: Path, environment: Mapping[str, str]) -> int:
    """The command's exit status. Our interpreter's folder is searched after the user's own."""
    path = os.pathsep.join(filter(None, (environment.get("PATH"), str(Path(sys.executable).parent))))
    try:
        process = subprocess.Popen(command, cwd=folder, env={**environment, "PATH": path})
    except OSError as error:
        raise SharedTaskError(f"{quote(command[0])} cannot be started: {error.strerror}.") from None
    try:
        with _leaving_interrupts_to_the_command():
            return process.wait()
    finally:
        if process.poll() is None:
            process.terminate()
            process.wait()
