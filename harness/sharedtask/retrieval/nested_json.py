"""Runs and qrels as ranx, BEIR and pytrec_eval hold them: `{topic: {document: number}}`."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

from sharedtask.errors import quote
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.text import normal

# Parsed JSON takes about ten times its size in memory.
MOST_CHARACTERS = 300_000_000
SHAPE = '{"TOPIC": {"DOCUMENT": NUMBER}}'
_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*[{\["])')


class _Pairs(list[tuple[str, Any]]):
    """An object's members in order, with any that repeat."""


def is_json(start: str) -> bool:
    return bool(_START.match(start))


def _whole(blocks: Iterable[tuple[int, str]]) -> str:
    texts, size = [], 0
    for _, text in blocks:
        texts.append(text)
        size += len(text)
        if size > MOST_CHARACTERS:
            raise UnreadableError("a JSON file is at most 300 MB. Write a larger one in TREC's columns.")
    return "".join(texts)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_Pairs, parse_int=float)
    except json.JSONDecodeError as error:
        raise UnreadableError(
            f"this is not one JSON object like {SHAPE}: {error.msg}.", error.lineno
        ) from None
    except RecursionError:
        raise UnreadableError(f"the JSON is nested too deeply. Write it like {SHAPE}.") from None


def read_nested(
    blocks: Iterable[tuple[int, str]], what: str, problems: Problems
) -> Iterator[tuple[str, list[str], list[float]]]:
    """Each topic with its documents and their numbers. `what` names the numbers in a message."""
    topics = _parsed(_whole(blocks))
    if not isinstance(topics, _Pairs) or not all(isinstance(found, _Pairs) for _, found in topics):
        raise UnreadableError(f"the JSON has another shape than {SHAPE}.")
    for topic, found in topics:
        documents, numbers = [], []
        for document, value in found:
            if not (topic and document and topic.isprintable() and document.isprintable()):
                fault = "has an id that is empty or not printable"
            elif not isinstance(value, float) or not math.isfinite(value):
                fault = f"has the {what} {quote(json.dumps(value))}, which is not a finite number"
            else:
                documents.append(normal(document))
                numbers.append(value)
                continue
            problems.error(f"topic {quote(topic)}, document {quote(document)}, {fault}.", cause=what)
        if documents:
            yield normal(topic), documents, numbers
