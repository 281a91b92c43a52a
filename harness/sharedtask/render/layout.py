"""Cells and grids: what every format for people draws."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from sharedtask.analysis.model import Row

BOLD = "bold type"


@dataclass(frozen=True)
class Cell:
    text: str = ""
    value: float | None = None
    """What the cell sorts by, if not by its text."""
    bold: bool = False
    marks: str = ""
    row: Row | None = None
    """The run whose page the cell links to."""
    low_is_best: bool = False
    span: tuple[int, int] | None = None
    """A range of ranks, which a page also draws."""
    with_next: bool = False
    """The next column qualifies it, so a table that is split keeps the two together."""


# Each header, and how to make its cell from a row.
Columns = dict[str, Callable[[Row], Cell]]


@dataclass(frozen=True)
class Grid:
    title: str
    caption: str
    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    left: int = 1
    """The first `left` columns are text. The last of them names the row."""
    rule_before: int | None = None
    """Where the unranked rows start."""
    team_column: int | None = None
    """A narrow page shows this column below the rows' names."""
    prose: Collection[int] = ()
    """The columns that hold sentences, which may take several lines."""
    folded: bool = False
    """A page shows it only when its title is clicked."""

    def is_text(self, column: int) -> bool:
        return column < self.left or column in self.prose

    def lowest_first(self, column: int) -> bool:
        """Whether the first sorting by a column is upward: text, and figures of which the lowest is best."""
        figures = [row[column] for row in self.rows if row[column].value is not None]
        return not figures or any(cell.low_is_best for cell in figures)

    def panels(self, widths: Sequence[int], available: int) -> list[list[int]]:
        """The columns, in groups that fit side by side. Each group has the rows' names."""
        bound: list[list[int]] = []
        for column in range(self.left, len(widths)):
            if bound and any(row[column - 1].with_next for row in self.rows):
                bound[-1].append(column)
            else:
                bound.append([column])
        panels = [list(range(self.left))]
        for columns in bound:
            needed = sum(widths[n] + 2 for n in (*panels[-1], *columns)) - 2
            if panels[-1][-1] >= self.left and needed > available:
                panels.append([self.left - 1])
            panels[-1] += columns
        return panels


@dataclass(frozen=True)
class Note:
    text: str
    mark: str | None = None
    """The mark or word that it explains, or BOLD. It is shown only with cells that have that."""
    detail: bool = False
    """True for a remark that is no warning, which a short footer and a further LaTeX float leave out."""

    def explains(self, cells: Iterable[Cell]) -> bool:
        if self.mark is None:
            return True
        if self.mark == BOLD:
            return any(cell.bold for cell in cells)
        return any(self.mark in cell.marks or self.mark == cell.text for cell in cells)


@dataclass(frozen=True)
class Document:
    key: str
    grids: Sequence[Grid]
    notes: Sequence[Note]
    verdict: str = ""


def grid_of(title: str, caption: str, lines: Sequence[dict[str, Cell]], left: int = 1) -> Grid:
    """A grid from lines that each map the headers to their cells."""
    return Grid(title, caption, list(lines[0]), [list(line.values()) for line in lines], left)
