"""Makes results ready to be cut to the public and the private share of each of their phases."""

from contextlib import suppress

from sharedtask.errors import SharedTaskError
from sharedtask.evaluation.subsets import ready_for, with_subset
from sharedtask.model.records import Scores, Scoring, TrackResults
from sharedtask.model.track import Track
from sharedtask.phases.parts import division_of
from sharedtask.phases.rules import Dataset, Rules
from sharedtask.store.runs import StoredRun
from sharedtask.store.tracks import TrackStore


def _shares(rules: Rules, scoring: Scoring, runs: list[Scores]) -> list[list[str]]:
    """Only a measure that is a function needs them in advance."""
    if not any(measure.is_function for measure in scoring.measures):
        return []
    dataset, found = Dataset.of_scoring(scoring), []
    for phase in rules.covering(dataset):
        # Whoever shows the share says what is wrong with it.
        with suppress(SharedTaskError):
            if division := division_of(rules.terms(phase, dataset), scoring, runs):
                found += [division.public, division.private]
    return found


def ready_for_shares(
    rules: Rules, results: TrackResults, store: TrackStore, track: Track | None
) -> TrackResults:
    """Without the track, nothing is computed, and only what is stored is read."""
    for units in _shares(
        rules, results.scoring, [e.scores for e in results.entries if e.scores and e.is_scored]
    ):
        results = ready_for(results, units, store, track)
    return results


def scores_for_shares(
    rules: Rules, stored: StoredRun, scoring: Scoring, track: Track | None
) -> Scores | None:
    """The same for one revision. None where it has no scores."""
    scores = stored.scores(scoring.key)
    if scores is None or scores.failed or scores.refusal:
        return None
    for units in _shares(rules, scoring, [scores]):
        scores = with_subset(scores, units, stored, scoring, track)
    return scores
