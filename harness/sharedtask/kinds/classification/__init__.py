"""Items that each get one label, or any number of labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import Field, PrivateAttr

from sharedtask.errors import SharedTaskError, count, quote, some
from sharedtask.files import plain_digest
from sharedtask.kinds.classification import probabilities
from sharedtask.kinds.classification.cells import merged_flags, written_labels
from sharedtask.kinds.classification.classes import check_separator, check_single, known_labels
from sharedtask.kinds.classification.confusions import Coded, Confusions
from sharedtask.kinds.classification.probabilities import Classes
from sharedtask.kinds.classification.source import LabelSet, synthetic_items
from sharedtask.kinds.items import DemonstrationSource, ItemData, ItemKind, Items, Merged
from sharedtask.kinds.labels import Labels, argument_of, plain_label
from sharedtask.model.counts import CLASSES
from sharedtask.model.kind import KindScores, Manifest
from sharedtask.model.old_data import AddedLater
from sharedtask.model.records import Measure
from sharedtask.reading.cells import Table
from sharedtask.reading.problems import Problems
from sharedtask.reading.text import number, numbers
from sharedtask.stats import formulas

# The counts of the labels that a macro average covers.
AVERAGED = "averaged"
MEASURES = {
    "accuracy": None,
    "macro-F1": (formulas.MACRO_F1, AVERAGED),
    "micro-F1": (formulas.MICRO_F1, CLASSES),
    "weighted-F1": (formulas.WEIGHTED_F1, CLASSES),
    "macro-P": (formulas.MACRO_PRECISION, AVERAGED),
    "macro-R": (formulas.MACRO_RECALL, AVERAGED),
    "MCC": (formulas.MATTHEWS, CLASSES),
    "balanced-accuracy": (formulas.BALANCED_ACCURACY, CLASSES),
    "kappa": (formulas.KAPPA, CLASSES),
    "QWK": (formulas.QUADRATIC_KAPPA, None),
}
OF_ONE_LABEL = ("MCC", "balanced-accuracy", "kappa", "QWK")


@dataclass(frozen=True)
class Dataset(ItemData[LabelSet]):
    labels: Labels
    averaged: list[str]
    positive: str | None

    @cached_property
    def truth(self) -> Coded:
        return Coded.of(self.gold.values)


class Classification(ItemKind[Dataset, Any]):
    multi_label: bool = Field(False, description="An item has any number of labels")
    label_separator: str = Field(",", min_length=1, description="Between the labels of one item")
    labels: list[str | int] = Field([], description="All labels; unset, those of the gold and training data")
    macro_labels: list[str | int] = Field([], description="What a macro average covers; unset, the gold's")
    positive_label: Annotated[str | int | bool | None, AddedLater] = Field(
        None, description="Of two labels, the one whose probability a run gives; unset, 1 or true"
    )

    source = DemonstrationSource
    values_repeat = True
    _takes_probabilities: bool = PrivateAttr(False)

    def for_dataset(self, source: Any, measures: Sequence[str]) -> Self:
        kind = self.model_copy()
        kind._takes_probabilities = not set(measures).isdisjoint(probabilities.MEASURES)
        return kind

    def _classes(self, manifest: Manifest) -> Classes:
        return Classes(Labels(manifest["labels"]), manifest.get("positive_label"), self.multi_label)

    @property
    def takes_lists(self) -> bool:
        return self.multi_label

    @property
    def _separator(self) -> str | None:
        return self.label_separator if self.multi_label else None

    def measure(self, name: str) -> Measure:
        if argument_of(name, "F1", "label"):
            return Measure(name=name, formula=formulas.MACRO_F1)
        if name in probabilities.MEASURES:
            return probabilities.measure(name)
        if name not in MEASURES:
            choices = ", ".join([*MEASURES, *probabilities.MEASURES, "F1(label=...)"])
            raise SharedTaskError(f"There is no measure {quote(name)} here. Choose from: {choices}.")
        if name in OF_ONE_LABEL and self.multi_label:
            raise SharedTaskError(
                f"{name} needs one label for each item, and this task has multi_label = true."
            )
        formula, counts = MEASURES[name] or (None, None)
        return Measure(
            name=name, formula=formula, counts=counts, bounds=(0, 1) if name == "accuracy" else None
        )

    def demonstration(self) -> tuple[Items[LabelSet], Items[LabelSet]]:
        return synthetic_items()

    def _declared(self) -> list[str]:
        return [plain_label(str(label)) for label in self.labels]

    def is_known(self, cell: str) -> bool:
        return number(cell) is not None or cell in self.labels

    def read_cell(self, cell: str) -> LabelSet:
        written = [cell] if cell in self.labels else written_labels(cell, self._separator)
        if len(written) > 1 and not self.multi_label:
            raise ValueError("the row has several labels. Set [protocol] multi_label = true.")
        return tuple(sorted(set(map(plain_label, written))))

    def answer_reader(self, manifest: Manifest) -> Callable[[str, Callable[[str], None]], Any]:
        classes, takes_probabilities = self._classes(manifest), self._takes_probabilities
        labels = classes.labels

        def read(cell: str, warn: Callable[[str], None]) -> probabilities.Given:
            if takes_probabilities and (given := classes.read(cell)) is not None:
                return given
            written = [cell] if labels.same(cell) else written_labels(cell, self._separator)
            if len(written) > 1 and not self.multi_label:
                raise ValueError("the row has several labels, and this task takes one.")
            found = set()
            for spelling in written:
                if (label := labels.find(spelling)) is None:
                    raise ValueError(
                        f"{quote(spelling)} is not a label. The labels are: {some(labels.known, 30)}."
                    )
                if not labels.same(spelling):
                    warn(f"{quote(spelling)} is read as the label {quote(label)}.")
                found.add(label)
            return tuple(sorted(found))

        return read

    def read_column(self, cells: list[str], manifest: Manifest | None) -> list[float] | None:
        if not (self._takes_probabilities and manifest and manifest.get("positive_label")):
            return None
        values = numbers(cells)
        return values if values and min(values) >= 0 and max(values) <= 1 else None

    def canonical(self, by_item: list[Any]) -> str:
        return plain_digest(by_item)

    def merge_columns(
        self, table: Table, free: Sequence[int], manifest: Manifest | None, problems: Problems
    ) -> Merged | None:
        known = Labels(manifest["labels"]) if manifest else None
        return merged_flags(table, free, known, problems) if self.multi_label else None

    def choose_columns(
        self, table: Table, free: Sequence[int], named: Sequence[int], manifest: Manifest, problems: Problems
    ) -> Merged | None:
        return (
            self._classes(manifest).merged(table, free, named, problems)
            if self._takes_probabilities
            else None
        )

    def read_answer(self, content: bytes, manifest: Manifest, problems: Problems) -> list[Any]:
        answer = super().read_answer(content, manifest, problems)
        if self._takes_probabilities and not problems.failed:
            self._classes(manifest).settle(answer, problems)
        return answer

    def public_value(self, value: LabelSet) -> object:
        return value if self.multi_label else value[0]

    def prepare(
        self, gold: Items[LabelSet], train: Items[LabelSet] | None, manifest: Manifest | None
    ) -> Dataset:
        sets = set(gold.values)
        declared = manifest["labels"] if manifest else self._declared()
        further = {label for labels in set(train.values if train else ()) for label in labels}
        if len(gold.value_columns) > 1:
            further.update(gold.value_columns)
        labels = known_labels((label for labels in sets for label in labels), further, declared)
        if self.multi_label and not declared and len(gold.value_columns) == 1:
            check_separator(labels, sets, self.label_separator)
        if not (self.multi_label or declared):
            check_single(labels)
        as_known = {each: tuple(sorted({labels.need(label, "The gold") for label in each})) for each in sets}
        gold = replace(gold, values=list(map(as_known.__getitem__, gold.values)))
        named = {labels.need(str(label), "[protocol] macro_labels") for label in self.macro_labels}
        averaged = named or {label for each in as_known.values() for label in each}
        return Dataset(gold, train, labels, sorted(averaged), self._positive(labels))

    def _positive(self, labels: Labels) -> str | None:
        if self.positive_label is None:
            return None if self.multi_label else probabilities.usual_positive(labels.known)
        if self.multi_label or len(labels.known) != 2:
            raise SharedTaskError(
                f"positive_label needs a task with two labels, and this has: {some(labels.known, 12)}."
            )
        return labels.need(str(self.positive_label), "[protocol] positive_label")

    def _grades(self, labels: Labels) -> dict[str, int]:
        """Each label's place on the scale, for QWK."""
        if all(number(label) is not None for label in labels.known):
            scale = sorted(labels.known, key=float)
        elif self.labels:
            scale = [labels.need(label, "[protocol] labels") for label in self._declared()]
        else:
            raise SharedTaskError(
                "QWK needs labels that are numbers, or all labels in order in [protocol] labels."
            )
        return {label: place for place, label in enumerate(scale)}

    def manifest(self, data: Dataset, case: str, variant: str | None) -> Manifest:
        facts = super().manifest(data, case, variant)
        positive = {"positive_label": data.positive} if data.positive else {}
        return {**facts, "labels": data.labels.known, "multi_label": self.multi_label, **positive}

    def sample_cell(self, manifest: Manifest) -> str:
        if self._takes_probabilities and manifest.get("positive_label"):
            return "0.5"
        return str(min(manifest["labels"]))

    def cell_meaning(self, manifest: Manifest | None) -> str:
        what = "its labels, as a JSON list or one alone" if self.multi_label else "its label"
        if self._takes_probabilities and manifest and manifest.get("positive_label"):
            return f"the probability, from 0 to 1, that its label is {quote(manifest['positive_label'])}"
        if self._takes_probabilities:
            what += ", or better each label's probability in a column that is named after the label"
        return (
            f"{what}. The labels are {some(map(quote, sorted(manifest['labels'])), 30)}" if manifest else what
        )

    def is_right(self, data: Dataset, true: LabelSet, given: Any) -> bool:
        if isinstance(given, tuple):
            return true == given
        return Classes(data.labels, data.positive, self.multi_label).chosen([given]) == [true]

    def score_items(self, data: Dataset, answer: list[Any], measures: Sequence[str]) -> KindScores:
        classes = Classes(data.labels, data.positive, self.multi_label)
        on_labels = [name for name in measures if name not in probabilities.MEASURES]
        scores: KindScores = {}
        if on_labels:
            chosen = classes.chosen(answer) if self._takes_probabilities else answer
            scores = self._score_labels(data, chosen, on_labels)
        if len(on_labels) < len(measures):
            scores |= classes.scores(data.gold.units, data.truth, answer, measures)
        return scores

    def _score_labels(self, data: Dataset, answer: list[LabelSet], measures: Sequence[str]) -> KindScores:
        found = Confusions.of(data.gold.units, data.truth, Coded.of(answer))
        classes = found.counts(data.labels.known)
        scores: KindScores = {CLASSES: classes}
        if "QWK" in measures:
            scores["QWK"] = found.moments(self._grades(data.labels))
        if "accuracy" in measures:
            scores["accuracy"] = found.right()
        if any(self.measure(name).counts == AVERAGED for name in measures):
            scores[AVERAGED] = classes if data.averaged == data.labels.known else found.counts(data.averaged)
        for name, label in _single_labels(data, measures).items():
            scores[name] = found.counts([label])
        return scores

    def notes(self, data: Dataset, measures: Sequence[str]) -> Sequence[str]:
        _single_labels(data, measures)
        notes = []
        if "QWK" in measures:
            notes.append(
                f"QWK takes these labels as equally far apart: {some(self._grades(data.labels), 30)}."
            )
        if not set(measures).isdisjoint(probabilities.MEASURES):
            if len(data.labels.known) == 2 and not (data.positive or self.multi_label):
                raise SharedTaskError(
                    f"Say which label the probabilities are of: set positive_label in [protocol] to one of "
                    f"{some(map(quote, data.labels.known))}."
                )
            notes += Classes(data.labels, data.positive, self.multi_label).notes(measures)
        if any(self.measure(name).counts == AVERAGED for name in measures):
            if self.macro_labels:
                notes.append(f"A macro average covers these labels: {some(data.averaged, 30)}.")
            else:
                notes.append(f"A macro average covers the {count(len(data.averaged), 'label')} of the gold.")
            notes.append("A label that a run never gives has a precision of 0.")
        if alike := list(dict.fromkeys([*data.labels.lookalikes(), *data.labels.codes])):
            notes.append(
                f"These labels are spelled alike, and count as different classes: {some(alike, 10)}."
            )
        if self.multi_label and "accuracy" in measures:
            notes.append("Accuracy counts an item as right only if its whole set of labels is right.")
        return [" ".join(notes)] if notes else []


def _single_labels(data: Dataset, measures: Sequence[str]) -> dict[str, str]:
    """The label of each measure that is about one. A label that the data lacks is refused."""
    written = {name: argument_of(name, "F1", "label") for name in measures}
    return {name: data.labels.need(label, f"The measure {name}") for name, label in written.items() if label}
