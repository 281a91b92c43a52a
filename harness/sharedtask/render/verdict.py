"""The sentence that opens a table: who is first, and whether that is more than chance."""

from collections.abc import Sequence
from dataclasses import dataclass

from sharedtask.analysis.cautions import untested_pairs
from sharedtask.analysis.combined import Combined
from sharedtask.analysis.model import Row, Table
from sharedtask.errors import count, some
from sharedtask.render.cells import BETTER, WORSE, direction, overall_figure, score_text
from sharedtask.render.notes import was_tested


@dataclass(frozen=True)
class _Leader:
    names: Sequence[str]
    """Those that share the first rank."""
    score: str
    worst_rank: int | None
    ranked: int
    is_open: bool = False
    """Its pair with some run has no test, or the test favours that run."""


def _opening(leader: _Leader, noun: str) -> str:
    first, *tied = leader.names
    if not tied:
        return f"{first} is first ({leader.score})"
    partners = tied[0] if len(tied) == 1 else count(len(tied), f"other {noun}")
    return f"{first} shares first place ({leader.score}) with {partners}"


def _against_reference(table: Table, reference: Row) -> str:
    arrows = [direction(row.comparisons.get(table.official.name), table.official) for row in table.ranked]
    better, worse = arrows.count(BETTER), arrows.count(WORSE)
    if not better and not worse:
        return f"No run differs significantly from the reference, {reference.name}."
    parts = [
        f"{count(runs, 'run')} {'is' if runs == 1 else 'are'} significantly {word}"
        for runs, word in ((better, "better"), (worse, "worse"))
        if runs
    ]
    return f"Against the reference, {reference.name}, {' and '.join(parts)}."


def _sentence(leader: _Leader, no_ranges: str | None, noun: str) -> str:
    first, *tied = leader.names
    if leader.ranked == 1:
        return f"{first} is the only ranked {noun} ({leader.score})."
    opening = _opening(leader, noun)
    if leader.worst_rank is None:
        return f"{opening}, but no test can say whether that is chance, because {no_ranges}."
    rivals = leader.worst_rank - len(leader.names)
    if leader.is_open and leader.worst_rank > 1:
        return f"{opening}, but it is not shown to beat {count(leader.worst_rank - 1, f'other {noun}')}."
    if rivals > 0 and tied:
        return f"{opening}, and {count(rivals, f'more {noun}')} cannot be told from it."
    if rivals > 0:
        return f"{opening}, but {count(rivals, f'other {noun}')} cannot be told from it."
    if len(leader.names) == leader.ranked:
        return f"{opening}."
    return f"{opening}, and is significantly better than {'the rest' if tied else f'every other {noun}'}."


def _for_team(table: Table) -> str:
    name, best = table.official.name, table.ranked[0]
    score, summary = best.mean(name), table.all_runs.by_measure.get(name)
    if score is None or summary is None:
        return f"This team has {count(len(table.ranked), 'scored run')} here."
    own, top, median = (score_text(value, table.official) for value in (score, summary.best, summary.median))
    return (
        f"This team's best run is {best.name} ({name} {own}); among all runs, the best has "
        f"{top} and the median {median}."
    )


def _of_those_that_count(table: Table, scored: Sequence[Row]) -> str:
    """A run that does not count may lead a table of all runs, and must not pass for the winner."""
    if not table.scoring.shown or table.view.per_team or table.view.where:
        return ""
    counting = [row for row in scored if not (row.entry and row.entry.preference)]
    if not counting or counting[0].rank == 1:
        return ""
    first = some(row.name for row in counting if row.rank == counting[0].rank)
    return f" Only one run of each team counts, and among those, first place goes to {first}."


def verdict(table: Table) -> str:
    if table.scoring.awaits_truth:
        return "No run is scored yet, because the task's truth is still to come."
    name = table.official.name
    if not table.ranked and not any(row.status == "undefined" for row in table.rows):
        return "No run is ranked."
    if table.view.team and table.ranked:
        return _for_team(table)
    scored = [row for row in table.ranked if row.mean(name) is not None]
    if not scored:
        return f"No run is first, because {name} is undefined for every run."
    leader = _Leader(
        names=[row.name for row in scored if row.rank == 1],
        score=f"{name} {score_text(scored[0].mean(name) or 0, table.official)}",
        worst_rank=scored[0].rank_range[1] if scored[0].rank_range else None,
        ranked=len(scored),
        is_open=any(0 in pair for pair in table.contrary) or bool(untested_pairs(table)[0].any()),
    )
    if table.scoring.table.family == "reference" and table.reference and was_tested(table, table.official):
        sentence = f"{_opening(leader, 'run')}. {_against_reference(table, table.reference)}"
    else:
        sentence = _sentence(leader, table.no_ranges, "run")
    return sentence + _of_those_that_count(table, scored)


def combined_verdict(combined: Combined) -> str:
    if not combined.overall:
        return " ".join(f"{table.scoring.dataset}: {verdict(table)}" for table in combined.tables)
    ranked = combined.ranked
    if not ranked:
        return "No run is ranked overall, because none is ranked on every dataset."
    by_team = bool(combined.tables[0].view.per_team)
    names = [row.team if by_team and row.is_submission and row.team else row.name for row in ranked]
    leader = _Leader(
        names=[name for name, row in zip(names, ranked, strict=True) if row.rank == 1],
        score=f"{combined.overall_name} {overall_figure(combined.overall, ranked[0].overall or 0)}",
        worst_rank=ranked[0].rank_range[1] if ranked[0].rank_range else None,
        ranked=len(ranked),
    )
    return _sentence(leader, combined.no_ranges, "team" if by_team else "run")
