"""Makes results ready to be cut to the public and the private share of each of their phases."""

from contextlib import suppress

from sharedtask.errors import SharedTaskError
from sharedtask.evaluation.subsets import lacking, ready_for, with_subset
from sharedtask.model.records import Scores, Scoring, TrackResults
from sharedtask.model.track import Track
from sharedtask.model.units import Units
from sharedtask.phases.parts import division_of
from sharedtask.phases.rules import Dataset, Rules
from sharedtask.store.runs import StoredRun
from sharedtask.store.tracks import TrackStore


def _shares(rules: Rules, scoring: Scoring, runs: list[Scores]) -> list[Units]:
    """Only a measure that is a function needs them in advance."""
    if not any(measure.is_function for measure in scoring.measures):
        return []
    dataset, found = Dataset.of_scoring(scoring), []
    for phase in rules.covering(dataset):
        # Whoever shows the share says what is wrong with it.
        with suppress(SharedTaskError):
            if division := division_of(rules.terms(phase, dataset), scoring, runs):
                found += [Units.of(division.public), Units.of(division.private)]
    return found


def _scored(results: TrackResults) -> list[Scores]:
    return [entry.scores for entry in results.entries if entry.scores and entry.is_scored]


def ready_for_shares(
    rules: Rules, results: TrackResults, store: TrackStore, track: Track | None
) -> TrackResults:
    """Without the track, nothing is computed, and only what is stored is read."""
    for units in _shares(rules, results.scoring, _scored(results)):
        results = ready_for(results, units, store, track)
    return results


def ready_so_far(rules: Rules, results: TrackResults, store: TrackStore) -> TrackResults:
    """Without the runs whose shares a worker has yet to score, so that they hold up no leaderboard."""
    for units in _shares(rules, results.scoring, _scored(results)):
        results = ready_for(results, units, store, track=None)
        ready = [e for e in results.entries if not e.scores or lacking(e.scores, units) is None]
        results = results.model_copy(update={"entries": ready})
    return results


def scores_for_shares(
    rules: Rules, stored: StoredRun, scoring: Scoring, track: Track | None
) -> Scores | None:
    """The same for one revision's values, which need no tests. None where it has no scores."""
    scores = stored.scores(scoring.key)
    if scores is None or scores.failed or scores.refusal:
        return None
    for units in _shares(rules, scoring, [scores]):
        scores = with_subset(scores, units, stored, scoring, track, quick=True)
    return scores
