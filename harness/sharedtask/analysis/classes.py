"""A run's scores by class and its confusion matrix, from its stored counts."""

from dataclasses import dataclass

from sharedtask.model.counts import CLASSES
from sharedtask.model.records import Scores
from sharedtask.stats.measured import count_matrix

COUNTS = ("right", "predicted", "gold")


@dataclass(frozen=True)
class ClassScore:
    label: str
    right: float
    predicted: float
    gold: float

    @property
    def precision(self) -> float:
        return self.right / self.predicted if self.predicted else 0

    @property
    def recall(self) -> float:
        return self.right / self.gold if self.gold else 0

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.predicted + self.gold)


@dataclass(frozen=True)
class ByClass:
    classes: list[ClassScore]
    """Those that the gold or the run has."""
    confusions: dict[tuple[str, str], int] | None
    """The number of units with each gold and predicted label. None unless each unit has one of both."""


def by_class(scores: Scores) -> ByClass | None:
    counts = scores.counts.get(CLASSES)
    if counts is None or list(counts.widths.items())[:3] != [(name, len(counts.labels)) for name in COUNTS]:
        return None
    labels, width = counts.labels, len(counts.labels)
    _, matrix = count_matrix(counts)
    right, predicted, gold = (matrix[:, start : start + width] for start in (0, width, 2 * width))
    totals = zip(labels, right.sum(axis=0), predicted.sum(axis=0), gold.sum(axis=0), strict=True)
    classes = [ClassScore(label, *map(float, sums)) for label, *sums in totals if any(sums)]
    if not ((gold.sum(axis=1) == 1).all() and (predicted.sum(axis=1) == 1).all()):
        return ByClass(classes, None)
    pairs = (gold.T @ predicted).todok().items()
    return ByClass(classes, {(labels[row], labels[column]): int(units) for (row, column), units in pairs})
