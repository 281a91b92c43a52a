"""Segments are plain text, one a line. Ids, quotes and JSON around them would be scored as words."""

import json
import re
from collections.abc import Sequence

from sharedtask.reading.delimited import are_json_texts
from sharedtask.reading.problems import Problems

LINES_PROBED = 2000
_CSV_CELL = re.compile(r'"(?:[^"]|"")*+"')
# Such as `17`, `doc3-17` or fairseq's `H-17`, and what parts it from the text.
_ID = re.compile(r"\(?([A-Za-z_./-]{0,40}[0-9][\w./#-]{0,40})\)?(?:\s*[,;|:]+\s*|\s+|$)")
# Where the next word is such a code too, they are the text.
_TWO_CODES = re.compile(r"[A-Za-z]*[0-9]+ [A-Za-z]*[0-9]+\b")
_TRAILING_ID = re.compile(r"\s\(([\w./#-]*[0-9][\w./#-]*)\)$")
_PYTHON_VALUE = re.compile(r"""\[\s*(['"]).*\1\s*\]|\[?\{\s*['"].*\}\]?,?""")
PLAIN = "Write each segment as plain text, one a line."


def check_plain(lines: Sequence[str], problems: Problems, advice: str = "") -> None:
    filled = [(number, line.strip(" ")) for number, line in enumerate(lines, 1) if line.strip()]
    if not filled:
        return
    texts = [text for _, text in filled]
    top, fault = texts[:LINES_PROBED], None
    if _is_json(texts):
        fault = f"this is JSON or a Python value, whose marks would be scored as words. {PLAIN}"
    elif 2 * sum(map(_has_columns, top)) > len(top):
        fault = (
            "most lines have a tab, so they seem to hold ids, further columns or several references, which "
            "would all be scored as one text. Keep one text on each line, and give each reference a file."
        )
    elif _has_ids(top):
        fault = f"each line seems to have an id or a number of its own, which would be scored too. {PLAIN}"
    elif quoted := _csv_line(filled):
        problems.error(
            f"the file seems to be CSV, whose quotes would be scored as text. {PLAIN}{advice}", quoted
        )
    if fault:
        problems.error(fault + advice, filled[0][0])


def wrapping(texts: Sequence[str]) -> str | None:
    """What the cells of a table have around their texts, and would be scored as words."""
    top = [text for text in texts[:LINES_PROBED] if text]
    if 2 * sum(text.startswith(("{", "[{")) and bool(_PYTHON_VALUE.fullmatch(text)) for text in top) > len(
        top
    ):
        return "the marks of JSON or of a Python value"
    return "an id" if len(top) >= 10 and _has_ids(top) and all(" " in text for text in top[1:]) else None


def _has_columns(text: str) -> bool:
    """Tabs part nothing where they only pad every space."""
    text = text.rstrip()
    only_pads = "\t" not in text.replace(" \t", "") and not re.search(r"\S \S", text)
    return "\t" in text and not only_pads


def _is_json(texts: Sequence[str]) -> bool:
    top = texts[:LINES_PROBED]
    if 2 * sum(bool(_PYTHON_VALUE.fullmatch(text)) for text in top) > len(top) or are_json_texts(top):
        return True
    if not texts[0].startswith(("[", "{")):
        return False
    try:
        return isinstance(json.loads("\n".join(texts)), list | dict)
    except (ValueError, RecursionError):
        return False


def _has_ids(texts: Sequence[str]) -> bool:
    """Whether all lines but a header have different codes that count up, or that share a stem."""
    for search in (_ID.match, _TRAILING_ID.search):
        found = [(search(text), text) for text in texts]
        found = found if found[0][0] else found[1:]
        ids = {each[1] for each, _ in found if each}
        if len(ids) < max(len(found), 2) or all(each and each[0] == text for each, text in found):
            continue
        if search == _ID.match and all(_TWO_CODES.match(text) for _, text in found):
            continue
        if not all(map(str.isdecimal, ids)):
            return len({re.sub(r"[0-9]+", "", name) for name in ids}) == 1 or len(ids) >= 10
        numbers = sorted(map(int, ids))
        return numbers[-1] - numbers[0] == len(numbers) - 1 or len(ids) >= 10
    return False


def _csv_line(filled: Sequence[tuple[int, str]]) -> int | None:
    """The first quoted line, if quotes are just where a CSV writer puts them. Speech has them elsewhere."""
    quoted = [(number, text) for number, text in filled if _CSV_CELL.fullmatch(text)]
    if not quoted:
        return None
    bare = [text for _, text in filled if not _CSV_CELL.fullmatch(text)]
    if not bare:
        return quoted[0][0] if len(quoted) > 1 else None
    for mark in ",;\t":
        needed = all(mark in text or '""' in text[1:-1] for _, text in quoted)
        if needed and not any(mark in text or '"' in text for text in bare):
            return quoted[0][0]
    return None
