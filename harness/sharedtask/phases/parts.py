"""One phase's part of a table: its runs, the units that count, and the run that counts for each team."""

from collections.abc import Collection, Sequence

from sharedtask.model.records import Entry, Scores, Scoring, Shown, TrackResults
from sharedtask.phases import shares
from sharedtask.phases.counting import Step, with_preferences
from sharedtask.phases.late import beside_official, official_table
from sharedtask.phases.rules import Rules, Terms
from sharedtask.phases.shares import Division
from sharedtask.stats.measured import on_units, value_of

# At full precision, one score can tell many labels.
DECIMALS = 4


def division_of(terms: Terms, scoring: Scoring, runs: Sequence[Scores]) -> Division | None:
    """None where the phase scores on all units, or nothing is scored yet."""
    store = terms.rules.store
    if not runs:
        return None
    if terms.follows:
        return _as_released(terms.follows, scoring, runs)
    if terms.share_depends_on_size:
        if not shares.settle_default(store, scoring, runs):
            return None
        return shares.divide(store, scoring, runs, terms.share_if_divided)
    if terms.share == 1:
        return None
    if reason := terms.dataset.indivisible:
        raise terms.rules.file.error(terms.phase, "public_share", cannot_divide(scoring.task, reason))
    terms.require_share()
    return shares.divide(store, scoring, runs, terms.share)


def _as_released(official: Terms, scoring: Scoring, runs: Sequence[Scores]) -> Division | None:
    """Late runs are scored on the units of the official table, whatever campaign.toml has said since."""
    table = official_table(official)
    if table is None:
        division = division_of(official, scoring, runs)
        return division and Division(division.private, division.private)
    units = shares.as_in(official.rules.store, table, scoring, runs)
    return None if units is None else Division(units, units)


def cannot_divide(task: str, reason: str) -> str:
    return f"task {task} {reason}, so it cannot have a public_share. Make the phase blind instead."


def require_nothing_hidden(terms: Terms, scoring: Scoring) -> None:
    for phase in terms.rules.covering(terms.dataset):
        other = terms.rules.terms(phase, terms.dataset)
        if terms.shows_units_of(other):
            raise terms.rules.file.error(terms.phase, "tasks", terms.showing_too_much(other, scoring.unit[1]))


def values_on(scoring: Scoring, scores: Scores, units: Collection[str] | None) -> dict[str, float | None]:
    counted = scores if units is None else on_units(scores, units)
    return {measure.name: value_of(measure, counted) for measure in scoring.measures}


def public_values(terms: Terms, scoring: Scoring, scores: Scores) -> dict[str, float | None]:
    """One run's scores as they may be shown until the release."""
    division = division_of(terms, scoring, [scores])
    require_nothing_hidden(terms, scoring)
    values = values_on(scoring, scores, division.public if division else None)
    return {name: None if value is None else round(value, DECIMALS) for name, value in values.items()}


def without_suspended(rules: Rules, entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if not rules.is_suspended(entry.run.team)]


def steps_of(terms: Terms) -> tuple[Step, ...]:
    if terms.phase.counts == "latest":
        return ()
    if terms.phase.counts == "best":
        return ("best",)
    return ("primary",) if terms.is_blind else ("primary", "best")


def counting_rule(terms: Terms) -> str:
    """Which run counts, as the end of a sentence about a team."""
    if terms.phase.counts == "latest":
        return "its latest run"
    if terms.phase.counts == "best":
        return "its best run"
    if terms.is_blind:
        return "its primary run, or else its latest"
    best = "its best on the public share" if terms.share < 1 and terms.share_is_certain else "its best"
    return f"its primary run, or else {best}"


def _released_order(terms: Terms, counting: str) -> dict[str, int]:
    """Teams chose by the public scores that they saw, so a later correction picks no other run for them."""
    table = official_table(terms)
    if not (table and table.scoring.shown and table.scoring.shown.counting == counting):
        return {}
    return {entry.run.name: entry.preference for entry in table.entries if entry.preference is not None}


def part_of(terms: Terms, results: TrackResults, final: bool) -> TrackResults:
    """On the public share or, for the `final` result, on the other units."""
    scoring, membership = results.scoring, terms.membership
    division = division_of(terms, scoring, [e.scores for e in results.entries if e.scores and e.is_scored])
    if not final:
        require_nothing_hidden(terms, scoring)
    units, seen, notes = None, None, scoring.notes
    if division:
        units = division.private if final else division.public
        seen = units if terms.phase.counts == "best" else division.public
        every = len(division.public) + len(division.private)
        part = "that were not in the public share" if final else "of the public share"
        if not final and not terms.follows:
            # A kind's notes may count what the private units hold.
            notes = [scoring.dataset_note] if scoring.dataset_note else []
        counted = f"{len(units):,} of {every:,} {scoring.unit[1]} {part}"
        if terms.follows:
            counted = f"{len(units):,} {scoring.unit[1]} of the official table"
        notes = [*notes, f"Scores use the {counted}."]
    steps = steps_of(terms)
    entries = without_suspended(
        terms.rules, [entry for entry in results.entries if membership.has(entry.run)]
    )
    counting = f"Each team is shown by {counting_rule(terms)}."
    settled = _released_order(terms, counting) if seen is not units else {}
    entries = with_preferences(entries, steps, scoring.measures[0], seen, settled)
    if terms.follows:
        entries = beside_official(terms.follows, entries, results.entries)
    shown = Shown(
        phase=terms.phase.name,
        counting=counting,
        chosen_by_these_scores="best" in steps and seen is units,
        renamed=terms.rules.recorded.renamed,
        follows=terms.follows and terms.follows.phase.name,
    )
    return TrackResults(
        scoring=scoring.model_copy(update={"notes": notes, "shown": shown}),
        entries=entries,
        phase=terms.phase.name,
        units=units,
    )
