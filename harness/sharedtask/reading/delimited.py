"""Text whose cells are parted by tabs, commas, semicolons, `|` or spaces."""

import csv
import itertools
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from sharedtask.errors import count, quote
from sharedtask.reading.cells import (
    HEADER_WITHIN_ROWS,
    Expected,
    Row,
    Table,
    as_columns,
    check_width,
    is_under_titles,
)
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.text import LONGEST_LINE

LINES_PROBED = 200
LONGEST_JOINED_BLOCKS = 4 * LONGEST_LINE
_ASCII_SPACES = set(filter(str.isspace, map(chr, range(128))))
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_DECIMAL_COMMA = re.compile(r"[+-]?[0-9]+(?:,[0-9]+)?")
_JSON_TEXT = re.compile(r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"')
_QUOTED = re.compile(r'\s*"((?:[^"]|"")*+)"\s*')


@dataclass(frozen=True)
class _Layout:
    separator: str
    """Empty where each line is one cell."""
    names: list[str] | None = None
    header_line: int = 0
    width: int | None = None


def delimited_parts(
    blocks: Iterable[tuple[int, str]], expected: Expected, problems: Problems
) -> Iterator[Table]:
    """A table for each block of text. The first block settles the separator and the header."""
    layout = None
    for first_line, block in _with_whole_cells(blocks):
        text = block if block.endswith("\n") else block + "\n"
        if layout is None:
            layout = _layout((line[0] for line in re.finditer(r"(?m)^.*$", text)), expected)
            if expected.needs_header and not layout.names:
                yield Table(None, [], [])
                return
            text = text.split("\n", layout.header_line)[-1]
            first_line += layout.header_line
        table = _regular(text, first_line, layout) or _irregular(
            _lines(text), first_line, layout, expected, problems
        )
        layout = replace(layout, width=len(table.columns))
        if expected.keeps_spaces and layout.separator == "\t":
            table = _with_spaces(table, _lines(text), first_line)
        yield table.without_headers()


def _lines(text: str) -> list[str]:
    return text.split("\n")[:-1]


def _with_spaces(table: Table, lines: Sequence[str], first_line: int) -> Table:
    written = (lines[line - first_line].rpartition("\t")[2] for line in table.lines)
    last = [
        raw if raw.strip() == cell else cell for raw, cell in zip(written, table.columns[-1], strict=True)
    ]
    return replace(table, columns=[*table.columns[:-1], last])


def _with_whole_cells(blocks: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """A block that ends inside quotes is joined to the next."""
    start, held = 1, ""
    for first_line, text in blocks:
        if not held:
            start = first_line
        held += text
        if held.count('"') % 2 == 0 or len(held) > LONGEST_JOINED_BLOCKS:
            yield start, held
            held = ""
    if held:
        yield start, held


def split_line(line: str, separator: str) -> list[str]:
    csv.field_size_limit(LONGEST_LINE)
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:
        raise UnreadableError(f"a cell is longer than the limit of {LONGEST_LINE:,} characters.") from None


def _layout(lines: Iterable[str], expected: Expected) -> _Layout:
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    top = list(itertools.islice(filled, LINES_PROBED))
    for is_header in (expected.is_header, expected.may_be_header):
        for place, (number, line) in enumerate(top[:HEADER_WITHIN_ROWS]):
            if is_header is expected.may_be_header and expected.is_value(line.strip()):
                break
            splits = {mark: split_line(line, mark) for mark in "\t,;|"}
            for mark, names in sorted(splits.items(), key=lambda split: -len(split[1])):
                if is_header(names) and (expected.needs_header or _heads(top, place, mark)):
                    if _has_row_names([below for _, below in top[place + 1 :]], mark, len(names)):
                        names = ["", *names]
                    return _Layout(mark if len(names) > 1 else "", names, number, len(names))
    return _Layout(_separator([line for _, line in top], expected))


def _has_row_names(lines: Sequence[str], mark: str, width: int) -> bool:
    """R's write.table numbers the rows in a first column, for which the header has no cell."""
    numbered = re.compile(r'"[0-9]+"' + re.escape(mark) + (r"|[0-9]+\t" if mark == "\t" else ""))
    if width < 2 or not lines or not all(map(numbered.match, lines)):
        return False
    rows = [split_line(line, mark) for line in lines]
    counted = lines[0].startswith('"') or all(row[0] == str(n) for n, row in enumerate(rows, 1))
    return counted and all(len(row) == width + 1 and row[-1] for row in rows)


def _heads(top: Sequence[tuple[int, str]], place: int, mark: str) -> bool:
    """Whether a line is parted as the next one is, with only titles above. A text may hold names too."""
    *titles, line = (line for _, line in top[: place + 1])
    below = top[place + 1][1] if place + 1 < len(top) else line
    if mark != "\t" and ("\t" in line.strip() or (mark in line and "\t" in below and mark not in below)):
        return False
    names = split_line(line, mark)
    if titles and len(split_line(below, mark)) < sum(map(bool, names)) and '"' not in below:
        return False
    return is_under_titles(names, (split_line(title, "\t" if "\t" in title else mark) for title in titles))


def _separator(lines: Sequence[str], expected: Expected) -> str:
    """Of a file whose header, if it has one, was not recognised."""

    def most(holding: Iterable[object]) -> bool:
        return 2 * sum(map(bool, holding)) > len(lines)

    if most("\t" in line for line in lines):
        return "\t"
    if expected.lists or most(expected.is_value(line.strip()) for line in lines):
        return ""
    if _has_decimal_commas(lines):
        return ""
    # The comma of a label such as Cause-Effect(e1,e2) parts nothing.
    bare = [_BRACKETS.sub("", line) for line in lines]
    if marks := [mark for mark in ",;|" if most(mark in line for line in bare)]:
        # The right one leaves labels at the end, and labels repeat.
        mark = min(marks, key=lambda mark: len({line.rpartition(mark)[2] for line in lines}))
        whole_lines_repeat = 4 * len(set(lines)) <= 3 * len(lines)
        return "" if whole_lines_repeat and not all(mark in line for line in lines) else mark
    words = [line.split() for line in lines]
    starts_with_id = 10 * len({row[0] for row in words}) > 9 * len(lines)
    ends_with_value = most(expected.is_value(row[-1]) for row in words)
    return " " if most(len(row) > 1 for row in words) and (starts_with_id or ends_with_value) else ""


def _has_decimal_commas(lines: Sequence[str]) -> bool:
    """Whether each line is a number such as `1,5`, where what precedes the comma cannot be an id."""
    if not all(_DECIMAL_COMMA.fullmatch(line.strip()) for line in lines[1:]):
        return False
    if re.fullmatch(r"[^\W\d][^,]*,[^\W\d][^,]*", lines[0]):
        # A header of two names.
        return False
    return 5 * len({line.partition(",")[0] for line in lines}) < 4 * len(lines)


def _regular(text: str, first_line: int, layout: _Layout) -> Table | None:
    """The quick way, for text with no quotes, no empty rows and the same number of cells on each line."""
    mark, rows = layout.separator or "\n", text.count("\n")
    if not rows or mark == " " or '"' in text:
        return None
    width = layout.width or text.count(mark, 0, text.index("\n")) + 1
    all_but_marks = bytes(set(range(256)) - {ord(mark), ord("\n")})
    if text.encode().translate(None, all_but_marks) != (mark * (width - 1) + "\n").encode() * rows:
        return None
    check_width(width)
    cells = text.replace("\n", mark).split(mark)
    columns = [cells[place:-1:width] for place in range(width)]
    if not text.isascii() or any(space in text for space in _ASCII_SPACES - {mark, "\n"}):
        columns = [list(map(str.strip, column)) for column in columns]
    if not all(columns[0]) or not any(columns[-1]):
        return None
    return Table(layout.names, range(first_line, first_line + rows), columns, layout.separator)


def _irregular(
    lines: list[str], first_line: int, layout: _Layout, expected: Expected, problems: Problems
) -> Table:
    rows, unpaired = _rows(lines, first_line, layout)
    for line in unpaired:
        problems.error("the row's quotes do not pair up. Close them, or remove them.", line, "quotes")
    if layout.separator or not expected.lists:
        rows = [(line, cells) for line, cells in rows if any(cells)]
    table = fitted(rows, layout.names, layout.width, layout.separator, expected, problems)
    return replace(table, unread=[*table.unread, *(lines[line - first_line] for line in unpaired)])


def _rows(lines: list[str], first_line: int, layout: _Layout) -> tuple[list[Row], list[int]]:
    """The rows, and the lines whose quotes leave them unreadable."""
    separator, numbered = layout.separator, enumerate(lines, first_line)
    if not separator and are_json_texts(lines):
        return [(number, [json.loads(line).strip()]) for number, line in numbered], []
    if not separator:
        return [(number, [unquoted(line).strip()]) for number, line in numbered], []
    if separator == " ":
        return [(number, [unquoted(word) for word in line.split()]) for number, line in numbered], []
    quoted, unpaired = _by_csv_rules(lines, first_line, separator)
    if not unpaired and len(quoted) == len(lines):
        return quoted, []
    # In many files a quote is part of the text, and one that opens a line must not take in the next lines.
    as_written = [(number, [cell.strip() for cell in line.split(separator)]) for number, line in numbered]
    misfits = _misfits(as_written, layout.width)
    if unpaired:
        is_csv = separator != "\t" and len(unpaired) + _misfits(quoted, layout.width) <= misfits
    else:
        is_csv = _misfits(quoted, layout.width) < misfits or separator != "\t"
    return (quoted, unpaired) if is_csv else (as_written, [])


def are_json_texts(lines: Sequence[str]) -> bool:
    """As `json.dumps` writes a text on each line, with escapes that CSV does not have."""
    return all(map(_JSON_TEXT.fullmatch, lines)) and any("\\" in line for line in lines)


def unquoted(line: str) -> str:
    """A line that is one cell of CSV, without its quotes."""
    found = _QUOTED.fullmatch(line)
    return found[1].replace('""', '"') if found else line


def _by_csv_rules(lines: list[str], first_line: int, separator: str) -> tuple[list[Row], list[int]]:
    reader = csv.reader(
        (line + "\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True
    )
    rows, unpaired = [], []
    while reader.line_num < len(lines):
        number = first_line + reader.line_num
        try:
            rows.append((number, [cell.strip() for cell in next(reader)]))
        except csv.Error:
            unpaired.append(number)
    return rows, unpaired


def _usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(cells) for _, cells in rows if any(cells))
    return widths.most_common(1)[0][0] if widths else 1


def _misfits(rows: Sequence[Row], width: int | None) -> int:
    width = width or _usual_width(rows)
    return sum(len(cells) != width for _, cells in rows if any(cells))


def fitted(
    rows: Sequence[Row],
    names: list[str] | None,
    width: int | None,
    separator: str,
    expected: Expected,
    problems: Problems,
) -> Table:
    """The rows as a table. Those with too many or too few cells are reported, and left out."""
    width = width or _usual_width(rows)
    check_width(width)
    # Without a header, a text before the last cell may hold the separator.
    spaced = sum(" " in cells[width - 2] for _, cells in rows if len(cells) >= width > 1)
    ends_in_text = not names and not expected.lists and 2 * spaced > len(rows)
    needed = expected.cells_needed(names) if names else width
    fitting, unread = [], []
    for line, cells in rows:
        if needed <= len(cells) and not any(cells[width:]):
            fitting.append((line, cells + [""] * (width - len(cells))))
        elif len(cells) > width and ends_in_text:
            text = separator.join(cells[width - 2 : -1])
            fitting.append((line, [*cells[: width - 2], text, cells[-1]]))
        else:
            unread.append(" ".join(cells))
            problems.error(
                f"the row has {count(len(cells), 'cell')} and {'the header has' if names else 'most have'} "
                f"{width}. Fill every column, and quote any cell that contains {quote(separator)}.",
                line,
                "width",
            )
    columns = as_columns(fitting, width)
    # A spreadsheet may save empty columns after the last.
    while not names and len(columns) > (2 if expected.lists else 1) and not any(columns[-1]):
        columns.pop()
    return Table(names, [line for line, _ in fitting], columns, separator, unread=unread)
