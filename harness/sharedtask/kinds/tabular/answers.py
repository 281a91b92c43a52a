"""A participant's values, matched to the items by id or, where nothing says otherwise, by order."""

import re
import zlib
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, cast

from sharedtask.errors import count, quote, some
from sharedtask.files import digest
from sharedtask.kinds.labels import plain_label
from sharedtask.kinds.tabular.columns import (
    CELLS_PROBED,
    ROW_NUMBER_NAMES,
    Cells,
    Merged,
    Value,
    counts_rows,
    holds_fractions,
    is_default_header,
    is_id_name,
    is_under_zero,
    is_unnamed,
    mostly_differ,
    normal_column,
    report_nulls,
)
from sharedtask.kinds.tabular.gold import Items
from sharedtask.kinds.tabular.ids import Ids
from sharedtask.model.kind import Manifest
from sharedtask.reading.cells import Expected, Table
from sharedtask.reading.column_names import plain_name
from sharedtask.reading.delimited import split_line
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.tables import read_table
from sharedtask.reading.text import normal, numbers

ANSWER_NAMES = ("prediction", "predictions", "predicted", "pred", "predictedlabel", "predlabel", "ypred")
TEXTS_SAMPLED = 100
_SOUNDS_TRUE = re.compile(r"gold|true|truth|actual|reference")
_SOUNDS_PREDICTED = re.compile(r"pred(?!icate)|yhat|guess|generat|translation|response|output")


class InOrderOfOwnIds(list[Value]):
    """The values of an answer that has the gold's own ids, which the manifest must not list."""


def in_order_of_input(answer: list[Value], own_ids: Sequence[str] | None) -> list[Value]:
    if not isinstance(answer, InOrderOfOwnIds):
        return answer
    names = normal_column(list(own_ids or ()))
    by_id = dict(zip(sorted(names), answer, strict=True))
    return [by_id[name] for name in names]


def public_facts(items: Items[Any]) -> dict[str, Any]:
    """What `AnswerReader` needs of the manifest."""
    texts = items.telling_texts
    step = len(texts) // TEXTS_SAMPLED + 1
    facts: dict[str, Any] = {
        "items": len(items.ids),
        "ids": items.ids if items.id_column else None,
        "id_column": items.id_column or "id",
        "label_column": items.value_columns[0] if len(items.value_columns) == 1 else "label",
        "text_hashes": _text_hashes(texts),
        "text_sample": {"step": step, "hashes": list(map(_short_hash, texts[::step]))},
    }
    if items.parts:
        facts["files"] = {name: public_facts(part) for name, part in items.parts.items()}
    if items.own_ids:
        facts["own_ids"] = {"column": items.own_id_column, "hash": _set_hash(items.own_ids)}
    return facts


def _text_hashes(texts: Sequence[str]) -> dict[str, str]:
    return {"in_order": digest(texts), "sorted": digest(sorted(texts))}


def _short_hash(text: str) -> int:
    """Of the letters and digits alone, since programs change a text's quotes, spaces and case."""
    return zlib.crc32(re.sub(r"\W", "", normal(text).casefold()).encode())


def _set_hash(ids: list[str]) -> str:
    return digest(sorted(normal_column(ids)))


@dataclass(frozen=True)
class AnswerReader(Generic[Value]):
    manifest: Manifest
    cells: Cells[Value]
    problems: Problems
    most_rows: int | None
    least_answered: float = 1
    """Below 1, an item with no row gets None, and a row of no item is left out."""
    _orders: list[tuple[list[str], Sequence[int] | None]] = field(default_factory=list)

    @cached_property
    def _index(self) -> Ids:
        return Ids.of(self.manifest)

    @property
    def _ids(self) -> list[str]:
        return self._index.in_order

    @cached_property
    def _sample(self) -> dict[str, Any]:
        # The exports of version 0.2.0 have none.
        return dict(self.manifest.get("text_sample") or {"step": 1, "hashes": []})

    @cached_property
    def _known(self) -> Set[str]:
        return self._index.rows.keys()

    @cached_property
    def _value_names(self) -> set[str]:
        return set(map(plain_name, [self.manifest["label_column"], *self.cells.names, *ANSWER_NAMES]))

    def read(self, content: bytes) -> list[Value]:
        """A value for each item, in the order of the input."""
        expected = Expected(
            self._is_header,
            self._is_value,
            self.cells.lists,
            self.most_rows,
            self._may_be_header,
            keeps_spaces=self.cells.keeps_spaces,
        )
        table = read_table(content, expected, self.problems)
        if table.lines and not table.names and self._starts_with_header(table):
            table = table.under_first_row()
        named = [
            place for place, name in enumerate(table.names or []) if plain_name(name) in self._value_names
        ]
        others = [place for place in range(len(table.columns)) if place not in named]
        own_place = self._own_id_place(table, others)
        id_place = self._id_place(table, others) if own_place is None else own_place
        value = self._value(table, named, [place for place in others if place != id_place])
        values = self.cells.read_all(value.cells, table.lines, self.problems)
        if own_place is not None:
            by_id = dict(zip(normal_column(table.columns[own_place]), values, strict=True))
            return InOrderOfOwnIds(by_id[name] for name in sorted(by_id))
        if id_place is not None:
            return self._by_id(table, id_place, values)
        self._check_order(table, [place for place in range(len(table.columns)) if place not in value.places])
        return self._by_order(table, value.cells, values)

    def _is_value(self, cell: str) -> bool:
        return bool(cell) and self.cells.accepts(cell)

    def _is_header(self, cells: list[str]) -> bool:
        if is_default_header(cells):
            return True
        if len(cells) == 1:
            return plain_name(cells[0]) in self._value_names and not self._is_label(cells[0])
        if normal(cells[0]) in self._known:
            return False
        names = set(map(plain_name, cells))
        if names & {"id", plain_name(self.manifest["id_column"])}:
            return True
        usual = names & {*self._value_names, "text"} or any(map(is_id_name, cells))
        return bool(usual) and not self._is_label(cells[-1])

    def _may_be_header(self, cells: list[str]) -> bool:
        """Short words, none of which is an id or a value, so that the line cannot be an item's."""
        words = [cell for cell in cells if cell]
        if len(words) < 2 or not all(re.fullmatch(r"[^\W\d]{1,30}", word) for word in words):
            return False
        return not any(normal(word) in self._known or self._is_value(word) for word in words)

    def _is_label(self, cell: str) -> bool:
        """Where any text is a value, that a cell is one shows nothing."""
        return self._is_value(cell) and not self.cells.accepts(f"{cell} and more")

    def _starts_with_header(self, table: Table) -> bool:
        """Of unknown names: the row is no item's, and the rows below it are all that is needed."""
        first = table.row(0)
        if is_under_zero(table):
            return len(table.lines) - 1 == len(self._ids)
        if len(first) > 1 and any(normal(cell) in self._known for cell in first[:-1]):
            return False
        if self.cells.lists and len(first) > 1 and sum(map(self._is_label, first)) > 1:
            return True
        if any(map(self._is_label, first)) and first != [str(place) for place in range(max(len(first), 2))]:
            return False
        below = table.under_first_row()
        has_ids = any(self._is_id_column(column) for column in below.columns[:-1]) and self.manifest["ids"]
        return bool(has_ids) or len(below.lines) + len(table.unread) == self.manifest["items"]

    def _order_of(self, column: list[str]) -> Sequence[int] | None:
        """Kept, since finding the column of the ids and matching them both need it."""
        if all(column is not seen for seen, _ in self._orders):
            self._orders.append((column, self._index.order_of(column)))
        return next(order for seen, order in self._orders if seen is column)

    def _hits(self, column: list[str]) -> int:
        """How many of the items' ids the column has."""
        if self._order_of(column):
            return len(column)
        return len(
            self._known & set(normal_column(column)) or self._known & set(map(plain_label, set(column)))
        )

    def _is_id_column(self, column: list[str]) -> bool:
        return 2 * self._hits(column) > min(len(column), len(self._ids))

    def _own_id_place(self, table: Table, places: list[int]) -> int | None:
        own = self.manifest.get("own_ids", {})
        for place in places if own and len(table.columns) > 1 else ():
            column = table.columns[place]
            named = table.place(own["column"]) == place
            could_be_numbers = set(column) == self._known or counts_rows(column)
            if _set_hash(column) == own["hash"] and (named or not could_be_numbers):
                return place
        return None

    def _id_place(self, table: Table, places: list[int]) -> int | None:
        if len(table.columns) < 2:
            return None
        names = (self.manifest["id_column"], "id")
        named = [place for name in names if (place := table.place(name)) in places and place is not None]
        if not table.names and self.cells.mostly_accepts(table.columns[-1]):
            places = places[:-1]
        if not self.manifest["ids"]:
            # The items are known by their numbers from 1, and any count of the rows keeps their order.
            whole = len(table.lines) + len(table.unread) == len(self._ids)
            places = [place for place in places if not (whole and counts_rows(table.columns[place]))]
            places = [place for place in places if place in named or not self._holds_values(table, place)]
        elif named and self._is_id_column(table.columns[named[0]]):
            return named[0]
        fitting = [place for place in places if self._is_id_column(table.columns[place])]
        numbering = [place for place in fitting if self._numbers_rows(table, place)]
        fitting = [place for place in fitting if place not in numbering]
        if fitting:
            return self._best_fitting(table, fitting)
        if any(set(table.columns[p]) == self._known and table.columns[p] != self._ids for p in numbering):
            raise UnreadableError(
                "the first column could hold the items' ids or the rows' numbers. "
                f"Call it {quote(self.manifest['id_column'])} if it holds the ids, and remove it otherwise."
            )
        return next((place for place in named if place in places), None)

    def _holds_values(self, table: Table, place: int) -> bool:
        return place == len(table.columns) - 1 and self.cells.mostly_accepts(table.columns[place])

    def _numbers_rows(self, table: Table, place: int) -> bool:
        """pandas and R number the rows in a first column, which can pass for ids."""
        column = table.columns[place]
        named_so = bool(table.names and plain_name(table.names[place]) in ROW_NUMBER_NAMES)
        return named_so and column[:1] in (["0"], ["1"]) and counts_rows(column)

    def _best_fitting(self, table: Table, places: list[int]) -> int:
        hits = {place: self._hits(table.columns[place]) for place in places}
        best = [place for place in places if hits[place] == max(hits.values())]
        if any(table.columns[place] != table.columns[best[0]] for place in best):
            raise UnreadableError(
                f"the columns {table.described(best)} could each hold the items' ids. "
                f"Call the right one {quote(self.manifest['id_column'])}."
            )
        return best[0]

    def _value(self, table: Table, named: list[int], free: list[int]) -> Merged:
        free = [place for place in free if not is_unnamed(table, place)] or free
        if self.cells.choose and (chosen := self.cells.choose(table, [*named, *free], named, self.problems)):
            return chosen
        if not named and (merged := self.cells.merge(table, free, self.problems)):
            return merged
        places = named or free
        if len(places) > 1:
            usable = [place for place in places if self.cells.mostly_accepts(table.columns[place])]
            if not named:
                usable = [place for place in usable if not self._is_input(table, place)] or usable
            if not table.names and not self._is_label(next(iter(table.columns[-1]), "")):
                usable = usable[-1:]
            places = named or usable or (places if table.names else places[-1:])
        if not places:
            raise UnreadableError(f"the file has no column {quote(self.manifest['label_column'])}. Add it.")
        places = sorted({*places, *self._rivals(table, places[0], free)})
        if any(table.columns[place] != table.columns[places[0]] for place in places):
            raise UnreadableError(
                f"the columns {table.described(places)} could each hold the answer. Keep only one of them."
            )
        report_nulls(table, places[0], self.cells, self.problems)
        return Merged(places, table.columns[places[0]])

    def _rivals(self, table: Table, chosen: int, free: list[int]) -> list[int]:
        """What may hold the answer, where the chosen column is a copy of the truth, or a confidence."""
        names = list(map(plain_name, table.names or [""] * len(table.columns)))
        if chosen in free:
            return free if self.cells.accepts("any, text") and holds_fractions(table.columns[chosen]) else []
        if _SOUNDS_PREDICTED.search(names[chosen]):
            return []
        return [
            place
            for place in free
            if (
                _SOUNDS_PREDICTED.search(names[place])
                or self._has_only_labels(table.columns[place], names[place])
            )
            and self.cells.mostly_accepts(table.columns[place])
            and (numbers(table.columns[place]) is None or numbers(table.columns[chosen]) is not None)
            and not self._is_input(table, place)
        ]

    def _has_only_labels(self, column: list[str], name: str) -> bool:
        """Not where the column is called a truth, or has numbers, which could be any feature."""
        distinct = list(set(column[:CELLS_PROBED]))
        return (
            not _SOUNDS_TRUE.search(name) and numbers(distinct) is None and all(map(self._is_label, distinct))
        )

    def _is_input(self, table: Table, place: int) -> bool:
        """Whether the column only repeats the items' texts, or counts them."""
        column = table.columns[place]
        if place < len(table.columns) - 1 and counts_rows(column):
            return True
        return (
            table.place("text") == place or digest(sorted(column)) == self.manifest["text_hashes"]["sorted"]
        )

    def _check_order(self, table: Table, places: list[int]) -> None:
        """Rows without ids count by their order, so every other column must agree with that order."""
        wanted = self.manifest["text_hashes"]
        found = {place: _text_hashes(table.columns[place]) for place in places}
        if wanted in found.values() and any(self._sample["hashes"]):
            return
        for place in places:
            column = table.columns[place]
            if not any(column):
                continue
            if found[place]["sorted"] == wanted["sorted"] or self._has_moved_texts(table, column):
                raise UnreadableError(
                    "the file has the input's texts in another order. Keep their order, or add their ids."
                )
            if counts_rows(column) and (self._numbers_rows(table, place) or not self.manifest["ids"]):
                continue
            codes = mostly_differ(column) and not any(" " in cell for cell in column[:CELLS_PROBED])
            fractions = any("." in cell for cell in column) and numbers(column) is not None
            if self._has_texts(column) or fractions:
                continue
            if codes or is_id_name(table.names[place] if table.names else "") or self.manifest["ids"]:
                raise UnreadableError(self._unknown_ids(table, place), table.lines[0])

    def _has_texts(self, column: list[str]) -> bool:
        sample = self._sample
        same = map(int.__eq__, sample["hashes"], map(_short_hash, column[:: sample["step"]]))
        return any(sample["hashes"]) and 2 * sum(same) > len(sample["hashes"])

    def _has_moved_texts(self, table: Table, column: list[str]) -> bool:
        """Whether a sample of the input's texts is found, but not each in its row."""
        if table.unread or len(column) != len(self._ids):
            return False
        sample, hashes = self._sample, list(map(_short_hash, column))
        present = set(hashes) - {0}
        pairs = zip(sample["hashes"], hashes[:: sample["step"]], strict=False)
        return sum(wanted != found and wanted in present for wanted, found in pairs) > 1

    def _unknown_ids(self, table: Table, place: int) -> str:
        fault = f"{quote(table.columns[place][0])} is not an item's id, and nor is most of its column."
        if self.manifest["ids"]:
            return f"{fault} The ids are: {some(self._ids, 3)}."
        return (
            f"{fault} The file seems to have ids that the input lacks, whose items are numbered from 1. "
            "Use those numbers, or remove the column if the rows are in the order of the input."
        )

    def _by_order(self, table: Table, cells: list[str], values: list[Value]) -> list[Value]:
        items, rows = len(self._ids), len(cells) + len(table.unread)
        if self.cells.accepts("any, text") and self._start_with_ids(cells):
            raise UnreadableError(
                "each line seems to start with its id. Add a header, such as "
                f"{quote(self.manifest['id_column'] + ',' + self.cells.names[0])}, or put a tab after the id."
            )
        if rows < items or any(cells[items:]) or (rows > items and not self.cells.lists):
            header = " If the first line is a header, call the column 'label'." if rows == items + 1 else ""
            self.problems.error(
                f"the file has {count(rows, 'row')}, and there are {count(items, 'item')}. "
                f"Write one row for each item, in the order of the input.{'' if table.names else header}",
                table.lines[items] if len(cells) > items else None,
            )
        elif rows > items and not all(cells[:items]):
            self.problems.error(
                f"the file has {count(rows, 'row')} for {count(items, 'item')}, and an empty one may have "
                "shifted the rest. Remove the spare lines, or add the items' ids."
            )
        elif self.manifest["ids"]:
            self.problems.warning("the file has no ids, so its rows are taken in the order of the input.")
        return values[:items]

    def _start_with_ids(self, cells: list[str]) -> bool:
        top = [cell.partition("\n")[0].partition("\r")[0] for cell in cells[:CELLS_PROBED]]
        starts = {start for cell in top for mark in ",;| " for start in split_line(cell, mark)[:1]} - set(top)
        return 2 * len(starts & self._known) > max(len(top), 2)

    def _by_id(self, table: Table, place: int, values: list[Value]) -> list[Value]:
        order = self._order_of(table.columns[place])
        if isinstance(order, range):
            return values
        if order:
            return list(map(values.__getitem__, order))
        given = normal_column(table.columns[place])
        if not self._known >= set(given):
            given = [name if name in self._known else _as_whole(name, self._known) for name in given]
        if given and self._known.isdisjoint(given):
            raise UnreadableError(self._unknown_ids(table, place), table.lines[0])
        found = dict(zip(given, values, strict=True))
        if self.least_answered < 1 and len(found) == len(given):
            return self._partly(table, found)
        if len(found) != len(given) or found.keys() != self._known:
            self._report_ids(table, given)
        return [] if self.problems.failed else cast(list[Value], list(map(found.get, self._ids)))

    def _partly(self, table: Table, found: dict[str, Value]) -> list[Value]:
        missing = [name for name in self._ids if name not in found]
        answered = len(self._ids) - len(missing)
        if answered < self.least_answered * len(self._ids):
            raise UnreadableError(
                f"the file answers only {answered:,} of the {count(len(self._ids), 'item')}. "
                f"Check that it is whole, and that it has the input's ids, such as {some(missing, 3)}."
            )
        for line, name in zip(table.lines, found, strict=True):
            if name not in self._known:
                self.problems.warning(
                    f"no item has the id {quote(name)}, so the row is left out.", line, "unknown"
                )
        if missing:
            self.problems.warning(
                f"an answer is missing, and scores 0, for {count(len(missing), 'item')}: {some(missing)}."
            )
        return cast(list[Value], list(map(found.get, self._ids)))

    def _report_ids(self, table: Table, given: list[str]) -> None:
        # Row numbers shift when an item is dropped, so only a gold's own ids still name the same items.
        may_be_dropped = self.problems.stored and self.manifest["ids"]
        lines: dict[str, int] = {}
        for line, name in zip(table.lines, given, strict=True):
            if name in lines:
                message = f"the id {quote(name)} is on line {lines[name]} too. Keep one."
                self.problems.error(message, line, "repeated")
            elif name in self._known:
                lines[name] = line
            elif not may_be_dropped and self.least_answered == 1:
                message = f"no item has the id {quote(name)}. Correct it, or remove the row."
                self.problems.error(message, line, "unknown")
        # A row that could not be read is not missing as well.
        unread = {word for text in table.unread for word in re.split(r"""[\s,;|:"'{}]+""", normal(text))}
        for row, name in enumerate(self._ids, 1):
            if name not in lines and name not in unread and self.least_answered == 1:
                self.problems.error(
                    f"the id {quote(name)} is missing. It is on line {row} of the input, test.jsonl.",
                    cause="missing",
                )


def _as_whole(name: str, known: Set[str]) -> str:
    """pandas writes 5 as 5.0 after a merge."""
    return plain_label(name) if plain_label(name) in known else name
