"""Items that each get a number."""

import bisect
import random
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from sharedtask.errors import quote
from sharedtask.files import plain_digest
from sharedtask.kinds.items import DemonstrationSource, ItemData, ItemKind, Items, read_number
from sharedtask.model.by_unit import ByUnit
from sharedtask.model.kind import KindScores, Manifest, own_measure
from sharedtask.model.predictions import Predictions
from sharedtask.model.records import Measure
from sharedtask.reading.text import numbers

NUMBERS = "numbers"
# Past this, a square could overflow, and its item would have no error at all.
LARGEST = 1e40


def _function(name: str, bounds: tuple[float | None, float | None], higher_is_better: bool = True) -> Measure:
    def prepare(truth: Any, predicted: Any) -> Callable[[Any], Any]:
        from sharedtask.stats import predictions

        function: Callable[[Any, Any], Callable[[Any], Any]] = getattr(predictions, name.lower())
        return function(truth, predicted)

    return Measure(
        name=name, prepare=prepare, counts=NUMBERS, bounds=bounds, higher_is_better=higher_is_better
    )


MEASURES = (
    _function("RMSE", (0, None), higher_is_better=False),
    Measure(name="MAE", higher_is_better=False, bounds=(0, None)),
    Measure(name="MSE", higher_is_better=False, bounds=(0, None)),
    _function("R2", (None, 1)),
    _function("Pearson", (-1, 1)),
    _function("Spearman", (-1, 1)),
    _function("Kendall", (-1, 1)),
)
NOTES = {
    "R2": "R2 is 1 minus the squared error over the truth's variance, and not the square of Pearson's r.",
    "Kendall": "Kendall is tau-b.",
}


class Regression(ItemKind[ItemData[float], float]):
    source = DemonstrationSource
    libraries = ("scipy",)

    def measure(self, name: str) -> Measure:
        return own_measure(name, MEASURES)

    def read_cell(self, cell: str) -> float:
        # A model's output often comes as a list of one.
        value = read_number(cell[1:-1].strip('" ') if cell.startswith("[") and cell.endswith("]") else cell)
        if abs(value) > LARGEST:
            raise ValueError(f"{quote(cell)} is larger than the limit of {LARGEST:g}.")
        return value

    def read_column(self, cells: list[str], manifest: Manifest | None) -> list[float] | None:
        # A kind that is built on this one may read a cell in its own way.
        values = numbers(cells) if type(self).read_cell is Regression.read_cell else None
        return values if values and max(values) <= LARGEST and min(values) >= -LARGEST else None

    def canonical(self, by_item: list[float]) -> str:
        return plain_digest(by_item)

    def cell_meaning(self, manifest: Manifest | None) -> str:
        return "the number that you predict for it"

    def ids_and_labels(self, data: ItemData[float]) -> tuple[Sequence[str], Sequence[Hashable]]:
        """By quartile, since hardly two numbers are the same."""
        in_order = sorted(data.gold.values)
        quartiles = [in_order[len(in_order) * quarter // 4] for quarter in (1, 2, 3)]
        return data.gold.ids, [bisect.bisect(quartiles, value) for value in data.gold.values]

    def score_items(self, data: ItemData[float], answer: list[float], measures: Sequence[str]) -> KindScores:
        import numpy as np

        units, truth, given = data.gold.units, np.array(data.gold.values), np.array(answer)
        scores: KindScores = {NUMBERS: Predictions(truth, given, units)}
        for name, power in (("MAE", 1), ("MSE", 2)):
            if name in measures:
                scores[name] = ByUnit(units, np.abs(truth - given) ** power)
        return scores

    def notes(self, data: ItemData[float], measures: Sequence[str]) -> Sequence[str]:
        return [NOTES[name] for name in measures if name in NOTES]

    def demonstration(self) -> tuple[Items[float], Items[float]]:
        """A noisy function of three features."""
        draw = random.Random(0).random
        rows = [[round(draw(), 3) for _ in range(3)] for _ in range(800)]
        values = [round(2 * x - y + z * z + (draw() - 0.5), 3) for x, y, z in rows]
        inputs = {name: [str(row[place]) for row in rows] for place, name in enumerate(("x", "y", "z"))}
        ids = [f"r{number}" for number in range(1, len(rows) + 1)]
        items = Items(ids, [""] * len(rows), values, inputs=inputs, has_text=False)
        return items.only(range(200)), items.only(range(200, 800))
