"""Users' bytes as lines and numbers."""

import codecs
import io
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from sharedtask.errors import SharedTaskError, quote
from sharedtask.reading.problems import Problem, Problems, UnreadableError

NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
DECIMAL_COMMA = re.compile(r"[+-]?[0-9.]*,[0-9.,]+(?:[eE][+-]?[0-9]+)?")
_NUMBER = re.compile(NUMBER)
_WHOLE = re.compile(r"([+-]?[0-9]{1,18})(?:\.0*)?")
LONGEST_NUMBER = 400
BLOCK_BYTES = 8_000_000
LONGEST_LINE = 16_000_000
# Programs write JSON as one line.
LONGEST_JSON_LINE = 300_000_000
NOT_TEXT = (
    "the file is not UTF-8 text. Save it as plain text with the UTF-8 encoding, which Excel calls "
    '"CSV UTF-8".'
)


def _is_utf16(start: bytes) -> bool:
    return start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def decode(content: bytes) -> str:
    """The text, in UTF-8 or in UTF-16 with a byte-order mark, with any line ends as `\\n`."""
    if _is_utf16(content):
        return "".join(text for _, text in stream_blocks(io.BytesIO(content)))
    return _decode_utf8(content, 1)


def _decode_utf8(content: bytes, first_line: int) -> str:
    if not content.isascii():
        # Joined files have byte-order marks inside them too.
        content = content.replace(codecs.BOM_UTF8, b"")
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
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


def text_blocks(path: Path) -> Iterator[tuple[int, str]]:
    """The same for one of the organiser's files, which may be compressed or alone in an archive."""
    # Imported here, since every command reads a spec through this module, and few open a container.
    from sharedtask.reading.archives import DAMAGED, opened

    try:
        with opened(path) as stream:
            yield from stream_blocks(stream)
    except DAMAGED as error:
        raise UnreadableError(f"cannot be read: {getattr(error, 'strerror', None) or error}.") from None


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
        problems.raise_errors(path)
        raise SharedTaskError(Problem("error", error.line, str(error)).located(str(path))) from None
    except OSError as error:
        if error.errno and str(error.filename) != str(path):
            raise
        raise SharedTaskError(f"{path}: cannot be read: {error.strerror or error}.") from None
    problems.raise_errors(path)
