"""A cell that holds one text or several, such as a question's accepted answers."""

import ast
import json
import re
from collections.abc import Sequence
from typing import Any

from sharedtask.reading.cells import Table, as_cell

LONGEST_PYTHON_VALUE = 100_000
_LIST = re.compile(r"""\[\s*(?:['"{].*)?\]|\{\s*['"].*\}""", re.DOTALL)
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_ARRAY = re.compile(r"array\((\[.*?\])(?:,\s*dtype=\w+)?\)", re.DOTALL)


def _parsed(cell: str) -> Any:
    """JSON, or a list as Python and NumPy print it."""
    try:
        return json.loads(cell, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        if len(cell) > LONGEST_PYTHON_VALUE:
            return None
    # NumPy leaves out the commas, and Python would join the texts.
    plain = _QUOTED.sub(lambda text: f"{text[0]}\0", _ARRAY.sub(r"\1", cell))
    try:
        return ast.literal_eval(re.sub(r"""\0\s*(?=['"])""", ",", plain).replace("\0", ""))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict):
        if "text" not in value:
            raise ValueError("the cell is an object with no key 'text'. Write a text, or a list of texts.")
        return _texts(value["text"])
    return [text for each in value for text in _texts(each)] if isinstance(value, list) else [as_cell(value)]


def listed_texts(cell: str) -> tuple[str, ...]:
    """Those that are not empty. A text may also stand under the key `text`, as in SQuAD."""
    value = _parsed(cell) if _LIST.fullmatch(cell) else None
    return tuple(dict.fromkeys(filter(None, [cell] if value is None else _texts(value))))


def merged_texts(table: Table, places: Sequence[int]) -> list[str]:
    """Several columns of texts as one column of lists."""
    return list(map(json.dumps, zip(*(table.columns[place] for place in places), strict=True)))
