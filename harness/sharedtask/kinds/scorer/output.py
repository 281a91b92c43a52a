"""What a scoring program wrote: its scores, and perhaps its scores by unit."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from sharedtask.errors import ScorerError, quote, some
from sharedtask.model.kind import Reported
from sharedtask.model.records import UnitScores
from sharedtask.reading.problems import UnreadableError
from sharedtask.reading.text import decode, number, numbered_lines

BY_UNIT = "scores_by_unit.json"
MOST_BYTES = 200_000_000
UNDEFINED = ("nan", ".nan", "null", "none")
COARSEST_ROUNDING = 0.005
# Only after a value, since a name may hold a '#' too.
_COMMENT = re.compile(r"(:\s*[^\s:]+)\s+#.*")


def _text(path: Path) -> str | None:
    # The answer may have taken the scorer over, so its output is no more trusted than the answer.
    if path.is_symlink() or (path.exists() and (not path.is_file() or path.stat().st_size > MOST_BYTES)):
        raise UnreadableError(f"{path.name} must be a plain file of at most {MOST_BYTES:,} bytes.")
    return decode(path.read_bytes()) if path.exists() else None


def _object(text: str, name: str) -> dict[str, Any]:
    """Numbers stay as they were written, since their digits say how they were rounded."""
    try:
        found = json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
    except (ValueError, RecursionError) as error:
        raise UnreadableError(f"{name} is not valid JSON: {error}.") from None
    if not isinstance(found, dict):
        raise UnreadableError(f"{name} must hold one object, with a key for each measure.")
    return found


def _written_scores(output: Path) -> dict[str, Any]:
    if (text := _text(output / "scores.json")) is not None:
        return _object(text, "scores.json")
    if (text := _text(output / "scores.txt")) is None:
        raise UnreadableError("The scorer wrote neither scores.json nor scores.txt in its output folder.")
    # Codabench reads this file as YAML, of which JSON is a part.
    if text.lstrip().startswith("{"):
        return _object(text, "scores.txt")
    lines = (_COMMENT.sub(r"\1", content).rpartition(":") for _, content in numbered_lines(text))
    return {name.strip(" \t'\""): value.strip(" \t'\"") for name, colon, value in lines if colon}


def _value(written: object, what: str) -> float | None:
    if isinstance(written, bool):
        return float(written)
    if str(written).lower() in UNDEFINED:
        return None
    if (value := number(str(written).strip())) is None:
        raise UnreadableError(f"The scorer's {what} is {quote(written)}, which is not a finite number.")
    return value


def _is_mean(written: str, values: Mapping[str, float | None]) -> bool:
    """As far as the score's own digits can tell."""
    defined, score = [value for value in values.values() if value is not None], number(written.strip())
    if not defined or score is None:
        return False
    decimals = re.search(r"\.(\d*)\s*$", written)
    rounding = min(COARSEST_ROUNDING, 0.5 * 10.0 ** -len(decimals[1])) if decimals else 0
    return math.isclose(fmean(defined), score, rel_tol=1e-6, abs_tol=rounding + 1e-12)


def _reported(output: Path, measures: Sequence[str], log: str) -> Reported:
    written = _written_scores(output)
    if lacking := [name for name in measures if name not in written]:
        raise UnreadableError(f"The scorer did not report {some(lacking)}. It reported: {some(written, 30)}.")
    scores = {name: _value(written[name], f"score {name}") for name in measures}
    written_units = _object(_text(output / BY_UNIT) or "{}", BY_UNIT)
    by_unit: UnitScores = {}
    reasons = {}
    for name in measures:
        units = written_units.get(name, {})
        if not isinstance(units, dict):
            raise UnreadableError(f"In {BY_UNIT}, {quote(name)} must be an object with a key for each unit.")
        values = {unit: _value(value, f"{name} of the unit {quote(unit)}") for unit, value in units.items()}
        if not values:
            reasons[name] = "the scorer wrote no scores by unit"
        elif _is_mean(str(written[name]), values):
            by_unit[name] = values
        else:
            reasons[name] = "the scorer's score is not the mean of its scores by unit"
    return Reported(scores=scores, by_unit=by_unit, without_units=reasons, log=log)


def read_output(output: Path, measures: Sequence[str], log: str) -> Reported:
    try:
        return _reported(output, measures, log)
    except (UnreadableError, OSError) as error:
        raise ScorerError(f"{log}{error}\n") from None
