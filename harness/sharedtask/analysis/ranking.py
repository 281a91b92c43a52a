"""Ranks, and what the matrix says of them: each run's range, and its letters."""

from collections.abc import Sequence

import numpy as np

from sharedtask.analysis.model import Row, Table
from sharedtask.errors import count
from sharedtask.model.records import Measure
from sharedtask.stats.letters import group_letters
from sharedtask.stats.randomised import Values
from sharedtask.stats.rank_ranges import rank_ranges

# Beyond this, a run's letters run to hundreds, and finding them takes longer than the tests.
MOST_RUNS_WITH_LETTERS = 500


def standing(score: float | None, higher_is_better: bool) -> float:
    """Lower is better. Scores that differ by rounding alone are equal."""
    if score is None:
        return float("inf")
    return round(-score if higher_is_better else score, 12)


def ranks_of(standings: Sequence[float]) -> list[int]:
    """For standings in their order. Equal ones share the best of their places."""
    ranks: list[int] = []
    for place, found in enumerate(standings):
        ranks.append(ranks[-1] if place and found == standings[place - 1] else place + 1)
    return ranks


def rank(rows: Sequence[Row], measure: Measure) -> list[Row]:
    standings = {row: standing(row.mean(measure.name), measure.higher_is_better) for row in rows}
    ordered = sorted(rows, key=lambda row: (standings[row], row.name))
    for row, found in zip(ordered, ranks_of([standings[row] for row in ordered]), strict=True):
        row.rank = found
    return ordered


def why_no_ranges(table: Table) -> str | None:
    measure = table.official
    if measure.descriptive:
        return f"{measure.name} describes a run, and no value of it is the best"
    if measure.name in table.untested and measure.is_function:
        return table.untested[measure.name]
    if measure.name in table.untested:
        return f"there are no scores of {measure.name} for each {table.scoring.unit[0]}"
    if not measure.tested:
        return f"{measure.name} has one value for a whole run, so nothing shows how much it varies"
    scored = [row for row in table.ranked[:1] if row.mean(measure.name) is not None]
    if not scored:
        return f"{measure.name} is undefined for every run"
    if table.units < 2:
        return f"there is only {count(table.units, *table.scoring.unit)}"
    if table.scoring.table.family == "reference":
        return f"runs are tested only against the reference{'' if table.reference else ', and there is none'}"
    return None


def in_order(ranks: Sequence[int | None]) -> Values:
    """True at [i, j] where row i has the better rank."""
    return np.asarray(np.less.outer(np.array(ranks), np.array(ranks)))


def shown_ahead(table: Table, alpha: float) -> Values:
    """True at [i, j] where ranked row i is shown to beat row j: the test and the scores both favour it."""
    ordered = in_order([row.rank for row in table.ranked])
    matrix = table.matrices.get(table.official.name)
    return ordered & matrix.favours(table.official, alpha) if matrix else np.zeros_like(ordered)


def add_ranges(table: Table) -> None:
    ahead = shown_ahead(table, table.method.alpha)
    for row, found in zip(table.ranked, rank_ranges(ahead), strict=True):
        row.rank_range = found
    if matrix := table.matrices.get(table.official.name):
        contrary = matrix.favours(table.official, table.method.alpha) & ~ahead
        table.contrary = [(winner, other) for winner, other in np.argwhere(contrary).tolist()]


def add_letters(table: Table) -> None:
    if len(table.ranked) > MOST_RUNS_WITH_LETTERS:
        return
    for name, p in table.pairs.items():
        # A run that has no test at all costs the others no letters.
        tested = np.flatnonzero(np.count_nonzero(~np.isnan(p), axis=1) > min(len(p) - 1, 1))
        among = p[np.ix_(tested, tested)]
        for place, own, line in zip(tested, group_letters(among >= table.method.alpha), among, strict=True):
            if not np.isnan(line).any():
                table.ranked[place].groups[name] = own
