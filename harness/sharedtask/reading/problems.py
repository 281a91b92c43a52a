"""What is wrong with a file: all of it in one pass, in line order."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from sharedtask.errors import SharedTaskError, printable

Severity = Literal["error", "warning"]
Level = Literal["error", "warning", "silent"]
SHOWN_FOR_EACH_CAUSE = 5
MOST_ERRORS = 10_000
_MORE = re.compile(r" \([0-9,]+ more like this\.\)$")
EMPTY = "the file is empty. Check that the run was written in full, and send it again."


@dataclass(frozen=True)
class Problem:
    severity: Severity
    line: int | None
    message: str
    remedy: str | None = None
    """Names the option that gets past this, for an adapter to word."""

    def located(self, file: str) -> str:
        place = file if self.line is None else f"{file}:{self.line}"
        return printable(f"{place}: {'warning: ' if self.severity == 'warning' else ''}{self.message}")


class UnreadableError(SharedTaskError):
    """A fault that leaves nothing more to check in the file."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class Problems:
    """Collects the problems of one file. An error rejects the file, and a warning does not."""

    def __init__(self, levels: Mapping[str, Level] | None = None, stored: bool = False) -> None:
        self.stored = stored
        """The file was accepted earlier, perhaps before the organiser dropped some of its items."""
        self._levels = levels or {}
        self._found: dict[tuple[Severity, str], list[Problem]] = {}
        self._counts: Counter[tuple[Severity, str]] = Counter()
        self._errors = 0

    def error(self, message: str, line: int | None = None, cause: str = "") -> None:
        """Report an error. Of those with one `cause`, the first few are shown and the rest counted."""
        self._add(Problem("error", line or None, message), cause or message)
        self._errors += 1
        if self._errors == MOST_ERRORS:
            raise UnreadableError(f"checking stopped after {MOST_ERRORS:,} errors. Mend those first.", line)

    def warning(self, message: str, line: int | None = None, cause: str = "") -> None:
        self._add(Problem("warning", line or None, message), cause or message)

    def check(self, name: str, message: str, line: int | None = None) -> None:
        """Report what a named check found, at the level that the spec gives it, or else as a warning."""
        if name not in self._levels:
            self.warning(message, line, name)
        elif self._levels[name] == "error":
            self.error(f"{message} [{name}]", line, name)
        elif self._levels[name] == "warning":
            self.warning(f"{message} [{name}]", line, name)

    @property
    def failed(self) -> bool:
        return self._errors > 0

    def _add(self, problem: Problem, cause: str) -> None:
        group = (problem.severity, cause)
        self._counts[group] += 1
        if self._counts[group] <= MOST_ERRORS:
            self._found.setdefault(group, []).append(problem)

    def listed(self) -> list[Problem]:
        """The first few of each cause, in line order. The last of those says how many more there are."""
        found: list[Problem] = []
        for group, problems in self._found.items():
            *first, last = in_line_order(problems)[:SHOWN_FOR_EACH_CAUSE]
            if more := self._counts[group] - len(first) - 1:
                last = replace(last, message=f"{last.message} ({more:,} more like this.)")
            found += [*first, last]
        return in_line_order(found)

    def unlisted(self) -> list[Problem]:
        """Those that `listed` only counts."""
        groups = (in_line_order(problems) for problems in self._found.values())
        return [problem for problems in groups for problem in problems[SHOWN_FOR_EACH_CAUSE:]]

    def raise_errors(self, file: object) -> None:
        """For the organiser's own files, where any error ends the command."""
        if self.failed:
            errors = [problem for problem in self.listed() if problem.severity == "error"]
            raise SharedTaskError("\n".join(problem.located(str(file)) for problem in errors))


def in_line_order(problems: Iterable[Problem]) -> list[Problem]:
    """Those of the whole file come first."""
    return sorted(problems, key=lambda problem: problem.line or 0)


def in_full(listed: Sequence[Problem], unlisted: Sequence[Problem]) -> list[Problem]:
    """Every error by itself, or else every warning. Thousands of warnings would bury the errors."""
    severity = "error" if any(problem.severity == "error" for problem in listed) else "warning"
    further = [problem for problem in unlisted if problem.severity == severity]
    if not further:
        return list(listed)
    uncounted = [
        replace(problem, message=_MORE.sub("", problem.message)) if problem.severity == severity else problem
        for problem in listed
    ]
    return in_line_order([*uncounted, *further])
