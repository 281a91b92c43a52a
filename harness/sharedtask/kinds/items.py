"""The base of every kind whose truth is a table with a row for each item."""

import json
from abc import abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar, cast

from sharedtask.errors import SharedTaskError
from sharedtask.files import digest
from sharedtask.kinds.splits import practice_rows
from sharedtask.kinds.tabular.answers import AnswerReader, in_order_of_input, public_facts
from sharedtask.kinds.tabular.columns import Cells, Merged, Value, normal_column
from sharedtask.kinds.tabular.gold import GoldReader, Items, ItemSource
from sharedtask.model.kind import Answer, Input, Kind, KindScores, Manifest
from sharedtask.model.listing import Listing, text_keys
from sharedtask.model.source import Files
from sharedtask.reading.cells import Table
from sharedtask.reading.problems import EMPTY, Problems, UnreadableError
from sharedtask.reading.text import number, why_no_number

__all__ = ["TEST", "TRAIN", "ItemData", "ItemKind", "ItemSource", "Items", "Merged", "read_number"]

TEST, TRAIN = "test.jsonl", "train.jsonl"
STARTER = """\
import csv
import io


def answer(folder, facts):
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\\n")
    table.writerow(["id", {column!r}])
    with (folder / "test.jsonl").open(encoding="utf-8") as items:
        for item in map(json.loads, items):
            table.writerow([item["id"], {guess!r}])
    return text.getvalue()
"""


@dataclass(frozen=True)
class ItemData(Generic[Value]):
    gold: Items[Value]
    train: Items[Value] | None


Data = TypeVar("Data", bound=ItemData[Any])


def read_number(cell: str) -> float:
    """A finite number, for `read_cell`."""
    if (value := number(cell)) is None:
        raise ValueError(why_no_number(cell))
    return value


class ItemKind(Kind[Data, list[Value]]):
    """Finds the columns, matches the ids, writes the input and holds back a practice part.

    A subclass says how to read one cell and how to score. It may also override the methods down to `prepare`.
    """

    source = ItemSource
    unit = ("item", "items")
    units_reveal_truth = True
    lists_items = True
    run_file_suffixes = (".csv", ".tsv", ".jsonl", ".json", ".parquet", ".xlsx")
    sample_suffix = ".csv"
    value_names: ClassVar[Sequence[str]] = ("label", "labels")
    """The usual names of the column that holds the truth, and the answer."""
    values_repeat: ClassVar[bool] = False
    """As classes do, so that a column whose cells all differ holds something else."""

    @abstractmethod
    def read_cell(self, cell: str) -> Value:
        """A value that JSON can hold, or `ValueError` with a message. A list comes as JSON text."""

    @abstractmethod
    def score_items(self, data: Data, answer: list[Value], measures: Sequence[str]) -> KindScores:
        """`answer` has a value for each of `data.gold.ids`, as `data.gold.values` has."""

    @property
    def takes_lists(self) -> bool:
        """Whether a cell may hold several values with commas between them, or none."""
        return False

    def answer_reader(self, manifest: Manifest) -> Callable[[str, Callable[[str], None]], Value]:
        """Reads an answer's cell, where that differs from the gold's. It also gets a function that warns."""
        return lambda cell, warn: self.read_cell(cell)

    def merge_columns(
        self, table: Table, free: Sequence[int], manifest: Manifest | None, problems: Problems
    ) -> Merged | None:
        """Those of the `free` columns that together hold the value, if any. The gold has no manifest."""
        return None

    def is_known(self, cell: str) -> bool:
        """Whether a cell of the gold is surely a value, and so no header, before the gold is read."""
        return number(cell) is not None

    def public_value(self, value: Value) -> object:
        """A value as the training data shows it."""
        return value

    def prepare(self, gold: Items[Value], train: Items[Value] | None, manifest: Manifest | None) -> Data:
        """What scoring needs of the items. Only a practice part has a manifest, which is its export's."""
        return cast(Data, ItemData(gold, train))

    def load(self, source: ItemSource, files: Files) -> Data:
        return self._load(source, files, as_released=False)

    def load_as_released(self, source: ItemSource, files: Files) -> Data:
        if "gold" not in files:
            return self.load(source, files)
        return self._load(source, files, as_released=True)

    def _load(self, source: ItemSource, files: Files, as_released: bool) -> Data:
        gold = self._read(files["gold"], source, as_released)
        train = self._read(files["train"], source, as_released) if "train" in files else None
        if train == gold:
            raise SharedTaskError(f"{files['train']} holds the gold, which it would give away.")
        return self.prepare(self.in_order(gold, source), train, None)

    def _read(self, path: Path, source: ItemSource, as_released: bool = False) -> Items[Value]:
        cells = Cells(
            names=self.value_names,
            read=lambda cell, warn: self.read_cell(cell),
            merge=lambda table, free, problems: self.merge_columns(table, free, None, problems),
            lists=self.takes_lists,
        )
        return GoldReader(source, cells, self.is_known, self.values_repeat, as_released).read(path)

    def in_order(self, gold: Items[Value], source: ItemSource) -> Items[Value]:
        """A shuffled order comes from what participants see alone, so it tells them nothing."""
        if not source.is_shuffled:
            return gold
        seen = gold.ids if gold.id_column else gold.texts
        if not any(seen):
            raise SharedTaskError(
                'order = "shuffle" needs ids or texts, or nobody could tell which item is which. '
                "Set id_column or text_column."
            )
        keys = list(map(digest, seen))
        return gold.only(sorted(range(len(keys)), key=keys.__getitem__))

    def practice(self, folder: Path, manifest: Manifest) -> Data:
        source = ItemSource(gold=TRAIN, id_column="id", text_column="text", label_column="label")
        items = self._read(folder / TRAIN, source) if (folder / TRAIN).is_file() else Items([], [], [])
        held_out, rest = practice_rows(len(items.ids))
        return self.prepare(items.only(held_out), items.only(rest), manifest)

    def manifest(self, data: Data, case: str, variant: str | None) -> Manifest:
        return public_facts(data.gold)

    def rows_needed(self, manifest: Manifest) -> int:
        return int(manifest["items"])

    def listing(self, data: Data, case: str) -> Listing:
        gold = data.gold
        ids = gold.ids if gold.id_column else gold.own_ids
        return Listing(
            {"own_ids": {}, **public_facts(gold)}, text_keys(gold.texts), ids and normal_column(ids)
        )

    def by_item(self, answer: list[Value], listing: Listing) -> list[Value]:
        return in_order_of_input(answer, listing.ids)

    def ids_and_labels(self, data: Data) -> tuple[Sequence[str], Sequence[Hashable]]:
        labels = [value if isinstance(value, Hashable) else json.dumps(value) for value in data.gold.values]
        return data.gold.ids, labels

    def inputs(self, data: Data, case: str) -> Mapping[str, Input]:
        gold, train = data.gold, data.train
        public = {TEST: _json_lines(id=gold.ids, text=gold.texts)}
        if train:
            labels = list(map(self.public_value, train.values))
            public[TRAIN] = _json_lines(id=train.ids, text=train.texts, label=labels)
        return public

    def sample_cell(self, manifest: Manifest) -> str:
        """A valid answer for any item."""
        return "0"

    def cell_meaning(self, manifest: Manifest | None) -> str:
        """What an answer's cell holds, as the end of a sentence."""
        return "your answer for it"

    def describe_format(self, manifest: Manifest | None) -> str:
        column, cell = self.value_names[0], self.sample_cell(manifest) if manifest else "..."
        return (
            f"Send a CSV file with a row for each item of `{TEST}`, in any order. A row has the item's `id`, "
            f"and {self.cell_meaning(manifest)}. TSV, JSON Lines, Parquet and Excel files work too.\n\n"
            f"    id,{column}\n    17,{cell}\n    42,{cell}\n"
        )

    def starter(self, manifest: Manifest, folder: Path) -> str:
        return STARTER.format(column=self.value_names[0], guess=self.sample_cell(manifest))

    def parse(self, text: str, manifest: Manifest, problems: Problems) -> Answer[list[Value]]:
        return self.parse_bytes(text.encode(), manifest, problems)

    def parse_bytes(self, content: bytes, manifest: Manifest, problems: Problems) -> Answer[list[Value]]:
        if not content or content.isspace():
            raise UnreadableError(EMPTY)
        cells = Cells(
            names=self.value_names,
            read=self.answer_reader(manifest),
            merge=lambda table, free, problems: self.merge_columns(table, free, manifest, problems),
            lists=self.takes_lists,
        )
        values = AnswerReader(manifest, cells, problems, self.most_rows(manifest)).read(content)
        return Answer(values, canonical=digest(values))

    def score(self, data: Data, case: str, answer: list[Value], measures: Sequence[str]) -> KindScores:
        return self.score_items(data, in_order_of_input(answer, data.gold.own_ids), measures)


def _json_lines(**columns: Sequence[object]) -> str:
    rows = zip(*columns.values(), strict=True)
    return "".join(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)
