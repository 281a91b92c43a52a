"""A run's labels beside the gold's. Few pairs of them differ, so each pair is counted once."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sharedtask.kinds.classification.source import LabelSet
from sharedtask.model.by_unit import ByUnit
from sharedtask.model.counts import Counts, Row
from sharedtask.model.units import Units


@dataclass(frozen=True, eq=False)
class Coded:
    """The distinct sets of labels, and an array with the place of each item's among them."""

    sets: list[LabelSet]
    of_item: Any

    @classmethod
    def of(cls, items: Sequence[LabelSet]) -> "Coded":
        import numpy as np

        places: defaultdict[LabelSet, int] = defaultdict(itertools.count().__next__)
        of_item = np.fromiter(map(places.__getitem__, items), int, len(items))
        return cls(list(places), of_item)

    def matrix(self, labels: Sequence[str]) -> Any:
        """A row for each item, which is true in the column of each label that it has."""
        import numpy as np

        return np.array([[label in each for label in labels] for each in self.sets])[self.of_item]


@dataclass(frozen=True, eq=False)
class Confusions:
    units: Units
    pairs: list[tuple[LabelSet, LabelSet]]
    """Each distinct pair of the gold's labels and the run's."""
    of_item: Any

    @classmethod
    def of(cls, units: Units, gold: Coded, given: Coded) -> "Confusions":
        import numpy as np

        width = len(given.sets)
        codes, of_item = np.unique(gold.of_item * width + given.of_item, return_inverse=True)
        pairs = [(gold.sets[code // width], given.sets[code % width]) for code in codes.tolist()]
        return cls(units, pairs, of_item)

    def right(self) -> ByUnit:
        import numpy as np

        return ByUnit(self.units, np.array([gold == given for gold, given in self.pairs])[self.of_item])

    def counts(self, labels: Sequence[str]) -> Counts:
        places = {label: place for place, label in enumerate(labels)}
        rows: list[Row] = []
        for gold, given in self.pairs:
            parts = enumerate((set(gold).intersection(given), given, gold))
            ones = sorted(
                part * len(labels) + places[label]
                for part, each in parts
                for label in each
                if label in places
            )
            rows.append((tuple(ones), (1,) * len(ones)))
        widths = dict.fromkeys(("right", "predicted", "gold"), len(labels))
        return Counts.of_rows(self.units, widths, rows, self.of_item, labels)

    def moments(self, grades: Mapping[str, int]) -> Counts:
        """For QWK."""
        graded = [(grades[gold[0]], grades[given[0]]) for gold, given in self.pairs]
        rows = [((0, 1, 2, 3), (true, said, true**2 + said**2, true * said)) for true, said in graded]
        widths = dict.fromkeys(("gold", "given", "squares", "products"), 1)
        return Counts.of_rows(self.units, widths, rows, self.of_item)
