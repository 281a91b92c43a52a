"""Would a team that had not taken part be scored fairly? Each team's own judgments are left out in turn."""

from collections.abc import Mapping, Sequence

from sharedtask.analysis.reuse import Reusability, ReuseRow
from sharedtask.errors import SharedTaskError
from sharedtask.evaluation.scoring import score_on
from sharedtask.evaluation.workers import Workers
from sharedtask.model.records import TrackResults
from sharedtask.model.track import Track
from sharedtask.progress import Progress
from sharedtask.retrieval.pooling import (
    Candidates,
    TeamKey,
    chosen_runs,
    gather,
    poolable,
    stored_answer,
    team_key,
    usable_runs,
)
from sharedtask.stats.measured import value_of
from sharedtask.store.runs import StoredRun
from sharedtask.store.tracks import TrackStore

# topic -> documents
Pairs = dict[str, set[str]]


def _unique_pairs(found: Candidates) -> dict[TeamKey, Pairs]:
    unique: dict[TeamKey, Pairs] = {}
    for topic, candidates in found.items():
        for document, candidate in candidates.items():
            if candidate.only_team:
                unique.setdefault(candidate.only_team, {}).setdefault(topic, set()).add(document)
    return unique


def _both_scores(track: Track, name: str, content: bytes, measure: str, unique: Pairs) -> Sequence[float]:
    kind, case = poolable(track), track.cases[0]
    answer = stored_answer(track, name, content)
    # A topic stays even if it loses every judgment, so that both scores are over the same topics.
    fewer = {
        topic: {
            document: label for document, label in labels.items() if document not in unique.get(topic, ())
        }
        for topic, labels in kind.judgments(track.data).items()
    }
    values = []
    for data in (track.data, kind.with_judgments(track.data, fewer)):
        scored = score_on(data, track, {case: answer}, {case: content})
        value = value_of(track.kind.measure(measure), scored.scores)
        if value is None:
            cause = scored.log.strip().rpartition("\n")[2] or "it is undefined."
            raise SharedTaskError(f"{measure} cannot be computed for {name}: {cause}")
        values.append(value)
    return values


def _relevant(pairs: Pairs, judgments: Mapping[str, Mapping[str, int]]) -> int:
    labels = (judgments.get(topic, {}).get(document, 0) for topic in pairs for document in pairs[topic])
    return sum(label >= 1 for label in labels)


def leave_teams_out(
    store: TrackStore,
    workers: Workers,
    track: Track,
    results: TrackResults,
    *,
    depth: int,
    measure: str,
    per_team: str | None = None,
) -> Reusability:
    """`depth` and `per_team` say how the pool was made. Every run is scored, pooled or not."""
    judgments = poolable(track).judgments(track.data)
    if not judgments:
        raise SharedTaskError(f"There are no judgments for {track} yet. Name them in the spec first.")
    runs = usable_runs(store, results)
    unique = _unique_pairs(gather(workers, track, chosen_runs(runs, results, per_team), depth))

    def row_of(stored: StoredRun) -> ReuseRow:
        run, own = stored.run, unique.get(team_key(stored.run), {})
        content = stored.answer(track.cases[0])
        score, score_without = workers.call(_both_scores, track, run.name, content, measure, own)
        return ReuseRow(
            run=run.name,
            team=run.team or run.name,
            unique=sum(map(len, own.values())),
            unique_relevant=_relevant(own, judgments),
            score=score,
            score_without=score_without,
        )

    rows, progress = [], Progress(len(runs))
    for _, row in workers.map(row_of, runs):
        rows.append(row)
        progress.advance(f"Scored {row.run}")
    sign = -1 if track.kind.measure(measure).higher_is_better else 1
    rows.sort(key=lambda row: (sign * row.score, row.run))
    return Reusability(scoring=results.scoring, measure=measure, depth=depth, rows=rows)
