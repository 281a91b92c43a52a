"""The last line of a QuantumCLEF run file: a list of the annealing problems behind it."""

import re

from sharedtask.errors import quote
from sharedtask.reading.problems import Problems

# The words for a method in the name of a run file.
METHODS = {"SA": "SA", "QA": "QA", "QPU": "QA"}
UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_KNOWN = re.compile(rf"{UUID.pattern}|SA-[0-9]+|E-[0-9]+", re.IGNORECASE)
_ITEM = re.compile(rf"""'([^'"]*)'|"([^'"]*)"|({_KNOWN.pattern})|None|null""", re.IGNORECASE)


def split_problem_ids(text: str, problems: Problems) -> tuple[str, list[str] | None]:
    """The text before the line of ids, and the ids. They are None where there is no such line."""
    body, _, last = text.rstrip().rpartition("\n")
    last = last.strip()
    if not (last.startswith("[") and last.endswith("]")) or _ITEM.sub("", last).strip("[], \t"):
        return text, None
    ids = [found for item in _ITEM.findall(last) if (found := "".join(item).strip())]
    if len(ids) > 1 and all(len(found) == 1 for found in ids):
        # Written as list("SA-19").
        ids = _KNOWN.findall("".join(ids)) or ids
    if odd := next((found for found in ids if not _KNOWN.fullmatch(found)), None):
        message = f"{quote(odd)} does not look like a problem id, such as 'SA-12'. This line is not scored."
        problems.warning(message, text.count("\n", 0, len(text.rstrip())) + 1)
    return body, list(dict.fromkeys(ids))
