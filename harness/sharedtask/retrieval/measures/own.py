"""RBP and Järvelin and Kekäläinen's DCG, which a stock ir_measures cannot compute."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from ir_measures import Metric, measures, providers


class PatientDCG(measures.Measure):  # type: ignore[misc]
    """The sum of label / max(1, log_b rank)."""

    __name__ = NAME = "DCG"
    SUPPORTED_PARAMS: ClassVar[dict[str, Any]] = {
        "cutoff": measures.ParamInfo(dtype=int),
        "b": measures.ParamInfo(dtype=(int, float), default=2),
    }


class _Evaluator(providers.Evaluator):  # type: ignore[misc]
    def __init__(self, wanted: Sequence[Any], qrels: Mapping[str, Mapping[str, int]]) -> None:
        super().__init__(wanted, set(qrels))
        self.qrels = qrels

    def _iter_calc(self, run: Mapping[str, Mapping[str, float]]) -> Iterator[Metric]:
        for topic, scores in run.items():
            judged = self.qrels[topic]
            ranked = sorted(scores, key=scores.__getitem__, reverse=True)
            labelled = [(rank, judged[doc]) for rank, doc in enumerate(ranked, 1) if doc in judged]
            for measure in self.measures:
                hits = [hit for hit in labelled if hit[0] <= measure.params.get("cutoff", math.inf)]
                if measure.NAME == "DCG":
                    value = sum(max(label, 0) / max(1, math.log(rank, measure["b"])) for rank, label in hits)
                else:
                    p, least = measure["p"], measure.params.get("rel", 1)
                    value = (1 - p) * sum(p ** (rank - 1) for rank, label in hits if label >= least)
                yield Metric(topic, measure, float(value))


class OwnProvider(providers.Provider):  # type: ignore[misc]
    NAME = "sharedtask"

    def supports(self, measure: Any) -> bool:
        if measure.NAME == "DCG":
            return bool(measure["b"] > 1)
        return bool(measure.NAME == "RBP" and 0 < measure["p"] < 1)

    def _evaluator(self, wanted: Sequence[Any], qrels: Mapping[str, Mapping[str, int]]) -> _Evaluator:
        return _Evaluator(wanted, qrels)
