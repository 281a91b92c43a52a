"""Answers that are probabilities: one for a binary task's positive label, or one for each label."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sharedtask.errors import quote, some
from sharedtask.kinds.classification.confusions import Coded
from sharedtask.kinds.classification.source import LabelSet
from sharedtask.kinds.items import Merged
from sharedtask.kinds.labels import Labels
from sharedtask.kinds.tabular.columns import CELLS_PROBED
from sharedtask.model.by_unit import ByUnit
from sharedtask.model.kind import KindScores
from sharedtask.model.predictions import Predictions
from sharedtask.model.records import Measure
from sharedtask.model.units import Units
from sharedtask.reading.cells import Table, as_cell
from sharedtask.reading.column_names import plain_name
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.text import DECIMAL_COMMA, number, why_no_number

MEASURES = ("AUC", "AP", "log-loss", "Brier")
PROBABILITIES = "probabilities"
THRESHOLD = 0.5
# How far from 1 the sum of a row may be, for each label: what rounding to two decimals can do.
ROUNDING = 0.005
MOST_ROUNDING = 0.1
PAIRS = {("0", "1"): "1", ("-1", "1"): "1", ("false", "true"): "true"}
NAMES = ("probability", "probabilities", "prob", "proba", "probs", "p")
_PREFIX = re.compile(
    r"(?i)\.?(?:(?:probability|proba?|pred|score|class|label|p)(?:[ _.(=-]+|(?=\d)))+(.+?)\)?"
)
# How a number starts, or a list or an object of numbers.
_NUMERIC = re.compile(r"""[\[ "]*[+-]?\.?\d|\{".*": "?\d""")
# The labels themselves, the positive label's probability, or each label's in the order of the labels.
Given = LabelSet | float | list[float]


def usual_positive(labels: Sequence[str]) -> str | None:
    by_case = {label.casefold().removeprefix("+"): label for label in labels}
    wanted = PAIRS.get((min(by_case), max(by_case))) if len(labels) == 2 else None
    return by_case[wanted] if wanted else None


def measure(name: str) -> Measure:
    if name in ("log-loss", "Brier"):
        return Measure(name=name, higher_is_better=False, bounds=(0, None))

    def prepare(truth: Any, predicted: Any) -> Any:
        from sharedtask.stats.predictions import auc, average_precision

        return (auc if name == "AUC" else average_precision)(truth, predicted)

    return Measure(name=name, prepare=prepare, counts=PROBABILITIES, bounds=(0, 1))


def _probability(written: object) -> float:
    value = number(as_cell(written))
    if value is None or not 0 <= value <= 1:
        raise ValueError(f"{quote(as_cell(written))} is not a probability, which is a number from 0 to 1.")
    return value


def _json(cell: str) -> Any:
    try:
        return json.loads(cell, parse_float=str, parse_int=str) if cell.startswith(("[", "{")) else None
    except (ValueError, RecursionError):
        return None


@dataclass(frozen=True)
class Classes:
    labels: Labels
    positive: str | None
    multi_label: bool

    def read(self, cell: str) -> float | list[float] | None:
        """None for a cell that may hold labels instead."""
        if self.positive and (value := number(cell)) is not None and 0 <= value <= 1:
            return value
        known, found = self.labels.known, _json(cell)
        if isinstance(found, dict):
            return self._by_label({self._label_of(key) or key: value for key, value in found.items()})
        if self.multi_label:
            return None
        if isinstance(found, list) and len(found) > 1 and len(found) == len(known):
            if set(known) != set(map(str, range(len(known)))):
                raise ValueError("a list does not say which label is which. Give each label a column.")
            return self._by_label({str(place): value for place, value in enumerate(found)})
        cell = as_cell(found[0]) if isinstance(found, list) and len(found) == 1 else cell
        value = number(cell)
        if self.positive and DECIMAL_COMMA.fullmatch(cell) and not self.labels.same(cell):
            raise ValueError(why_no_number(cell))
        if value is None or (self.labels.same(cell) and not (self.positive and 0 <= value <= 1)):
            return None
        if self.positive is None:
            raise ValueError(
                f"{quote(cell)} is not a label. For probabilities, give each label a column: {some(known)}."
            )
        return _probability(cell)

    def _by_label(self, given: Mapping[str, object]) -> list[float]:
        known = self.labels.known
        if given.keys() != set(known):
            raise ValueError(f"the row needs one probability for each of these labels: {some(known, 30)}.")
        row = [_probability(given[label]) for label in known]
        if not self.multi_label and abs(sum(row) - 1) > min(ROUNDING * len(row), MOST_ROUNDING) + 1e-9:
            raise ValueError(f"the probabilities add up to {sum(row):.4g}. Make them add up to 1.")
        return row

    def _label_of(self, column: str) -> str | None:
        """Of a column such as `spam`, `p_spam` or `P(spam)`."""
        prefixed = _PREFIX.fullmatch(column)
        return self.labels.find(column) or (self.labels.find(prefixed[1]) if prefixed else None)

    def merged(
        self, table: Table, free: Sequence[int], named: Sequence[int], problems: Problems
    ) -> Merged | None:
        """The columns that hold probabilities. The `named` ones have a usual name for an answer."""
        names = table.names or []
        of_label = {place: label for place in free if names and (label := self._label_of(names[place]))}
        if len(of_label) > 1:
            return self._of_all_labels(table, of_label)
        fractions = [place for place in free if _holds_probabilities(table, place)]
        if (
            of_label
            and self.positive
            and {*of_label} <= {*fractions}
            and self.positive not in of_label.values()
        ):
            raise UnreadableError(
                f"give the probability of the label {quote(self.positive)}, or of both labels."
            )
        said = [
            place for place in fractions if place in named or place in of_label or _is_named(names, place)
        ]
        if of_label:
            # Beside p1, a column p2 shows that they count the labels and do not name them.
            said += [place for place in fractions if place not in said and _is_numbered(names[place])]
        places = said or fractions
        if len(places) > 1 and not (named and self.positive is None):
            raise UnreadableError(
                f"the columns {table.described(places[:5])} could each hold a probability. Keep one, or "
                f"call each by its label in a header: {some(self.labels.known, 30)}."
            )
        if len(places) != 1:
            return None
        cells = table.columns[places[0]]
        if isinstance(_json(cells[0]), list | dict):
            return Merged(places, cells)
        if self.positive is None:
            return None
        for place in free:
            if place != places[0] and (place in named or self._holds_labels(table.columns[place])):
                self._compare(table.columns[place], cells, problems if place in named else Problems())
        return Merged(places, cells)

    def _holds_labels(self, column: Sequence[str]) -> bool:
        return all(map(self._label_of, set(column)))

    def _of_all_labels(self, table: Table, of_label: Mapping[int, str]) -> Merged:
        if sorted(of_label.values()) != sorted(self.labels.known):
            raise UnreadableError(
                f"the header needs one column for each of these labels: {some(self.labels.known, 30)}."
            )
        rows = zip(*(table.columns[place] for place in of_label), strict=True)
        return Merged(
            list(of_label), [json.dumps(dict(zip(of_label.values(), row, strict=True))) for row in rows]
        )

    def _compare(self, labels: Sequence[str], cells: Sequence[str], problems: Problems) -> None:
        """Many tools give the probability of the label that they chose, which looks just like ours."""
        is_positive = {label: self._label_of(label) == self.positive for label in set(labels)}
        chosen = [is_positive[label] for label in labels]
        likely = [(number(cell) or 0) >= THRESHOLD for cell in cells]
        if all(likely) and not all(chosen):
            raise UnreadableError(
                "the probability seems to be that of each row's own label. "
                f"Give that of the label {quote(self.positive)} in every row."
            )
        if chosen != likely:
            problems.warning(
                f"the file's labels are not used. A probability from {THRESHOLD} up is positive."
            )

    def settle(self, answer: list[Given], problems: Problems) -> None:
        """A column of 0 and 1 holds labels where those are labels, whichever of them is the positive one."""
        numbers = (given for given in answer if isinstance(given, float))
        as_labels = {value: label for value in (0.0, 1.0) if (label := self.labels.same(repr(value)))}
        if all(value in as_labels for value in numbers):
            answer[:] = [(as_labels[each],) if isinstance(each, float) else each for each in answer]
        forms = set(map(type, answer))
        if forms <= {tuple}:
            problems.warning("the file has only labels, which count as probabilities of 0 and 1.")
        elif tuple in forms:
            problems.error("some rows have a label, and others a probability. Give all a probability.")

    def chosen(self, answer: Sequence[Given]) -> list[LabelSet]:
        """Each item's labels. Of several that are most probable, it is the positive or else the first."""
        known = self.labels.known
        other = next((label for label in known if label != self.positive), "")

        def labels_of(given: Given) -> LabelSet:
            if isinstance(given, tuple):
                return given
            if isinstance(given, float):
                return (self.positive or "",) if given >= THRESHOLD else (other,)
            if self.multi_label:
                return tuple(label for label, p in zip(known, given, strict=True) if p >= THRESHOLD)
            if self.positive and given[0] == given[1]:
                return (self.positive,)
            return (known[given.index(max(given))],)

        return list(map(labels_of, answer))

    def _matrix(self, answer: Sequence[Any]) -> Any:
        """A row for each item and a column for each label."""
        import numpy as np

        known = self.labels.known
        if isinstance(answer[0], float):
            positive = np.array(answer)
            return np.column_stack([positive if label == self.positive else 1 - positive for label in known])
        label_sets = {each for each in answer if isinstance(each, tuple)}
        rows = {each: [label in each for label in known] for each in label_sets}
        return np.array([rows[each] if isinstance(each, tuple) else each for each in answer], dtype=float)

    def scores(self, ids: Units, gold: Coded, answer: Sequence[Given], measures: Sequence[str]) -> KindScores:
        import numpy as np

        from sharedtask.stats.predictions import LEAST_PROBABILITY

        truth, given = gold.matrix(self.labels.known), self._matrix(answer)
        ranked = [self.labels.known.index(self.positive)] if self.positive else slice(None)
        scores: KindScores = {PROBABILITIES: Predictions(truth[:, ranked], given[:, ranked], ids)}
        if self.multi_label:
            of_truth = np.where(truth, given, 1 - given)
        else:
            # Or a run would gain by rounding every probability up.
            given = given / given.sum(axis=1, keepdims=True)
            of_truth = given[truth][:, None]
        squares = (given - truth) ** 2
        losses = {
            "log-loss": -np.log(np.clip(of_truth, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)).mean(axis=1),
            "Brier": squares.mean(axis=1) if self.multi_label or self.positive else squares.sum(axis=1),
        }
        for name in losses.keys() & measures:
            scores[name] = ByUnit(ids, losses[name])
        return scores

    def notes(self, measures: Sequence[str]) -> list[str]:
        notes = []
        if self.positive:
            notes.append(f"The positive label is {quote(self.positive)}.")
        elif {"AUC", "AP"} & set(measures):
            notes.append("AUC and AP take each label against the rest, and are the mean over the labels.")
        if "log-loss" in measures:
            notes.append("Log loss clips a probability at 2.2e-16, so one item costs at most 36.04.")
        if set(measures) - set(MEASURES):
            rule = "has each label" if self.multi_label else "is positive"
            by_threshold = self.positive or self.multi_label
            rule = (
                f"{rule} with a probability from {THRESHOLD} up"
                if by_threshold
                else "has its likeliest label"
            )
            notes.append(f"For the measures on labels, an item {rule}.")
        return notes


def _is_named(names: Sequence[str], place: int) -> bool:
    return bool(names) and plain_name(names[place]) in NAMES


def _is_numbered(name: str) -> bool:
    prefixed = _PREFIX.fullmatch(name)
    return (prefixed[1] if prefixed else name).isdecimal()


def _holds_probabilities(table: Table, place: int) -> bool:
    """Or is meant to, so that a faulty cell is reported, and the labels beside it do not take its place."""
    column, top = table.columns[place], table.columns[place][:CELLS_PROBED]
    if 2 * sum(bool(_NUMERIC.match(cell)) for cell in top) <= len(top):
        return False
    if _is_named(table.names or [], place):
        return True
    return any(0 < (number(cell) or 0) < 1 for cell in set(column))
