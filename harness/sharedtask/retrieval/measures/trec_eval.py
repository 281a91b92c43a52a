"""The measures of trec_eval that ir_measures has no name for, straight from pytrec_eval."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from ir_measures import Metric, measures, providers

from sharedtask.retrieval.measures.trec_names import translated

Qrels = Mapping[str, Mapping[str, int]]


class TrecEval(measures.Measure):  # type: ignore[misc]
    __name__ = NAME = "TrecEval"
    SUPPORTED_PARAMS: ClassVar[dict[str, Any]] = {"name": measures.ParamInfo(dtype=str, required=True)}


class _Evaluator(providers.Evaluator):  # type: ignore[misc]
    def __init__(self, wanted: Sequence[Any], qrels: Qrels) -> None:
        super().__init__(wanted, set(qrels))
        self.qrels = qrels

    def _iter_calc(self, run: Mapping[str, Mapping[str, float]]) -> Iterator[Metric]:
        import pytrec_eval

        for measure in self.measures:
            evaluator = pytrec_eval.RelevanceEvaluator(self.qrels, {measure["name"]})
            for topic, values in evaluator.evaluate(run).items():
                (value,) = values.values()
                yield Metric(topic, measure, value)


class TrecEvalProvider(providers.Provider):  # type: ignore[misc]
    NAME = "trec_eval"

    def supports(self, measure: Any) -> bool:
        return bool(measure.NAME == "TrecEval" and translated(measure["name"]).startswith("TrecEval"))

    def _evaluator(self, wanted: Sequence[Any], qrels: Qrels) -> _Evaluator:
        return _Evaluator(wanted, qrels)
