"""Interpolated precision as trec_eval 10 has it. Release 9, which ir_measures wraps, rounds another way."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

ELEVEN_POINTS = [step / 10 for step in range(11)]


def differs(measure: Any) -> bool:
    return bool(measure.NAME == "IPrec" or measure.params.get("name") == "11pt_avg")


def interpolated_precision(measure: Any, ranking: Sequence[str], labels: Mapping[str, int]) -> float:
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
