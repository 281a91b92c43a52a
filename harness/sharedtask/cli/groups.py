"""Lets a command take one value, such as the campaign, in place of the flags that make it."""

import functools
import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class MadeBy:
    """In `Annotated`, gives the command this function's flags, and the parameter its result."""

    make: Callable[..., Any]


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer sees it, with each group's flags in the group's place."""
    flags: list[inspect.Parameter] = []
    makers = {}
    for name, parameter in inspect.signature(command).parameters.items():
        mark = getattr(parameter.annotation, "__metadata__", [None])[0]
        if isinstance(mark, MadeBy):
            makers[name] = mark.make
            flags += inspect.signature(mark.make).parameters.values()
        else:
            flags.append(parameter)

    @functools.wraps(command)
    def expanded(**given: Any) -> None:
        with ExitStack() as stack:
            for name, make in makers.items():
                made = make(**{flag: given.pop(flag) for flag in inspect.signature(make).parameters})
                given[name] = stack.enter_context(made) if isinstance(made, AbstractContextManager) else made
            command(**given)

    keywords = [flag.replace(kind=flag.KEYWORD_ONLY) for flag in flags]
    expanded.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    expanded.__annotations__ = {flag.name: flag.annotation for flag in flags}
    return expanded
