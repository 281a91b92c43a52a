"""Whose a run file is: by its name and the organiser's list of teams."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sharedtask.errors import quote
from sharedtask.intake.admission import checked_name
from sharedtask.model.run_names import RunName, take
from sharedtask.reading.problems import Problem
from sharedtask.reading.tables import TableFile
from sharedtask.reading.text import normal, reading


@dataclass(frozen=True)
class TeamsInNames:
    """Each file's name gives its team and id. These help where a name leaves the team unclear."""

    team: str | None = None
    known: Sequence[str] = ()

    def read(self, name: RunName) -> tuple[str | None, str, list[Problem]]:
        """The team, the id, and any doubts."""
        team, submission = take(name.rest, [normal(self.team)] if self.team else [])
        if not team:
            team, submission = take(name.rest, self.known)
        structured = name.claimed or name.method
        if not team and structured and name.rest.count("_") == 1 and not name.rest.startswith("_"):
            team, submission = name.rest.split("_")
        doubts = []
        if self.team and team and team.casefold() != normal(self.team).casefold():
            message = f"the name says team {quote(team)}, so it does not go to team {quote(self.team)}."
            doubts.append(Problem("warning", None, message))
        elif structured and not (team or self.team):
            message = (
                f"{quote(name.rest)} does not show where the team ends and the id starts, "
                "so the run has no team. Name it TEAM_ID with no other '_'."
            )
            doubts.append(Problem("warning", None, message, remedy="team"))
        team = team or self.team
        return checked_name("team", team) if team else None, submission, doubts


def read_teams(path: Path | None) -> dict[str, str]:
    """Each team as it is written in file names, and the name to show for it."""
    teams: dict[str, tuple[str, str]] = {}
    if path:
        with reading(path) as problems:
            table = TableFile(path, ["team"], problems)
            shown = next((column for column in ("name", "display_name") if table.has(column)), "team")
            for line, (team, name) in table.rows("team", shown):
                team, name = normal(team), normal(name)
                if not team:
                    problems.error("the row has no team.", line, "team")
                elif teams.setdefault(team.casefold(), (team, name or team)) != (team, name or team):
                    problems.error(
                        f"team {quote(team)} is listed twice, differently. Keep one row.", line, "twice"
                    )
    return dict(teams.values())
