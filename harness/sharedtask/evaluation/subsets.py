"""Makes scores ready to be cut to some of their units, for `--units` and public shares alike.

A mean or a formula can be cut as it is stored. A function must see the truth and the answer again. What it
gives is kept beside the run's scores, so each subset is computed once, and a freeze carries it along.
"""

from collections.abc import Collection

from sharedtask.evaluation.results import record_scores
from sharedtask.evaluation.scoring import score_answers
from sharedtask.model.records import FUNCTION_UNITS, Entry, Jackknife, Scores, Scoring, TrackResults
from sharedtask.model.track import Track
from sharedtask.model.units import Units
from sharedtask.stats.jackknife import units_key
from sharedtask.store.files import DamagedError
from sharedtask.store.runs import StoredRun
from sharedtask.store.tracks import TrackStore


def _scorer_of(scoring: Scoring, track: Track | None) -> Track | None:
    """The track, if it still scores as it did when this scoring was made."""
    if track is None or track.absence or track.hashes != scoring.hashes:
        return None
    names = [measure.name for measure in scoring.measures]
    return track if track.measures == names else track.with_measures(names)


def lacking(scores: Scores, units: Collection[str]) -> Units | None:
    """The run's units among these, if its functions have no values on them yet."""
    if FUNCTION_UNITS not in scores.counts:
        return None
    every = scores.counts[FUNCTION_UNITS].units
    kept, _ = every.among(units)
    return None if len(kept) == len(every) or units_key(kept) in scores.subsets else kept


def with_subset(
    scores: Scores,
    units: Collection[str],
    stored: StoredRun,
    scoring: Scoring,
    track: Track | None,
    quick: bool = False,
) -> Scores:
    """The scores with their functions' values on these units, where they are stored or can be computed."""
    kept = lacking(scores, units)
    if kept is None:
        return scores
    subset = units_key(kept)
    key = f"{scoring.key}-{subset}"
    found = stored.scores(key)
    if found and found.failed:
        found = None
    wanting = found is None or (found.is_pending and not quick)
    if wanting and (scorer := _scorer_of(scoring, track)):
        answered = stored.earlier_inputs(scoring.input_hashes)
        scored = score_answers(scorer, stored.answers(), answered, kept, quick)
        if scored.scores.failed or scored.scores.refusal:
            record_scores(stored, key, scored)
            # Undefined, so that one run stops no table. The whole score would give hidden units away.
            undefined = dict.fromkeys(
                scores.functions, Jackknife(value=None, without=[], answers=[], grouping="")
            )
            return scores.model_copy(update={"subsets": {**scores.subsets, subset: undefined}})
        found = Scores(values={}, functions=scored.scores.functions)
        stored.save_scores(key, found)
    if found is None:
        return scores
    return scores.model_copy(update={"subsets": {**scores.subsets, subset: found.functions}})


def ready_for(
    results: TrackResults, units: Collection[str] | None, store: TrackStore, track: Track | None
) -> TrackResults:
    """The same results, which `analysis.selection.with_units` can then cut to these units."""
    if units is None or not any(measure.is_function for measure in results.scoring.measures):
        return results
    revisions = {(stored.run.name, stored.run.created): stored for stored in store.history()}
    scorer = _scorer_of(results.scoring, track)
    wanted = Units.of(units)

    def ready(entry: Entry) -> Entry:
        stored = revisions.get((entry.run.name, entry.run.created))
        if not (entry.scores and stored) or entry.withdrawn:
            return entry
        try:
            scores = with_subset(entry.scores, wanted, stored, results.scoring, scorer)
        except DamagedError as error:
            return entry.model_copy(update={"damage": str(error), "scores": None})
        return entry if scores is entry.scores else entry.model_copy(update={"scores": scores})

    return results.model_copy(update={"entries": list(map(ready, results.entries))})
