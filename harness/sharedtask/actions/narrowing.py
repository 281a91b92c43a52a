"""Narrows results to the tags, team or units that a reader asked for, and refuses what matches nothing."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from sharedtask.analysis.selection import all_units, with_tags, with_units
from sharedtask.errors import SharedTaskError, choose, quote, some
from sharedtask.intake.units import read_units
from sharedtask.model.records import Entry, TrackResults


def _standing(results: TrackResults) -> list[Entry]:
    return [entry for entry in results.entries if entry.run.role == "ranked" and not entry.withdrawn]


def by_tags(results: Sequence[TrackResults], where: Mapping[str, Sequence[str]]) -> Sequence[TrackResults]:
    if not where:
        return results
    tags = [entry.about.tags for each in results for entry in _standing(each)]
    for key, values in where.items():
        choose("tag", key, sorted({name for own in tags for name in own}))
        for value in values:
            choose(f"run whose tag {key} is", value, sorted({own[key] for own in tags if key in own}))
    narrowed = [each for each in (with_tags(each, where) for each in results) if _standing(each)]
    if not narrowed:
        raise SharedTaskError(f"No run has these values of {some(where)} together.")
    return narrowed


def by_team(results: Sequence[TrackResults], written: str) -> tuple[str, Sequence[TrackResults]]:
    """The team as its runs spell it, and the tables in which it has runs."""
    teams = [{entry.run.team for entry in _standing(each) if entry.run.is_submission} for each in results]
    team = choose("team with runs called", written, sorted({name for own in teams for name in own if name}))
    present = [any(name and name.casefold() == team.casefold() for name in own) for own in teams]
    return team, [each for each, has_runs in zip(results, present, strict=True) if has_runs]


def by_units(
    results: Sequence[TrackResults],
    units: Path | Collection[str] | None,
    ready_for: Callable[[TrackResults, Collection[str]], TrackResults],
) -> list[tuple[TrackResults, int | None]]:
    """Each table on these units, with the number of units that it had before."""
    if units is None:
        return [(each, None) for each in results]
    known = [all_units(each) for each in results]
    anywhere = set().union(*known)
    if not anywhere:
        raise SharedTaskError("No run has scores by unit here, so there are no units to choose from.")
    wanted = read_units(units, anywhere) if isinstance(units, Path) else set(units)
    if not wanted:
        raise SharedTaskError("The list of units is empty.")
    if unknown := sorted(wanted - anywhere):
        raise SharedTaskError(f"No run is scored on {some(map(quote, unknown))}.")
    return [
        (with_units(ready_for(each, wanted), wanted), len(own))
        for each, own in zip(results, known, strict=True)
        if own & wanted
    ]
