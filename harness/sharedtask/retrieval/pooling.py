"""The documents to judge: the union of the runs' first documents for each topic."""

import hashlib
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sharedtask.errors import SharedTaskError, count, quote, some
from sharedtask.evaluation.parsing import parse_stored
from sharedtask.evaluation.results import scorable
from sharedtask.evaluation.workers import Workers
from sharedtask.model.kind import Answer
from sharedtask.model.poolable import Judgments, Poolable
from sharedtask.model.records import Run, TrackResults
from sharedtask.model.track import Track
from sharedtask.phases.counting import primary_runs
from sharedtask.progress import Progress
from sharedtask.reading.text import whole_number
from sharedtask.store.runs import StoredRun
from sharedtask.store.tracks import TrackStore

log = logging.getLogger(__name__)
PRIMARY = "primary"
# Runs with no team each count as a team, and no team has such a key.
TeamKey = tuple[str, str]


@dataclass(slots=True)
class Candidate:
    """A document that some run has for a topic."""

    best_rank: int
    runs: int
    only_team: TeamKey | None
    """None once a second team has it."""


# topic -> document -> how it came to the pool
Candidates = dict[str, dict[str, Candidate]]


@dataclass(frozen=True)
class JudgingPool:
    ranks: dict[str, dict[str, int]]
    """Each topic's documents in their shuffled order, with the best rank of each."""
    runs: list[str]
    depth: int
    topic_texts: Mapping[str, str] = field(default_factory=dict)
    document_texts: Mapping[str, str] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return sum(map(len, self.ranks.values()))

    def rows(self) -> Iterator[dict[str, str]]:
        """With any text at hand, the rows are a sheet to judge from, and have a place for the label."""
        for topic, documents in self.ranks.items():
            for document in documents:
                row = {"topic": topic, "document": document}
                if self.topic_texts or self.document_texts:
                    row["label"] = ""
                if self.topic_texts:
                    row["topic_text"] = self.topic_texts.get(topic, "")
                if self.document_texts:
                    row["text"] = self.document_texts.get(document, "")
                yield row

    def sizes(self, depth: int) -> dict[str, int]:
        """How many of each topic's documents some run has within this depth."""
        return {topic: sum(rank <= depth for rank in ranks.values()) for topic, ranks in self.ranks.items()}

    def size_rows(self) -> list[dict[str, object]]:
        return [
            {"topic": topic, "depth": depth, "pairs": pairs}
            for depth in self.depths
            for topic, pairs in self.sizes(depth).items()
        ]

    @property
    def depths(self) -> list[int]:
        """Round depths up to the pool's own, to report sizes at."""
        steps = (1, 2, 3, 5, 10, 15, 20, 25, 30, 40, 50, 75, 100, 200, 500, 1000)
        return [*(step for step in steps if step < self.depth), self.depth]


def poolable(track: Track) -> Poolable:
    if not isinstance(track.kind, Poolable):
        raise SharedTaskError(f"The runs of task {track.task.id} rank no documents, so they have no pool.")
    return track.kind


def team_key(run: Run) -> TeamKey:
    return (run.team.casefold(), "") if run.team else ("", run.name.casefold())


def usable_runs(store: TrackStore, results: TrackResults) -> list[StoredRun]:
    """The whole, current runs of these results, in the order in which each first arrived."""
    history = sorted(store.history(), key=lambda stored: stored.run.created)
    revisions = {(stored.run.name, stored.run.created): stored for stored in history}
    arrived = {stored.run.name: stored.run.created for stored in reversed(history)}
    usable, left_out = [], []
    for entry in results.entries:
        if entry.withdrawn or entry.run.role != "ranked":
            continue
        stored = revisions.get((entry.run.name, entry.run.created))
        refused = entry.scores and entry.scores.refusal
        if stored and not refused and scorable(entry, results.scoring.input_hashes):
            usable.append(stored)
        else:
            left_out.append(entry.run.name)
    if left_out:
        log.warning("Left out, as failed, stale or damaged: %s.", some(left_out, 20))
    if not usable:
        raise SharedTaskError(f"Task {results.scoring.task} has no run to pool on {results.scoring.dataset}.")
    return sorted(usable, key=lambda stored: arrived[stored.run.name])


def chosen_runs(runs: Sequence[StoredRun], results: TrackResults, per_team: str | None) -> list[StoredRun]:
    """All, or each team's primary run or first few. Baselines all stay, as they do in a table."""
    if per_team is None:
        return list(runs)
    most = whole_number(per_team)
    if per_team.casefold() != PRIMARY and (most is None or most < 1):
        raise SharedTaskError(f"{quote(per_team)} is neither {PRIMARY} nor a number of runs from 1 up.")
    chosen = [stored for stored in runs if stored.run.origin == "baseline"]
    teams: dict[TeamKey, list[StoredRun]] = {}
    for stored in runs:
        if stored.run.origin != "baseline":
            teams.setdefault(team_key(stored.run), []).append(stored)
    primary, undecided = primary_runs(results.entries), []
    for own in teams.values():
        named = [stored for stored in own if stored.run.name in primary]
        if most or named:
            chosen += own[:most] if most else named
        else:
            chosen.append(max(own, key=lambda stored: stored.run.created))
            if len(own) > 1:
                undecided.append(chosen[-1].run.name)
    if undecided:
        log.warning("Where a team has no primary run to pool, its latest is used: %s.", some(undecided, 20))
    return chosen


def stored_answer(track: Track, name: str, content: bytes) -> Answer[object]:
    parsed = parse_stored(track, track.cases[0], content)
    if parsed.answer is None:
        errors = [problem.message for problem in parsed.problems if problem.severity == "error"]
        cause = errors[0] if errors else "the task's own check fails on it."
        raise SharedTaskError(f"The run {name} cannot be read: {cause} Replace it, or withdraw it.")
    return parsed.answer


def _top_documents(track: Track, name: str, content: bytes, depth: int) -> dict[str, list[str]]:
    return poolable(track).top_documents(track.data, stored_answer(track, name, content).value, depth)


def gather(workers: Workers, track: Track, runs: Sequence[StoredRun], depth: int) -> Candidates:
    if depth < 1:
        raise SharedTaskError("A pool's depth starts at 1.")

    def read(stored: StoredRun) -> dict[str, list[str]]:
        return workers.call(_top_documents, track, stored.run.name, stored.answer(track.cases[0]), depth)

    found: Candidates = {}
    progress = Progress(len(runs))
    for stored, rankings in workers.map(read, runs, ordered=True):
        team = team_key(stored.run)
        for topic, documents in rankings.items():
            pooled = found.setdefault(topic, {})
            for rank, document in enumerate(documents, 1):
                candidate = pooled.setdefault(document, Candidate(rank, runs=0, only_team=team))
                candidate.best_rank = min(candidate.best_rank, rank)
                candidate.runs += 1
                if candidate.only_team != team:
                    candidate.only_team = None
        progress.advance(f"Pooled {stored.run.name}")
    return found


def select(found: Candidates, judged: Judgments, size: int | None, seed: int) -> dict[str, dict[str, int]]:
    """Each topic's documents that are not `judged`, at most `size` of them, shuffled."""
    ranks = {
        topic: _select(topic, candidates, judged.get(topic, {}), size, seed)
        for topic, candidates in found.items()
    }
    short = [topic for topic, documents in ranks.items() if size and len(documents) < size]
    if short:
        log.info("The runs have too few documents to fill %s: %s.", count(len(short), "topic"), some(short))
    return ranks


def _select(
    topic: str, candidates: Mapping[str, Candidate], judged: Mapping[str, int], size: int | None, seed: int
) -> dict[str, int]:
    # A hash gives the same order on every machine, and owes nothing to the order of the runs.
    def lot(purpose: str, document: str) -> bytes:
        return hashlib.sha256(f"{purpose} {seed} {topic} {document}".encode()).digest()

    def claim(document: str) -> tuple[int, int, bytes]:
        return candidates[document].best_rank, -candidates[document].runs, lot("place", document)

    documents = [document for document in candidates if document not in judged]
    if size:
        documents = sorted(documents, key=claim)[:size]
    documents.sort(key=lambda document: lot("order", document))
    return {document: candidates[document].best_rank for document in documents}
