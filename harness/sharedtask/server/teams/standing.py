"""Where a team stands: in each table its rank, the run that counts, and what is left of its limits."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from django.utils import timezone

from sharedtask.analysis.model import Row
from sharedtask.errors import SharedTaskError
from sharedtask.phases.limits import Allowance
from sharedtask.phases.parts import steps_of
from sharedtask.phases.schedule import PhaseTable
from sharedtask.server.leaderboards import boards
from sharedtask.server.live import schedule
from sharedtask.server.models import Team
from sharedtask.server.submissions.allowance import Caps, Usage
from sharedtask.server.submissions.runs import TeamRun


@dataclass(frozen=True)
class Standing:
    tables: dict[PhaseTable, Allowance]
    caps: Caps


def standing(team: Team) -> Standing:
    usage, tables = Usage(team, timezone.now()), list(schedule().tables.values())
    return Standing(
        tables={table: usage.allowance(table) for table in tables},
        caps=usage.caps(schedule().site.limits),
    )


@dataclass(frozen=True)
class Counted:
    run: str
    why: str
    rank: int | None
    """None where there is no leaderboard."""
    ranked: int


def _why(table: PhaseTable, row: Row) -> str:
    steps = steps_of(table.terms)
    if row.primary and "primary" in steps:
        return "you named it your primary run"
    if "best" not in steps:
        return "it is your latest"
    on_share = table.terms.share < 1 and not (table.released and table.phase.counts == "best")
    return "it is your best on the public share" if on_share else "it is your best"


def _lacks_a_change(table: PhaseTable, team: Team, rows: Sequence[Row], own: Sequence[TeamRun]) -> bool:
    """A long leaderboard follows a few seconds after the team's act, and must not contradict it meanwhile."""
    name = team.name.casefold()
    listed = {(row.name, row.primary) for row in rows if row.run and (row.run.team or "").casefold() == name}
    return listed != {(run.name, run.primary) for run in own if not run.withdrawn} and boards.is_behind(table)


def counted_run(table: PhaseTable, team: Team, own: Sequence[TeamRun]) -> Counted | None:
    # Which run is best is itself a score.
    if "best" in steps_of(table.terms) and not table.terms.shows_own_scores:
        return None
    with suppress(SharedTaskError):
        board = boards.latest_board(table)
        if board.model and (row := board.row_of(team)):
            if _lacks_a_change(table, team, board.model.submitted, own):
                return None
            rank = None if table.terms.secrecy(timezone.now()) else row.rank
            return Counted(row.name, _why(table, row), rank, len(board.model.ranked))
    return None
