"""A table's runs with their scores. After a change to the table, only the runs that changed are read."""

import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sharedtask.evaluation.results import entry_files, read_entry
from sharedtask.evaluation.shares import ready_so_far
from sharedtask.model.records import Entry, Scoring, TrackResults
from sharedtask.phases.rules import Rules
from sharedtask.phases.views import without_data_hash, without_problems
from sharedtask.server.live import kept_open, stamps
from sharedtask.store.runs import StoredRun
from sharedtask.store.tracks import TrackStore


def cleaned(entry: Entry) -> Entry:
    """Without its files' names and problems, or the sign of who copied whom."""
    entry = without_problems(entry)
    if entry.scores and entry.scores.answer_key:
        return entry.model_copy(update={"scores": entry.scores.model_copy(update={"answer_key": ""})})
    return entry


@dataclass
class _Read:
    stored: StoredRun
    files: list[str]
    """As text, which takes far less memory than paths."""
    stamp: int
    entry: Entry


def _stamp(files: list[str]) -> int:
    return hash(tuple(stamps(files)))


class Entries:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._scored_by: object = None
        self._read: dict[str, _Read] = {}

    def _current(self, store: TrackStore, stored: StoredRun, scoring: Scoring) -> _Read:
        kept = self._read.get(stored.run.name)
        if kept and kept.stored is stored and kept.entry.scores and kept.stamp == _stamp(kept.files):
            return kept
        files = list(map(str, entry_files(store, stored, scoring)))
        # Before the reading, so that a write meanwhile shows the next time.
        stamp = _stamp(files)
        # Every leaderboard leaves these out, and would otherwise hold a copy of each run.
        entry = without_data_hash(cleaned(read_entry(store, stored, scoring)))
        return _Read(stored, files, stamp, entry)

    def results(self, rules: Rules, scoring: Scoring) -> TrackResults:
        """Without the runs whose shares a worker has yet to score."""
        store = kept_open(self._folder)
        with self._lock:
            if self._scored_by != (scoring.key, scoring.input_hashes):
                self._scored_by = scoring.key, scoring.input_hashes
                self._read = {}
            read = [self._current(store, stored, scoring) for stored in store.runs()]
            self._read = {each.stored.run.name: each for each in read}
            results = TrackResults(scoring=scoring, entries=[each.entry for each in read])
            results = ready_so_far(rules, results, store)
            # They now have their values on the shares too.
            for entry in results.entries:
                if (kept := self._read[entry.run.name]).entry.run is entry.run:
                    kept.entry = entry
            return results


entries_of = cache(Entries)
