"""The organiser's list of the units that a table is to cover."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from sharedtask.errors import quote, some
from sharedtask.reading.problems import UnreadableError
from sharedtask.reading.text import file_lines, reading, whole_number

HEADING = re.compile(r"(?i)(unit|topic|query|item|sentence|segment|user|fold)s?([ _-]?id)?|q?ids?")


def _cells(text: str) -> list[str]:
    return [cell.strip(' "') for cell in re.split(r"[,;\t]", text)]


def _written_ids(lines: list[tuple[int, str]], known: Collection[str]) -> Iterator[tuple[int, str]]:
    """Below a heading, one column holds the ids. Without one, every word is an id."""
    for place, (_, heading) in enumerate(lines):
        columns = [
            n for n, cell in enumerate(_cells(heading)) if HEADING.fullmatch(cell) and cell not in known
        ]
        if len(columns) > 1:
            raise UnreadableError(
                "more than one column could hold the ids. Keep only that one.", lines[place][0]
            )
        if columns:
            cells = ((line, _cells(text)[columns[0] :]) for line, text in lines[place + 1 :])
            yield from ((line, rest[0]) for line, rest in cells if rest and rest[0])
            return
    for line, text in lines:
        words = [text] if text in known else re.findall(r'[^\s,;"]+', text)
        yield from ((line, word) for word in words)


def read_units(path: Path, known: Collection[str]) -> set[str]:
    by_spelling = {unit.casefold(): unit for unit in known} | {unit: unit for unit in known}
    examples = some(sorted(known)[:3])
    units: set[str] = set()
    with reading(path) as problems:
        lines = [(line, text) for line, text in file_lines(path) if text.split()[0] != "#"]
        for line, word in _written_ids(lines, known):
            spellings = (word, word.casefold(), str(whole_number(word)))
            if unit := next(filter(None, map(by_spelling.get, spellings)), None):
                units.add(unit)
            else:
                problems.error(
                    f"no run is scored on {quote(word)}. The ids look like {examples}.", line, "id"
                )
        if not (units or problems.failed):
            problems.error("the file names no unit. Write one id on each line.")
    return units
