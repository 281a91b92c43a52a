"""The jackknife for a scoring program, which is called again without each group of units."""

import math
import os
import statistics
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np

from sharedtask.errors import AnswerRefusedError, ScorerError
from sharedtask.model.pieces import Pieces
from sharedtask.model.records import PENDING, SHUFFLED, Jackknife
from sharedtask.stats.jackknife import Groups

MOST_GROUPS = 40
MOST_AT_ONCE = 4
# What a perfect, a hopeless or a constant answer gets on any units.
PLAIN_SCORES = (0, 0.5, 1, 50, 100)
UNCUT = "the answer's files cannot be cut into the spec's units"
NO_SCORE = "the scorer gives no score when some units are left out"
CONSTANT = "the score stays the same when units are left out, as a running time or a rounded score does"
SCALED_DOWN = "the scorer seems to count the units that are left out, as when it divides by a fixed number"
ROUNDED = "the scorer rounds the score too coarsely"
Values = Mapping[str, float | None]


def _score(pieces: Pieces, units: Sequence[str], shuffled: bool = False) -> Values:
    if not (units and pieces.score):
        return {}
    try:
        return pieces.score(units, shuffled)
    except (ScorerError, AnswerRefusedError):
        return {}


def _is_same(first: float, second: float | None) -> bool:
    return second is not None and math.isclose(first, second, rel_tol=1e-6, abs_tol=1e-9)


def _fault_of(value: float, without: Sequence[float | None]) -> str | None:
    known = [each for each in without if each is not None]
    if len(known) < len(without):
        return NO_SCORE
    if all(_is_same(value, each) for each in known):
        return None if value in PLAIN_SCORES else CONSTANT
    # Rounding that hides the spread between groups would make every difference look certain.
    step = 10.0 ** min(int(Decimal(repr(each)).normalize().as_tuple().exponent) for each in (1.0, *known))
    return ROUNDED if statistics.pstdev(known) < step / 3 else None


def _share_faults(pieces: Pieces, whole: Values, part: Values, units: Sequence[str]) -> dict[str, str]:
    """The measures that the scorer gets wrong on a share, as its score on the other units shows."""
    inside = set(units)
    others = [unit for unit in pieces.answers if unit not in inside]
    rest = _score(pieces, others)
    faults = {}
    for name, value in part.items():
        of_all, of_rest = whole.get(name), rest.get(name)
        if value is None or of_all is None or of_rest is None or _is_same(value, of_all):
            continue
        if value <= 0 and _is_same(value, of_rest):
            # Some scorers answer any part with 0 or -1, in place of an error.
            faults[name] = NO_SCORE
        elif _is_scaled_down(value, of_rest, of_all):
            faults[name] = SCALED_DOWN
    return faults


def _is_scaled_down(part: float, rest: float, whole: float) -> bool:
    """Two parts of a mean add up to about twice the whole, and only those of a count rightly to the whole."""
    is_count = all(float(each).is_integer() for each in (part, rest, whole)) and part + rest == whole
    return min(part, rest) > 0 and math.isclose(part + rest, whole, rel_tol=0.15) and not is_count


def jackknives(
    pieces: Pieces, whole: Values, only: Collection[str] | None, quick: bool
) -> dict[str, Jackknife]:
    """Each measure on `only` these units or on all. With `quick`, the groups are left for later."""
    wanted = None if only is None else set(only)
    units = [unit for unit in pieces.answers if wanted is None or unit in wanted]
    groups = Groups.drawn(units, MOST_GROUPS)
    values = whole if only is None else _score(pieces, units)
    faults = {} if pieces.score else dict.fromkeys(whole, UNCUT)
    if pieces.score and not (quick and only is None):
        shuffled = _score(pieces, units, shuffled=True)
        changed = [
            n for n, value in values.items() if value is not None and not _is_same(value, shuffled.get(n))
        ]
        faults = dict.fromkeys(changed, SHUFFLED)
    if only is not None:
        faults |= _share_faults(pieces, whole, values, units)
        # Cut in the wrong way, the share has no score at all.
        values = {name: value for name, value in values.items() if name not in faults}
    testable = [name for name, value in values.items() if value is not None and name not in faults]

    def without(group: int) -> Values:
        return _score(pieces, [unit for unit, own in zip(units, groups.of_row, strict=True) if own != group])

    left_out: list[Values] = []
    if testable and not quick:
        with ThreadPoolExecutor(min(MOST_AT_ONCE, os.cpu_count() or 1)) as threads:
            left_out = list(threads.map(without, range(groups.count)))
    answers = groups.checksums(np.array([pieces.answers[unit] for unit in units]))
    found = {}
    for name in whole:
        value, fault = values.get(name), faults.get(name)
        rest = [each.get(name) for each in left_out]
        if value is not None and not fault:
            fault = PENDING if quick else _fault_of(value, rest)
        found[name] = Jackknife(
            value=value, without=[] if fault else rest, answers=answers, grouping=groups.key, fault=fault
        )
    return found
