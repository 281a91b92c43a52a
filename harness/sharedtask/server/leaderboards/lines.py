"""What a leaderboard's page adds to its table: entries, times, moves, and the best score over time."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from sharedtask.analysis.model import Row, Table
from sharedtask.model.records import TrackResults
from sharedtask.phases.counting import Step, with_preferences
from sharedtask.phases.parts import DECIMALS, values_on
from sharedtask.render import notes
from sharedtask.render.grids import lay_out
from sharedtask.render.layout import Cell, Grid
from sharedtask.stats.measured import units_of

# The part of the plot's height that the scores use, in percent from its top.
HIGHEST, LOWEST = 12, 88


@dataclass(frozen=True)
class Line:
    row: Row
    name: Cell
    figures: list[Cell]
    entries: int | None
    move: int | None
    """How many places the team stands above its rank on the public share."""

    @property
    def run_label(self) -> str:
        """A team that was renamed has its first name in its runs' names."""
        run = self.row.run
        renamed = run and run.receipt and self.row.team != run.team
        return run.submission if run and renamed else self.row.name


def _team(row: Row) -> tuple[str, bool]:
    return (row.team or "").casefold(), row.is_late


def public_ranks(results: TrackResults) -> dict[str, int]:
    """Each team's rank as the leaderboard had it at the end, from a released table."""
    official = results.scoring.measures[0]
    entries = [
        e for e in results.entries if e.scores and e.is_scored and not e.withdrawn and e.run.role == "ranked"
    ]
    if results.units is None or not entries or not entries[0].scores:
        return {}
    public = set(units_of(official, entries[0].scores)) - set(results.units)
    shown = results.scoring.shown
    if not shown or shown.chosen_by_these_scores:
        steps: list[Step] = ["best"] if shown else ["primary", "best"]
        entries = with_preferences(entries, steps, official, public)
    values = {
        (entry.run.team or "").casefold() if entry.preference == 0 else entry.run.name: value
        for entry in entries
        if entry.scores and not entry.preference
        if (value := values_on(results.scoring, entry.scores, public)[official.name]) is not None
    }
    order = sorted(values.values(), reverse=official.higher_is_better)
    first_place = {value: place for place, value in reversed(list(enumerate(order, 1)))}
    return {team: first_place[value] for team, value in values.items()}


def lines_of(table: Table, grid: Grid, earlier_ranks: dict[str, int]) -> list[Line]:
    entries = Counter(map(_team, table.submitted))
    lines = []
    for row, cells in zip(table.rows, grid.rows, strict=True):
        of_team = bool(row.run and row.run.is_submission and row.team)
        before = earlier_ranks.get(_team(row)[0]) if of_team else None
        lines.append(
            Line(
                row,
                name=cells[grid.left - 1],
                figures=list(cells[grid.left :]),
                entries=entries[_team(row)] if of_team else None,
                move=before - row.rank if before and row.rank else None,
            )
        )
    return lines


@dataclass(frozen=True)
class Record:
    """A run that was the best when it came. Its place in the plot is in percent."""

    team: str
    value: float
    sent: datetime
    x: float
    y: float


def records_of(table: Table) -> list[Record]:
    official = table.official
    # Where other scores chose each team's run, one that does not count must not stand as the best.
    shown = table.scoring.shown
    rows = table.submitted if shown is None or shown.chosen_by_these_scores else table.ranked
    sign = 1 if official.higher_is_better else -1
    scored = [
        (row.run.created, round(value, DECIMALS), row)
        for row in rows
        if row.run and row.sent and (value := row.mean(official.name)) is not None
    ]
    scored.sort(key=lambda each: each[0])
    best: list[tuple[datetime, float, Row]] = []
    for created, value, row in scored:
        if not best or sign * value > sign * best[-1][1]:
            best.append((datetime.fromisoformat(created), value, row))
    if len(best) < 2:
        return []
    start, span = best[0][0], datetime.fromisoformat(scored[-1][0]) - best[0][0]
    first, last = best[0][1], best[-1][1]
    return [
        Record(
            row.team or row.name,
            value,
            sent,
            x=round(2 + 94 * ((sent - start) / span if span else 0), 1),
            y=round(LOWEST - (LOWEST - HIGHEST) * (value - first) / (last - first), 1),
        )
        for sent, value, row in best
    ]


def board_values(table: Table, earlier_ranks: dict[str, int]) -> dict[str, object]:
    """For the template of a leaderboard."""
    document = lay_out(table)
    said = {
        notes.provenance(table)[0],
        *notes.selection(table),
        *(note.text for note in notes.legend(table, table.rows)),
    }
    # What names a mark, a stand-in or a share is not folded away with the method.
    shown = [note.text for note in document.notes if note.text in said]
    return {
        "document": document,
        "lines": lines_of(table, document.grids[0], earlier_ranks),
        "label": f"Leaderboard of {table.title}" + (f", {table.view.freeze}" if table.view.freeze else ""),
        "ranged": any(row.rank_range for row in table.ranked),
        "shown_notes": shown,
        "folded_notes": [note.text for note in document.notes if note.text not in shown],
        "records": records_of(table),
        "measure": table.official.name,
        "latest": max(filter(None, (row.sent for row in table.submitted)), default=None),
    }
