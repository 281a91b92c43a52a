"""How plots look and are saved. Every colour goes with a marker or a line style, so they read in grey."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, cast

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sharedtask.analysis.model import Row, Table
from sharedtask.errors import printable
from sharedtask.render import cells

# Okabe and Ito's palette.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9")
MARKERS = "os^DvPX*<>"
LINES = ("-", "--", "-.", ":")
WIDTH = 6.4
MOST_POINTS = 20
# In inches, with the space between two labels.
LABEL_HEIGHT = 0.15
# In characters: a plot's width, and what a legend's sample and spacing take of it in each column.
LEGEND_WIDTH = 82
LEGEND_SAMPLE = 10
SETTINGS: Any = {
    "svg.hashsalt": "sharedtask",
    "text.parse_math": False,
    "text.usetex": False,
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
}


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    svg: bytes
    pdf: bytes


Point = tuple[Row, float, float]
Drawing = tuple[Figure, str] | None


def new_figure(title: str, height: float = 4) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    figure.suptitle(title, fontsize=10)
    return figure, figure.subplots()


def series_style(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % len(COLOURS)], "marker": MARKERS[number % len(MARKERS)]}


def short_name(name: str) -> str:
    name = printable(name)
    return name if len(name) <= 42 else f"{name[:20]}…{name[-21:]}"


def row_label(row: Row) -> str:
    return short_name(row.name) + cells.marks(row)


def reference_line(table: Table, draw: Callable[..., object]) -> None:
    if table.reference and (mean := table.reference.mean(table.official.name)) is not None:
        label = f" {row_label(table.reference)} (reference)"
        draw(mean, color="#555555", linestyle="--", linewidth=0.9, label=label)


def legend_columns(labels: Sequence[str], most: int = 3) -> int:
    """As many as fit the plot's width, even if each holds one of the longest labels."""
    widths = sorted((len(label) + LEGEND_SAMPLE for label in labels), reverse=True)
    fitting = (columns for columns in range(1, most + 1) if sum(widths[:columns]) <= LEGEND_WIDTH)
    return max(fitting, default=1)


def add_legend(figure: Figure, axes: Axes, columns: int = 3) -> None:
    # matplotlib leaves out a label that starts with '_', so labels are given with a space before them.
    handles, labels = axes.get_legend_handles_labels()
    if not handles:
        return
    labels = [f" {label.strip()}" for label in labels]
    figure.legend(handles, labels, loc="outside lower center", ncols=legend_columns(labels, columns))


def best_points(points: Sequence[Point]) -> tuple[Sequence[Point], str]:
    """As many as can be labelled, and the caption's sentence if that is not all."""
    if len(points) <= MOST_POINTS:
        return points, ""
    return points[:MOST_POINTS], f" The best {MOST_POINTS} of {len(points):,} runs are drawn."


def label_points(axes: Axes, points: Sequence[Point]) -> None:
    """Names stand beside the plot, in the order of their points' heights, so that no two overlap.

    Call it last: the legend takes some of the height, and the figure grows where too little is left.
    """
    figure = cast(Figure, axes.figure)
    figure.draw_without_rendering()
    inches = axes.get_position().height * figure.get_figheight()
    needed = max(inches, LABEL_HEIGHT * (len(points) + 1))
    figure.set_figheight(figure.get_figheight() + needed - inches)
    step = LABEL_HEIGHT / needed
    low, high = axes.get_ylim()
    ordered = sorted(points, key=lambda point: (point[2], point[1]))
    heights = [(y - low) / (high - low) for _, _, y in ordered]
    for place in range(1, len(heights)):
        heights[place] = max(heights[place], heights[place - 1] + step)
    for place, (row, x, y) in enumerate(ordered):
        height = min(heights[place], 1 - step * (len(ordered) - place - 0.5))
        axes.annotate(
            row_label(row),
            (x, y),
            xytext=(1.04, height),
            textcoords="axes fraction",
            fontsize=7.5,
            verticalalignment="center",
            arrowprops={
                "arrowstyle": "-",
                # Curved, so that it passes by the other points of the same height.
                "connectionstyle": "arc3,rad=0.1",
                "color": "#aaaaaa",
                "linewidth": 0.5,
                "relpos": (0, 0.5),
                "shrinkB": 3,
            },
        )


def saved(drawings: dict[str, Callable[[], Drawing]]) -> Iterator[Picture]:
    for name, draw in drawings.items():
        with matplotlib.rc_context(), warnings.catch_warnings():
            # A reader's own matplotlib settings must not change the bytes.
            matplotlib.rcdefaults()
            matplotlib.rcParams.update(SETTINGS)
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            if not (drawn := draw()):
                continue
            svg, pdf = io.BytesIO(), io.BytesIO()
            drawn[0].savefig(svg, format="svg", metadata={"Date": None})
            drawn[0].set_layout_engine("none")
            drawn[0].savefig(pdf, format="pdf", metadata={"CreationDate": None})
        yield Picture(name, drawn[1], svg.getvalue(), pdf.getvalue())
