"""From how a program ended to an outcome."""

import signal

from sharedtask.model.records import Outcome
from sharedtask.sandbox.job import JobEnding, Limits

BREACHES = {
    "wall_seconds": (Outcome.TIMEOUT, "wall time"),
    "cpu_seconds": (Outcome.TIMEOUT, "CPU time"),
    "memory": (Outcome.OUT_OF_MEMORY, "memory"),
    "processes": (Outcome.OVER_BUDGET, "processes and threads"),
    "output": (Outcome.OUTPUT_TOO_LARGE, "the output folder"),
    "scratch": (Outcome.OUTPUT_TOO_LARGE, "the scratch folder"),
    "logs": (Outcome.OUTPUT_TOO_LARGE, "stdout and stderr"),
}


def _amount(name: str, value: float) -> str:
    if name.endswith("seconds"):
        return f"{round(value, 2):,g} s"
    return f"{value:,.0f}" if name == "processes" else f"{round(value / 1e6, 3):,g} MB"


def verdict(ending: JobEnding, limits: Limits) -> tuple[Outcome, str]:
    if name := ending.breach:
        outcome, what = BREACHES[name]
        if ending.used == float("inf"):
            return outcome, f"{what} holds too many files, or a folder that cannot be measured."
        limit, used = _amount(name, getattr(limits, name)), _amount(name, ending.used)
        return outcome, f"The limit on {what} is {limit}, and the program reached {used}."
    if ending.exit_code is None:
        return Outcome.CRASHED, "The sandbox ended without a report."
    if ending.exit_code < 0:
        return Outcome.CRASHED, f"The program was ended by a signal: {signal.strsignal(-ending.exit_code)}."
    if ending.exit_code:
        return Outcome.CRASHED, f"The program exited with status {ending.exit_code}."
    return Outcome.OK, ""
