"""Scores for rankings whose order is already settled."""

import subprocess
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from sharedtask.errors import MeasureError, SharedTaskError, some
from sharedtask.model.records import UnitScores
from sharedtask.retrieval.measures import names, release_10

Qrels = Mapping[str, Mapping[str, int]]
# trec_eval keeps its measures' parameters in global variables.
_one_at_a_time = threading.Lock()


def score_rankings(
    rankings: Mapping[str, Sequence[str]], qrels: Qrels, measures: Sequence[str], trec_eval: int = 9
) -> UnitScores:
    """Each measure for each judged topic. Rankings are best first, and a missing one is an empty one."""
    scores: UnitScores = {}
    for name in measures:
        measure = names.parse(name)
        if measure.NAME == "NumQ":
            scores[name] = dict.fromkeys(qrels, 1.0)
        elif measure.NAME == "NumRel":
            least = measure.params.get("rel", 1)
            scores[name] = {
                t: sum(label >= least for label in labels.values()) for t, labels in qrels.items()
            }
        elif trec_eval == 10 and release_10.is_rbp(name):
            scores[name] = {
                topic: release_10.rank_biased_precision(rankings.get(topic, ()), labels)
                for topic, labels in qrels.items()
            }
        elif trec_eval == 10 and release_10.differs(measure):
            scores[name] = {
                topic: release_10.interpolated_precision(measure, rankings.get(topic, ()), labels)
                for topic, labels in qrels.items()
            }
    scores |= _by_ir_measures(rankings, qrels, [name for name in measures if name not in scores])
    return {name: scores[name] for name in measures}


def _by_ir_measures(
    rankings: Mapping[str, Sequence[str]], qrels: Qrels, measures: Sequence[str]
) -> UnitScores:
    """A topic without a ranking counts 0.

    ir_measures gets ranks for scores, since its providers break ties in different ways, and numbers
    for topic ids, since its ERR takes no others.
    """
    topics = list(qrels)
    judged = {str(number): _with_a_level(qrels[topic]) for number, topic in enumerate(topics, 1)}
    falling = [float(score) for score in range(max(map(len, rankings.values()), default=0), 0, -1)]
    scores: UnitScores = {name: dict.fromkeys(topics, 0.0) for name in measures}
    for (provider, *_), group in _compatible_groups(measures).items():
        if provider.NAME == "gdeval" and any(max(labels.values()) > 4 for labels in judged.values()):
            raise MeasureError(
                f"{some(group)} needs labels of at most 4, and the judgments have higher ones."
            )
        read = falling[: names.depth(name for alike in group.values() for name in alike)]
        run = {
            str(number): dict(zip(rankings[topic], read, strict=False))
            for number, topic in enumerate(topics, 1)
            if len(rankings.get(topic, ()))
        }
        try:
            with _one_at_a_time:
                metrics = list(provider.evaluator(list(group), judged).iter_calc(run))
        except (subprocess.CalledProcessError, ValueError, RuntimeError, TypeError) as error:
            raise SharedTaskError(
                f"ir_measures cannot compute {some(group)} on these judgments: {error}"
            ) from None
        for metric in metrics:
            for name in group[metric.measure]:
                scores[name][topics[int(metric.query_id) - 1]] = float(metric.value)
    return scores


def _with_a_level(labels: Mapping[str, int]) -> Mapping[str, int]:
    """trec_eval crashes on a topic whose labels are all negative. No run can hold this further id."""
    return labels if any(label >= 0 for label in labels.values()) else {**labels, "no document": 0}


def _compatible_groups(measures: Sequence[str]) -> dict[tuple[Any, str], dict[Any, list[str]]]:
    # Asked for together, one measure's `gains` or `judged_only` can leak into another's value.
    groups: dict[tuple[Any, str], dict[Any, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name in measures:
        measure = names.parse(name)
        settings = sorted((key, repr(value)) for key, value in measure.params.items() if key != "cutoff")
        groups[names.provider(name), repr(settings)][measure].append(name)
    return groups
