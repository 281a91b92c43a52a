"""LightGBM's .query files, which give each query's number of rows in place of a qid on every row."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

from sharedtask.errors import quote
from sharedtask.reading.problems import UnreadableError
from sharedtask.reading.text import file_lines, reading, whole_number


def _query_of_each_row(path: Path) -> Iterator[str]:
    sizes = []
    with reading(path) as problems:
        for line, content in file_lines(path):
            size = whole_number(content)
            if size is None or size < 1:
                problems.error(f"{quote(content)} is not a number of rows.", line, "size")
            sizes.append(size or 0)
    # Named after the file, so that two parts never seem to share a query.
    part = "-".join(path.stem.replace(":", "-").split())[:100]
    rows = (itertools.repeat(f"{part}-{number}", size) for number, size in enumerate(sizes, 1))
    return itertools.chain.from_iterable(rows)


def with_queries(blocks: Iterable[tuple[int, str]], groups: Path) -> Iterator[tuple[int, str]]:
    """The text with a qid on every row. Text whose rows name their queries stays as it is."""
    blocks = iter(blocks)
    first = next(blocks, (1, ""))
    blocks = itertools.chain([first], blocks)
    if "qid:" in first[1].lower():
        yield from blocks
        return
    queries = _query_of_each_row(groups)
    for first_line, text in blocks:
        lines = text.split("\n")
        for place, content in enumerate(lines):
            if content.strip():
                query = next(queries, None)
                if query is None:
                    message = f"there are more rows than the groups in {groups.name} add up to."
                    raise UnreadableError(message, first_line + place)
                label, *features = content.split(None, 1)
                lines[place] = " ".join([label, f"qid:{query}", *features])
        yield first_line, "\n".join(lines)
    if next(queries, None):
        raise UnreadableError(f"there are fewer rows than the groups in {groups.name} add up to.")
