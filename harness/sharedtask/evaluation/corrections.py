"""What becomes of stored runs when the organiser corrects the data or the scorer."""

from contextlib import suppress

from sharedtask.evaluation.results import read_entry, scorable, score_entry
from sharedtask.evaluation.shares import scores_for_shares
from sharedtask.evaluation.workers import Workers
from sharedtask.model.records import Entry, Outcome, Scoring, TrackResults
from sharedtask.model.track import Track
from sharedtask.phases.rules import Rules
from sharedtask.store.files import DamagedError
from sharedtask.store.runs import StoredRun
from sharedtask.store.tracks import TrackStore


def accept_stale(store: TrackStore, track: Track) -> set[str]:
    """Let every revision's answers count for today's input. Gives the folders of those that did not."""
    accepted = set()
    for stored in store.history():
        entry = read_entry(store, stored, track.scoring)
        answered = entry.input_hashes
        if entry.run.outcome != Outcome.OK or entry.damage or not answered.keys() <= set(track.cases):
            continue
        if not answered.items() <= track.input_hashes.items():
            stored.accept(track.input_hashes[case] for case in answered)
            accepted.add(stored.folder.name)
    return accepted


def score_history(rules: Rules, store: TrackStore, workers: Workers, track: Track) -> None:
    """A receipt shows its own revision's score, also once that is replaced or withdrawn."""
    scoring = track.scoring
    if scoring.awaits_truth:
        return
    has_functions = any(measure.is_function for measure in scoring.measures)
    for stored in store.history():
        if stored.run.receipt and scoring.key not in stored.scorings():
            entry = read_entry(store, stored, scoring)
            if scorable(entry, scoring.input_hashes) and not stored.damage():
                score_entry(workers, track, stored, entry)
        if has_functions:
            with suppress(DamagedError):
                scores_for_shares(rules, stored, scoring, track)


def was_scored_again(stored: StoredRun, scoring: Scoring) -> bool:
    """It says nothing of whether the scores changed, which may depend on private units."""
    changed = any(stored.run.hashes.get(name, found) != found for name, found in scoring.hashes.items())
    return changed and len(stored.scorings()) > 1


def results_up_to(store: TrackStore, scoring: Scoring, moment: str) -> TrackResults:
    """The runs as they were at a release, with today's scores."""
    latest: dict[str, StoredRun] = {}
    for stored in sorted(store.history(), key=lambda stored: stored.run.created):
        if stored.run.created <= moment:
            latest[stored.run.name.casefold()] = stored
    entries: list[Entry] = [read_entry(store, latest[name], scoring) for name in sorted(latest)]
    return TrackResults(scoring=scoring, entries=entries)
