"""A track's results: its runs as the store has them, each scored by today's scorer."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from sharedtask.cache import remembered_digest
from sharedtask.errors import MeasureError, SharedTaskError, match, printable, some
from sharedtask.evaluation.scoring import Scored, score_answers
from sharedtask.evaluation.specs import remember_spec
from sharedtask.evaluation.workers import Workers
from sharedtask.files import write_whole
from sharedtask.model.records import SHUFFLED, Entry, Outcome, Scoring, TrackResults
from sharedtask.model.track import Track
from sharedtask.progress import Progress
from sharedtask.store.files import DamagedError, unless_read_only
from sharedtask.store.runs import StoredRun
from sharedtask.store.tracks import TrackStore

log = logging.getLogger(__name__)
HashOf = Callable[[Path], str]


def scorable(entry: Entry, input_hashes: dict[str, str]) -> bool:
    """Whether the run has a good answer for every case of this public input."""
    return entry.run.outcome == Outcome.OK and not entry.damage and entry.input_hashes == input_hashes


def read_entry(
    store: TrackStore, stored: StoredRun, scoring: Scoring, hash_of: HashOf = remembered_digest
) -> Entry:
    """The run with the scores that it has under this scoring. Nothing is scored or written."""
    withdrawn = stored.withdrawn
    damage = stored.unreadable if withdrawn else stored.damage(hash_of)
    return Entry(
        run=stored.run,
        scores=None if damage else stored.scores(scoring.key),
        withdrawn=withdrawn,
        about=store.descriptions.of(stored.run.name),
        damage=damage,
        accepted=stored.accepted_for(scoring.input_hashes),
        changed_inputs=_changed_inputs(store, stored, scoring),
    )


def entry_files(store: TrackStore, stored: StoredRun, scoring: Scoring) -> list[Path]:
    """While these stay as they are, so does what `read_entry` says of this revision."""
    return [*stored.changing_files(scoring.key), store.descriptions.path_of(stored.run.name)]


def _changed_inputs(store: TrackStore, stored: StoredRun, scoring: Scoring) -> list[str]:
    changed: set[str] = set()
    for case, record in stored.run.cases.items():
        current = scoring.input_hashes.get(case, record.input_hash)
        if current == record.input_hash:
            continue
        before, after = store.input_files(record.input_hash), store.input_files(current)
        if before is not None and after is not None:
            changed.update(name for name in {*before, *after} if before.get(name) != after.get(name))
    return sorted(changed)


def stored_results(store: TrackStore, scoring: Scoring) -> TrackResults:
    return TrackResults(scoring=scoring, entries=[read_entry(store, run, scoring) for run in store.runs()])


def record_track(store: TrackStore, track: Track) -> None:
    """Keep what later commands need to know of the track when they are not told its spec."""
    store.save_scoring(track.scoring)
    for files in track.input_files.values():
        store.save_input_files(files)
    for case, input_hash in track.input_hashes.items() if track.kind.lists_items else ():
        if not store.has_listing(input_hash):
            listing = track.listing(case)
            store.save_listing(input_hash, listing.packed() if listing else b"")
    remember_spec(store, track)


def record_scores(stored: StoredRun, key: str, scored: Scored) -> None:
    path = stored.private_folder / "scorer.log"
    if scored.log:
        with unless_read_only():
            write_whole(path, scored.log.encode(errors="backslashreplace").decode())
    if scored.page:
        with unless_read_only():
            write_whole(stored.page(key), scored.page)
    if scored.scores.failed:
        cause = printable(scored.log.strip().rpartition("\n")[2][:300])
        log.warning("The scorer failed on %s: %s\nIts log is %s.", stored.run.name, cause, path)
    stored.save_scores(key, scored.scores)


def score_entry(workers: Workers, track: Track, stored: StoredRun, entry: Entry) -> Entry:
    try:
        answers = stored.answers()
    except DamagedError as error:
        return entry.model_copy(update={"damage": str(error), "scores": None})
    scored = workers.call(score_answers, track, answers, stored.earlier_inputs(track.input_hashes))
    faults = {each.fault for each in scored.scores.functions.values()}
    if SHUFFLED in faults:
        log.warning("%s has no tests, because %s.", stored.run.name, SHUFFLED)
    record_scores(stored, track.scoring.key, scored)
    return entry.model_copy(update={"scores": scored.scores})


def _drop_last_good(
    store: TrackStore, scoring: Scoring, runs: Sequence[StoredRun], entries: Sequence[Entry]
) -> None:
    """A site shows the table from before a correction while runs are stale, or while none can be scored."""
    last_good, current = store.last_good(), store.scoring()
    if last_good is None or current is None or current.key != scoring.key:
        return
    lost = [
        entry
        for stored, entry in zip(runs, entries, strict=True)
        if not (entry.is_scored or entry.withdrawn or entry.damage) and last_good.key != scoring.key
        if (before := stored.scores(last_good.key)) and not (before.failed or before.refusal)
    ]
    any_left = any(entry.is_scored and entry.run.is_submission for entry in entries)
    if not lost or (any_left and all(entry.scores for entry in lost)):
        store.save_last_good(None)


def scored_results(
    store: TrackStore,
    workers: Workers,
    track: Track,
    *,
    retry_failed: bool = False,
    hash_of: HashOf = remembered_digest,
) -> TrackResults:
    """The track's runs, after scoring those that today's scorer has not seen."""
    scoring, runs = track.scoring, store.runs()
    # Side by side, since checking large answers against their hashes takes time.
    read = workers.map(lambda stored: read_entry(store, stored, scoring, hash_of), runs, ordered=True)
    entries = [entry for _, entry in read]

    def needs_scores(entry: Entry) -> bool:
        if scoring.awaits_truth or entry.withdrawn or not scorable(entry, scoring.input_hashes):
            return False
        if entry.scores and entry.scores.failed:
            return retry_failed
        return entry.scores is None or entry.scores.is_pending

    pending = [place for place, entry in enumerate(entries) if needs_scores(entry)]
    scored = workers.map(lambda place: score_entry(workers, track, runs[place], entries[place]), pending)
    progress = Progress(len(pending))
    for place, entry in scored:
        entries[place] = entry
        progress.advance(f"Scored {entry.run.name}")
    for entry in entries:
        if entry.scores and entry.scores.refusal and not entry.withdrawn:
            log.warning("The stored run %s is invalid: %s", entry.run.name, printable(entry.scores.refusal))
    _drop_last_good(store, scoring, runs, entries)
    return TrackResults(scoring=scoring, entries=entries)


def last_results(store: TrackStore, reason: str) -> TrackResults:
    """The results as they were last scored, for a reader who lacks the spec or the data."""
    scoring = store.scoring()
    if scoring is None:
        raise SharedTaskError(f"{reason}, and the runs in {store.folder} have no scores without it.")
    log.info("%s, so its scores are the ones last stored.", reason)
    return stored_results(store, scoring)


def current_results(
    store: TrackStore, workers: Workers, track: Track, measures: Sequence[str] = ()
) -> TrackResults:
    """The results that a table shows now. `measures` may name some that the spec lacks."""
    if track.absence:
        return last_results(store, f"{track.dataset} is not on this machine")
    record_track(store, track)
    more = [name for name in measures if not match(name, track.measures)]
    if not more:
        return scored_results(store, workers, track)
    for name in more:
        track.kind.measure(name)
    results = scored_results(store, workers, track.with_measures(more))
    scores = [entry.scores for entry in results.entries if entry.scores]
    if scores and all(each.failed for each in scores):
        raise MeasureError(f"The kind {track.task.spec.kind} does not compute {some(more)} for any run.")
    return results
