"""The base of every kind whose truth is a table with a row for each item."""

import json
from abc import abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from json.encoder import encode_basestring_ascii
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, TypeVar, cast

from sharedtask.cache import remembered_digest
from sharedtask.errors import SharedTaskError, quote, some
from sharedtask.files import digest
from sharedtask.kinds.splits import practice_rows
from sharedtask.kinds.tabular import several_files, units
from sharedtask.kinds.tabular.answers import AnswerReader, in_order_of_input, public_facts
from sharedtask.kinds.tabular.columns import Cells, Merged, Value, normal_column
from sharedtask.kinds.tabular.gold import GoldReader, Items
from sharedtask.kinds.tabular.source import ItemSource
from sharedtask.model.kind import Answer, Input, Kind, KindScores, Manifest, Mark
from sharedtask.model.listing import Listing, text_keys
from sharedtask.model.source import Files
from sharedtask.reading.cells import Table
from sharedtask.reading.problems import EMPTY, Problems, UnreadableError
from sharedtask.reading.text import number, why_no_number

__all__ = [
    "TEST",
    "TRAIN",
    "DemonstrationSource",
    "ItemData",
    "ItemKind",
    "ItemSource",
    "Items",
    "Merged",
    "read_number",
]

TEST, TRAIN = "test.jsonl", "train.jsonl"
OWN_FILES = (TEST, TRAIN, "case.json")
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


class DemonstrationSource(ItemSource):
    """For a kind that has a `demonstration`."""

    embedded: Literal["synthetic"] | None = None

    one_of = ("gold", "embedded")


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
    takes_free_text: ClassVar[bool] = False
    """A value may have commas in it, or be empty."""
    keeps_spaces: ClassVar[bool] = False
    """In a file with tabs, a value in the last column keeps the spaces around it."""
    text_names: ClassVar[Sequence[str]] = ("text",)
    """The usual names of the column that participants get, if the spec names none."""
    usual_inputs: ClassVar[Sequence[str]] = ()
    """The further columns that they then get, where the gold has them."""
    text_may_be_id: ClassVar[bool] = False
    """Where the gold has no ids, its texts serve as ids."""
    least_answered: ClassVar[float] = 1
    """The share of the items that a run must answer. It has None for the others."""

    @abstractmethod
    def read_cell(self, cell: str) -> Value:
        """A value that JSON can hold, or `ValueError` with a message. A list comes as JSON text."""

    @abstractmethod
    def score_items(self, data: Data, answer: list[Value], measures: Sequence[str]) -> KindScores:
        """`answer` has a value for each of `data.gold.ids`, as `data.gold.values` has."""

    @property
    def takes_lists(self) -> bool:
        """Whether a cell may hold several values with commas between them, or none."""
        return self.takes_free_text

    def answer_reader(self, manifest: Manifest) -> Callable[[str, Callable[[str], None]], Value]:
        """Reads an answer's cell, where that differs from the gold's. It also gets a function that warns."""
        return lambda cell, warn: self.read_cell(cell)

    def read_column(self, cells: list[str], manifest: Manifest | None) -> list[Value] | None:
        """All cells at once, where that is quicker and none needs a message. The gold has no manifest."""
        return None

    def merge_columns(
        self, table: Table, free: Sequence[int], manifest: Manifest | None, problems: Problems
    ) -> Merged | None:
        """Those of the `free` columns that together hold the value, if any. The gold has no manifest."""
        return None

    def merge_gold_columns(self, table: Table, places: Sequence[int]) -> list[str] | None:
        """The columns that `label_column` lists, as one, where `merge_columns` does not find them."""
        return None

    def choose_columns(
        self, table: Table, free: Sequence[int], named: Sequence[int], manifest: Manifest, problems: Problems
    ) -> Merged | None:
        """The columns of an answer that count even where the `named` ones have a usual name."""
        return None

    def gold_table(self, content: bytes) -> Table | None:
        """The gold or the training data, where it is in a format of the kind's own."""
        return None

    def demonstration(self) -> tuple[Items[Value], Items[Value]]:
        """Generated gold and training data."""
        raise NotImplementedError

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
        if source.demonstration:
            gold, train = self.demonstration()
            return self.prepare(self.in_order(gold, source), train, None)
        return self._load(source, files, as_released=False)

    def load_as_released(self, source: ItemSource, files: Files) -> Data:
        if "gold" not in files:
            return self.load(source, files)
        return self._load(source, files, as_released=True)

    def _load(self, source: ItemSource, files: Files, as_released: bool) -> Data:
        golds = {
            name: self._read(path, source, as_released) for name, path in _of_role(files, "gold").items()
        }
        for_training = source.model_copy(update={"usage_column": "", "group_column": None})
        trains = {}
        for name, path in _of_role(files, "train").items():
            trains[name] = self._read(path, for_training, as_released)
            if any(_same_items(trains[name], gold) for gold in golds.values()):
                raise SharedTaskError(f"{path} holds the gold, which it would give away.")
        gold = _as_one({name: self.in_order(items, source) for name, items in golds.items()})
        gold = units.scored_part(replace(gold, files=_passed_on(files)))
        return self.prepare(gold, _as_one(trains) if trains else None, None)

    def _read(self, path: Path, source: ItemSource, as_released: bool = False) -> Items[Value]:
        def join(table: Table, places: Sequence[int]) -> Merged | None:
            cells = self.merge_gold_columns(table, places)
            return None if cells is None else Merged(places, cells)

        cells = Cells(
            names=self.value_names,
            read=lambda cell, warn: self.read_cell(cell),
            merge=lambda table, free, problems: self.merge_columns(table, free, None, problems),
            lists=self.takes_lists,
            keeps_spaces=self.keeps_spaces,
            join=join,
            read_column=lambda cells: self.read_column(cells, None),
        )
        return GoldReader(
            source,
            cells,
            self.is_known,
            self.values_repeat,
            as_released,
            text_names=self.text_names,
            usual_inputs=self.usual_inputs,
            text_may_be_id=self.text_may_be_id,
            own_format=self.gold_table,
        ).read(path)

    def in_order(self, gold: Items[Value], source: ItemSource) -> Items[Value]:
        """A shuffled order comes from what participants see alone, so it tells them nothing."""
        if not source.is_shuffled:
            return gold
        seen = gold.ids if gold.id_column else gold.contents
        if not any(seen):
            raise SharedTaskError(
                'order = "shuffle" needs ids or texts, or nobody could tell which item is which. '
                "Set id_column or text_column."
            )
        keys = list(map(digest, seen))
        return gold.only(sorted(range(len(keys)), key=keys.__getitem__))

    def practice(self, folder: Path, manifest: Manifest) -> Data:
        items = Items[Value]([], [], [])
        if (folder / TRAIN).is_file():
            columns = manifest.get("train_columns", ["text"])
            source = ItemSource(
                gold=TRAIN,
                id_column="id",
                text_column="text" if "text" in columns else "",
                label_column="label",
                input_columns=[name for name in columns if name != "text"],
                usage_column="",
            )
            items = self._read(folder / TRAIN, source)
        held_out, rest = practice_rows(len(items.ids))
        paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
        passed_on = {path.relative_to(folder).as_posix(): path for path in paths}
        passed_on = {name: path for name, path in passed_on.items() if name not in OWN_FILES}
        return self.prepare(replace(items.only(held_out), files=passed_on), items.only(rest), manifest)

    def manifest(self, data: Data, case: str, variant: str | None) -> Manifest:
        facts = public_facts(data.gold.given)
        if data.train and data.train.inputs:
            facts["train_columns"] = list(_public_columns(data.train))
        return facts

    def public_units(self, data: Data) -> Sequence[str] | None:
        return units.public_units(data.gold)

    def rows_needed(self, manifest: Manifest) -> int:
        return int(manifest["items"])

    def listing(self, data: Data, case: str) -> Listing:
        gold = data.gold.given
        ids = gold.ids if gold.id_column else gold.own_ids
        return Listing(
            {"own_ids": {}, **public_facts(gold)}, text_keys(gold.contents), ids and normal_column(ids)
        )

    def by_item(self, answer: list[Value], listing: Listing) -> list[Value]:
        return in_order_of_input(answer, listing.ids)

    def input_warning(self, data: Data) -> str | None:
        gold = data.gold.given
        if gold.unnamed_texts in (None, gold.ids) or gold.inputs or gold.files:
            return None
        return (
            "Participants get no text, because the gold has no column "
            f"{quote(self.text_names[0])}. Name theirs in text_column, or several in input_columns."
        )

    def ids_and_labels(self, data: Data) -> tuple[Sequence[str], Sequence[Hashable]]:
        labels = [value if isinstance(value, Hashable) else json.dumps(value) for value in data.gold.values]
        return data.gold.ids, labels

    def inputs(self, data: Data, case: str) -> Mapping[str, Input]:
        gold, train = data.gold.given, data.train
        public: dict[str, Input] = {
            TEST: _json_lines({"id": gold.ids, **_public_columns(gold)}),
            **gold.files,
        }
        if train:
            labels = list(map(self.public_value, train.values))
            public[TRAIN] = _json_lines({"id": train.ids, **_public_columns(train), "label": labels})
        return public

    def sample_cell(self, manifest: Manifest) -> str:
        """A valid answer for any item."""
        return "0"

    def cell_meaning(self, manifest: Manifest | None) -> str:
        """What an answer's cell holds, as the end of a sentence."""
        return "your answer for it"

    def describe_format(self, manifest: Manifest | None) -> str:
        column, cell = self.value_names[0], self.sample_cell(manifest) if manifest else "..."
        files = some(manifest["files"], 20) if manifest and "files" in manifest else ""
        by_file = files and f" You may instead send a folder with a file for each of these names: {files}."
        return (
            f"Send a CSV file with a row for each item of `{TEST}`, in any order. A row has the item's `id`, "
            f"and {self.cell_meaning(manifest)}. TSV, JSON Lines, Parquet and Excel files work too."
            f"{by_file}\n\n    id,{column}\n    17,{cell}\n    42,{cell}\n"
        )

    def starter(self, manifest: Manifest, folder: Path) -> str:
        return STARTER.format(column=self.value_names[0], guess=self.sample_cell(manifest))

    def parse(self, text: str, manifest: Manifest, problems: Problems) -> Answer[list[Value]]:
        return self.parse_bytes(text.encode(), manifest, problems)

    def parse_bytes(self, content: bytes, manifest: Manifest, problems: Problems) -> Answer[list[Value]]:
        files = several_files.files_in(content, self.most_bytes) if "files" in manifest else None
        if files is None:
            values = self.read_answer(content, manifest, problems)
        else:
            values = several_files.read_files(files, manifest, problems, self.read_answer)
        return Answer(values, canonical=self.canonical(values))

    def read_answer(self, content: bytes, manifest: Manifest, problems: Problems) -> list[Value]:
        """One file's values."""
        if not content or content.isspace():
            raise UnreadableError(EMPTY)
        cells = Cells(
            names=self.value_names,
            read=self.answer_reader(manifest),
            merge=lambda table, free, problems: self.merge_columns(table, free, manifest, problems),
            lists=self.takes_lists,
            keeps_spaces=self.keeps_spaces,
            choose=lambda table, free, named, problems: self.choose_columns(
                table, free, named, manifest, problems
            ),
            read_column=lambda cells: self.read_column(cells, manifest),
        )
        return AnswerReader(manifest, cells, problems, self.most_rows(manifest), self.least_answered).read(
            content
        )

    def is_right(self, data: Data, true: Value, given: Value) -> bool:
        return true == given

    def marks(self, data: Data, case: str, answer: list[Value]) -> Mapping[int, Mark]:
        rows = enumerate(zip(data.gold.values, _scored(data.gold, answer), strict=True))
        return {row: (given, self.is_right(data, true, given)) for row, (true, given) in rows}

    def score(self, data: Data, case: str, answer: list[Value], measures: Sequence[str]) -> KindScores:
        return units.by_unit(self.score_items(data, _scored(data.gold, answer), measures), data.gold)


def _scored(gold: Items[Value], answer: list[Value]) -> list[Value]:
    """The answer for each item that counts, in the gold's order."""
    answer = in_order_of_input(answer, gold.given.own_ids)
    return [answer[row] for row in gold.among[1]] if gold.among else answer


def _of_role(files: Files, role: str) -> dict[str, Path]:
    """By the rest of their role, which is empty where a key names one file."""
    return {name.partition("/")[2]: path for name, path in files.items() if name.partition("/")[0] == role}


def _as_one(parts: Mapping[str, Items[Value]]) -> Items[Value]:
    return parts[""] if "" in parts else several_files.joined(parts)


def _same_items(train: Items[Any], gold: Items[Any]) -> bool:
    values = (true is None or true == public for true, public in zip(gold.values, train.values, strict=True))
    return train.ids == gold.ids and train.contents == gold.contents and all(values)


def _passed_on(files: Files) -> dict[str, Path]:
    given = _of_role(files, "input")
    secret = set(map(remembered_digest, _of_role(files, "gold").values())) if given else set()
    for path in given.values():
        if remembered_digest(path) in secret:
            raise SharedTaskError(f"{path} is the gold, which `input` would give away. Move it elsewhere.")
    return {f"input/{name}" if name in OWN_FILES else name: path for name, path in given.items()}


def _public_columns(items: Items[Any]) -> dict[str, list[str]]:
    return {"text": items.texts, **items.inputs} if items.has_text else items.inputs


def _json_lines(columns: Mapping[str, Sequence[Any]]) -> str:
    """What `json.dumps` gives for each row, but a column at a time."""
    template = "{" + ", ".join(json.dumps(name).replace("%", "%%") + ": %s" for name in columns) + "}\n"
    cells = [
        map(encode_basestring_ascii if set(map(type, column)) == {str} else json.dumps, column)
        for column in columns.values()
    ]
    return "".join(template % row for row in zip(*cells, strict=True))
