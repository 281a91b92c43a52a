"""The CPUs of a sandbox."""

import math
import threading
from contextlib import AbstractContextManager

from sharedtask.sandbox.backends import usable_cpus
from sharedtask.sandbox.reserving import reserving


def cpus_needed(cores: float) -> int:
    return min(math.ceil(cores), len(usable_cpus()))


def reserved(cores: float, stop: threading.Event) -> AbstractContextManager[list[int]]:
    return reserving("CPU", usable_cpus(), cpus_needed(cores), stop)
