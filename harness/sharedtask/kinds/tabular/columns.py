"""What the names and the cells of a column say of its role."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar, cast

from sharedtask.reading.cells import Table
from sharedtask.reading.column_names import plain_name
from sharedtask.reading.problems import Problems
from sharedtask.reading.text import normal, number, whole_number

Value = TypeVar("Value")
# As `plain_name` gives them, and the surest first.
ID_NAMES = ("id", "guid", "uuid", "uid", "qid", "pid", "docid", "docno", "idx", "index")
ROW_NUMBER_NAMES = ("", "unnamed:0", "index", "row", "level0")
TEXT_NAMES = ("text", "sentence", "tweet", "review", "comment", "content", "document", "question", "input")
# Names of the labels that could also be a label themselves.
VALUE_NAMES = (
    *("class", "category", "target", "gold", "truth", "sentiment", "polarity", "stance", "emotion"),
    *("topic", "intent", "tag", "y", "value", "score", "rating", "answer", "output", "outcome", "result"),
)
# What a row is called that sums up the others.
SUMMARIES = ("all", "mean", "amean", "average", "avg", "overall", "total", "sum")
CELLS_PROBED = 200
_ID_NAME = re.compile(r"(?:[A-Za-z][\w ]*)?(?:[ _.-](?i:id)|[a-z]I[Dd])|(?i:id)_[A-Za-z]+")


@dataclass(frozen=True)
class Merged:
    """Columns that together hold one value for each row, as the one column that says the same."""

    places: Sequence[int]
    cells: list[str]


@dataclass(frozen=True)
class Cells(Generic[Value]):
    """How a kind reads the values in one file."""

    names: Sequence[str]
    """The usual names of their column."""
    read: Callable[[str, Callable[[str], None]], Value]
    """Takes a cell and a function that warns. It raises `ValueError` for a cell that is no value."""
    merge: Callable[[Table, Sequence[int], Problems], Merged | None]
    lists: bool
    keeps_spaces: bool = False
    join: Callable[[Table, Sequence[int]], Merged | None] = lambda table, places: None
    """Makes one column of those that the spec lists."""
    choose: Callable[[Table, Sequence[int], Sequence[int], Problems], Merged | None] | None = None
    """Of an answer's free columns, those to take even where some have a usual name, which it gets too."""
    read_column: Callable[[list[str]], list[Value] | None] = lambda cells: None
    """What `read` gives for each cell, where all can be read at once and none needs a message."""

    def accepts(self, cell: str) -> bool:
        try:
            self.read(cell, lambda warning: None)
        except ValueError:
            return False
        return True

    def mostly_accepts(self, column: Sequence[str]) -> bool:
        probed = column[:CELLS_PROBED]
        return any(probed) and 2 * sum(map(self.accepts, probed)) > len(probed)

    def read_all(self, cells: list[str], lines: Sequence[int], problems: Problems) -> list[Value]:
        """Each distinct cell is read once. A cell that is reported gives None."""
        if (at_once := self.read_column(cells)) is not None:
            return at_once
        values: dict[str, Value] = {}
        faults: dict[str, str] = {}
        warnings: dict[str, str] = {}
        said: list[str] = []
        for cell in set(cells):
            try:
                values[cell] = self.read(cell, said.append)
            except ValueError as error:
                faults[cell] = str(error)
            if said:
                warnings[cell] = " ".join(said)
                said.clear()
        for line, cell in zip(lines, cells, strict=True) if faults or warnings else ():
            if cell in faults:
                problems.error(faults[cell], line, "value" if cell else "no value")
            elif cell in warnings:
                problems.warning(warnings.pop(cell), line, "spelling")
        return cast(list[Value], list(map(values.get, cells)))


def is_id_name(name: str) -> bool:
    """`id`, `tweet_id` and `PassengerId` are, and `valid` is not."""
    return plain_name(name) in ID_NAMES or (len(name) < 60 and bool(_ID_NAME.fullmatch(name)))


def normal_column(cells: list[str]) -> list[str]:
    return cells if "".join(cells).isascii() else list(map(normal, cells))


def all_differ(cells: Sequence[str]) -> bool:
    return len(set(cells)) == len(cells)


def mostly_differ(cells: Sequence[str]) -> bool:
    """Not all, so that an id that was repeated by mistake is reported."""
    return 5 * len(set(cells)) >= 4 * len(cells)


def counts_rows(cells: Sequence[str]) -> bool:
    """Whether each cell is one more than the last."""
    start = whole_number(cells[0]) if cells else None
    return start is not None and all(whole_number(cell) == n for n, cell in enumerate(cells, start))


def holds_fractions(cells: Sequence[str]) -> bool:
    """Whether all are numbers, and some are not whole, as measurements are and ids and texts are not."""
    return all(number(cell) is not None for cell in cells) and any(
        "." in cell and whole_number(cell) is None for cell in cells
    )


def is_under_zero(table: Table) -> bool:
    """pandas calls a lone column 0. No other cell is written as such a number, so this one stands out."""
    if len(table.columns) != 1 or len(table.lines) < 10 or table.columns[0][0] != "0":
        return False
    return not any(cell.removeprefix("-").isdecimal() for cell in table.columns[0][1:])


def is_unnamed(table: Table, place: int) -> bool:
    """As the column is in which pandas and R number the rows."""
    return bool(table.names and plain_name(table.names[place]) in ROW_NUMBER_NAMES[:2])


def is_default_header(cells: Sequence[str]) -> bool:
    """pandas calls columns 0, 1 and so on, and leaves that of its row numbers without a name."""
    return len(cells) > 1 and list(cells) == ["", *map(str, range(len(cells) - 1))]


def report_nulls(table: Table, place: int, cells: Cells[Value], problems: Problems) -> None:
    """Where an empty cell is a value, a row with no such cell at all must not pass for one."""
    for line in table.nulls.get(place, ()) if cells.accepts("") else ():
        problems.error(f"the row has no {table.described([place])}. Give every item one.", line, "no value")
