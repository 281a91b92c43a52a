"""What each reader is shown of a table: a visitor, one team, or the organiser."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sharedtask.errors import SharedTaskError, quote, some
from sharedtask.model.records import Entry, Place, Shown, TrackResults
from sharedtask.phases.counting import with_preferences
from sharedtask.phases.parts import part_of, without_suspended
from sharedtask.phases.rules import Dataset, Rules, Terms
from sharedtask.store.freezes import Freezes

log = logging.getLogger(__name__)


class HiddenError(SharedTaskError):
    """The reader may see nothing of this table."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, remedy="unreleased")


@dataclass(frozen=True, kw_only=True)
class Reader:
    team: str | None = None
    """Without one, the reader is a visitor."""
    unreleased: bool = False
    """The organiser, who sees every run on the units of the final result."""
    phase: str | None = None
    leaderboard: bool = False
    """Wants the run that counts for each team, which only one phase can say."""


def _with(results: TrackResults, entries: Sequence[Entry] | None = None, **shown: object) -> TrackResults:
    before = results.scoring.shown or Shown(phase=results.phase or "")
    scoring = results.scoring.model_copy(update={"shown": before.model_copy(update=shown)})
    kept = results.entries if entries is None else list(entries)
    return results.model_copy(update={"scoring": scoring, "entries": kept})


def as_unreleased(results: TrackResults) -> TrackResults:
    return _with(results, unreleased=True)


def published(freezes: Freezes, name: str, place: Place) -> TrackResults | None:
    """A table of a release or of one of its corrections, with a note on those that came later."""
    freeze = freezes.named(name)
    results = next((each for each in freeze.tables if each.scoring.place == place), None)
    if results is None:
        return None
    notes = list(results.scoring.notes)
    if freeze.reason:
        notes.append(f"This correction was published on {freeze.created[:10]}. Its reason: {freeze.reason}")
    for later in map(freezes.named, freezes.corrections_of(freezes.phase_of(freeze.name))):
        if later.created > freeze.created:
            notes.append(
                f"A correction was published on {later.created[:10]}, as {later.name}. "
                f"Its reason: {later.reason}"
            )
    scoring = results.scoring.model_copy(update={"notes": notes})
    return _with(results.model_copy(update={"scoring": scoring}), freeze=freeze.name)


def before_release(terms: Terms, results: TrackResults) -> TrackResults:
    """The phase's table with nothing that depends on its private units, or that shows hidden input."""
    part = part_of(terms, results, final=False)
    hidden = {"hashes": {**part.scoring.hashes, "data": ""}, "units_reveal_truth": True, "public_units": None}
    entries = [without_problems(entry) if terms.hides_input else entry for entry in part.entries]
    entries = list(map(without_data_hash, entries))
    return part.model_copy(update={"scoring": part.scoring.model_copy(update=hidden), "entries": entries})


def without_data_hash(entry: Entry) -> Entry:
    if entry.run.hashes.get("data") == "":
        return entry
    run = entry.run.model_copy(update={"hashes": entry.run.hashes | {"data": ""}})
    return entry.model_copy(update={"run": run})


def without_problems(entry: Entry) -> Entry:
    if not any(case.problems or case.message or case.file is not None for case in entry.run.cases.values()):
        return entry
    blank: dict[str, object] = {"problems": [], "message": "", "file": None}
    cases = {name: case.model_copy(update=blank) for name, case in entry.run.cases.items()}
    return entry.model_copy(update={"run": entry.run.model_copy(update={"cases": cases})})


def _asked(rules: Rules, dataset: Dataset, reader: Reader) -> list[Terms]:
    """The latest phase comes first, but late runs never take the official table's place."""
    phases = rules.covering(dataset)[::-1]
    if reader.phase:
        phases = [phase for phase in phases if phase is rules.phase(reader.phase)]
    return sorted((rules.terms(phase, dataset) for phase in phases), key=lambda terms: bool(terms.follows))


def _secrecy(terms: Terms, reader: Reader) -> str | None:
    now = datetime.now(UTC)
    if reader.team and terms.shows_own_scores and terms.has_opened(now):
        return None
    return terms.secrecy(now)


def may_see(rules: Rules, dataset: Dataset, reader: Reader) -> bool:
    asked = _asked(rules, dataset, reader)
    if reader.unreleased:
        return bool(asked) or not reader.phase
    return any(not _secrecy(terms, reader) for terms in asked)


def _has_submissions(results: TrackResults) -> bool:
    if results.scoring.shown and results.scoring.shown.follows:
        return any(entry.late for entry in results.entries)
    return any(entry.run.is_submission for entry in results.entries)


def _for_organiser(
    rules: Rules, results: TrackResults, asked: Sequence[Terms], reader: Reader
) -> TrackResults:
    if not asked:
        return _with(results, without_suspended(rules, results.entries), unreleased=True)
    if reader.phase or reader.leaderboard:
        parts = [part_of(terms, results, final=True) for terms in asked]
        return _with(next(filter(_has_submissions, parts), parts[0]), unreleased=True)
    strictest = max(asked, key=lambda terms: (not terms.follows, terms.phase.strictness))
    part = part_of(strictest, results, final=True)
    return _with(part, without_suspended(rules, results.entries), unreleased=True)


def _seen_in(terms: Terms, results: TrackResults, reader: Reader, frozen: bool) -> TrackResults | None:
    if terms.freeze and frozen:
        return _with(part_of(terms, results, final=True), freeze=terms.freeze)
    if terms.freeze:
        return published(terms.rules.store.freezes, terms.freeze, results.scoring.place)
    part = before_release(terms, results)
    if terms.phase.scores == "public":
        return part
    team = (reader.team or "").casefold()
    own = [entry for entry in part.entries if (entry.run.team or "").casefold() == team]
    return _with(part, own, one_team=True)


def _joined(parts: Sequence[TrackResults], reader: Reader) -> TrackResults:
    """The latest phase that has runs, with the runs of those that are scored in the same way."""
    first, *others = [part for part in parts if _has_submissions(part)] or parts[:1]

    def way(part: TrackResults) -> object:
        shown = part.scoring.shown
        return part.units, shown and shown.freeze

    alike = [] if reader.leaderboard else [part for part in others if way(part) == way(first)]
    if apart := [part.phase for part in others if all(part is not each for each in alike)]:
        log.info("There are also runs in the phase %s.", some(apart), extra={"remedy": "choose-phase"})
    entries = {entry.run.name: entry for part in (first, *alike) for entry in part.entries}
    one_team = any(part.scoring.shown and part.scoring.shown.one_team for part in (first, *alike))
    return _with(first, list(entries.values()), one_team=one_team)


def _frozen_phase(rules: Rules, results: TrackResults, reader: Reader) -> TrackResults:
    """`freeze --phase` has pinned the final result, which is no more public for that."""
    terms = rules.terms_of(results.phase, Dataset.of_scoring(results.scoring))
    if terms is None:
        return results
    if terms.freeze:
        return _with(results, freeze=terms.freeze)
    if reader.unreleased:
        return _with(results, unreleased=True)
    if results.units is not None or terms.secrecy(datetime.now(UTC)):
        raise HiddenError(
            f"This freeze has the final result of the phase {quote(results.phase)}, which is not released."
        )
    return results


def shown_to(reader: Reader, rules: Rules, results: TrackResults, at: str | None = None) -> TrackResults:
    """`at` names the freeze that the results are from. Raises `HiddenError` where nothing is left."""
    dataset, freezes = Dataset.of_scoring(results.scoring), rules.store.freezes
    if at and freezes.is_published(at):
        return published(freezes, at, dataset.place) or results
    if results.phase:
        return _frozen_phase(rules, results, reader)
    if not (reader.phase or rules.governs(entry.run for entry in results.entries)):
        entries = results.entries if at else without_suspended(rules, results.entries)
        if reader.leaderboard:
            entries = with_preferences(entries, ("primary", "best"), results.scoring.measures[0], None)
        return results.model_copy(update={"entries": entries})
    asked = _asked(rules, dataset, reader)
    if reader.phase and not asked:
        raise SharedTaskError(f"The phase {quote(reader.phase)} does not have task {dataset}.")
    if reader.unreleased:
        return _for_organiser(rules, results, asked, reader)
    if not asked:
        raise HiddenError(f"No phase has task {dataset}, so nobody but the organiser may see its scores.")
    visible = [terms for terms in asked if not _secrecy(terms, reader)]
    if not visible:
        raise HiddenError(str(_secrecy(asked[0], reader)))
    parts = [part for terms in visible if (part := _seen_in(terms, results, reader, frozen=bool(at)))]
    if not parts:
        raise HiddenError(
            f"The release of the phase {quote(visible[0].phase.name)} has no runs of task {dataset}."
        )
    return _joined(parts, reader)
