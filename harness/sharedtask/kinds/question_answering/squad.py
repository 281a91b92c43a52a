"""SQuAD's JSON, in which articles hold paragraphs and those hold questions."""

import json

from sharedtask.reading.cells import Table
from sharedtask.reading.json_tables import of_columns
from sharedtask.reading.problems import UnreadableError
from sharedtask.reading.text import decode

COLUMNS = ["id", "title", "context", "question", "answers"]


def squad_table(content: bytes) -> Table | None:
    """A row for each question. None for a file in any other format."""
    if b'"paragraphs"' not in content or b'"qas"' not in content:
        return None
    try:
        whole = json.loads(decode(content))
    except (ValueError, RecursionError):
        return None
    try:
        rows = [
            (asked["id"], article.get("title"), paragraph["context"], asked["question"], asked["answers"])
            for article in (whole["data"] if isinstance(whole, dict) else whole)
            for paragraph in article["paragraphs"]
            for asked in paragraph["qas"]
        ]
    except KeyError as error:
        raise UnreadableError(f"this looks like SQuAD's JSON, and an entry lacks the key {error}.") from None
    except (TypeError, AttributeError):
        raise UnreadableError("this looks like SQuAD's JSON, but is not nested as that is.") from None
    if not rows:
        raise UnreadableError("the file has no items.")
    return of_columns(COLUMNS, list(zip(*rows, strict=True)))
