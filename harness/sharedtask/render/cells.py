"""Numbers as cells."""

import math
from collections.abc import Sequence
from dataclasses import replace

from sharedtask.analysis.model import Comparison, Overall, Row, Table
from sharedtask.model.records import Measure
from sharedtask.render.layout import Cell
from sharedtask.stats.formulas import SUM

MISSING = Cell("–")
BETTER, WORSE = "↑", "↓"
# A figure below this is what rounding left of 0.
ROUNDING = 1e-12


def figure(value: float, signed: bool = False) -> str:
    """With four decimals, unless those would show a result as 0."""
    form = ".1e" if ROUNDING < abs(value) < 0.00005 else ".4f"
    return format(value + 0.0 if abs(value) > ROUNDING else 0.0, f"+{form}" if signed else form)


def score_text(value: float, measure: Measure) -> str:
    """A sum of counts is a whole number. A median of two such sums may not be."""
    if measure.formula == SUM and value % 1 == 0:
        return f"{value:.0f}"
    # An error has the scale of its data, and four decimals may leave it no digits.
    return f"{value:.2e}" if not measure.higher_is_better and ROUNDING < value < 0.001 else figure(value)


def difference(value: float) -> Cell:
    return Cell(figure(value, signed=True), value)


def level(alpha: float) -> str:
    return f"{1 - alpha:.1%}".replace(".0%", "%")


def number(value: float | None, form: str = ".4f") -> Cell:
    return MISSING if value is None else Cell(format(value + 0.0, form), value)


def measured(value: float | None, measure: Measure) -> Cell:
    return MISSING if value is None else Cell(score_text(value, measure), value)


def whole(value: int) -> Cell:
    return Cell(f"{value:,}", value)


def text(value: str | None) -> Cell:
    return Cell(value) if value else MISSING


def size(value: float | None) -> Cell:
    return cost(value, ",.0f" if value is None or value.is_integer() else ",.1f")


def cost(value: float | None, form: str) -> Cell:
    """A figure of which less is better."""
    return replace(number(value, form), low_is_best=True)


def rank(value: int | None) -> Cell:
    return cost(value, ".0f")


def rank_range(ends: tuple[int, int] | None) -> Cell:
    if ends is None:
        return MISSING
    best, worst = ends
    return Cell(
        str(best) if best == worst else f"{best}–{worst}", best + worst / 1e6, low_is_best=True, span=ends
    )


def overall_figure(overall: Overall | None, value: float) -> str:
    return f"{value:.2f}" if overall == "rank" else figure(value)


def letters(group: Sequence[str]) -> Cell:
    separator = "," if any(len(letter) > 1 for letter in group) else ""
    return text(separator.join(group))


def p_value(p: float | None, alpha: float, bold: bool = False) -> Cell:
    if p is None:
        return MISSING
    # Never rounded across alpha, which would make a miss look like a hit, or a hit like a miss.
    rounded = round(p, 3)
    if rounded <= alpha < p:
        rounded = math.ceil(p * 1000) / 1000
    elif p < alpha <= rounded:
        rounded = math.floor(p * 1000) / 1000
    return Cell("<0.001" if p < 0.001 else f"{rounded:.3f}", p, bold=bold, low_is_best=True)


def interval(ends: tuple[float, float] | None) -> Cell:
    return Cell(f"[{figure(ends[0], True)}, {figure(ends[1], True)}]", ends[0]) if ends else MISSING


def marks(row: Row) -> str:
    return "".join(flag.mark for flag in row.flags)


def name(row: Row) -> Cell:
    return Cell(row.name, marks="".join(flag.mark for flag in row.flags if flag.beside_name), row=row)


def of_comparison(table: Table, comparison: Comparison | None) -> dict[str, Cell]:
    alpha = table.method.alpha
    names = ("difference", f"{level(alpha)} interval", "effect size", "W/T/L", "p", "adj. p")
    if not (c := comparison):
        return dict.fromkeys(names, MISSING)
    found = (
        difference(c.difference),
        interval(c.interval),
        number(c.effect_size, "+.2f"),
        MISSING
        if c.wins is None or c.losses is None
        else Cell(f"{c.wins}/{c.ties}/{c.losses}", c.wins - c.losses),
        p_value(c.p, alpha),
        p_value(c.p_adjusted, alpha),
    )
    return dict(zip(names, found, strict=True))


def direction(comparison: Comparison | None, measure: Measure) -> str:
    if not (comparison and comparison.significant and comparison.direction):
        return ""
    return BETTER if (comparison.direction > 0) == measure.higher_is_better else WORSE


def score(table: Table, row: Row, measure: Measure) -> Cell:
    """A run without scores says why, in the place of its first."""
    if measure == table.official and (row.status == "undefined" or not (row.values or row.scores)):
        return Cell(row.outcome if row.outcome and row.status == "failed" else row.status)
    if (mean := row.mean(measure.name)) is None:
        return MISSING
    bold = (
        row.status == "ranked"
        and measure.name in table.best
        and score_text(table.best[measure.name], measure) == score_text(mean, measure)
    )
    arrow = direction(row.comparisons.get(measure.name), measure)
    written = score_text(mean, measure)
    return Cell(written, mean, bold=bold, marks=arrow, low_is_best=not measure.higher_is_better)
