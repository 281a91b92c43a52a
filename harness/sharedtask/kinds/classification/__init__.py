"""Items that each get one label, or any number of labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from sharedtask.errors import SharedTaskError, count, quote, some
from sharedtask.files import digest
from sharedtask.kinds.classification.answers import Predictions, read_answer, text_hashes
from sharedtask.kinds.classification.items import (
    Items,
    ItemSource,
    practice_items,
    read_items,
    synthetic_items,
    warn_if_sorted,
)
from sharedtask.kinds.labels import Labels, argument_of, plain_label
from sharedtask.model.counts import CLASSES, Counts
from sharedtask.model.kind import Answer, Input, Kind, KindScores, Manifest
from sharedtask.model.records import Measure
from sharedtask.model.source import Files
from sharedtask.reading.problems import Problems
from sharedtask.stats import formulas

MOST_LABELS = 5000
TRAIN = "train.jsonl"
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
}


@dataclass(frozen=True)
class Dataset:
    gold: Items
    train: Items | None
    labels: Labels
    averaged: list[str]
    label_column: str


class Classification(Kind[Dataset, Predictions]):
    multi_label: bool = Field(False, description="An item has any number of labels")
    label_separator: str = Field(",", min_length=1, description="Between the labels of one item")
    labels: list[str | int] = Field([], description="All labels; unset, those of the gold and training data")
    macro_labels: list[str | int] = Field([], description="What a macro average covers; unset, the gold's")

    source = ItemSource
    unit = ("item", "items")
    units_reveal_truth = True
    run_file_suffixes = (".csv", ".tsv", ".jsonl", ".json")

    @property
    def _separator(self) -> str | None:
        return self.label_separator if self.multi_label else None

    def measure(self, name: str) -> Measure:
        if argument_of(name, "F1", "label"):
            return Measure(name=name, formula=formulas.MACRO_F1)
        if name not in MEASURES:
            choices = ", ".join([*MEASURES, "F1(label=...)"])
            raise SharedTaskError(f"There is no measure {quote(name)} here. Choose from: {choices}.")
        if name == "MCC" and self.multi_label:
            raise SharedTaskError("MCC needs one label for each item, and this task has multi_label = true.")
        formula, counts = MEASURES[name] or (None, None)
        return Measure(name=name, formula=formula, counts=counts)

    def load(self, source: ItemSource, files: Files) -> Dataset:
        if source.embedded:
            return self._dataset(*synthetic_items(), self._declared())
        declared = self._declared()
        read = {role: read_items(path, source, self._separator, declared) for role, path in files.items()}
        for role, items in read.items():
            if declared and (unlisted := sorted(items.labels() - set(declared))):
                raise SharedTaskError(
                    f"{files[role]} has labels that [protocol] labels lacks: {some(unlisted)}."
                )
        if "train" in read and read["train"] == read["gold"]:
            raise SharedTaskError(f"{files['train']} holds the gold, which it would give away.")
        warn_if_sorted(files["gold"], read["gold"])
        column = source.label_column if isinstance(source.label_column, str) else "label"
        return self._dataset(read["gold"], read.get("train"), declared, column)

    def practice(self, folder: Path, manifest: Manifest) -> Dataset:
        if not (folder / TRAIN).is_file():
            raise SharedTaskError(
                "This export has no training data to practise on. `validate` checks a run file."
            )
        return self._dataset(*practice_items(folder / TRAIN), manifest["labels"])

    def _declared(self) -> list[str]:
        return [plain_label(str(label)) for label in self.labels]

    def _dataset(
        self, gold: Items, train: Items | None, more: Sequence[str], column: str = "label"
    ) -> Dataset:
        # Sorted, so that their order says nothing of the gold.
        labels = Labels(sorted({*gold.labels(), *(train.labels() if train else ()), *more}))
        if not 1 <= len(labels.known) <= MOST_LABELS:
            raise SharedTaskError(
                f"There must be 1 to {MOST_LABELS:,} labels, and there are {len(labels.known):,}."
            )
        named = {labels.need(str(label), "[protocol] macro_labels") for label in self.macro_labels}
        return Dataset(gold, train, labels, sorted(named or gold.labels()), column)

    def manifest(self, data: Dataset, case: str, variant: str | None) -> Manifest:
        return {
            "items": len(data.gold.items),
            "ids": None if data.gold.id_column is None else [item.id for item in data.gold.items],
            "labels": data.labels.known,
            "multi_label": self.multi_label,
            "id_column": data.gold.id_column or "id",
            "label_column": data.label_column,
            "text_hashes": text_hashes([item.text for item in data.gold.items]),
        }

    def inputs(self, data: Dataset, case: str) -> Mapping[str, Input]:
        public = {"test.jsonl": data.gold.as_json_lines(with_labels=False, multi_label=self.multi_label)}
        if data.train:
            public[TRAIN] = data.train.as_json_lines(with_labels=True, multi_label=self.multi_label)
        return public

    def parse(self, text: str, manifest: Manifest, problems: Problems) -> Answer[Predictions]:
        predictions = read_answer(text, manifest, self._separator, problems)
        return Answer(predictions, canonical=digest(predictions))

    def score(self, data: Dataset, case: str, answer: Predictions, measures: Sequence[str]) -> KindScores:
        pairs = {item.id: (item.labels, given) for item, given in zip(data.gold.items, answer, strict=True)}
        classes = _counts(pairs, data.labels.known)
        scores: KindScores = {CLASSES: classes}
        if "accuracy" in measures:
            scores["accuracy"] = {name: float(gold == given) for name, (gold, given) in pairs.items()}
        if any(self.measure(name).counts == AVERAGED for name in measures):
            scores[AVERAGED] = (
                classes if data.averaged == data.labels.known else _counts(pairs, data.averaged)
            )
        for name, label in _single_labels(data, measures).items():
            scores[name] = _counts(pairs, [label])
        return scores

    def notes(self, data: Dataset, measures: Sequence[str]) -> Sequence[str]:
        _single_labels(data, measures)
        notes = []
        if any(self.measure(name).counts == AVERAGED for name in measures):
            if self.macro_labels:
                notes.append(f"A macro average covers these labels: {some(data.averaged, 30)}.")
            else:
                notes.append(f"A macro average covers the {count(len(data.averaged), 'label')} of the gold.")
            notes.append("A label that a run never gives has a precision of 0.")
        if alike := data.labels.lookalikes():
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


def _counts(pairs: Mapping[str, tuple[tuple[str, ...], tuple[str, ...]]], labels: Sequence[str]) -> Counts:
    covered = set(labels)
    by_pair = {
        (gold, given): {
            "right": dict.fromkeys(covered.intersection(gold, given), 1),
            "predicted": dict.fromkeys(covered.intersection(given), 1),
            "gold": dict.fromkeys(covered.intersection(gold), 1),
        }
        for gold, given in set(pairs.values())
    }
    return Counts.of({name: by_pair[pair] for name, pair in pairs.items()}, labels)
