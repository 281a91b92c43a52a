"""How a kind, or an extension such as annealing, adds to tables and pages."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sharedtask.analysis.model import AnalysisHooks, Row, Table
from sharedtask.render.layout import Cell, Columns, Grid

if TYPE_CHECKING:
    from sharedtask.render.canvas import Drawing


class TableHooks(AnalysisHooks):
    """Override the methods that you need. They only read, and see nothing but the table."""

    def columns(self, table: Table) -> Columns:
        """Columns of the main table, after the scores."""
        return {}

    def seed_columns(self, table: Table) -> Columns:
        """Columns of the table of scores over seeds."""
        return {}

    def grids(self, table: Table) -> Sequence[Grid]:
        """Further tables, below the main one."""
        return ()

    def legend(self, rows: Sequence[Row]) -> Sequence[str]:
        """Sentences that explain what the columns show for these rows."""
        return ()

    def row_fields(self, row: Row) -> Mapping[str, Any]:
        """Fields of a row in JSON, which stand before its scores."""
        return {}

    def flat_fields(self, table: Table, row: Row) -> Mapping[str, Any]:
        """The same as columns of CSV and DataFrames."""
        return self.row_fields(row)

    def table_fields(self, table: Table) -> Mapping[str, Any]:
        """Keys of the table in JSON."""
        return {}

    def drawings(self, table: Table) -> "Mapping[str, Callable[[], Drawing]]":
        """Plots, by the names of their files. Import matplotlib here, so that only a report waits for it."""
        return {}

    def run_facts(self, table: Table, row: Row) -> Mapping[str, Cell]:
        """Lines in the list at the top of a run's page."""
        return {}

    def run_sections(self, table: Table, row: Row) -> Sequence[Grid]:
        """Sections of a run's page."""
        return ()

    def participation(self, rows: Sequence[Row], everyone: Sequence[Row]) -> Mapping[str, Cell]:
        """Cells for the runs of one task or team. The headers must depend on `everyone` alone."""
        return {}

    def participation_notes(self, everyone: Sequence[Row]) -> Sequence[str]:
        return ()


def hooks_of(*tables: Table) -> list[TableHooks]:
    found = {type(hooks): hooks for table in tables for hooks in table.view.hooks}
    return [hooks for hooks in found.values() if isinstance(hooks, TableHooks)]
