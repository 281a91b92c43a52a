"""`qa.submit`, as programs written for QuantumCLEF's platform call it."""

from collections.abc import Callable
from typing import Any

from sharedtask.participant import _ocean


def submit(obj: Any, func: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """The sample set of `func(obj, *args, **kwargs)`, solved and timed by the harness."""
    return _ocean.submit(obj, func.__name__, *args, **kwargs)
