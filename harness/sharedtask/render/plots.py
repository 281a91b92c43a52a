"""What each plot shows."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from sharedtask.analysis.combined import JoinedRow, joined_rows
from sharedtask.analysis.model import Row, Table
from sharedtask.analysis.series import by_size, by_step
from sharedtask.errors import count
from sharedtask.model.records import Plot
from sharedtask.render import cells
from sharedtask.render.canvas import (
    LINES,
    WIDTH,
    Drawing,
    Picture,
    Point,
    add_legend,
    best_points,
    label_points,
    legend_columns,
    new_figure,
    reference_line,
    row_label,
    saved,
    series_style,
    short_name,
)
from sharedtask.render.hooks import hooks_of

MOST_CURVES = 10
MOST_SCORES = 40


def _scored(table: Table) -> list[tuple[Row, float]]:
    return [(row, mean) for row in table.ranked if (mean := row.mean(table.official.name)) is not None]


def _mark_origins(axes: Axes, points: Sequence[Point]) -> None:
    for number, (label, baselines) in enumerate((("baselines", True), ("submissions", False))):
        group = [(x, y) for row, x, y in points if row.run and (row.run.origin == "baseline") == baselines]
        if group:
            axes.plot(*zip(*group, strict=True), **series_style(number), linestyle="", label=label)


def _scores(table: Table) -> Drawing:
    everyone = _scored(table)
    if not everyone or table.view.team:
        return None
    scored, name = everyone[:MOST_SCORES], table.official.name
    figure, axes = new_figure(table.title, 1.7 + 0.22 * len(scored))
    for place, (row, _) in enumerate(scored):
        if row.interval:
            axes.plot(row.interval, [place, place], color="#555555", linewidth=1.2)
    _mark_origins(axes, [(row, mean, place) for place, (row, mean) in enumerate(scored)])
    reference_line(table, axes.axvline)
    axes.set_yticks(range(len(scored)), [f"{row.rank}. {row_label(row)}" for row, _ in scored])
    axes.set_ylim(len(scored) - 0.4, -0.6)
    axes.set_xlabel(name if table.official.higher_is_better else f"{name} (lower is better)")
    add_legend(figure, axes)
    which = "each run" if scored == everyone else f"the best {len(scored)} of {len(everyone):,} runs"
    if not any(row.interval for row, _ in scored):
        return figure, f"{name} of {which}."
    bootstrapped = table.is_bootstrapped(table.official)
    return figure, (
        f"{name} of {which}, over {count(table.units, *table.scoring.unit)}, with "
        f"{cells.level(table.method.alpha)} {'bootstrap intervals' if bootstrapped else 'intervals'}. "
        "The tests are paired, so runs whose intervals overlap can still differ."
    )


def _by_size(table: Table) -> Drawing:
    points, limit = best_points(
        [(row, row.size, mean) for row, mean in _scored(table) if row.size is not None]
    )
    if not table.scoring.size_label or len({size for _, size, _ in points}) < 2:
        return None
    figure, axes = new_figure(table.title)
    name = table.official.name
    if band := by_size(table, "chance").items():
        sizes, means, sds = np.array([(size, found.mean, found.sd or 0) for size, found in band]).T
        axes.fill_between(sizes, means - sds, means + sds, color="#d9d9d9", linewidth=0)
        axes.errorbar(sizes, means, sds, color="#888888", linestyle=":", capsize=2, label="random, mean ± sd")
    if curve := by_size(table, "matched").items():
        label = next(row.run.submission for row in table.auxiliary if row.status == "matched" and row.run)
        axes.plot(
            [size for size, _ in curve],
            [found.mean for _, found in curve],
            color="#000000",
            marker="x",
            linewidth=1,
            label=f" {label} at each size",
        )
    reference_line(table, axes.axhline)
    _mark_origins(axes, points)
    axes.set(xlabel=table.scoring.size_label, ylabel=name)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.margins(0.08)
    add_legend(figure, axes)
    label_points(axes, points)
    return figure, f"{name} against the number of {table.scoring.size_label}.{limit}"


def _scatter(table: Table, plot: Plot) -> Drawing:
    found = [(row, row.mean(plot.x), row.mean(plot.y)) for row in table.ranked]
    points, limit = best_points([(row, x, y) for row, x, y in found if x is not None and y is not None])
    if not points:
        return None
    figure, axes = new_figure(table.title)
    _mark_origins(axes, points)
    for row in table.rows:
        if row.status == "context" and (level := row.mean(plot.y)) is not None:
            axes.axhline(level, color="#555555", linestyle="--", linewidth=0.9, label=f" {row_label(row)}")
    lower = {measure.name for measure in table.scoring.measures if not measure.higher_is_better}
    x_label, y_label = (f"{name} (lower is better)" if name in lower else name for name in (plot.x, plot.y))
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.margins(0.1)
    add_legend(figure, axes)
    label_points(axes, points)
    return figure, f"{plot.y} against {plot.x}.{limit}"


def _curve_style(number: int) -> dict[str, Any]:
    return series_style(number) | {
        "linestyle": LINES[number % len(LINES)],
        "markersize": 3.5,
        "linewidth": 1.1,
    }


def _draw_curve(axes: Axes, row: Row, measure: str, style: dict[str, Any]) -> bool:
    """Returns whether the curve has a gap."""
    spreads = by_step(row, measure)
    if steps := list(spreads):
        means, sds = np.array(
            [(found.mean, found.sd or 0) if found else (np.nan, 0) for found in spreads.values()]
        ).T
        axes.plot(steps, means, **style)
        axes.fill_between(steps, means - sds, means + sds, color=style["color"], alpha=0.12, linewidth=0)
        axes.set_xticks(steps[:: -(-len(steps) // 12)])
    return None in spreads.values()


def _ranked_runs(tables: Sequence[Table]) -> list[JoinedRow]:
    """Each run with the rows in which it is ranked, in the order of its best rank."""
    ranked = {row for table in tables for row in table.ranked}
    runs = [
        replace(run, rows=[row if row in ranked else None for row in run.rows]) for run in joined_rows(tables)
    ]
    return sorted(
        (run for run in runs if run.present), key=lambda run: min(row.rank or 0 for row in run.present)
    )


def _curve_label(run: JoinedRow) -> str:
    marks = dict.fromkeys(mark for row in run.present for mark in cells.marks(row))
    return f" {short_name(run.name)}{''.join(marks)}"


def _curves(tables: Sequence[Table], plot: Plot) -> Drawing:
    """A panel for each table, and a curve for each run, the same style in every panel."""
    everyone = _ranked_runs(tables)
    runs = sorted(everyone[:MOST_CURVES], key=lambda run: run.name)
    if not runs:
        return None
    labels = [_curve_label(run) for run in runs]
    columns = min(len(tables), 2)
    rows = math.ceil(len(tables) / columns)
    legend_height = 0.2 * math.ceil(len(labels) / legend_columns(labels))
    height = 0.8 + legend_height + (2.3 if columns > 1 else 3) * rows
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    gaps = False
    for place, table in enumerate(tables):
        axes = figure.add_subplot(rows, columns, place + 1)
        for number, run in enumerate(runs):
            if row := run.rows[place]:
                gaps |= _draw_curve(axes, row, plot.y, _curve_style(number))
        axes.set(title=table.scoring.dataset if columns > 1 else table.title, xlabel=plot.x, ylabel=plot.y)
    samples = [Line2D([], [], **_curve_style(number)) for number in range(len(runs))]
    figure.legend(samples, labels, loc="outside lower center", ncols=legend_columns(labels), handlelength=3)
    units = tables[0].scoring.unit[1]
    caption = f"{plot.y} by {plot.x}: the mean over {units}, with a band of one standard deviation."
    if gaps:
        caption += f" A gap is a {plot.x} where the measure is undefined."
    if len(everyone) > len(runs):
        caption += f" The best {len(runs)} of {len(everyone):,} runs are drawn."
    return figure, caption


def _with_marks_explained(tables: Sequence[Table], draw: Callable[[], Drawing]) -> Drawing:
    drawn = draw()
    if drawn is None:
        return None
    figure, caption = drawn
    if tables[0].view.unreleased:
        figure.suptitle(f"{figure.get_suptitle()} (unreleased)", fontsize=10)
        figure.set_gid("unreleased")
    labels = "".join(text.get_text() for text in figure.findobj(Text))
    rows = [row for table in tables for row in table.ranked]
    flags = dict.fromkeys(flag for row in rows for flag in row.flags if flag.mark in labels)
    return figure, " ".join([caption, *(f"{flag.mark} {flag.meaning}" for flag in flags)])


def _pictures(tables: Sequence[Table], drawings: Mapping[str, Callable[[], Drawing]]) -> list[Picture]:
    return list(
        saved({name: partial(_with_marks_explained, tables, draw) for name, draw in drawings.items()})
    )


def table_pictures(table: Table) -> list[Picture]:
    general = {"scores": _scores, "size": _by_size}
    drawings: dict[str, Callable[[], Drawing]] = {
        name: partial(draw, table) for name, draw in general.items()
    }
    for hooks in hooks_of(table):
        drawings |= hooks.drawings(table)
    for number, plot in enumerate(table.scoring.plots, 1):
        drawings[f"{plot.shape}-{number}"] = (
            partial(_scatter, table, plot) if plot.shape == "scatter" else partial(_curves, [table], plot)
        )
    return _pictures([table], drawings)


def task_pictures(tables: Sequence[Table]) -> list[Picture]:
    plots = enumerate(tables[0].scoring.plots, 1)
    curves = {f"curve-{n}": partial(_curves, tables, plot) for n, plot in plots if plot.shape == "curve"}
    return _pictures(tables, curves)
