"""Tables in JSON Lines, or in one JSON value."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sharedtask.errors import quote
from sharedtask.reading.cells import Expected, Table, as_cell, check_width
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.text import check_rows, numbered_lines

_OBJECT = re.compile(r"""\s*\{\s*(?:"[^\n]*?"\s*:|\}|'[^'\n]*'\s*:|$)""")
_LIST_OF_ROWS = re.compile(r"\s*\[(?:\s*[{\[]|[ \t]*\n)")
Records = Sequence[tuple[int, Mapping[str, Any]]]


class _WithRepeats(dict[str, Any]):
    """An object that has a key twice."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    return found if len(found) == len(pairs) else _WithRepeats(pairs)


# Numbers stay as they were written, since `1.10` may be an id.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_int=str, parse_float=str, parse_constant=str)


def _parsed(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None


def is_json_lines(text: str) -> bool:
    """Whether several lines each open an object, as those of one indented value do not."""
    return bool(_OBJECT.match(text) and re.search(r"\n\{|\}[ \t]*\n\s*\{", text))


def may_be_json(text: str) -> bool:
    return bool(_OBJECT.match(text) or re.match(r"\s*\[", text))


def json_lines(text: str, first_line: int, problems: Problems) -> Table:
    records, unread = [], []
    for line, content in numbered_lines(text, first_line):
        if isinstance(record := _parsed(content), dict):
            records.append((line, record))
        else:
            unread.append(content)
            problems.error(f"{quote(content)} is not one JSON object. Write one a line.", line, "json")
    if not records:
        raise UnreadableError("no line holds a whole JSON object.")
    return replace(_of_records(records, problems), unread=unread)


def json_value(text: str, expected: Expected, problems: Problems) -> Table | None:
    """None for text that only starts as JSON does, such as a list of labels on each line."""
    try:
        value = _DECODER.decode(text)
    except RecursionError:
        raise UnreadableError("the JSON is nested too deeply. Write one object for each row.") from None
    except json.JSONDecodeError as error:
        if _OBJECT.match(text) or _LIST_OF_ROWS.match(text):
            raise UnreadableError(f"this is not valid JSON: {error.msg}.", error.lineno) from None
        return None
    if not value:
        raise UnreadableError("the JSON holds no rows.")
    if isinstance(value, dict) and len(value) == 1 and _is_records(*value.values()):
        (value,) = value.values()
    elif isinstance(value, dict) and _is_split(value):
        check_rows(len(value["data"]), expected.most_rows)
        table = of_columns(list(map(as_cell, value["columns"])), list(zip(*value["data"], strict=True)))
        return _with_index(table, value.get("index"))
    elif isinstance(value, dict) and "id" not in value:
        value = next((value[key] for key in ("data", "predictions") if _is_records(value.get(key))), value)
    check_rows(len(value), expected.most_rows)
    if isinstance(value, dict):
        return _of_object(value, expected, problems)
    if _is_records(value):
        return _of_records(list(enumerate(value, 1)), problems)
    if not expected.lists and _all(list, value) and len(set(map(len, value))) == 1 and value[0]:
        check_width(len(value[0]))
        return of_columns(None, list(zip(*value, strict=True)))
    return of_columns(None, [value])


def _all(wanted: type, values: Iterable[Any]) -> bool:
    return {isinstance(value, wanted) for value in values} == {True}


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and _all(dict, value)


def _is_split(value: dict[str, Any]) -> bool:
    """As pandas writes a table with orient="split"."""
    if not {"columns", "data"} <= value.keys() <= {"columns", "index", "data"} or not _all(
        list, value.values()
    ):
        return False
    return _all(list, value["data"]) and set(map(len, value["data"])) == {len(value["columns"])} != {0}


def _with_index(table: Table, index: list[Any] | None) -> Table:
    if not index or len(index) != len(table.lines):
        return table
    return replace(
        table, names=[*(table.names or []), ""], columns=[*table.columns, list(map(as_cell, index))]
    )


def _of_object(value: dict[str, Any], expected: Expected, problems: Problems) -> Table:
    """Its keys are the columns' names, as pandas writes them, or else the rows' ids."""
    if not expected.is_header(list(value)):
        pairs = value.pairs if isinstance(value, _WithRepeats) else list(value.items())
        if _all(dict, value.values()):
            records = [(row, {"id": key, **record}) for row, (key, record) in enumerate(pairs, 1)]
            return _of_records(records, problems)
        return of_columns(["id", "label"], [[key for key, _ in pairs], [cell for _, cell in pairs]])
    if _all(list, value.values()) and len(set(map(len, value.values()))) == 1:
        return of_columns(list(value), list(value.values()))
    if _all(dict, value.values()) and len({tuple(column) for column in value.values()}) == 1:
        index = list(next(iter(value.values())))
        return of_columns(["", *value], [index, *(list(column.values()) for column in value.values())])
    return _of_records([(1, value)], problems)


def _of_records(records: Records, problems: Problems) -> Table:
    keys = Counter(key for _, record in records for key in record)
    if not keys or len(keys) * len(records) > max(10 * keys.total(), 100_000):
        raise UnreadableError("the objects do not have the same keys. Write one object for each row.")
    for line, record in records:
        if isinstance(record, _WithRepeats):
            problems.error("the object has a key twice. Keep one.", line, "key")
    columns = [[record.get(key) for _, record in records] for key in keys]
    return of_columns(list(keys), columns, [line for line, _ in records])


def of_columns(
    names: list[str] | None, columns: Sequence[Sequence[Any]], lines: Sequence[int] | None = None
) -> Table:
    check_width(len(columns))
    lines = lines or range(1, len(columns[0]) + 1)
    nulls = {
        place: [line for line, value in zip(lines, column, strict=True) if value is None]
        for place, column in enumerate(columns)
        if None in column
    }
    return Table(names, lines, [list(map(as_cell, column)) for column in columns], nulls=nulls)
