"""What a release would publish, what stands in its way, and how a released table differs from today's."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from sharedtask.errors import SharedTaskError, count, match, quote, some
from sharedtask.model.records import Entry, Outcome, Run, TrackResults
from sharedtask.phases.counting import with_preferences
from sharedtask.phases.edits import WAITS
from sharedtask.phases.parts import part_of, values_on
from sharedtask.phases.rules import Dataset, Terms
from sharedtask.phases.schedule import Schedule
from sharedtask.phases.times import readable

MOST_SHOWN = 20


@dataclass(frozen=True)
class SiteState:
    """What only the site's database knows."""

    errors: Mapping[str, str] = field(default_factory=dict)
    """Each receipt of the phase that awaits a retry, with whose it is."""
    extensions: Mapping[str, Mapping[str, datetime]] = field(default_factory=dict)
    """For each phase, the teams that have a later deadline."""
    being_released: Collection[str] = ()


@dataclass
class Review:
    phase: str
    tables: list[TrackResults] = field(default_factory=list)
    """As they would be published."""
    obstacles: list[str] = field(default_factory=list)
    unscored: dict[str, str] = field(default_factory=dict)
    """The runs and receipts that must be mended or set aside, each with its fault."""
    cut_off: list[str] = field(default_factory=list)
    """The time that teams would lose, and the teams that are left out."""

    def refuse_unless_ready(self) -> None:
        lines = list(self.obstacles)
        if self.unscored:
            lines.append(f"{count(len(self.unscored), 'submission has', 'submissions have')} no score:")
            lines += [f"  {name}: {fault}" for name, fault in list(self.unscored.items())[:MOST_SHOWN]]
            if len(self.unscored) > MOST_SHOWN:
                lines.append(f"  and {len(self.unscored) - MOST_SHOWN:,} more.")
            lines.append("Mend each, or set it aside by name.")
        if lines:
            heading = f"Nothing of the phase {quote(self.phase)} was published."
            raise SharedTaskError("\n".join([heading, *lines]), remedy="set-aside" if self.unscored else None)


def lack_of_score(entry: Entry, input_hashes: Mapping[str, str]) -> str | None:
    """Why a run that was accepted has no score now."""
    run, scores = entry.run, entry.scores
    if entry.withdrawn or run.role != "ranked" or entry.is_scored:
        return None
    if entry.damage:
        return f"it is damaged: {entry.damage}"
    if run.outcome != Outcome.OK:
        return None
    if scores and scores.failed:
        return "the scorer fails on it."
    if scores and scores.refusal:
        return f"the task's present rules refuse its answer: {scores.refusal}"
    if not entry.input_hashes.items() <= input_hashes.items():
        changed = f" ({some(entry.changed_inputs)})" if entry.changed_inputs else ""
        return f"it answers an earlier version of the input{changed}."
    return "it lacks some cases." if len(run.cases) < len(input_hashes) else "it is not scored yet."


def still_hiding(schedule: Schedule, phase: str) -> list[str]:
    """The other phases that hide units on which a release of this one would show scores."""
    own = schedule.of_phase(phase)
    hiding = [
        table for table in schedule.tables.values() if table.phase.name != phase and table.terms.hides_units
    ]
    return list(dict.fromkeys(table.phase.name for table in hiding if any(map(table.has_units_of, own))))


def _has_closed(schedule: Schedule, name: str, site: SiteState, now: datetime) -> bool:
    closes = schedule.phases[name].closes
    if name in site.being_released or match(name, schedule.rules.recorded.ended):
        return True
    return closes is not None and max([closes, *site.extensions.get(name, {}).values()]) < now


def _counted(entries: Sequence[Entry]) -> dict[str, str]:
    return {entry.run.team or "": entry.run.name for entry in entries if entry.preference == 0}


def _broken_promise(terms: Terms, table: TrackResults) -> str | None:
    if not terms.is_earlier or terms.phase.counts:
        return None
    promised = _counted(
        with_preferences(table.entries, ("primary", "best"), table.scoring.measures[0], table.units)
    )
    teams = [team for team, run in _counted(table.entries).items() if promised.get(team) != run]
    if not teams:
        return None
    return (
        f"In {terms.dataset}, teams were promised their best run, and the default rule now picks another for "
        f'{some(teams)}. Set counts in the phase: "best" takes the best final score, and "chosen" takes the '
        "run that the team named, or could choose by the scores that it saw."
    )


def _time_cut_off(schedule: Schedule, phase: str, site: SiteState, now: datetime) -> list[str]:
    closes = schedule.phases[phase].closes
    if closes is None:
        return ["The phase has no deadline. It closes now."]
    lines = [f"The phase is open until {readable(closes)}. It closes now."] if closes > now else []
    for team, later in site.extensions.get(phase, {}).items():
        if later > max(now, closes):
            lines.append(f"{team} has an extension until {readable(later)}, which ends now.")
    return lines


def _submitted(schedule: Schedule, phase: str, found: Sequence[TrackResults]) -> list[Run]:
    rules, runs = schedule.rules, []
    for results in found:
        membership = rules.terms(rules.phase(phase), Dataset.of_scoring(results.scoring)).membership
        runs += [e.run for e in results.entries if e.run.is_submission and membership.has(e.run)]
    return runs


def review(
    schedule: Schedule,
    phase: str,
    found: Sequence[TrackResults],
    site: SiteState,
    set_aside: Collection[str] = (),
) -> Review:
    """`found` has the whole results of each of the phase's tables."""
    rules, now, reviewed = schedule.rules, datetime.now(UTC), Review(phase)
    if rules.held or rules.fault:
        reviewed.obstacles.append(WAITS if rules.held else f"campaign.toml is not in force. {rules.fault}")
    if not rules.store.freezes.is_release(phase):
        reviewed.cut_off = _time_cut_off(schedule, phase, site, now)
        reviewed.unscored |= site.errors
        opens, submitted = rules.phase(phase).opens, _submitted(schedule, phase, found)
        suspended = {str(rules.shown_name(run.team)) for run in submitted if rules.is_suspended(run.team)}
        reviewed.cut_off += [f"{team} is suspended, so its runs are left out." for team in sorted(suspended)]
        if opens and opens > now and not submitted:
            reviewed.obstacles.append(f"The phase opens at {readable(opens)}, and has no submission yet.")
        if (after := rules.phase(phase).after) and not rules.store.freezes.is_release(after):
            reviewed.obstacles.append(f"It comes after the phase {quote(after)}. Release that first.")
        reviewed.obstacles += [
            f"Its scores would give away units that the phase {quote(other)} hides. Wait until that phase "
            "has closed for every team, or give it a `closes` that has passed."
            for other in still_hiding(schedule, phase)
            if not _has_closed(schedule, other, site, now)
        ]
    for results in found:
        terms = rules.terms(rules.phase(phase), Dataset.of_scoring(results.scoring))
        if results.scoring.awaits_truth:
            reviewed.obstacles.append(f"The spec names no truth for task {terms.dataset}.")
            continue
        try:
            table = part_of(terms, results, final=True)
        except SharedTaskError as error:
            reviewed.obstacles.append(str(error))
            continue
        reviewed.tables.append(_without_set_aside(table, set_aside, reviewed.unscored))
        if not terms.released and (promise := _broken_promise(terms, table)):
            reviewed.obstacles.append(promise)
    reviewed.unscored = {
        name: fault for name, fault in reviewed.unscored.items() if not match(name, set_aside)
    }
    return reviewed


def _without_set_aside(
    table: TrackResults, set_aside: Collection[str], unscored: dict[str, str]
) -> TrackResults:
    """Notes each run that has no score in `unscored`. The table names those that are set aside."""
    scoring = table.scoring
    faults = {e.run.name: fault for e in table.entries if (fault := lack_of_score(e, scoring.input_hashes))}
    unscored |= {name: f"in {scoring.task} on {scoring.dataset}, {fault}" for name, fault in faults.items()}
    aside = [name for name in faults if match(name, set_aside)]
    if not aside:
        return table
    note = f"The organiser set these runs aside, since they have no score: {some(aside, 100)}."
    return table.model_copy(
        update={
            "scoring": scoring.model_copy(update={"notes": [*scoring.notes, note]}),
            "entries": [entry for entry in table.entries if entry.run.name not in aside],
        }
    )


def _standing(table: TrackResults, measures: Collection[str], with_choice: bool) -> dict[str, object]:
    found: dict[str, object] = {}
    for entry in table.entries:
        if entry.scores and entry.is_scored and not entry.withdrawn and entry.run.role == "ranked":
            every = values_on(table.scoring, entry.scores, table.units)
            values = {name: every[name] for name in measures}
            written = {name: None if value is None else f"{value:.9g}" for name, value in values.items()}
            found[entry.run.name] = (written, with_choice and entry.preference == 0)
    return found


def differences(released: TrackResults | None, today: TrackResults) -> list[str]:
    """The runs whose scores or standing would not be those of the released table."""
    if released is None:
        return list(_standing(today, (), with_choice=False))
    measures = {m.name for m in released.scoring.measures} & {m.name for m in today.scoring.measures}
    with_choice = released.scoring.shown is not None
    before, after = (_standing(table, measures, with_choice) for table in (released, today))
    return sorted(name for name in {*before, *after} if before.get(name) != after.get(name))
