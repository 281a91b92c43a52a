"""Scores stored answers again, and reports every difference from the stored scores. It writes nothing."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

from sharedtask.errors import SharedTaskError, count, quote
from sharedtask.evaluation.results import scorable
from sharedtask.evaluation.scoring import score_answers
from sharedtask.evaluation.workers import Workers
from sharedtask.files import file_digest
from sharedtask.model.records import PENDING, Entry, Scores, Scoring, TrackResults
from sharedtask.model.track import Track
from sharedtask.stats.formulas import SUM
from sharedtask.store.runs import StoredRun
from sharedtask.store.tracks import TrackStore

log = logging.getLogger(__name__)
TOLERANCE = 1e-9
SAME, DIFFERENT, UNCHECKED = "same", "different", "not checked"


@dataclass(frozen=True)
class Finding:
    task: str
    dataset: str
    variant: str | None
    run: str
    result: str
    detail: str = ""

    def __str__(self) -> str:
        place = " ".join(filter(None, (self.task, self.dataset, self.variant, self.run)))
        return f"{place}: {self.result}: {self.detail}"


def _differ(old: float | None, new: float | None) -> bool:
    return old != new and (old is None or new is None or abs(old - new) > TOLERANCE)


def _difference(stored: Scores, fresh: Scores) -> str | None:
    if fresh.failed != stored.failed:
        return "the scorer now fails on this answer." if fresh.failed else "the scorer no longer fails on it."
    if bool(fresh.refusal) != bool(stored.refusal):
        return (
            f"the answer is now refused: {fresh.refusal}" if fresh.refusal else "the answer is now accepted."
        )
    if stored.size != fresh.size:
        return f"the size was {stored.size} and is now {fresh.size}."
    for name, counts in stored.counts.items():
        if name not in fresh.counts or not counts.is_close(fresh.counts[name], TOLERANCE):
            return f"the counts for {name} differ."
    for measure, found in stored.functions.items():
        again = fresh.functions.get(measure)
        if again is None or _differ(found.value, again.value):
            return f"{measure} was {found.value} and is now {again and again.value}."
        if found.fault == PENDING:
            continue
        if len(found.without) != len(again.without) or any(map(_differ, found.without, again.without)):
            return f"{measure} differs without some groups of units."
    for measure, was in stored.reported.items():
        if _differ(was, fresh.reported.get(measure)):
            return f"{measure} was {was} and is now {fresh.reported.get(measure)}."
    for measure, before in stored.values.items():
        after = fresh.values.get(measure, {})
        if before.keys() != after.keys():
            return f"{measure} had {count(len(before), 'unit')} and now has {len(after):,}, or others."
        changed = [unit for unit, old in before.items() if _differ(old, after[unit])]
        if changed:
            first = changed[0]
            return (
                f"{measure} differs on {count(len(changed), 'unit')}: "
                f"{quote(first)} was {before[first]} and is now {after[first]}."
            )
    return None


def obstacle_to_scoring(track: Track | None, task: str) -> str | None:
    if track is None:
        return f"name a spec of task {task} that has this dataset."
    try:
        _ = track.input_hashes
    except SharedTaskError as error:
        return str(error)
    return None


def _now_summed(track: Track, scoring: Scoring) -> list[str]:
    """The measures that were a mean when these scores were recorded, and are a sum today."""
    summed = {measure.name for measure in track.scoring.measures if measure.formula == SUM}
    return [measure.name for measure in scoring.measures if measure.name in summed and not measure.formula]


def _scored_again(
    workers: Workers, track: Track, scoring: Scoring, stored: StoredRun, scores: Scores
) -> tuple[str, str]:
    answered = stored.earlier_inputs(scoring.input_hashes)
    difference = _difference(scores, workers.call(score_answers, track, stored.answers(), answered).scores)
    if corrected := _now_summed(track, scoring):
        note = (
            f"{', '.join(corrected)}: these scores were recorded as a mean over the topics that the run has. "
            "That was corrected in 0.2.0: a count is a sum over all judged topics, as in trec_eval. "
            "The recorded figures are kept."
        )
        return DIFFERENT, f"{note} {difference or ''}".strip()
    if not difference:
        return SAME, ""
    today = track.hashes | track.versions
    changed = [name for name, was in (scoring.hashes | scoring.versions).items() if today.get(name) != was]
    if changed:
        difference += f" Changed since: {', '.join(changed)}."
    return DIFFERENT, difference


def verify_results(
    store: TrackStore, workers: Workers, results: TrackResults, track: Track | None
) -> Iterator[Finding]:
    """A finding for each run that is damaged, has scores, or should have them."""
    scoring = results.scoring
    revisions = {(stored.run.name, stored.run.created): stored for stored in store.history()}
    if track:
        track = track.with_measures([measure.name for measure in scoring.measures])
    obstacle = obstacle_to_scoring(track, scoring.task)

    def check(entry: Entry) -> tuple[str, str] | None:
        stored = revisions.get((entry.run.name, entry.run.created))
        if stored is None:
            return DIFFERENT, "the run is damaged, or no longer in the store."
        if damage := stored.damage(file_digest):
            return DIFFERENT, f"the run is damaged: {damage}"
        if scoring.awaits_truth or not scorable(entry, scoring.input_hashes):
            return None
        if obstacle or not track:
            return UNCHECKED, obstacle or ""
        scores = entry.scores or stored.scores_as_found(scoring.key)
        if not scores:
            return UNCHECKED, "its scores are missing or damaged. `sharedtask table` makes them again."
        if not scorable(entry, track.input_hashes):
            return (
                DIFFERENT,
                "the public input is not the one that the run answered. Check the data and the spec.",
            )
        return _scored_again(workers, track, scoring, stored, scores)

    unscored = 0
    for entry, found in workers.map(check, [e for e in results.entries if not e.withdrawn], ordered=True):
        if found:
            yield Finding(scoring.task, scoring.dataset, scoring.variant, entry.run.name, *found)
        else:
            unscored += 1
    if unscored:
        log.info(
            "Task %s on %s also has %s with no scores to check.",
            scoring.task,
            scoring.dataset,
            count(unscored, "failed, stale, incomplete or unscored run"),
        )
