"""Timings of calls and of whole processes, and the rows that report them."""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

SCRIPTS = Path(__file__).resolve().parent / "scripts"


@dataclass(frozen=True)
class Row:
    work: str
    ours: float
    beside: str = ""
    peer: float | None = None
    unit: str = "s"

    def __str__(self) -> str:
        def figure(value: float) -> str:
            return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"

        peer = (f"{figure(self.peer)} {self.unit}", figure(self.ours / self.peer)) if self.peer else ("", "")
        cells = [self.work, f"{figure(self.ours)} {self.unit}", self.beside, *peer]
        return f"| {' | '.join(cells)} |"


@dataclass(frozen=True)
class Process:
    seconds: float
    megabytes: float
    output: str


def process(*command: object) -> Process:
    launcher = [sys.executable, "-S", SCRIPTS / "measured.py"]
    done = subprocess.run([*launcher, *map(str, command)], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    seconds, megabytes = map(float, done.stderr.splitlines()[-1].split())
    return Process(seconds, megabytes, done.stdout)


def sharedtask(*arguments: object) -> Process:
    return process(Path(sys.executable).with_name("sharedtask"), *arguments)


def script(name: str, *arguments: object) -> Process:
    return process(sys.executable, SCRIPTS / f"{name}.py", *arguments)


def seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def in_turn(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """Each one's median. They take turns, so that a machine's drift falls on all alike."""
    found = [[measure() for measure in measures] for _ in range(rounds)]
    return [median(column) for column in zip(*found, strict=True)]


def remove(*folders: str) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def growth(what: str, small: Process, large: Process) -> list[Row]:
    return [
        Row(f"Ten times the {what}: time", large.seconds, "a tenth of them", small.seconds),
        Row(f"Ten times the {what}: memory", large.megabytes, "a tenth of them", small.megabytes, "MB"),
    ]
