"""A table as columns of text, whatever format it came in."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sharedtask.errors import quote
from sharedtask.reading.column_names import plain_name
from sharedtask.reading.problems import UnreadableError

HEADER_WITHIN_ROWS = 30
MOST_COLUMNS = 20_000
# The number of a row's first line, and its cells.
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Expected:
    """What the caller knows of a table, which settles where its header and its columns are."""

    is_header: Callable[[list[str]], bool]
    is_value: Callable[[str], bool] = lambda cell: False
    """Whether a text is surely one cell, even if it has a comma or a space in it."""
    lists: bool = False
    """A cell may list values or be empty, so without a header only tabs part the columns."""
    most_rows: int | None = None
    may_be_header: Callable[[list[str]], bool] = lambda cells: False
    """For a header of unknown names, which counts only where no line `is_header`."""
    keeps_spaces: bool = False
    """A text after the last tab of its line keeps the spaces around it."""
    needs_header: bool = False
    """`is_header` is sure of itself, so any lines may stand above the header."""
    cells_needed: Callable[[list[str]], int] = len
    """How many of a header's columns a row must reach."""


@dataclass(frozen=True)
class Table:
    names: list[str] | None
    """None where no header was found."""
    lines: Sequence[int]
    """Each row's line, or its number in a format that has no lines."""
    columns: list[list[str]]
    separator: str = ""
    nulls: Mapping[int, Sequence[int]] = field(default_factory=dict)
    """For a column's place, the lines that have no cell at all there. Such a cell reads as empty."""
    unread: Sequence[str] = ()
    """The text of the rows that were reported and left out."""

    def place(self, name: str) -> int | None:
        """Of the column that has this name, in any letter case."""
        names = [plain_name(written) for written in self.names or []]
        if names.count(plain_name(name)) > 1:
            raise UnreadableError(f"the header has the column {quote(name)} twice. Remove one.")
        return names.index(plain_name(name)) if plain_name(name) in names else None

    def described(self, places: Iterable[int]) -> str:
        return " and ".join(quote(self.names[place]) if self.names else str(place + 1) for place in places)

    def row(self, number: int) -> list[str]:
        return [column[number] for column in self.columns]

    def only(self, rows: Sequence[int]) -> "Table":
        columns = [[column[row] for row in rows] for column in self.columns]
        return replace(self, lines=[self.lines[row] for row in rows], columns=columns)

    def under_first_row(self) -> "Table":
        """With the first row as the header."""
        return replace(self, names=self.row(0)).without_headers()

    def without_headers(self) -> "Table":
        """Files that were joined have their header again."""
        if not self.names:
            return self
        names = [plain_name(name) for name in self.names]
        spellings = {self.names[0], self.names[0].lower(), self.names[0].upper(), self.names[0].title()}
        if spellings.isdisjoint(self.columns[0]):
            return self
        return self.only(
            [
                row
                for row, first in enumerate(self.columns[0])
                if first not in spellings or [plain_name(cell) for cell in self.row(row)] != names
            ]
        )


def as_columns(rows: Sequence[Row], width: int) -> list[list[str]]:
    return [[cells[place] for _, cells in rows] for place in range(width)]


def as_cell(value: object) -> str:
    """A value of JSON, Parquet or a workbook as text. A list stays JSON."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bool | list | dict):
        return json.dumps(value, default=str, ensure_ascii=False)
    return "" if value is None else str(value)


def is_under_titles(cells: Sequence[str], above: Iterable[Sequence[str]]) -> bool:
    """Whether the rows above could be a title, which fills fewer cells than a header does."""
    return all(sum(map(bool, title)) < sum(map(bool, cells)) for title in above)


def check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise UnreadableError(f"the table has more than the limit of {MOST_COLUMNS:,} columns.")
