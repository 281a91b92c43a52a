"""One task on several datasets: each run's rows joined, and a ranking over all of them."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from sharedtask.analysis import first_method
from sharedtask.analysis.model import Overall, Row, Table
from sharedtask.analysis.ranking import in_order, ranks_of, shown_ahead, standing
from sharedtask.analysis.rows import id_without_dataset, without_dataset
from sharedtask.errors import SharedTaskError, some
from sharedtask.model.spec import TestName
from sharedtask.stats import pairs as pair_tests
from sharedtask.stats.corrections import adjusted
from sharedtask.stats.randomised import Values
from sharedtask.stats.rank_ranges import rank_ranges, told_apart_by_mean_rank


@dataclass(eq=False)
class JoinedRow:
    name: str
    team: str | None
    rows: list[Row | None]
    """One for each dataset."""
    overall: float | None = None
    rank: int | None = None
    rank_range: tuple[int, int] | None = None

    @property
    def present(self) -> list[Row]:
        return [row for row in self.rows if row]

    @property
    def is_submission(self) -> bool:
        return all(row.run and row.run.is_submission for row in self.present)


@dataclass
class Combined:
    tables: Sequence[Table]
    rows: list[JoinedRow]
    overall: Overall | None
    no_ranges: str | None = None
    test: TestName | None = None
    """The test behind the ranges, where it is not each dataset's own."""

    @property
    def ranked(self) -> list[JoinedRow]:
        return [row for row in self.rows if row.rank]

    @property
    def measure_name(self) -> str | None:
        """None where the datasets have different official measures."""
        names = {table.official.name for table in self.tables}
        return names.pop() if len(names) == 1 else None

    @property
    def overall_name(self) -> str:
        return "mean rank" if self.overall == "rank" else f"mean {self.measure_name or 'score'}"

    @property
    def higher_is_better(self) -> bool:
        return self.overall == "mean" and self.tables[0].official.higher_is_better


def _keys(table: Table) -> dict[Row, Hashable]:
    """What makes rows of different datasets one run."""
    groups: dict[Hashable, list[Row]] = {}
    for row in table.rows:
        if not (run := row.run):
            continue
        key: Hashable = (run.team or "").casefold()
        if not (table.view.per_team and run.team and run.is_submission):
            settings = tuple(hooks.setting(run) for hooks in table.view.hooks)
            key = key, id_without_dataset(run), run.origin, run.seed, settings
        groups.setdefault(key, []).append(row)
    # Two runs of one table are never one run, so their names must tell them apart.
    return {
        row: key if len(rows) == 1 else (key, row.name.casefold())
        for key, rows in groups.items()
        for row in rows
    }


def _name(tables: Sequence[Table], rows: Sequence[Row | None]) -> str:
    present = [(row, table) for row, table in zip(rows, tables, strict=True) if row]
    if len({row.name for row, _ in present}) == 1:
        return present[0][0].name
    names = [without_dataset(row.name, table.scoring.dataset) for row, table in present]
    return " / ".join({name.casefold(): name for name in names}.values())


def joined_rows(tables: Sequence[Table]) -> list[JoinedRow]:
    by_key: dict[Hashable, list[Row | None]] = {}
    for place, table in enumerate(tables):
        for row, key in _keys(table).items():
            by_key.setdefault(key, [None] * len(tables))[place] = row
    teams = [next(row.team for row in rows if row) for rows in by_key.values()]
    return [
        JoinedRow(_name(tables, rows), team, rows) for team, rows in zip(teams, by_key.values(), strict=True)
    ]


def _scores(tables: Sequence[Table], joined: JoinedRow) -> list[float]:
    """Those that are ranked and defined."""
    pairs = zip(tables, joined.rows, strict=True)
    found = [row.mean(table.official.name) for table, row in pairs if row and row.status == "ranked"]
    return [score for score in found if score is not None]


def _mean_ranks(scores: Sequence[Sequence[float]], tables: Sequence[Table]) -> list[float]:
    from scipy.stats import rankdata

    directions = [table.official.higher_is_better for table in tables]
    standings = [list(map(standing, run, directions)) for run in scores]
    return list(map(float, rankdata(np.array(standings), axis=0).mean(axis=1)))


def _places(table: Table, rows: Sequence[Row]) -> list[int]:
    places = {row: place for place, row in enumerate(table.ranked)}
    return [places[row] for row in rows]


def _ahead_by_mean(combined: Combined, columns: Sequence[Sequence[Row]]) -> Values:
    tables, runs = combined.tables, len(combined.ranked)
    samples = [
        table.sample(table.official).of(_places(table, rows))
        for table, rows in zip(tables, columns, strict=True)
    ]
    settings, pairs = tables[0].scoring.table, pair_tests.all_pairs(runs)
    gap, p = pair_tests.t_tests(samples, pairs)
    if tables[0].scoring.test_to_train is not None:
        combined.test = "corrected-t"
    elif settings.test == "t" or pair_tests.is_too_large_to_flip(samples, len(pairs)):
        combined.test = "t"
    else:
        combined.test = "sign-flip"
        p = pair_tests.default_p_values(samples, pairs)
    # Every combination of runs that a team could have been shown by counts in the correction.
    choices = [math.prod(row.chosen_from for row in joined.present) for joined in combined.ranked]
    family = (sum(choices) ** 2 - sum(number**2 for number in choices)) // 2
    p = adjusted(np.maximum(p, pair_tests.floors(samples, pairs)), settings.correction, family)
    ahead = np.zeros((runs, runs), dtype=bool)
    ahead[pairs[:, 0], pairs[:, 1]] = (p < settings.alpha) & ((gap > 0) == combined.higher_is_better)
    return ahead


def _ahead(combined: Combined) -> Values:
    tables = combined.tables
    columns = [[joined.present[place] for joined in combined.ranked] for place in range(len(tables))]
    if tables[0].has_first_method:
        return first_method.ahead_overall(tables, columns, by_mean=combined.overall == "mean")
    ordered = in_order([joined.rank for joined in combined.ranked])
    if combined.overall == "mean" and len(tables) > 1:
        return np.asarray(ordered & _ahead_by_mean(combined, columns))
    by_dataset = []
    for table, rows in zip(tables, columns, strict=True):
        places = _places(table, rows)
        by_dataset.append(shown_ahead(table, table.method.alpha / len(tables))[np.ix_(places, places)])
    return np.asarray(ordered & told_apart_by_mean_rank(by_dataset))


def _add_ranges(combined: Combined) -> None:
    for table in combined.tables:
        if table.no_ranges:
            combined.no_ranges = f"on {table.scoring.dataset}, {table.no_ranges}"
            return
    for joined, found_range in zip(combined.ranked, rank_ranges(_ahead(combined)), strict=True):
        joined.rank_range = found_range


def _why_no_mean(tables: Sequence[Table]) -> str | None:
    higher = dict.fromkeys(table.official.name for table in tables if table.official.higher_is_better)
    lower = dict.fromkeys(table.official.name for table in tables if not table.official.higher_is_better)
    if higher and lower:
        return (
            f"Higher is better for {some(higher)} and lower for {some(lower)}, so their mean would mislead."
        )
    return None


def usual_overall(tables: Sequence[Table]) -> Overall:
    return "rank" if _why_no_mean(tables) else "mean"


def _rank_overall(combined: Combined) -> None:
    tables = combined.tables
    if combined.overall == "mean" and (reason := _why_no_mean(tables)):
        raise SharedTaskError(f"{reason} Rank the runs by their mean rank instead.")
    found = {joined: _scores(tables, joined) for joined in combined.rows}
    complete = {joined: scores for joined, scores in found.items() if len(scores) == len(tables)}
    if not complete:
        return
    if combined.overall == "mean":
        figures = [fmean(scores) for scores in complete.values()]
    else:
        figures = _mean_ranks(list(complete.values()), tables)
    for joined, figure in zip(complete, figures, strict=True):
        joined.overall = figure
    combined.rows.sort(key=lambda joined: (standing(joined.overall, combined.higher_is_better), joined.name))
    ranked = combined.rows[: len(complete)]
    ranks = ranks_of([standing(joined.overall, combined.higher_is_better) for joined in ranked])
    for joined, rank in zip(ranked, ranks, strict=True):
        joined.rank = rank
    _add_ranges(combined)


def combine(tables: Sequence[Table]) -> Combined:
    combined = Combined(tables, joined_rows(tables), tables[0].view.overall)
    if combined.overall:
        _rank_overall(combined)
    return combined
