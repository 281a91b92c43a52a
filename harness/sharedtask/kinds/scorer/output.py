"""What a scoring program wrote: its scores, and perhaps its scores by unit."""

import json
import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

from sharedtask.errors import ScorerError, quote, some
from sharedtask.model.kind import Reported
from sharedtask.model.records import UnitScores
from sharedtask.reading.problems import UnreadableError
from sharedtask.reading.text import decode, number, numbered_lines

BY_UNIT = "scores_by_unit.json"
REFUSAL = "invalid.txt"
LONGEST_REFUSAL = 2000
LARGEST_PAGE = 20_000_000
Computation = Literal["avg", "sum", "min", "max"]
COMPUTATIONS: dict[Computation, Callable[[list[float]], float]] = {
    "avg": fmean,
    "sum": math.fsum,
    "min": min,
    "max": max,
}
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


@dataclass(frozen=True)
class Wanted:
    """What to read of a scorer's output."""

    measures: Sequence[str]
    computed: Mapping[str, Mapping[Computation, Sequence[str]]]
    optional: Collection[str]
    page: str

    def value(self, name: str, written: Mapping[str, Any]) -> float | None:
        if name not in self.computed:
            if name not in written and name not in self.optional:
                raise UnreadableError(f"The scorer did not report {name}. It reported: {some(written, 30)}.")
            return _value(written.get(name), f"score {name}")
        ((computation, parts),) = self.computed[name].items()
        present = [
            part for part in parts if part in written or part in self.computed or part not in self.optional
        ]
        values = [self.value(part, written) for part in present]
        known = [value for value in values if value is not None]
        return COMPUTATIONS[computation](known) if known and len(known) == len(values) else None


def read_refusal(output: Path) -> str | None:
    """The scorer's own words for the team."""
    path = output / REFUSAL
    if path.is_symlink() or not path.is_file():
        return None
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return " ".join(file.read(LONGEST_REFUSAL).split()) or "the task's scorer refuses this answer."


def _page(path: Path) -> str:
    if path.is_symlink() or not path.is_file() or path.stat().st_size > LARGEST_PAGE:
        return ""
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _reported(output: Path, wanted: Wanted, log: str) -> Reported:
    written, measures = _written_scores(output), wanted.measures
    scores = {name: wanted.value(name, written) for name in measures}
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
        elif _is_mean(str(scores[name] if name in wanted.computed else written.get(name)), values):
            by_unit[name] = values
        else:
            reasons[name] = "the scorer's score is not the mean of its scores by unit"
    page = _page(output / wanted.page)
    return Reported(scores=scores, by_unit=by_unit, without_units=reasons, log=log, page=page)


def read_output(wanted: Wanted, output: Path, log: str) -> Reported:
    try:
        return _reported(output, wanted, log)
    except (UnreadableError, OSError) as error:
        raise ScorerError(f"{log}{error}\n") from None
