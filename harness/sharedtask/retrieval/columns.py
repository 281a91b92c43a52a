"""Text with a fixed number of columns, as TREC's files have, split by Arrow."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sharedtask.errors import count, quote
from sharedtask.reading.arrays import Array
from sharedtask.reading.column_names import check_header
from sharedtask.reading.problems import Problems
from sharedtask.reading.text import NUMBER, normal, number, why_no_number

LINES_LOOKED_AT = 30
START_CHARACTERS = 200_000
_WORDS = re.compile(r"[\s,;|]+")


@dataclass(frozen=True)
class Form:
    """One layout of a file's lines."""

    written: str
    header: str = ""
    """The line of column names that such a file usually starts with."""
    open_ended: bool = False
    """Words may follow the last column."""

    def __str__(self) -> str:
        return self.written

    @property
    def columns(self) -> list[str]:
        return self.written.split()

    def fits(self, words: int) -> bool:
        return words >= len(self.columns) if self.open_ended else words == len(self.columns)


def with_start(blocks: Iterable[tuple[int, str]]) -> tuple[str, Iterator[tuple[int, str]]]:
    """The text's first lines, and all of its blocks, in the form in which ids are compared."""
    remaining = ((line, normal(text)) for line, text in blocks)
    first = list(itertools.islice(remaining, 1))
    return first[0][1][:START_CHARACTERS] if first else "", itertools.chain(first, remaining)


def is_quoted(cells: pa.Array) -> bool:
    if not len(cells) or not cells[0].as_py().startswith('"'):
        return False
    return bool(pc.all(pc.match_substring_regex(cells, '^".+"$')).as_py())


def unquoted(cells: pa.Array) -> pa.Array:
    """Quotes go where every cell has them, as R and spreadsheets write a column. Else they are the ids'."""
    if not is_quoted(cells):
        return cells
    return pc.replace_substring(pc.utf8_slice_codeunits(cells, 1, -1), '""', '"')


@dataclass(frozen=True)
class Block:
    form: Form
    lines: Array
    cells: Sequence[pa.Array]
    problems: Problems

    def texts(self, column: str) -> pa.Array:
        return self.cells[self.form.columns.index(column)]

    def numbers(self, column: str) -> Array:
        """A column of finite numbers. Anything else is reported, and counts 0."""
        written, what = self.texts(column), column.lower()
        try:
            if pc.all(pc.ascii_is_decimal(written)).as_py():
                # Ranks are whole numbers, which Arrow reads three times as fast.
                return np.asarray(pc.cast(written, pa.int64()).to_numpy(), np.float64)
            values = pc.cast(written, pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            # Arrow does not say which rows it cannot read.
            bare = pc.replace_substring_regex(written, '^"(.*)"$', r"\1")
            plain = pc.match_substring_regex(bare, f"^{NUMBER}$")
            values = pc.cast(pc.ascii_ltrim(pc.if_else(plain, bare, "nan"), "+"), pa.float64()).to_numpy()
        finite = np.isfinite(values)
        if finite.all():
            return np.asarray(values)
        for row in np.flatnonzero(~finite):
            self.problems.error(
                f"the {what} {why_no_number(written[row].as_py())}", int(self.lines[row]), what
            )
        return np.where(finite, values, 0)


def _separator(lines: Sequence[str], forms: Sequence[Form]) -> str | None:
    """A spreadsheet's separator, if the first row has one. None for tabs and spaces."""
    widths = [len(form.columns) for form in forms]
    for line in lines:
        for mark in ";,|":
            cells = [cell.strip() for cell in line.split(mark)]
            if len(cells) in widths and all(len(cell.split()) == 1 for cell in cells):
                return mark
        if len(line.split()) == widths[0] and any(map(str.isdigit, line)):
            break
    return None


def _heading(lines: Sequence[str], known: Collection[str]) -> list[tuple[int, str]]:
    """The lines at the top that cannot be rows: a title, or the columns' names."""
    found = []
    for line, content in enumerate(lines, 1):
        words = [word.strip('"') for word in _WORDS.split(content.strip())]
        # pandas names its columns 0, 1, 2...
        numbered = len(words) > 3 and words == [str(place) for place in range(len(words))]
        if not numbered and (words[0] in known or any(number(word) is not None for word in words)):
            break
        if any(words):
            found.append((line, content.strip()))
    return found


def _likeliest(rows: Sequence[str], forms: Sequence[Form]) -> Form:
    """The form that most of the first rows have. Of equals, the first."""
    widths = Counter(len(row.split()) for row in rows if not row.startswith("#"))
    return max(forms, key=lambda form: sum(lines for width, lines in widths.items() if form.fits(width)))


def read_columns(
    blocks: Iterable[tuple[int, str]], forms: Sequence[Form], problems: Problems, known: Collection[str] = ()
) -> Iterator[Block]:
    """The rows, which all have one of the `forms`. No line that starts with a `known` id is skipped."""
    start, blocks = with_start(blocks)
    top = start.split("\n", LINES_LOOKED_AT)[:LINES_LOOKED_AT]
    separator, heading = _separator(top, forms), _heading(top, known)
    first_row = heading[-1][0] + 1 if heading else 1
    rows = [row.replace(separator or " ", " ") for row in top[first_row - 1 :]]
    form = _likeliest(rows, forms)
    for line, content in heading:
        if any(rows):
            check_header(_WORDS.split(content.rstrip(",;|")), form.columns, rows, line)
        if _WORDS.split(content.replace('"', "").lower()) != form.header.split():
            problems.check("heading", f"{quote(content)} is taken as a heading, and skipped.", line)
    for first_line, text in blocks:
        if first_line < first_row:
            text, first_line = f"{text}\n".split("\n", first_row - first_line)[-1].rstrip("\n"), first_row
        if separator:
            text = text.replace(separator, " ")
        cells = _split_regular(text, form)
        if cells:
            yield Block(form, np.arange(first_line, first_line + len(cells[0])), cells, problems)
        else:
            yield _split_any(text, first_line, form, known, problems)


def _split_regular(text: str, form: Form) -> list[pa.Array] | None:
    """The quick way, where one tab or one space parts all cells. None for any other text."""
    mark, other = ("\t", " ") if "\t" in text else (" ", "\t")
    if other in text or "\v" in text or "\f" in text:
        return None
    content, names = text.encode(), form.columns
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(content),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
            pyarrow.csv.ParseOptions(delimiter=mark, quote_char=False, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    cells = [
        column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns
    ]
    if not len(table) or any(pc.min(pc.binary_length(column)).as_py() == 0 for column in cells):
        return None
    return None if "#" in text and pc.any(pc.starts_with(cells[0], "#")).as_py() else cells


def _split_any(text: str, first_line: int, form: Form, known: Collection[str], problems: Problems) -> Block:
    contents = pc.ascii_trim_whitespace(pc.split_pattern(pa.array([text]), "\n").flatten())
    fields, width = pc.ascii_split_whitespace(contents), len(form.columns)
    lines = np.arange(first_line, first_line + len(contents))
    wanted = pc.binary_length(contents).to_numpy() > 0
    for row in np.flatnonzero(pc.starts_with(contents, "#").to_numpy(False)):
        words = fields[row].as_py()
        # A comment, unless it is a row whose id starts with '#'.
        wanted[row] &= words[0] in known if known else len(words) == width and words[0] != "#"
    lengths = pc.list_value_length(fields).to_numpy()
    fitting = lengths == width
    if form.open_ended and len(longer := np.flatnonzero(lengths > width)):
        fitting[longer] = _only_words_follow(fields.take(longer), width)
    for row in np.flatnonzero(wanted & ~fitting):
        problems.error(
            f"{quote(contents[row].as_py())} has {count(int(lengths[row]), 'column')}, not {width}. "
            f"Write each line as {form}, and leave out logs, titles and spaces inside ids.",
            int(lines[row]),
            "columns",
        )
    wanted &= fitting
    fields = fields if wanted.all() else fields.filter(wanted)
    return Block(form, lines[wanted], [pc.list_element(fields, place) for place in range(width)], problems)


def _only_words_follow(rows: pa.ListArray, width: int) -> Array:
    """False where the further words show that the columns have slipped, or that two lines have joined."""
    slipped = pc.match_substring_regex(pc.list_element(rows, width - 1), f"^{NUMBER}$")
    further = pc.binary_join(pc.list_slice(rows, width), " ")
    joined = pc.match_substring_regex(further, f"(^| ){NUMBER} {NUMBER} \\S")
    return np.asarray(pc.invert(pc.or_(slipped, joined)).to_numpy(False))
