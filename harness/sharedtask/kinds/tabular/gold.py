"""The organiser's items: the hidden gold, and the public training data."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, cast

from sharedtask.errors import quote, some
from sharedtask.kinds.labels import plain_label
from sharedtask.kinds.tabular.columns import (
    CELLS_PROBED,
    ID_NAMES,
    SUMMARIES,
    TEXT_NAMES,
    VALUE_NAMES,
    Cells,
    Merged,
    Value,
    all_differ,
    holds_fractions,
    is_default_header,
    is_id_name,
    is_under_zero,
    is_unnamed,
    mostly_differ,
    normal_column,
    report_nulls,
)
from sharedtask.kinds.tabular.source import ItemSource
from sharedtask.model.units import Units
from sharedtask.reading.cells import Expected, Table
from sharedtask.reading.column_names import plain_name
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.tables import read_table
from sharedtask.reading.text import file_bytes, number, reading

# From this many items on, a label that only the first row has is more likely a column's name.
ENOUGH_ITEMS = 10
MANY_ITEMS = 50
PUBLIC, PRIVATE, IGNORED = USAGES = ("public", "private", "ignored")
# The keys of test.jsonl and train.jsonl that no other column may take.
KEPT_NAMES = ("id", "label")
_NAME = re.compile(r"[^\W\d][^\d]{0,40}")
_CODE = re.compile(r"(?!-?\d*\.\d*[1-9]\d*$)[!-~]{1,64}")


@dataclass(frozen=True)
class Items(Generic[Value]):
    """A column for each fact, in the order in which participants get the items."""

    ids: list[str]
    texts: list[str]
    values: list[Value]
    id_column: str | None = "id"
    """The name that an answer's header gives the ids. None where the items are numbered by their order."""
    value_columns: Sequence[str] = ("label",)
    own_ids: list[str] | None = None
    """The gold's ids, where teams were given row numbers in their place."""
    own_id_column: str = ""
    unnamed_texts: list[str] | None = None
    """Texts in a column that the spec does not give out, which teams may have from elsewhere."""
    inputs: dict[str, list[str]] = field(default_factory=dict)
    """The further columns that participants get."""
    has_text: bool = True
    """False where those take the text's place."""
    usage: list[str] | None = None
    groups: list[str] | None = None
    parts: dict[str, "Items[Value]"] = field(default_factory=dict)
    """Where several files are scored as one, each one's items."""
    among: "tuple[Items[Value], list[int]] | None" = None
    """Where some items are ignored, all of them, and the rows that these have there."""
    files: dict[str, Path] = field(default_factory=dict)
    """What participants get as it is, by its path in the input."""

    @property
    def given(self) -> "Items[Value]":
        """All that participants get, whether they are scored or not."""
        return self.among[0] if self.among else self

    @cached_property
    def units(self) -> Units:
        """The ids, as all runs' scores share them."""
        return Units.of(map(str, self.ids))

    @property
    def contents(self) -> list[str]:
        """All that participants see of each item, besides its id."""
        if not self.inputs:
            return self.texts
        return list(map("\t".join, zip(self.texts, *self.inputs.values(), strict=True)))

    @property
    def telling_texts(self) -> list[str]:
        """The column that shows the order of a run which repeats it."""
        columns = [self.texts, *self.inputs.values(), self.unnamed_texts or []]
        return self.texts if any(self.texts) else max(columns, key=lambda column: len(set(column)))

    def only(self, rows: Sequence[int]) -> "Items[Value]":
        def kept(column: list[Any]) -> list[Any]:
            return [column[row] for row in rows]

        return replace(
            self,
            ids=kept(self.ids) if self.id_column else numbered(len(rows)),
            texts=kept(self.texts),
            unnamed_texts=self.unnamed_texts and kept(self.unnamed_texts),
            values=kept(self.values),
            own_ids=self.own_ids and kept(self.own_ids),
            inputs={name: kept(column) for name, column in self.inputs.items()},
            usage=self.usage and kept(self.usage),
            groups=self.groups and kept(self.groups),
            parts={},
        )


def numbered(items: int) -> list[str]:
    return list(map(str, range(1, items + 1)))


@dataclass(frozen=True)
class GoldReader(Generic[Value]):
    source: ItemSource
    cells: Cells[Value]
    is_known: Callable[[str], bool]
    """Whether a cell is surely a value, even before the gold is read."""
    values_repeat: bool
    as_released: bool = False
    """Teams already have the input that version 0.2.0 made, and it must keep its ids."""
    text_names: Sequence[str] = ("text",)
    usual_inputs: Sequence[str] = ()
    text_may_be_id: bool = False
    own_format: Callable[[bytes], Table | None] = lambda content: None

    def read(self, path: Path) -> Items[Value]:
        with reading(path) as problems:
            expected = Expected(
                self._is_header, self.is_known, self.cells.lists, keeps_spaces=self.cells.keeps_spaces
            )
            content = file_bytes(path)
            table = self.own_format(content) or read_table(content, expected, problems)
            if table.lines and not table.names:
                table = self._with_unknown_header(table)
            if not table.lines:
                raise UnreadableError("the file has no items.")
            return self._items(table, problems)

    def _named(self) -> list[str]:
        source = self.source
        wanted = [source.id_column, source.text_column, source.label_column]
        wanted += [*source.input_columns, source.usage_column, source.group_column]
        names = [name for each in wanted for name in (each if isinstance(each, list) else [each])]
        return [name for name in names if isinstance(name, str) and name]

    def _is_header(self, cells: list[str]) -> bool:
        if is_default_header(cells):
            return True
        names, sure = set(map(plain_name, cells)), set(map(plain_name, [*self._named(), *self.cells.names]))
        if len(cells) == 1:
            return bool(names & sure) and not self.is_known(cells[0])
        if any(map(is_id_name, cells[:-1])) and not any(number(cell) is not None for cell in cells[:2]):
            return not self.is_known(cells[-1]) or self.cells.lists
        return bool(names & {*sure, "id", *self.text_names}) and not self.is_known(cells[-1])

    def _with_unknown_header(self, table: Table) -> Table:
        """The first row is a header if it is unlike the rest, and is refused if it may be one."""
        wanted = self.source.label_column
        place = _place(table, "label_column", wanted) if isinstance(wanted, int) else len(table.columns) - 1
        first, below = table.row(0), table.under_first_row()
        name, values = first[place], below.columns[place]
        if isinstance(wanted, str | list):
            return table
        if is_under_zero(table) and not self.as_released:
            raise UnreadableError(
                "this 0 looks like the header that pandas writes. If it is, write label in its place. "
                "If it is an item, write 0.0.",
                table.lines[0],
            )
        if not values or not _NAME.fullmatch(name) or name in values or self.is_known(name):
            return table
        if not self.cells.accepts(name):
            return below
        above_numbers = all(number(cell) is not None for cell in values)
        others = [(cell, below.columns[at]) for at, cell in enumerate(first) if at != place]
        usual = [plain_name(cell) in (*VALUE_NAMES, *TEXT_NAMES) for cell in first]
        if not others and len(values) < len(table.lines) - 1:
            # The only cell of the row comes again, as a label does, and as the header of joined files does.
            doubtful = above_numbers or any(usual)
        elif not all(_NAME.fullmatch(cell) for cell in first if cell):
            doubtful = False
        elif above_numbers or (others and all(usual)) or any(_is_above_codes(*other) for other in others):
            return below
        else:
            others_repeat = self.values_repeat and min(Counter(values).values()) > 1
            unlike = len(values) >= ENOUGH_ITEMS or any(_is_above_texts(*other) for other in others)
            doubtful = any(usual) or (others_repeat and unlike)
        if doubtful:
            advice = " If it is an item, list its label in [protocol] labels." if self.values_repeat else ""
            raise UnreadableError(
                f"this line looks like a header. If it is, set label_column = {quote(name)}.{advice}",
                table.lines[0],
            )
        return table

    def _items(self, table: Table, problems: Problems) -> Items[Value]:
        source = self.source
        id_place = _place(table, "id_column", source.id_column) if source.id_column else None
        text_place = _place(table, "text_column", source.text_column) if source.text_column else None
        group_place = _place(table, "group_column", source.group_column) if source.group_column else None
        usage_place = self._usage_place(table)
        input_places = [_place(table, "input_columns", wanted) for wanted in source.input_columns]
        if not input_places:
            input_places = [place for place in map(table.place, self.usual_inputs) if place is not None]
        value = self._value(table, {id_place, text_place, group_place, usage_place, *input_places}, problems)
        if id_place in value.places:
            raise UnreadableError("id_column names the column of the labels. Name another.")
        if not {usage_place, *value.places}.isdisjoint(input_places):
            raise UnreadableError("input_columns names the labels or the usage, which it would give away.")
        if group_place in value.places:
            raise UnreadableError("group_column names the column of the labels. Name another.")
        not_texts = (*value.places, None if self.text_may_be_id else id_place)
        if text_place is not None and text_place in not_texts:
            raise UnreadableError("text_column names the column of the labels or of the ids. Name another.")
        finds_text = source.text_column is None or (self.as_released and text_place is None)
        if finds_text and not source.input_columns:
            usual = map(table.place, self.text_names)
            text_place = next(
                (place for place in usual if place is not None and place not in not_texts), None
            )
        inputs_besides_ids = [place for place in input_places if table.place("id") != place]
        free = _free(table, {text_place, group_place, usage_place, *inputs_besides_ids, *value.places})
        given_place = id_place
        if source.id_column is None:
            given_place = _released_id_place(table, free)
            id_place = self._id_place(table, self._without_prose(table, free, text_place), given_place)
            given_place = given_place if self.as_released else id_place
        if finds_text and text_place is None and not table.names and not input_places:
            text_place = next((place for place in free if place != given_place), None)
        if finds_text and text_place is not None and not self.as_released:
            _check_text(table, text_place, value)
        if self._text_is_id(table, id_place, text_place):
            id_place = given_place = text_place
        usage = None if usage_place is None else _usage(table, usage_place, problems)
        items = Items(
            ids=numbered(len(table.lines)),
            texts=[""] * len(table.lines) if text_place is None else table.columns[text_place],
            values=self._values(table, value.cells, usage, problems),
            id_column=None,
            unnamed_texts=_prose(table, free) if text_place is None else None,
            value_columns=[table.names[place] for place in value.places] if table.names else ["label"],
            inputs=_inputs(table, [place for place in input_places if place not in (id_place, text_place)]),
            has_text=text_place is not None or not input_places,
            usage=usage,
            groups=None if group_place is None else _groups(table, group_place, problems),
        )
        if id_place is None:
            return items
        ids, name = table.columns[id_place], (table.names[id_place] if table.names else "") or "id"
        _check_ids(ids, table.lines, problems)
        if not self.as_released and _ends_in_summary(ids):
            problems.error(
                f"the row {quote(ids[-1])} seems to sum up the others. Remove it.", table.lines[-1]
            )
        if given_place is None:
            return replace(items, own_ids=ids, own_id_column=name)
        # pandas writes a whole column of numbers as 1.0, 2.0 and so on, once it has had a gap.
        if self.as_released or all(cell.endswith(".0") for cell in ids):
            plain = list(map(plain_label, ids))
            ids = plain if all_differ(plain) else ids
        return replace(items, ids=ids, id_column=name)

    def _text_is_id(self, table: Table, id_place: int | None, text_place: int | None) -> bool:
        if not self.text_may_be_id or text_place is None or (id_place, self.source.id_column) != (None, None):
            return False
        return all_differ(normal_column(table.columns[text_place]))

    def _usage_place(self, table: Table) -> int | None:
        if self.source.usage_column is not None:
            return (
                _place(table, "usage_column", self.source.usage_column) if self.source.usage_column else None
            )
        place = None if self.as_released else table.place("usage")
        if place is None or "usage" in map(plain_name, self._named()):
            return None
        cells = table.columns[place]
        return place if 2 * sum(cell.casefold() in USAGES for cell in cells) > len(cells) else None

    def _values(
        self, table: Table, cells: list[str], usage: list[str] | None, problems: Problems
    ) -> list[Value]:
        """An item that is ignored needs no label, and gets None."""
        if usage is None:
            return self.cells.read_all(cells, table.lines, problems)
        rows = [row for row, each in enumerate(usage) if each != IGNORED]
        values = self.cells.read_all(
            [cells[row] for row in rows], [table.lines[row] for row in rows], problems
        )
        return cast(list[Value], list(map(dict(zip(rows, values, strict=True)).get, range(len(cells)))))

    def _value(self, table: Table, taken: set[int | None], problems: Problems) -> Merged:
        wanted = self.source.label_column
        if isinstance(wanted, list):
            places = [_place(table, "label_column", name) for name in wanted]
            merged = self.cells.join(table, places) or self.cells.merge(table, places, problems)
            if merged and len(merged.places) == len(places):
                return merged
            if len(places) != 1:
                raise UnreadableError("the columns that label_column lists do not make one label together.")
            place = places[0]
        elif wanted is not None:
            place = _place(table, "label_column", wanted)
        elif named := [found for found in map(table.place, self.cells.names) if found is not None]:
            place = named[0] if self.as_released else self._only_named(table, named, taken)
        else:
            free = [place for place in _free(table, taken) if not _has_role(table, place)]
            if merged := self.cells.merge(table, free, problems):
                return merged
            place = self._remaining(table, free) if table.names else self._last(table)
        report_nulls(table, place, self.cells, problems)
        return Merged([place], table.columns[place])

    def _only_named(self, table: Table, named: list[int], taken: set[int | None]) -> int:
        """A system's `output` must not pass for the `reference`, nor `answer2` be left out."""
        names = list(map(plain_name, table.names or []))
        rivals = [place for place in named[1:] if names[place] != "label"]
        if self.cells.lists:
            numbered_like = re.compile(rf"{re.escape(names[named[0]])}\d+")
            rivals += [place for place, name in enumerate(names) if numbered_like.fullmatch(name)]
        rivals = [p for p in rivals if p not in taken and table.columns[p] != table.columns[named[0]]]
        if rivals:
            raise UnreadableError(
                f"the columns {table.described([named[0], *rivals])} could each hold the truth. "
                "Set label_column to the one that does, or to a list of those that do."
            )
        return named[0]

    def _last(self, table: Table) -> int:
        """Of a file with no header. A separator that was misjudged would make classes that do not exist."""
        items, last = len(table.lines), table.columns[-1]
        lone = [cell for cell, times in Counter(last).items() if times == 1 and not self.is_known(cell)]
        all_lone = self.values_repeat and not self.cells.lists and 10 * len(lone) > 9 * items
        if all_lone and items >= (MANY_ITEMS if self.as_released else ENOUGH_ITEMS):
            for place, column in enumerate(table.columns[:-1], 1):
                if 1 < len(set(column)) <= items / 2:
                    raise UnreadableError(
                        "nearly every line has a last cell of its own, so that is no label. "
                        f"Say which column is, as in label_column = {place}."
                    )
        if all_lone and items >= MANY_ITEMS:
            raise UnreadableError(
                "nearly every line has a label of its own, so the columns were not told apart. "
                "Put tabs between them, or list the labels in [protocol] labels."
            )
        parted = len(table.columns) > 1 and table.separator not in ("", "\t")
        if parted and 2 * len(set(zip(*table.columns, strict=True))) <= items and not self.is_known(last[0]):
            raise UnreadableError(
                f"whole lines repeat, so {quote(table.separator)} may part the columns or belong to the "
                "labels. Add a header, set label_column, or list the labels in [protocol] labels."
            )
        return len(table.columns) - 1

    def _remaining(self, table: Table, free: list[int]) -> int:
        places = [place for place in free if self.cells.mostly_accepts(table.columns[place])] or free
        if self.values_repeat:
            places = [place for place in places if not all_differ(table.columns[place])] or places
        if len(places) != 1 or (self.cells.lists and _names_files(table.columns[places[0]])):
            raise UnreadableError(
                f"no column is called {quote(self.cells.names[0])}, and the file has: "
                f"{some(table.names or [], 12)}. Set label_column to the one that holds the truth."
            )
        return places[0]

    def _without_prose(self, table: Table, free: list[int], text_place: int | None) -> list[int]:
        """Beside the input, other sentences may explain the truth. As ids they would reach participants."""
        if not table.names or (text_place is None and not self.source.input_columns):
            return free
        return [place for place in free if is_id_name(table.names[place]) or not _prose(table, [place])]

    def _id_place(self, table: Table, free: list[int], released: int | None) -> int | None:
        if released is not None and (self.as_released or not table.names or table.place("id") == released):
            return released
        places = _id_candidates(table, free, released) if table.names else []
        if len(places) > 1 and not self.as_released:
            raise UnreadableError(
                f"the columns {table.described(places)} could each hold the items' ids. "
                'Set id_column to one of them, or to "" if the items have none.'
            )
        return places[0] if len(places) == 1 else None


def _inputs(table: Table, places: Sequence[int]) -> dict[str, list[str]]:
    names = [table.names[place] if table.names else f"column{place + 1}" for place in places]
    if taken := [name for name in names if plain_name(name) in KEPT_NAMES]:
        raise UnreadableError(f"the input has a key {quote(taken[0])} of its own. Rename that column.")
    return {name: table.columns[place] for name, place in zip(names, places, strict=True)}


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.casefold())


def _check_text(table: Table, place: int, value: Merged) -> None:
    """A column that the spec does not name must not give out the truth in another form."""
    texts = table.columns[place]
    pairs = list(zip(texts[:CELLS_PROBED], value.cells, strict=False))
    if table.names:
        # As transcripts have `text` beside `normalized_text`.
        named_alike = plain_name(table.names[place]) in plain_name(table.names[value.places[0]])
        tells = named_alike and 10 * sum(_letters(a) == _letters(b) for a, b in pairs) > 9 * len(pairs)
    else:
        distinct = len(set(texts))
        repeats = 1 < distinct <= len(texts) / 3 and any(" " not in text for text, _ in pairs)
        names_labels = repeats and len(set(zip(texts, value.cells, strict=True))) == distinct
        tells = names_labels or holds_fractions(texts)
    if tells:
        key = quote(table.names[place]) if table.names else place + 1
        raise UnreadableError(
            f"participants would get column {key} as the text, and it may give the truth away. "
            f'If they are meant to, set text_column = {key}. If not, set it to another column, or to "".'
        )


def _names_files(cells: list[str]) -> bool:
    return all(re.fullmatch(r"\S+\.[a-z][a-z0-9]{2,3}", cell) for cell in cells)


def _usage(table: Table, place: int, problems: Problems) -> list[str]:
    for line, cell in zip(table.lines, table.columns[place], strict=True):
        if cell.casefold() not in USAGES:
            problems.error(f"the usage is {quote(cell)}. Write Public, Private or Ignored.", line, "usage")
    return [cell.casefold() for cell in table.columns[place]]


def _groups(table: Table, place: int, problems: Problems) -> list[str]:
    for line, cell in zip(table.lines, table.columns[place], strict=True):
        if not cell:
            problems.error("the row has no group. Give every item one.", line, "group")
    return normal_column(table.columns[place])


def _is_above_codes(name: str, column: list[str]) -> bool:
    return " " not in name and all(_CODE.fullmatch(cell) and not _NAME.fullmatch(cell) for cell in column)


def _is_above_texts(name: str, column: list[str]) -> bool:
    return " " not in name and all(" " in cell for cell in column)


def _place(table: Table, key: str, wanted: str | int) -> int:
    if isinstance(wanted, int):
        if not 1 <= wanted <= len(table.columns):
            raise UnreadableError(f"{key} is {wanted}, and the file's columns are 1 to {len(table.columns)}.")
        return wanted - 1
    if (place := table.place(wanted)) is None:
        has = f"It has: {some(table.names, 12)}." if table.names else "Add a header, or give a position."
        raise UnreadableError(f"the file has no column {quote(wanted)}, which {key} names. {has}")
    return place


def _free(table: Table, taken: set[int | None]) -> list[int]:
    return [place for place in range(len(table.columns)) if place not in taken]


def _has_role(table: Table, place: int) -> bool:
    """Whether its name shows that the column holds no labels."""
    name = table.names[place] if table.names else None
    if name is None:
        return False
    return is_id_name(name) or is_unnamed(table, place) or plain_name(name) in ("text", "usage")


def _id_candidates(table: Table, free: list[int], released: int | None) -> list[int]:
    names = table.names or []
    usual = [place for place in free if is_id_name(names[place]) or place == released]
    usual = [place for place in usual if mostly_differ(table.columns[place])]
    if len(usual) > 1:
        usual = [place for place in usual if all_differ(table.columns[place])] or usual
        # pandas adds a column called index to a table that has ids of its own.
        usual = [place for place in usual if plain_name(names[place]) not in ID_NAMES[-2:]] or usual
    distinct = [
        place for place in free if not _has_role(table, place) and _could_be_ids(table.columns[place])
    ]
    unnamed = [place for place in free if is_unnamed(table, place) and _could_be_ids(table.columns[place])]
    return usual or distinct or unnamed


def _prose(table: Table, places: list[int]) -> list[str] | None:
    for column in (table.columns[place] for place in places):
        if 2 * len(set(column)) > len(column) and 2 * sum(" " in cell for cell in column) > len(column):
            return None if column[0].startswith(("[", "{")) else column
    return None


def _could_be_ids(cells: list[str]) -> bool:
    """Fractions and lists differ from row to row too, and may give the truth away."""
    listed = all(cell.startswith(("[", "{")) for cell in cells)
    return all_differ(cells) and "" not in cells and not holds_fractions(cells) and not listed


def _released_id_place(table: Table, free: list[int]) -> int | None:
    """The plainest cases, which are all that version 0.2.0 knew: `id`, or a first column of codes."""
    if table.place("id") in free:
        return table.place("id")
    if 0 not in free or not mostly_differ(table.columns[0]):
        return None
    if table.names:
        return 0 if table.names[0].lower().endswith("id") else None
    return 0 if all(map(_CODE.fullmatch, table.columns[0])) else None


def _ends_in_summary(ids: list[str]) -> bool:
    return len(ids) > 2 and ids[-1].casefold() in SUMMARIES and not any(map(str.isalpha, ids[:-1]))


def _check_ids(ids: list[str], lines: Sequence[int], problems: Problems) -> None:
    ids = normal_column(ids)
    if all_differ(ids) and "" not in ids:
        return
    seen: dict[str, int] = {}
    for line, name in zip(lines, ids, strict=True):
        if not name:
            problems.error("the row has no id.", line, "no id")
        elif seen.setdefault(name, line) != line:
            problems.error(
                f'the id {quote(name)} is on line {seen[name]} too. If this is no id, set id_column = "".',
                line,
                "repeated",
            )
