"""The measures that trec_eval 10 has in another form than release 9, which ir_measures wraps."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

ELEVEN_POINTS = [step / 10 for step in range(11)]
PERSISTENCE = 0.9


def is_rbp(name: str) -> bool:
    """trec_eval's own name, in lower case. `RBP` and `RBP(p=0.8)` are ir_measures' names."""
    return name.strip() == "rbp"


def rank_biased_precision(ranking: Sequence[str], labels: Mapping[str, int]) -> float:
    """A document's gain is its label, over the topic's highest."""
    highest = max(1, *labels.values())
    gains = (max(labels.get(document, 0), 0) / highest for document in ranking)
    return (1 - PERSISTENCE) * sum(gain * PERSISTENCE**rank for rank, gain in enumerate(gains) if gain)


def differs(measure: Any) -> bool:
    return bool(measure.NAME == "IPrec" or measure.params.get("name") == "11pt_avg")


def interpolated_precision(measure: Any, ranking: Sequence[str], labels: Mapping[str, int]) -> float:
    """Release 9 rounds another way."""
    if measure.params.get("judged_only"):
        ranking = [document for document in ranking if labels.get(document, -1) >= 0]
    relevant = {document for document, label in labels.items() if label >= measure.params.get("rel", 1)}
    ranks = [rank for rank, document in enumerate(ranking, 1) if document in relevant]
    precisions = [found / rank for found, rank in enumerate(ranks, 1)]

    def at(recall: float) -> float:
        # Halves go up, as in C's lround.
        needed = math.floor(recall * len(relevant) + 0.5)
        return max(precisions[max(needed - 1, 0) :], default=0.0)

    return at(measure["recall"]) if measure.NAME == "IPrec" else fmean(map(at, ELEVEN_POINTS))
