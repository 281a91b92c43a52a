"""What was found in run files, as text."""

from collections.abc import Sequence
from pathlib import Path

from sharedtask.errors import printable
from sharedtask.files import safe_name
from sharedtask.intake.checking import Checked


def report_lines(checked: Checked, file: str, in_full: bool = False) -> list[str]:
    problems = checked.all_problems if in_full else checked.problems
    return [*(problem.located(file) for problem in problems), printable(f"{file}: {checked.summary}")]


def write_feedback(files: Sequence[Checked], folder: Path) -> None:
    """One report for each team, which names only that team's files."""
    reports: dict[str, tuple[str, list[str]]] = {}
    for checked in files:
        team = checked.route.team
        # safe_name never gives a '@', so no team can have this file.
        name = safe_name(team) if team else "@no-team"
        heading = f"Run files of team {team}" if team else "Run files whose names give no team"
        lines = reports.setdefault(name.casefold(), (name, [heading]))[1]
        lines += ["", *report_lines(checked, checked.route.incoming.name, in_full=True)]
    folder.mkdir(parents=True, exist_ok=True)
    for name, lines in reports.values():
        (folder / f"{name}.txt").write_bytes(("\n".join(lines) + "\n").encode())
