"""An item's labels as people write them: one, several with a separator, a list, or a column for each."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from sharedtask.errors import quote, some
from sharedtask.kinds.items import Merged
from sharedtask.kinds.labels import Labels, plain_label
from sharedtask.reading.cells import Table, as_cell
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.text import number

FLAGS = {"0": False, "1": True, "false": False, "true": True}
# As Python, NumPy and R print a list, a tuple or a set.
_BRACKETED = re.compile(r"\[(.*)\]|\((.*)\)|\{(.*)\}|(?:set|character)\(0?\)", re.DOTALL)
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")


def _listed(cell: str, several: bool) -> list[str] | None:
    """The labels of a cell that is a list. Where an item has one label, `[MASK]` and `[0, 5]` are labels."""
    found = _BRACKETED.fullmatch(cell)
    if not found:
        return None
    inner = "".join(filter(None, found.groups())).strip()
    quoted = inner.startswith(("'", '"', "np.str_("))
    if not quoted and (not several or (cell[0] == "(" and inner and "," not in inner)):
        return None
    with suppress(ValueError, RecursionError):
        if isinstance(parts := json.loads(cell, parse_int=str, parse_float=str), list):
            return [as_cell(part) for part in parts]
    if quoted:
        return [single or double for single, double in _QUOTED.findall(inner)]
    return inner.split() if all(number(word) is not None for word in inner.split()) else inner.split(",")


def written_labels(cell: str, separator: str | None) -> list[str]:
    """The labels in a cell, or `ValueError`. `separator` is None where an item has one label."""
    parts = _listed(cell, separator is not None)
    if parts is None:
        parts = cell.split(separator) if separator else [cell]
    written = [part.strip() for part in parts if part.strip()]
    if separator is None and not written:
        raise ValueError("the row has no label. Give every item one.")
    distinct = {plain_label(part).casefold() for part in written}
    # `[0, 1, 0]` and `[1, 0, 0]` would both be read as the labels 0 and 1.
    if len(distinct) < len(written) and distinct <= FLAGS.keys():
        raise ValueError(
            "the row seems to have a yes or no for every label. List only the labels that the item has, "
            "or give each label a column with its name."
        )
    return written


def _flag(cell: str) -> bool | None:
    return FLAGS.get(plain_label(cell).casefold())


def _holds_flags(column: Sequence[str]) -> bool:
    """Most cells, so that one mistake is reported and does not cost the label."""
    flags = {cell: _flag(cell) is not None for cell in set(column) - {""}}
    return 2 * sum(flags[cell] for cell in column if cell) > len(column) - column.count("")


def merged_flags(
    table: Table, free: Sequence[int], known: Labels | None, problems: Problems
) -> Merged | None:
    """A column of 0 and 1 for each label. An answer's must be those of the `known` labels."""
    places = [place for place in free if _holds_flags(table.columns[place])]
    if known and table.names and any(known.find(table.names[place]) for place in places):
        places = [place for place in free if place in places or known.find(table.names[place])]
    elif len(places) < 2:
        return None
    if not table.names:
        raise UnreadableError("there is a column of 0 and 1 for each label. Add a header with their names.")
    names = [table.names[place] for place in places]
    if known and (lacking := sorted(set(known.known) - set(map(known.find, names)))):
        problems.error(f"the header lacks a column for these labels: {some(lacking, 12)}.")
    rows = list(zip(*(table.columns[place] for place in places), strict=True))
    cells, faults = {}, {}
    for row in set(rows):
        cells[row] = json.dumps([name for name, cell in zip(names, row, strict=True) if _flag(cell)])
        faults[row] = [(name, cell) for name, cell in zip(names, row, strict=True) if _flag(cell) is None]
    for line, row in zip(table.lines, rows, strict=True):
        for name, cell in faults[row]:
            problems.error(f"column {quote(name)} has {quote(cell)}. Write 0 or 1.", line, "flag")
    return Merged(places, [cells[row] for row in rows])
