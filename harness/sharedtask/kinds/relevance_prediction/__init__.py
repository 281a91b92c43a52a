"""Relevance prediction: from a query's sorted scores alone, which of its top results are relevant."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

from sharedtask.kinds.relevance_prediction.answers import Predictions, parse_predictions
from sharedtask.kinds.relevance_prediction.source import Scenario
from sharedtask.model.kind import Answer, Input, Kind, Manifest, own_measure
from sharedtask.model.records import Measure, Plot, UnitScores
from sharedtask.model.source import Files
from sharedtask.reading.problems import Problems

if TYPE_CHECKING:
    from sharedtask.kinds.relevance_prediction.results import Results
STARTER = """\
def answer(folder, facts):
    return (" ".join("1" * facts["k"]) + "\\n") * facts["queries"]
"""


class RelevancePrediction(Kind["Results", Predictions]):
    k: int = Field(10, ge=1, le=100, description="The positions to predict")
    depth: int = Field(50, ge=1, le=1000, description="The scores that a program gets for each query")

    source = Scenario
    unit = ("fold", "folds")
    default_test = "5x2cv"
    plots = (Plot(shape="curve", x="position", y="nACC"),)
    libraries = ("faiss-cpu", "numpy", "scipy")
    cases_share_truth = True

    @model_validator(mode="after")
    def _deep_enough(self) -> Self:
        if self.depth < self.k:
            raise ValueError("depth must be at least k")
        return self

    def cases(self) -> Sequence[str]:
        """Five repetitions of two halves. The F test relies on each repetition's two being adjacent."""
        return [str(case) for case in range(10)]

    def test_to_train(self) -> float:
        return 1

    def measure(self, name: str) -> Measure:
        return own_measure(name, [Measure(name=f"nACC{f'@{n}' if n else ''}") for n in range(self.k + 1)])

    def load(self, source: Scenario, files: Files) -> "Results":
        from sharedtask.kinds.relevance_prediction.results import load_results

        return load_results(source, files, self.k, self.depth)

    def practice(self, folder: Path, manifest: Manifest) -> "Results":
        from sharedtask.kinds.relevance_prediction.results import practice_results

        return practice_results(folder)

    def manifest(self, data: "Results", case: str, variant: str | None) -> Manifest:
        return {"queries": len(data.halves(case)[1]), "k": self.k}

    def rows_needed(self, manifest: Manifest) -> int:
        return int(manifest["queries"])

    def inputs(self, data: "Results", case: str) -> Mapping[str, Input]:
        train, test = data.halves(case)
        return {
            "train-scores.npy": data.scores[train],
            "train-labels.npy": data.labels[train],
            "test-scores.npy": data.scores[test],
        }

    def describe_format(self, manifest: Manifest | None) -> str:
        first, second = " ".join("1" * self.k), " ".join("1".ljust(self.k, "0"))
        return (
            f"Send a line for each row of `test-scores.npy`, with a 1 or a 0 for each of its {self.k} "
            f"results, to say whether that result is relevant.\n\n    {first}\n    {second}\n"
        )

    def describe_measure(self, name: str) -> str:
        return "The mean of the accuracies on relevant and on non-relevant results, so that chance gives 0.5."

    def starter(self, manifest: Manifest, folder: Path) -> str:
        return STARTER

    def parse(self, text: str, manifest: Manifest, problems: Problems) -> Answer[Predictions]:
        return parse_predictions(text, manifest["queries"], manifest["k"], problems)

    def score(self, data: "Results", case: str, answer: Predictions, measures: Sequence[str]) -> UnitScores:
        import numpy as np

        from sharedtask.kinds.relevance_prediction.nacc import nacc

        truth, predicted = data.labels[data.halves(case)[1]], np.array([list(row) for row in answer]) == "1"
        values = [nacc(truth[:, position], predicted[:, position]) for position in range(self.k)]
        defined = [value for value in values if value is not None]
        return {
            "nACC": {case: sum(defined) / len(defined) if defined else None},
            **{f"nACC@{position}": {case: value} for position, value in enumerate(values, 1)},
        }

    def notes(self, data: "Results", measures: Sequence[str]) -> Sequence[str]:
        return [
            f"{len(data.labels):,} queries, with P@{self.k} {data.labels.mean():.3f}.",
            *data.notes,
            f"5×2 cross-validation, with {self.depth} scores a query. "
            f"nACC is (TPR + TNR) / 2 at each of {self.k} "
            "positions, averaged over those at which the test half has both classes.",
        ]
