"""Delimited tables as people and spreadsheets save them."""

import csv
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from sharedtask.errors import quote, some
from sharedtask.reading.column_names import plain_name
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.text import LONGEST_LINE, number, text_blocks, whole_number, why_no_number

SEPARATORS = ",\t;|"
HEADER_WITHIN_LINES = 30


class DelimitedFile:
    """The rows under the first line that names every required column, in any order and letter case."""

    def __init__(
        self, path: Path, required: Sequence[str], problems: Problems, keys: Sequence[str] = ()
    ) -> None:
        """`keys` are the spec's keys that name the required columns, in the same order."""
        csv.field_size_limit(LONGEST_LINE)
        self.problems = problems
        self._lines = (
            line + "\n" for _, text in text_blocks(path) for line in text.removesuffix("\n").split("\n")
        )
        wanted = {plain_name(name) for name in required}
        seen: set[str] = set()
        for line, text in enumerate(itertools.islice(self._lines, HEADER_WITHIN_LINES), 1):
            splits = {
                mark: next(csv.reader([text], delimiter=mark, skipinitialspace=True)) for mark in SEPARATORS
            }
            fitting = [mark for mark, names in splits.items() if wanted <= set(map(plain_name, names))]
            seen.update(plain_name(name) for names in splits.values() for name in names)
            if fitting:
                self._header_line = line
                self._separator = max(fitting, key=lambda mark: len(splits[mark]))
                self.columns = [name.strip() for name in splits[self._separator]]
                return
        message = f"there is no header with the columns {some(required, 8)}. Add it at the top."
        for column, key in zip(required, keys, strict=False):
            if plain_name(column) not in seen:
                message += f" If the column {quote(column)} has another name, set `{key}` in the spec."
        raise UnreadableError(message)

    def has(self, column: str) -> bool:
        return plain_name(column) in map(plain_name, self.columns)

    def rows(self, *columns: str) -> Iterator[tuple[int, list[str]]]:
        """Each row's line number and its cells in these columns. Empty rows are skipped."""
        plain = [plain_name(name) for name in self.columns]
        for column in columns:
            if plain.count(plain_name(column)) > 1:
                raise UnreadableError(f"the header has the column {quote(column)} twice.", self._header_line)
        places = [plain.index(plain_name(column)) for column in columns]
        width, needed = len(plain), max(places) + 1
        reader = csv.reader(self._lines, delimiter=self._separator, skipinitialspace=True, strict=True)
        line = self._header_line + 1
        try:
            for cells in reader:
                if not any(map(str.strip, cells)):
                    pass
                elif len(cells) < needed or any(map(str.strip, cells[width:])):
                    self.problems.error(
                        f"the row has {len(cells)} cells and the header has {width}. "
                        "Keep only data under the "
                        f"header, and quote any cell that contains {quote(self._separator)}.",
                        line,
                        "width",
                    )
                elif self._separator == "\t" and any("\n" in cell and "\t" in cell for cell in cells):
                    self.problems.error(
                        "a quote here takes in the next rows. Remove it, or quote the cell.", line, "quote"
                    )
                elif (
                    plain_name(cells[places[0]]) != plain[places[0]] or list(map(plain_name, cells)) != plain
                ):
                    yield line, [cells[place].strip() for place in places]
                line = self._header_line + reader.line_num + 1
        except csv.Error as error:
            raise UnreadableError(f"the row's quotes do not pair up ({error}).", line) from None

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
