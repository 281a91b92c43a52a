"""Columns are read by their places, so a header that gives them other places stops the reading."""

import re
from collections.abc import Sequence

from sharedtask.errors import quote
from sharedtask.reading.problems import UnreadableError

# As `plain_name` gives them.
NAMES = {
    "TOPIC": {"topic", "topicid", "qid", "query", "queryid"},
    "DOCUMENT": {"document", "documentid", "doc", "docid", "docno", "corpusid", "pid"},
    "LABEL": {"label", "relevance", "rel", "score"},
    "RANK": {"rank"},
    "SCORE": {"score"},
}
_KNOWN = set().union(*NAMES.values())


def plain_name(name: str) -> str:
    """A column's name without its case, spaces, quotes, '_' and '-'."""
    return re.sub(r'[\s"_-]', "", name).casefold()


def check_header(words: Sequence[str], columns: Sequence[str], rows: Sequence[str], line: int) -> None:
    """`words` are a heading's, and `rows` are the first ones below it, with spaces between their cells."""
    names = [plain_name(word) for word in words]
    is_title = sum(name in _KNOWN for name in names) <= len(names) / 2
    if is_title or NAMES["TOPIC"].isdisjoint(names) or NAMES["DOCUMENT"].isdisjoint(names):
        return
    if len(names) == len(columns) - 1:
        # The column without a name is either TREC's unused one, or the row numbers that R and pandas add.
        unused = all(row.split()[1:2] in (["0"], ["Q0"], []) for row in rows)
        names.insert(1 if unused else 0, "")
    if len(names) != len(columns):
        return
    for name, column in zip(names, columns, strict=True):
        fitting = NAMES.get(column)
        if fitting and name not in fitting and (name in _KNOWN or not fitting.isdisjoint(names)):
            raise UnreadableError(
                f"the header {quote(' '.join(words).strip())} has other columns, or another order, than "
                f"{' '.join(columns)}. Put the columns in that order, and leave out row numbers.",
                line,
            )
