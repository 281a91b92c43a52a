"""Two runs' scores as one comparison, and comparisons as a family."""

from collections.abc import Mapping, Sequence
from statistics import fmean, stdev

import numpy as np

from sharedtask.analysis.model import Comparison, Spread, Table
from sharedtask.model.records import Measure
from sharedtask.stats.corrections import adjust
from sharedtask.stats.paired import differences, effect_size
from sharedtask.stats.randomised import Values


def paired(first: Mapping[str, float], second: Mapping[str, float]) -> Values:
    units = [unit for unit in first if unit in second]
    return differences(np.array([first[unit] for unit in units]), np.array([second[unit] for unit in units]))


def gains(found: Values, measure: Measure) -> Values:
    return found if measure.higher_is_better else -found


def described(measure: Measure, found: Values) -> Comparison:
    """What the differences of a mean show without a test."""
    better = gains(found, measure)
    return Comparison(
        difference=float(found.mean()),
        effect_size=effect_size(found) if measure.tested else None,
        wins=int((better > 0).sum()),
        ties=int((better == 0).sum()),
        losses=int((better < 0).sum()),
    )


def compare(table: Table, measure: Measure, found: Values, test: bool = True) -> Comparison | None:
    """For differences that are not between two ranked rows, such as those of means over seeds."""
    if not len(found):
        return None
    comparison = described(measure, found)
    comparison.direction = table.method.direction(found)
    if test and measure.tested:
        comparison.interval = table.method.interval(found)
        comparison.p = table.method.p_value(found)
    return comparison


def correct_margins(table: Table, family: Sequence[Comparison]) -> None:
    margins = adjust([member.non_inferiority_p for member in family], table.scoring.table.correction)
    for member, p in zip(family, margins, strict=True):
        member.non_inferiority_p_adjusted = p


def correct(table: Table, family: Sequence[Comparison]) -> None:
    settings = table.scoring.table
    for member, p in zip(family, adjust([member.p for member in family], settings.correction), strict=True):
        member.p_adjusted = p
        member.significant = p is not None and p < settings.alpha
    correct_margins(table, family)


def spread(values: Sequence[float | None]) -> Spread | None:
    known = [value for value in values if value is not None]
    if not known:
        return None
    sd = stdev(known) if len(known) > 1 else None
    return Spread(count=len(known), mean=fmean(known), sd=sd, lowest=min(known), highest=max(known))
