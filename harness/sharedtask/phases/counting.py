"""Which of a team's runs counts."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal

from sharedtask.model.records import Entry, Measure
from sharedtask.model.units import Units
from sharedtask.stats.measured import on_units, value_of

Step = Literal["primary", "best"]
# Scores that differ only by the order in which they were summed are a tie.
DIGITS = 12


def primary_runs(entries: Iterable[Entry]) -> set[str]:
    """The name of the run that each team named last, of those that are not withdrawn."""
    named = [
        entry for entry in entries if entry.run.team and not entry.withdrawn and entry.about.named_primary
    ]
    named.sort(key=lambda entry: entry.about.named_primary or "")
    return set({(entry.run.team or "").casefold(): entry.run.name for entry in named}.values())


def _loss(entry: Entry, measure: Measure, units: Collection[str] | None) -> float:
    """Lower is better."""
    value = None
    if entry.scores:
        value = value_of(measure, entry.scores if units is None else on_units(entry.scores, units))
    if value is None:
        return math.inf
    return float(f"{-value if measure.higher_is_better else value:.{DIGITS}g}")


def with_preferences(
    entries: Sequence[Entry],
    steps: Collection[Step],
    measure: Measure,
    units: Collection[str] | None,
    settled: Mapping[str, int] | None = None,
) -> list[Entry]:
    """Orders each team's runs: the primary one, then the best on `units`, or else the latest first.

    `settled` has their places in a release, which take the place of the scores where it has them all.
    """
    primary = primary_runs(entries) if "primary" in steps else set()
    wanted = None if units is None else Units.of(units)
    teams: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.run.team and entry.run.is_submission and entry.is_scored and not entry.withdrawn:
            teams.setdefault(entry.run.team.casefold(), []).append(entry)
    preferences: dict[str, int] = {}
    for own in teams.values():
        own.sort(key=lambda entry: entry.run.created, reverse="best" not in steps)
        if "best" in steps and settled and all(entry.run.name in settled for entry in own):
            own.sort(key=lambda entry: settled[entry.run.name])
        elif "best" in steps and len(own) > 1:
            own.sort(key=lambda entry: _loss(entry, measure, wanted))
        own.sort(key=lambda entry: entry.run.name not in primary)
        preferences |= {entry.run.name: place for place, entry in enumerate(own)}
    return [entry.model_copy(update={"preference": preferences.get(entry.run.name)}) for entry in entries]
