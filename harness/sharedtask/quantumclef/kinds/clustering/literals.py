"""A list of objects as JSON or as Python prints it, read without evaluating anything."""

import json
import re
from typing import Any

from sharedtask.errors import quote
from sharedtask.reading.problems import UnreadableError

_PYTHON = re.compile(
    r"""(?P<json>"(?:[^"\\\n]|\\.)*+")"""
    r"""|(?:np\.str_\()?'(?P<text>(?:[^'\\\n]|\\.)*+)'(?:\)(?=\s*[],]))?"""
    r"|np\.(?:float|int)[0-9]{2}\((?P<number>[^()\n]{1,40})\)"
    r"|\b(?P<word>nan|inf)\b"
)
_WORDS = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
_GAP = re.compile(r"\s*,?\s*")
_ADVICE = (
    'Write a JSON list like [{"centroid": [0.1, -0.2], "docs": ["11_0"]}, ...], with plain lists inside.'
)


class Whole(str):
    """A whole number as it was written, since it may be an id."""


def _as_json(found: re.Match[str]) -> str:
    if found["text"] is not None:
        return json.dumps(re.sub(r"\\(['\\])", r"\1", found["text"]), ensure_ascii=False)
    plain = found["number"] or found["word"]
    return _WORDS.get(plain, plain) if plain else found["json"]


def _distinct_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = {key.casefold(): value for key, value in pairs}
    if len(found) < len(pairs):
        raise ValueError("a key occurs twice")
    return found


def read_objects(text: str, most: int) -> tuple[list[tuple[int, dict[str, Any]]], str]:
    """The objects with their lines, in a list or one after another, and the rest, at its own lines."""
    text = _PYTHON.sub(_as_json, text)
    decoder = json.JSONDecoder(parse_int=Whole, object_pairs_hook=_distinct_keys)
    objects, line, counted = [], 1, 0

    def skip(place: int) -> int:
        nonlocal line, counted
        gap = _GAP.match(text, place)
        end = gap.end() if gap else place
        line, counted = line + text.count("\n", counted, end), end
        return end

    place = skip(0)
    if listed := text.startswith("[", place):
        place = skip(place + 1)
    while text.startswith("{", place):
        try:
            found, end = decoder.raw_decode(text, place)
        except json.JSONDecodeError as error:
            raise UnreadableError(
                f"the list breaks off at {quote(text[error.pos :][:20])}. {_ADVICE}", error.lineno
            ) from None
        except (ValueError, RecursionError):
            raise UnreadableError(
                f"a cluster repeats a key, or is nested too deeply. {_ADVICE}", line
            ) from None
        objects.append((line, found))
        if len(objects) > most:
            raise UnreadableError(
                f"the file has more than {most:,} clusters. Check that it is for this task.", line
            )
        place = skip(end)
    if not objects or (listed and not text.startswith("]", place)):
        found = quote(text[place:][:60].partition("\n")[0]) if place < len(text) else "the end of the file"
        raise UnreadableError(
            f"a cluster should come here, and there is {found}. Send the run itself. {_ADVICE}", line
        )
    return objects, "\n" * (line - 1) + text[place + listed :]
