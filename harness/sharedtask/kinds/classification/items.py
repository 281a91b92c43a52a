"""The organiser's labelled items: the hidden gold, and the public training data."""

import json
import logging
import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Literal

from pydantic import Field

from sharedtask.errors import SharedTaskError, quote, some
from sharedtask.kinds.classification.cells import Cells, as_text, read_cells, written_labels
from sharedtask.kinds.labels import plain_label
from sharedtask.model.source import OptionalFile, Source
from sharedtask.reading.column_names import plain_name
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.text import file_lines, file_text, reading

log = logging.getLogger(__name__)

LABEL_COLUMNS = ("label", "labels")
USUAL_COLUMN_NAMES = frozenset(
    {"id", "text", "sentence", "tweet", "class", "category", "target", "gold", "sentiment", "tag", "y"}
)
# From this many items on, a pattern in the labels is no accident.
MANY_ITEMS = 50


class ItemSource(Source):
    gold: OptionalFile = Field(None, description="Hidden: the test items with their labels")
    embedded: Literal["synthetic"] | None = None
    train: OptionalFile = Field(None, description="Public: labelled items to train and practise on")
    id_column: str | int | None = Field(None, description='A name, a position from 1, or "" for no ids')
    text_column: str | int | None = Field(None, description="A name, or a position from 1")
    label_column: str | int | None = Field(None, description="A name, or a position from 1")

    one_of = ("gold", "embedded")
    public_files = ("train",)


@dataclass(frozen=True)
class Item:
    id: str
    text: str
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Items:
    items: list[Item]
    id_column: str | None = None
    """The name that an answer's header gives the ids. None where the items are numbered by their order."""

    def labels(self) -> set[str]:
        return {label for item in self.items for label in item.labels}

    def as_json_lines(self, with_labels: bool, multi_label: bool) -> str:
        rows = []
        for item in self.items:
            row: dict[str, object] = {"id": item.id, "text": item.text}
            if with_labels:
                row["label"] = item.labels if multi_label else item.labels[0]
            rows.append(json.dumps(row) + "\n")
        return "".join(rows)


def _place(cells: Cells, key: str, wanted: str | int) -> int:
    if isinstance(wanted, int):
        if not 1 <= wanted <= cells.width:
            raise UnreadableError(f"{key} is {wanted}, and the file's columns are 1 to {cells.width}.")
        return wanted - 1
    if (place := cells.column(wanted)) is None:
        has = f"It has: {some(cells.header, 12)}." if cells.header else "Add a header, or give a position."
        raise UnreadableError(f"the file has no column {quote(wanted)}, which {key} names. {has}")
    return place


def _label_place(cells: Cells, source: ItemSource) -> int:
    if source.label_column is not None:
        return _place(cells, "label_column", source.label_column)
    if not cells.header:
        return -1
    usual = next((name for name in LABEL_COLUMNS if cells.column(name) is not None), "label")
    return _place(cells, "label_column", usual)


def _id_place(cells: Cells, source: ItemSource, label_place: int) -> int | None:
    if source.id_column is not None:
        return _place(cells, "id_column", source.id_column) if source.id_column != "" else None
    if cells.header:
        named = [place for place, name in enumerate(cells.header) if re.search(r"(?i)id$", name)]
        if cells.column("id") is not None:
            return cells.column("id")
        return 0 if named[:1] == [0] and label_place != 0 and _mostly_distinct(cells) else None
    if cells.width < 2 or label_place == 0 or source.text_column == 1:
        return None
    codes = all(re.fullmatch(r"(?!-?\d*\.\d*[1-9]\d*$)[!-~]{1,64}", row[0]) for _, row in cells.rows)
    return 0 if codes and _mostly_distinct(cells) else None


def _mostly_distinct(cells: Cells) -> bool:
    """Not all, so that an id that was repeated by mistake is reported."""
    return 5 * len({as_text(row[0]) for _, row in cells.rows}) >= 4 * len(cells.rows)


def _text_place(cells: Cells, source: ItemSource, taken: set[int | None]) -> int | None:
    if source.text_column is not None:
        place = _place(cells, "text_column", source.text_column)
    elif cells.header:
        return None if cells.column("text") in taken else cells.column("text")
    else:
        return next((place for place in range(cells.width) if place not in taken), None)
    if place in taken:
        raise UnreadableError("text_column names the column of the labels or of the ids. Name another.")
    return place


def _refuse_misread_columns(cells: Cells, items: list[Item], declared: Sequence[str]) -> None:
    """A header or a separator that was not recognised would make classes that do not exist."""
    uses = Counter(label for item in items for label in item.labels)
    line, names = cells.rows[0]
    lone = [label for label, times in uses.items() if times == 1 and label not in declared]
    if cells.header:
        return
    if len(items) >= MANY_ITEMS and 10 * len(lone) > 9 * len(items):
        raise UnreadableError(
            "nearly every line has a label of its own, so the columns were not told apart. "
            "Put tabs between them, or list the labels in [protocol] labels."
        )
    if len(items[0].labels) != 1 or items[0].labels[0] not in lone:
        return
    if USUAL_COLUMN_NAMES & set(map(plain_name, names)) or (len(items) >= MANY_ITEMS and len(lone) == 1):
        raise UnreadableError(
            f"this line looks like a header. If it is, set label_column = {quote(items[0].labels[0])}. "
            "If it is an item, list its label in [protocol] labels.",
            line,
        )


def check_not_flags(written: Sequence[str], line: int, problems: Problems) -> None:
    """`[0, 1, 0]` and `[1, 0, 0]` would both be read as the labels 0 and 1."""
    if len(written) < 2:
        return
    distinct = {plain_label(part).casefold() for part in written}
    if len(distinct) < len(written) and (distinct <= {"0", "1"} or distinct <= {"false", "true"}):
        problems.error(
            "the row seems to have a yes or no for every label. List only the labels that the item has.",
            line,
            "flags",
        )


def _items(cells: Cells, source: ItemSource, separator: str | None, problems: Problems) -> Items:
    label_place = _label_place(cells, source)
    id_place = _id_place(cells, source, label_place)
    width = cells.width
    if id_place == label_place % width:
        raise UnreadableError("id_column names the column of the labels. Name another.")
    text_place = _text_place(cells, source, {id_place, label_place % width})
    items, lines = [], dict[str, int]()
    for number, (line, row) in enumerate(cells.rows, 1):
        if len(row) < width:
            problems.error(f"the row has {len(row)} of the {width} columns. Fill them all.", line, "width")
            continue
        written = written_labels(row[label_place], separator)
        check_not_flags(written, line, problems)
        labels = tuple(sorted(set(map(plain_label, written))))
        if row[label_place] is None or (separator is None and not labels):
            problems.error("the row has no label. Label it or remove it.", line, "label")
        elif separator is None and len(labels) > 1:
            problems.error("the row has several labels. Set [protocol] multi_label = true.", line, "several")
        name = str(number) if id_place is None else plain_label(as_text(row[id_place]))
        if not name:
            problems.error("the row has no id.", line, "no id")
        elif lines.setdefault(name, line) != line:
            problems.error(
                f'the id {quote(name)} is on line {lines[name]} too. If this is no id, set id_column = "".',
                line,
                "repeated",
            )
        items.append(Item(name, "" if text_place is None else as_text(row[text_place]), labels))
    if id_place is None:
        return Items(items)
    return Items(items, cells.header[id_place] if cells.header else "id")


def read_items(path: Path, source: ItemSource, separator: str | None, declared: Sequence[str]) -> Items:
    """`separator` stands between an item's labels, and is None where it has one."""
    names = [source.label_column] if isinstance(source.label_column, str) else LABEL_COLUMNS
    with reading(path) as problems:
        cells = read_cells(file_text(path), names, separator is not None, declared.__contains__, problems)
        if not cells.rows:
            raise UnreadableError("the file has no items.")
        found = _items(cells, source, separator, problems)
        if not problems.failed:
            _refuse_misread_columns(cells, found.items, declared)
    return found


def warn_if_sorted(path: Path, gold: Items) -> None:
    labels = [item.labels for item in gold.items]
    if len(labels) >= MANY_ITEMS and sum(1 for _ in groupby(labels)) == len(set(labels)):
        log.warning(
            "%s is sorted by label, so the order of the public input gives the truth away. Shuffle it.", path
        )


def practice_items(path: Path) -> tuple[Items, Items]:
    """The exported training data as gold and training data. Every fifth item is held out."""
    rows = [json.loads(content) for _, content in file_lines(path)]
    if len(rows) < 5:
        raise SharedTaskError(f"{path} has too few items to practise on.")
    items = [Item(row["id"], row["text"], tuple(written_labels(row["label"], None))) for row in rows]
    return Items(items[4::5], "id"), Items([item for place, item in enumerate(items) if place % 5 != 4], "id")


def synthetic_items() -> tuple[Items, Items]:
    """Gold and training data: short texts on four subjects, one of them rare."""
    draw = random.Random(0).random
    subjects = ["sport"] * 9 + ["politics"] * 6 + ["science"] * 4 + ["arts"]
    items = []
    for number in range(1, 1401):
        label = subjects[int(draw() * len(subjects))]
        words = []
        for _ in range(14):
            subject = label if draw() < 0.7 else subjects[int(draw() * len(subjects))]
            stem = subject if draw() < 0.25 else "word"
            words.append(f"{stem}{int(draw() ** 2 * 40)}")
        items.append(Item(f"d{number}", " ".join(words), (label,)))
    return Items(items[:400], "id"), Items(items[400:], "id")
