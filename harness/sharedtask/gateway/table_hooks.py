"""Tokens in tables, plots and pages."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from sharedtask.analysis.model import Row, Table
from sharedtask.errors import count, some
from sharedtask.gateway.records import spendings, tokens_of
from sharedtask.render import cells
from sharedtask.render.hooks import TableHooks
from sharedtask.render.layout import Cell, Columns

if TYPE_CHECKING:
    from sharedtask.render.canvas import Drawing


def _are_metered(rows: Sequence[Row]) -> bool:
    return any(tokens_of(row.run) is not None for row in rows)


def _by_tokens(table: Table) -> "Drawing":
    found = [(row, tokens_of(row.run), row.mean(table.official.name)) for row in table.ranked]
    if not any(tokens for _, tokens, _ in found):
        return None
    from sharedtask.render import canvas

    points, limit = canvas.best_points(
        [(row, tokens, mean) for row, tokens, mean in found if tokens is not None and mean is not None]
    )
    if not points:
        return None
    figure, axes = canvas.new_figure(table.title)
    spent = [tokens for _, tokens, _ in points]
    axes.plot(spent, [mean for _, _, mean in points], **canvas.series_style(0), linestyle="", clip_on=False)
    canvas.reference_line(table, axes.axhline)
    axes.set(xlabel="tokens, input and output", ylabel=table.official.name)
    axes.set_xlim(0, 1.05 * max(1, *spent))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.locator_params("x", nbins=5, integer=True)
    axes.margins(y=0.1)
    canvas.add_legend(figure, axes, columns=1)
    canvas.label_points(axes, points)
    return figure, f"{table.official.name} against the tokens that each program used.{limit}"


class TokenHooks(TableHooks):
    def columns(self, table: Table) -> Columns:
        return (
            {"tokens": lambda row: cells.cost(tokens_of(row.run), ",.0f")} if _are_metered(table.rows) else {}
        )

    def legend(self, rows: Sequence[Row]) -> Sequence[str]:
        if not _are_metered(rows):
            return []
        models = {model for row in rows if row.run for each in spendings(row.run) for model in each.models}
        of_whom = some(sorted(models)) or "the language model"
        return [
            f"Tokens are the input and output of {of_whom} over the whole run, as the provider counted them."
        ]

    def row_fields(self, row: Row) -> Mapping[str, Any]:
        return {"tokens": tokens_of(row.run)}

    def flat_fields(self, table: Table, row: Row) -> Mapping[str, Any]:
        return self.row_fields(row) if _are_metered(table.rows) else {}

    def drawings(self, table: Table) -> "Mapping[str, Callable[[], Drawing]]":
        return {"tokens": partial(_by_tokens, table)}

    def run_facts(self, table: Table, row: Row) -> Mapping[str, Cell]:
        if not (spent := spendings(row.run) if row.run else []):
            return {}
        calls = count(sum(each.calls for each in spent), "call")
        models = some(sorted({model for each in spent for model in each.models})) or "no model"
        given = sum(each.input_tokens for each in spent)
        got = sum(each.output_tokens for each in spent)
        return {
            "Language model": cells.text(f"{calls} to {models}, with {given:,} tokens in and {got:,} out")
        }
