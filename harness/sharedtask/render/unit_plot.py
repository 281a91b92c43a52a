"""A run's units beside those of all runs. A report has one for each run, so it is a template: matplotlib
would take minutes for a large campaign."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.ticker import MaxNLocator

from sharedtask.analysis.model import Table
from sharedtask.analysis.summaries import UnitResult
from sharedtask.errors import count

MOST_UNITS = 60
LONGEST_LABEL = 10
LEFT, RIGHT, TOP, BOTTOM = 62, 630, 34, 250


@dataclass(frozen=True)
class Column:
    """One unit, in the picture's coordinates."""

    label: str
    x: float
    score: float
    best: float
    median: float
    worst: float


@dataclass(frozen=True)
class UnitPlot:
    title: str
    caption: str
    measure: str
    axis: str
    ticks: dict[str, float]
    columns: Sequence[Column]
    width: float
    """Of one unit's bar."""


def unit_plot(table: Table, run: str, results: Sequence[UnitResult]) -> UnitPlot:
    shown, (unit, units) = results[:MOST_UNITS], table.scoring.unit
    values = [value for each in shown for value in (each.score, each.others.best, each.others.worst)]
    locator = MaxNLocator(5, steps=[1, 2, 5, 10])
    ticks = [float(tick) for tick in locator.tick_values(*locator.nonsingular(min(values), max(values)))]
    step = (RIGHT - LEFT) / len(shown)

    def height(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (value - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    columns = [
        Column(
            label=each.unit if len(each.unit) <= LONGEST_LABEL else f"…{each.unit[1 - LONGEST_LABEL :]}",
            x=round(LEFT + step * (place + 0.5), 1),
            score=height(each.score),
            best=height(each.others.best),
            median=height(each.others.median),
            worst=height(each.others.worst),
        )
        for place, each in enumerate(shown)
    ]
    which = f"each {unit}" if len(shown) == len(results) else f"its worst {len(shown)} {units}"
    measure = table.all_runs.unit_measure.name
    return UnitPlot(
        title=f"{run}: {table.title}"[:100],
        caption=f"{measure} of this run on {which}, beside the best, the median and the worst of "
        f"{count(table.all_runs.count, 'ranked run')}.",
        measure=measure,
        axis=f"{units}, this run's largest loss first",
        ticks={f"{round(tick, 10) + 0.0:g}": height(tick) for tick in ticks},
        columns=columns,
        width=round(min(step * 0.7, 24), 1),
    )
