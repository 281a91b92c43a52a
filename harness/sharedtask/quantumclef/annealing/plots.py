"""Scores against annealing time, and runs against their twins."""

import math

from sharedtask.analysis.model import Table
from sharedtask.quantumclef.annealing.rows import CLOCKS, annealed_row, time_of, type_of
from sharedtask.quantumclef.annealing.twins import twins_of
from sharedtask.render import cells
from sharedtask.render.canvas import (
    Drawing,
    add_legend,
    best_points,
    label_points,
    new_figure,
    reference_line,
    row_label,
    series_style,
)

TYPE_STYLES = {"S": 0, "SA": 0, "Q": 1, "QA": 1, "E": 2, "H": 3}
FILLS = {"declared": "none", "elapsed": "left"}
MOST_TWINS = 40
TYPE_NAMES = {"S": "S: simulated", "Q": "Q: QPU", "H": "H: hybrid", "E": "E: emulated, not a QPU"}


def by_time(table: Table) -> Drawing:
    found = [(row, time_of(row), row.mean(table.official.name)) for row in table.ranked]
    points, limit = best_points([(row, time, mean) for row, time, mean in found if time and mean is not None])
    if not points:
        return None
    figure, axes = new_figure(table.title)
    groups: dict[tuple[str, str], list[tuple[float, float]]] = {}
    for row, time, mean in points:
        groups.setdefault((type_of(row) or "", annealed_row(row).clock or ""), []).append((time, mean))
    for (kind, clock), group in sorted(groups.items()):
        label = f"{TYPE_NAMES.get(kind, kind)} ({CLOCKS[clock]})"
        style = series_style(TYPE_STYLES.get(kind, 4))
        axes.plot(
            *zip(*group, strict=True),
            **style,
            linestyle="",
            fillstyle=FILLS.get(clock, "full"),
            label=label,
        )
    reference_line(table, axes.axhline)
    times = [x for _, x, _ in points]
    axes.set(xscale="log", xlabel="annealing time (s, log scale)", ylabel=table.official.name)
    axes.set_xlim(
        10 ** math.floor(math.log10(min(times) / 1.2)), 10 ** math.ceil(math.log10(max(times) * 1.2))
    )
    # The default labels are mathtext, which is off so that no name is ever parsed.
    axes.xaxis.set_major_formatter(lambda time_us, _: f"{time_us / 1e6:g}")
    axes.xaxis.set_minor_formatter("")
    axes.margins(y=0.1)
    add_legend(figure, axes, columns=2)
    label_points(axes, points)
    return figure, f"{table.official.name} against annealing time, by type of annealer and clock.{limit}"


def twins(table: Table) -> Drawing:
    compared = [(twin, twin.comparison) for twin in twins_of(table) if twin.comparison]
    twins = compared[:MOST_TWINS]
    if not twins:
        return None
    figure, axes = new_figure(table.title, 1.5 + 0.3 * len(twins))
    for place, (twin, comparison) in enumerate(twins):
        if comparison.interval:
            axes.plot(comparison.interval, [place, place], color="#555555", linewidth=1.2)
        axes.plot(
            comparison.difference, place, **series_style(TYPE_STYLES.get(type_of(twin.quantum) or "", 4))
        )
    axes.axvline(0, color="#555555", linestyle="--", linewidth=0.9)
    labels = [
        f"{row_label(twin.quantum)} ({'emulated' if type_of(twin.quantum) == 'E' else type_of(twin.quantum)})"
        for twin, _ in twins
    ]
    axes.set_yticks(range(len(twins)), labels)
    axes.set_ylim(len(twins) - 0.4, -0.6)
    axes.set_xlabel(f"{table.official.name} minus that of the SA twin")
    which = "Each run" if twins == compared else f"Each of the best {len(twins)} runs"
    caption = f"{which} against its simulated twin"
    if any(comparison.interval for _, comparison in twins):
        caption += f", with {cells.level(table.method.alpha)} intervals"
    return figure, f"{caption}."
