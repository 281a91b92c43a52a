"""A file of labels as rows of cells, whether it is JSON Lines, has a header, or has none."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from sharedtask.errors import quote
from sharedtask.reading.column_names import plain_name
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.text import LONGEST_LINE

HEADER_WITHIN_LINES = 10
LINES_PROBED = 200
# A line's number and its cells. A cell is text, or in JSON Lines any value.
Row = tuple[int, list[Any]]


@dataclass(frozen=True)
class Cells:
    header: list[str] | None
    rows: list[Row]

    @property
    def width(self) -> int:
        return len(self.header) if self.header else _usual_width(self.rows)

    def column(self, name: str) -> int | None:
        names = [plain_name(written) for written in self.header or []]
        if names.count(plain_name(name)) > 1:
            raise UnreadableError(f"the header has the column {quote(name)} twice. Remove one.")
        return names.index(plain_name(name)) if plain_name(name) in names else None


def read_cells(
    text: str,
    label_columns: Collection[str],
    multi_label: bool,
    is_label: Callable[[str], bool],
    problems: Problems,
) -> Cells:
    """A header is a line that names one of `label_columns`."""
    csv.field_size_limit(LONGEST_LINE)
    lines = text.removesuffix("\n").split("\n")
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if not filled:
        raise UnreadableError("the file is empty.")
    first_number, first = filled[0]
    if re.match(r'\s*\{\s*"', first):
        return _json_lines(filled, problems)
    if re.match(r'\s*(\[\s*[{"]|[\[{]\s*$)', first):
        raise UnreadableError(
            "this is one JSON value. Write JSON Lines, with one object a line.", first_number
        )
    if found := _header(filled[:HEADER_WITHIN_LINES], label_columns, is_label):
        number, separator, header = found
        rows = _rows(lines[number:], number + 1, separator, keep_blank=multi_label and not separator)
        return Cells(header, _fitting(rows, len(header), separator, problems))
    separator = _separator([line for _, line in filled[:LINES_PROBED]], multi_label, is_label)
    rows = _rows(lines, 1, separator, keep_blank=multi_label and not separator)
    if not multi_label:
        # A spreadsheet may save empty columns after the last.
        used = max((place for _, cells in rows for place, cell in enumerate(cells, 1) if cell), default=1)
        rows = [(number, cells[:used]) for number, cells in rows]
    return Cells(None, rows)


def _json_lines(filled: list[tuple[int, str]], problems: Problems) -> Cells:
    objects = []
    for number, line in filled:
        try:
            value = json.loads(line, parse_int=str, parse_float=str)
        except (ValueError, RecursionError):
            value = None
        if isinstance(value, dict):
            objects.append((number, value))
        else:
            problems.error(f"{quote(line)} is not one JSON object. Write one a line.", number, "json")
    if not objects:
        raise UnreadableError("no line holds a whole JSON object.")
    keys = list(objects[0][1])
    return Cells(keys, [(number, [value.get(key) for key in keys]) for number, value in objects])


def _header(
    top: list[tuple[int, str]], label_columns: Collection[str], is_label: Callable[[str], bool]
) -> tuple[int, str, list[str]] | None:
    """The header's line, separator and names. Lines above it are a title, with fewer cells."""
    wanted = set(map(plain_name, label_columns))
    for place, (number, line) in enumerate(top):
        for separator in "\t" if "\t" in line else ",;|":
            names = [
                name.strip() for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            ]
            above = [sum(bool(cell.strip()) for cell in title.split(separator)) for _, title in top[:place]]
            titled = max(above, default=0) < sum(map(bool, names))
            if titled and wanted & set(map(plain_name, names)) and not is_label(names[-1]):
                return number, separator if len(names) > 1 else "", names
    return None


def _separator(lines: list[str], multi_label: bool, is_label: Callable[[str], bool]) -> str:
    """Of a file with no header. It is empty where each line is one cell."""

    def most(holds: Callable[[str], object]) -> bool:
        return 2 * sum(bool(holds(line)) for line in lines) > len(lines)

    if most(lambda line: "\t" in line):
        return "\t"
    if multi_label or most(lambda line: is_label(line.strip())):
        return ""
    marks = [mark for mark in ",;|" if 2 * sum(mark in line for line in lines) > len(lines)]
    if marks:
        # The right one leaves labels at the end, and labels repeat.
        return min(marks, key=lambda mark: len({line.rpartition(mark)[2] for line in lines}))
    words = [line.split() for line in lines]
    starts_with_id = 10 * len({row[0] for row in words}) > 9 * len(lines)
    ends_with_label = most(lambda line: is_label(line.split()[-1]))
    return " " if most(lambda line: " " in line.strip()) and (starts_with_id or ends_with_label) else ""


def _usual_width(rows: list[Row]) -> int:
    return Counter(len(cells) for _, cells in rows).most_common(1)[0][0] if rows else 1


def _ragged(rows: list[Row]) -> int:
    width = _usual_width(rows)
    return sum(len(cells) != width for _, cells in rows)


def _rows(lines: list[str], first_line: int, separator: str, keep_blank: bool) -> list[Row]:
    def tidy(rows: list[Row]) -> list[Row]:
        stripped = [(number, [cell.strip() for cell in cells]) for number, cells in rows]
        return [(number, cells) for number, cells in stripped if keep_blank or any(cells)]

    numbered = enumerate(lines, first_line)
    if not separator:
        return tidy([(number, [re.sub(r'^\s*"([^"]*)"\s*$', r"\1", line)]) for number, line in numbered])
    if separator == " ":
        return tidy([(number, line.split()) for number, line in numbered])
    as_written = tidy([(number, line.split(separator)) for number, line in numbered])
    quoted = _quoted(lines, first_line, separator)
    if quoted is None:
        return as_written
    # In many files a quote is part of the text, and one that opens a line must not take in the next lines.
    quoted = tidy(quoted)
    return quoted if len(quoted) == len(as_written) or _ragged(quoted) < _ragged(as_written) else as_written


def _quoted(lines: list[str], first_line: int, separator: str) -> list[Row] | None:
    """The rows by the rules of CSV, or None if the quotes do not follow them."""
    reader = csv.reader(
        io.StringIO("\n".join(lines)), delimiter=separator, skipinitialspace=True, strict=True
    )
    rows, number = [], first_line
    try:
        for cells in reader:
            rows.append((number, cells))
            number = first_line + reader.line_num
    except csv.Error:
        return None
    return rows


def _fitting(rows: list[Row], width: int, separator: str, problems: Problems) -> list[Row]:
    fitting = []
    for number, cells in rows:
        if len(cells) >= width and not any(cells[width:]):
            fitting.append((number, cells[:width]))
        else:
            problems.error(
                f"the row has {len(cells)} cells and the header has {width}. "
                f"Fill every column, and quote any cell that contains {quote(separator)}.",
                number,
                "width",
            )
    return fitting


def as_text(cell: object) -> str:
    if cell is None:
        return ""
    return cell.strip() if isinstance(cell, str) else json.dumps(cell)


def written_labels(cell: object, separator: str | None) -> list[str]:
    """The labels in a cell. `separator` is None where an item has one label."""
    if isinstance(cell, list):
        parts = [as_text(part) for part in cell]
    else:
        parts = as_text(cell).split(separator) if separator else [as_text(cell)]
    return [part.strip() for part in parts if part.strip()]
