"""Pool the stored runs' first documents, for assessors to judge."""

import logging
from collections.abc import Callable, Set
from dataclasses import replace
from statistics import median
from typing import Any

from sharedtask.actions.showing import visible_scope
from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.errors import MissingDataError, SharedTaskError, count, some
from sharedtask.evaluation.finding import no_runs, tracks_with_runs
from sharedtask.evaluation.results import stored_results
from sharedtask.evaluation.workers import Workers
from sharedtask.model.records import TrackResults
from sharedtask.model.track import Track
from sharedtask.phases.edits import rules_of
from sharedtask.phases.parts import without_suspended
from sharedtask.phases.rules import Dataset
from sharedtask.phases.views import Reader
from sharedtask.retrieval.pooling import JudgingPool, chosen_runs, gather, poolable, select, usable_runs

log = logging.getLogger(__name__)


def runs_to_pool(campaign: CampaignFolders, scope: Scope, phase: str | None) -> tuple[Track, TrackResults]:
    """The one table that is meant. Judging the wrong dataset is costly, so none is guessed."""
    rules = rules_of(campaign)
    tracks = tracks_with_runs(
        campaign, visible_scope(campaign, rules, scope, Reader(phase=phase, unreleased=True))
    )
    if not tracks:
        raise no_runs(campaign.runs, scope)
    track = tracks[0]
    poolable(track)
    if len(tracks) > 1:
        datasets = some(each.dataset for each in tracks)
        raise SharedTaskError(f"There are runs on several datasets: {datasets}.", remedy="one-dataset")
    if track.absence:
        raise MissingDataError(track.absence)
    results = stored_results(campaign.store.of(track), track.scoring)
    entries = without_suspended(rules, results.entries)
    if phase:
        membership = rules.terms(rules.phase(phase), Dataset.of_track(track)).membership
        entries = [entry for entry in entries if membership.has(entry.run)]
    return track, results.model_copy(update={"entries": entries})


def _depth(depth: int | None, size: int | None, most_judged: int) -> int:
    if size is not None and size < 1:
        raise SharedTaskError("A pool's size for each topic starts at 1.")
    if depth is not None:
        return depth
    if size is None:
        raise SharedTaskError("A pool needs a depth, or a size for each topic.", remedy="depth")
    # At this depth, any one run that goes so far fills a topic.
    return size + most_judged


def _texts(
    what: str, read: Callable[[Any, Set[str]], dict[str, str]], data: Any, wanted: Set[str]
) -> dict[str, str]:
    try:
        found = {id_: " ".join(text.split()) for id_, text in read(data, wanted).items() if text.strip()}
    except SharedTaskError as error:
        log.warning("%s So the pool has no text of the %ss.", error, what)
        return {}
    lacking = sorted(wanted - found.keys())
    if found and lacking:
        log.warning("There is no text for %s: %s.", count(len(lacking), what), some(lacking))
    return found


def _report(pool: JudgingPool) -> None:
    sizes = pool.sizes(pool.depth)
    fewest, most = min(sizes, key=sizes.__getitem__), max(sizes, key=sizes.__getitem__)
    log.info(
        "The pool has %s from %s, over %s.",
        count(pool.size, "pair"),
        count(len(pool.runs), "run"),
        count(len(sizes), "topic"),
    )
    log.info(
        "By topic: from %s (topic %s) to %s (topic %s), with a median of %s.",
        *(f"{sizes[fewest]:,}", fewest, f"{sizes[most]:,}", most, f"{median(sizes.values()):,g}"),
    )
    by_depth = (f"{sum(pool.sizes(depth).values()):,} at {depth}" for depth in pool.depths)
    log.info("By depth: %s.", "; ".join(by_depth))


def judging_pool(
    campaign: CampaignFolders,
    workers: Workers,
    scope: Scope,
    *,
    depth: int | None = None,
    size: int | None = None,
    per_team: str | None = None,
    unjudged: bool = False,
    seed: int = 0,
    phase: str | None = None,
    text: bool = True,
) -> JudgingPool:
    """`size` counts the documents of each topic, and `per_team` is `primary` or a number of runs."""
    track, results = runs_to_pool(campaign, scope, phase)
    kind = poolable(track)
    judged = kind.judgments(track.data) if unjudged else {}
    deepest = _depth(depth, size, most_judged=max(map(len, judged.values()), default=0))
    runs = chosen_runs(usable_runs(campaign.store.of(track), results), results, per_team)
    ranks = select(gather(workers, track, runs, deepest), judged, size, seed)
    if depth is None:
        depth = max((rank for each in ranks.values() for rank in each.values()), default=1)
    pool = JudgingPool(ranks, [stored.run.name for stored in runs], depth)
    if text and pool.size:
        topics = {topic for topic, documents in ranks.items() if documents}
        documents = {document for each in ranks.values() for document in each}
        pool = replace(
            pool,
            topic_texts=_texts("topic", kind.topic_texts, track.data, topics),
            document_texts=_texts("document", kind.document_texts, track.data, documents),
        )
    _report(pool)
    return pool
