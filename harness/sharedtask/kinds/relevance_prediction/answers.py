"""A line of 0s and 1s for each test query."""

import re

from sharedtask.errors import count, quote
from sharedtask.model.kind import Answer
from sharedtask.reading.problems import Problems
from sharedtask.reading.text import numbered_lines, whole_number

Predictions = tuple[str, ...]
_JOINED = re.compile(r"[01]+")
_SEPARATOR = re.compile(r"\s*[,;|]\s*|\s+")
_WORDS = {"0": "0", "1": "1", "false": "0", "true": "1"}


def _digits(content: str) -> list[str]:
    if _JOINED.fullmatch(content):
        return list(content)
    words = _SEPARATOR.split(content.strip("[],; \t").lower())
    return [_WORDS.get(word) or str(whole_number(word)) for word in words]


def parse_predictions(text: str, queries: int, k: int, problems: Problems) -> Answer[Predictions]:
    rows = []
    for line, content in numbered_lines(text):
        digits = _digits(content)
        if not set(digits) <= {"0", "1"}:
            message = (
                f"{quote(content)} is not a row of 0s and 1s. "
                "Write decisions, with no header, ids or probabilities."
            )
            problems.error(message, line, "value")
        elif len(digits) != k:
            problems.error(
                f"the row has {count(len(digits), 'value')}. Write one for each of the {k} positions.",
                line,
                "width",
            )
        rows.append("".join(digits))
    if len(rows) != queries:
        problems.error(
            f"the file has {count(len(rows), 'row')}, and this case has {queries:,} test queries. "
            "Write one row for each, in the order of test-scores.npy."
        )
    return Answer(tuple(rows), canonical=" ".join(rows))
