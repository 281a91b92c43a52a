"""Where one run stands on its leaderboard."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from django.utils import timezone

from sharedtask.errors import SharedTaskError
from sharedtask.phases.schedule import PhaseTable
from sharedtask.server.leaderboards import boards
from sharedtask.server.models import Team


@dataclass(frozen=True)
class Place:
    rank: int
    ranked: int
    counts: bool
    """False where another of the team's runs is on the leaderboard."""


def place_of(table: PhaseTable, team: Team, run: str, scores: Mapping[str, float | None]) -> Place | None:
    if table.terms.secrecy(timezone.now()):
        return None
    with suppress(SharedTaskError):
        board = boards.latest_board(table)
        model, own = board.model, board.row_of(team)
        if not (model and own and own.rank and any(row.name == run for row in model.submitted)):
            return None
        if own.name == run:
            return Place(own.rank, len(model.ranked), counts=True)
        if (score := scores.get(model.official.name)) is not None:
            sign = 1 if model.official.higher_is_better else -1
            others = (row.mean(model.official.name) for row in model.ranked if row is not own)
            better = sum(other is not None and sign * other > sign * score for other in others)
            return Place(better + 1, len(model.ranked), counts=False)
    return None
