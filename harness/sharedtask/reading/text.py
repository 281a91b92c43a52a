"""Users' bytes as lines and numbers."""

import codecs
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from sharedtask.errors import SharedTaskError, quote
from sharedtask.reading.problems import Problem, Problems, UnreadableError, in_line_order

NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
DECIMAL_COMMA = re.compile(r"[+-]?[0-9.]*,[0-9.,]+(?:[eE][+-]?[0-9]+)?")
_NUMBER = re.compile(NUMBER)
_WHOLE = re.compile(r"([+-]?[0-9]{1,18})(?:\.0*)?")
LONGEST_NUMBER = 400
BLOCK_BYTES = 8_000_000
LONGEST_LINE = 16_000_000
# Programs write JSON as one line.
LONGEST_JSON_LINE = 300_000_000
# How Parquet files, zips such as Excel's workbooks, and its older workbooks start.
PARQUET, ZIP, OLD_WORKBOOK = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
CELLS_A_ROW = 50
NOT_TEXT = (
    "the file is not UTF-8 text. Save it as plain text with the UTF-8 encoding, which Excel calls "
    '"CSV UTF-8".'
)


def _is_utf16(start: bytes) -> bool:
    return start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def is_binary_table(start: bytes) -> bool:
    """A text may start with PAR1 too, but it has no zero byte."""
    return start.startswith((ZIP, OLD_WORKBOOK)) or (start.startswith(PARQUET) and b"\0" in start[:1000])


def normal(text: str) -> str:
    """In the one Unicode form in which texts are compared, so that an accent is the same however typed."""
    return unicodedata.normalize("NFC", text)


def decode(content: bytes, lone_returns: bool = True) -> str:
    """The text, in UTF-8 or in UTF-16 with a byte-order mark, with any line ends as `\\n`.

    Without `lone_returns`, a carriage return alone ends a line only in a text with no line feeds.
    """
    if _is_utf16(content):
        try:
            content = content.decode("utf-16").encode()
        except UnicodeError:
            raise UnreadableError(NOT_TEXT, 1) from None
    return _decode_utf8(content, 1, lone_returns or b"\n" not in content)


def _decode_utf8(content: bytes, first_line: int, lone_returns: bool = True) -> str:
    if not content.isascii():
        # Joined files have byte-order marks inside them too.
        content = content.replace(codecs.BOM_UTF8, b"")
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n" if lone_returns else b" ")
    bad = content.find(b"\0")
    if bad < 0:
        try:
            return content.decode()
        except UnicodeDecodeError as error:
            bad = error.start
    raise UnreadableError(NOT_TEXT, first_line + content.count(b"\n", 0, bad))


def numbered_lines(text: str, first_line: int = 1) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    for line, content in enumerate(text.split("\n"), first_line):
        if content := content.strip():
            yield line, content


def number(text: str) -> float | None:
    """A finite number. Stricter than `float`, which also takes `1_0`, `nan` and other scripts' digits."""
    if len(text) <= LONGEST_NUMBER and _NUMBER.fullmatch(text) and math.isfinite(value := float(text)):
        return value
    return None


def numbers(texts: Sequence[str]) -> list[float] | None:
    """What `number` gives for each, many times as fast. None unless all are numbers."""
    joined = "".join(texts)
    if not joined.isascii() or joined.encode().translate(None, b"0123456789+-.eE"):
        return None
    try:
        values = list(map(float, texts))
    except ValueError:
        return None
    fitting = max(map(len, texts), default=0) <= LONGEST_NUMBER and all(map(math.isfinite, values))
    return values if fitting else None


def whole_number(text: str) -> int | None:
    """`5`, `5.0` or `5.000e+00`, and never a rounded value."""
    if found := _WHOLE.fullmatch(text):
        return int(found[1])
    value = number(text) if "e" in text.lower() else None
    return int(value) if value is not None and value.is_integer() and abs(value) < 2**53 else None


def why_no_number(text: str) -> str:
    if len(text) <= LONGEST_NUMBER and DECIMAL_COMMA.fullmatch(text):
        return f"{quote(text)} has a comma. Write numbers with a decimal point and no thousands separator."
    return f"{quote(text)} is not a finite number."


def check_rows(rows: int, most_rows: int | None) -> None:
    if most_rows and rows > most_rows:
        raise UnreadableError(
            f"the file has more than this task's limit of {most_rows:,} rows, which is far more than an "
            "answer needs. Check that it is the right file."
        )


def check_cells(cells: int, most_rows: int | None) -> None:
    """One line can hold any number of cells."""
    if most_rows and cells > CELLS_A_ROW * most_rows:
        raise UnreadableError(
            f"the file has more than this task's limit of {CELLS_A_ROW * most_rows:,} cells, which is far "
            "more than an answer needs. Check that it is the right file."
        )


def stream_blocks(stream: IO[bytes], block_bytes: int = BLOCK_BYTES) -> Iterator[tuple[int, str]]:
    """A large text in pieces that end at line ends, each with the number of its first line."""
    buffered = io.BufferedReader(cast(Any, stream))
    # Latin-1 passes each byte on as it is, so that one that is not UTF-8 is later found with its line.
    encoding = "utf-16" if _is_utf16(buffered.peek(2)) else "latin-1"
    line, text = 1, ""
    with io.TextIOWrapper(buffered, encoding, newline="") as reader:
        try:
            while block := reader.read(block_bytes):
                line += text.count("\n")
                longest = LONGEST_JSON_LINE if line == 1 and "{" in block[:10] else LONGEST_LINE
                rest = reader.readline(longest)
                if len(rest) == longest:
                    raise UnreadableError(f"a line is longer than the limit of {longest:,} bytes.")
                text = block + rest
                if not text.isascii() or "\r" in text or "\0" in text:
                    text = _decode_utf8(text.encode("utf-8" if encoding == "utf-16" else encoding), line)
                yield line, text
        except UnicodeError:
            raise UnreadableError(NOT_TEXT, line) from None


@contextmanager
def _content(path: Path) -> Iterator[IO[bytes]]:
    """One of the organiser's files, which may be compressed or alone in an archive."""
    # Imported here, since every command reads a spec through this module, and few open a container.
    from sharedtask.reading.archives import DAMAGED, opened

    try:
        with opened(path) as stream:
            yield stream
    except DAMAGED as error:
        raise UnreadableError(f"cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def text_blocks(path: Path) -> Iterator[tuple[int, str]]:
    with _content(path) as stream:
        yield from stream_blocks(stream)


def file_bytes(path: Path, size: int = -1) -> bytes:
    with _content(path) as stream:
        return stream.read(size)


def file_text(path: Path) -> str:
    return "".join(text for _, text in text_blocks(path))


def file_lines(path: Path) -> Iterator[tuple[int, str]]:
    for first_line, text in text_blocks(path):
        yield from numbered_lines(text, first_line)


@contextmanager
def reading(path: Path) -> Iterator[Problems]:
    """Read one of the organiser's files. Errors end the command, with the file and the line."""
    problems = Problems()
    try:
        yield problems
    except UnreadableError as error:
        found = [problem for problem in problems.listed() if problem.severity == "error"]
        found = in_line_order([*found, Problem("error", error.line, str(error))])
        raise SharedTaskError("\n".join(problem.located(str(path)) for problem in found)) from None
    except OSError as error:
        if error.errno and str(error.filename) != str(path):
            raise
        raise SharedTaskError(f"{path}: cannot be read: {error.strerror or error}.") from None
    problems.raise_errors(path)
