"""The one reader of tables: CSV, TSV, JSON, JSON Lines, Parquet and Excel workbooks."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from sharedtask.errors import quote, some
from sharedtask.reading import binary_tables
from sharedtask.reading.cells import Expected, Table
from sharedtask.reading.column_names import plain_name
from sharedtask.reading.delimited import delimited_parts
from sharedtask.reading.json_tables import is_json_lines, json_lines, json_value, may_be_json
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.text import (
    OLD_WORKBOOK,
    PARQUET,
    check_cells,
    decode,
    file_bytes,
    is_binary_table,
    number,
    text_blocks,
    whole_number,
    why_no_number,
)


def read_table(content: bytes, expected: Expected, problems: Problems) -> Table:
    """The whole table. The content, and not a file's name, says which format it has."""
    if content.startswith(OLD_WORKBOOK):
        raise UnreadableError("this is an old or encrypted workbook. Save it as .xlsx, or as CSV in UTF-8.")
    if content.startswith(PARQUET) and is_binary_table(content):
        return binary_tables.parquet(content, expected)
    if is_binary_table(content):
        return binary_tables.workbook(content, expected, problems)
    check_cells(max(map(content.count, b",;|\t")), expected.most_rows)
    return next(_text_parts([(1, decode(content))], expected, problems))


def table_parts(path: Path, expected: Expected, problems: Problems) -> Iterator[Table]:
    """One of the organiser's files, in at least one part. Text is read a few megabytes at a time."""
    if is_binary_table(file_bytes(path, 1000)):
        return iter([read_table(file_bytes(path), expected, problems)])
    return _text_parts(text_blocks(path), expected, problems)


def _text_parts(blocks: Iterable[tuple[int, str]], expected: Expected, problems: Problems) -> Iterator[Table]:
    blocks = iter(blocks)
    _, start = next(blocks, (1, ""))
    if not start or start.isspace():
        raise UnreadableError("the file is empty.")
    blocks = itertools.chain([(1, start)], blocks)
    if is_json_lines(start):
        return (json_lines(text, line, problems) for line, text in blocks if not text.isspace())
    if may_be_json(start):
        whole = "".join(text for _, text in blocks)
        if table := json_value(whole, expected, problems):
            return iter([table])
        blocks = iter([(1, whole)])
    return delimited_parts(blocks, expected, problems)


class TableFile:
    """The rows under the header that names every required column, in any order and letter case."""

    def __init__(
        self, path: Path, required: Sequence[str], problems: Problems, keys: Sequence[str] = ()
    ) -> None:
        """`keys` are the spec's keys that name the required columns, in the same order."""
        self.problems = problems
        wanted = {plain_name(name) for name in required}
        seen: set[str] = set()

        def is_header(names: list[str]) -> bool:
            seen.update(map(plain_name, names))
            return wanted <= set(map(plain_name, names))

        def cells_needed(names: list[str]) -> int:
            return max(place for place, name in enumerate(names, 1) if plain_name(name) in wanted)

        expected = Expected(is_header, needs_header=True, cells_needed=cells_needed)
        parts = table_parts(path, expected, problems)
        first = next(parts)
        self._parts = itertools.chain([first], parts)
        self.columns = first.names or []
        if not is_header(self.columns):
            message = f"there is no header with the columns {some(required, 8)}. Add it at the top."
            for column, key in zip(required, keys, strict=False):
                if plain_name(column) not in seen:
                    message += f" If the column {quote(column)} has another name, set `{key}` in the spec."
            raise UnreadableError(message)

    def has(self, column: str) -> bool:
        return plain_name(column) in map(plain_name, self.columns)

    def parts(self) -> Iterator[Table]:
        return self._parts

    def rows(self, *columns: str) -> Iterator[tuple[int, list[str]]]:
        """Each row's line number and its cells in these columns."""
        for part in self._parts:
            places = [part.place(column) for column in columns]
            cells = [[""] * len(part.lines) if place is None else part.columns[place] for place in places]
            yield from zip(part.lines, map(list, zip(*cells, strict=True)), strict=True)

    def number(self, text: str, column: str, line: int) -> float:
        """A cell as a number. Anything else is reported, and counts 0 until the reading ends."""
        if (value := number(text)) is None:
            self.problems.error(f"column {column}: {why_no_number(text)}", line, "number")
        return value or 0.0

    def index(self, text: str, column: str, line: int) -> int:
        """A cell as a whole number that is not negative."""
        if (value := whole_number(text)) is None or value < 0:
            self.problems.error(
                f"column {column}: {quote(text)} is not a whole number from 0 up.", line, "whole"
            )
            return 0
        return value
