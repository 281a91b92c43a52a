"""A run's scores: the commonest measures from arrays, and the rest from ir_measures."""

from collections.abc import Sequence

from sharedtask.kinds.trec_run.collection import Collection
from sharedtask.model.records import UnitScores
from sharedtask.retrieval.measures import at_once, names
from sharedtask.retrieval.measures.ranking import score_rankings
from sharedtask.retrieval.trec_runs import Rankings

# ir_measures needs dicts, which take far more memory than the arrays do.
TOPICS_AT_ONCE = 200


def score_run(run: Rankings, data: Collection, measures: Sequence[str], trec_eval: int) -> UnitScores:
    common = {name: names.parse(name) for name in measures if at_once.computes(names.parse(name))}
    scores = at_once.score_at_once(run.documents, run.spans, data.index, common)
    if others := [name for name in measures if name not in common]:
        topics, depth = list(data.qrels), names.depth(others)
        scores |= {name: {} for name in others}
        for start in range(0, len(topics), TOPICS_AT_ONCE):
            qrels = {topic: data.qrels[topic] for topic in topics[start : start + TOPICS_AT_ONCE]}
            rankings = {topic: run.of(topic, depth) for topic in qrels}
            for name, values in score_rankings(rankings, qrels, others, trec_eval).items():
                scores[name] |= values
    return {name: scores[name] for name in measures}
