"""The formats of a table, by name."""

import json
from collections.abc import Sequence

from sharedtask.analysis.combined import Combined, combine
from sharedtask.analysis.model import Table
from sharedtask.render import data, latex, markdown
from sharedtask.render.grids import lay_out
from sharedtask.render.layout import Document
from sharedtask.render.side_by_side import side_by_side
from sharedtask.render.spreadsheets import as_csv

FORMATS = ("terminal", "md", "csv", "json", "tex", "units")


def document_of(tables: Sequence[Table], combined: bool) -> Document:
    return side_by_side(combine(tables)) if combined else lay_out(tables[0])


def render(tables: Sequence[Table], form: str, combined: bool = False) -> str:
    """One table, or with `combined`, one task's tables side by side. `terminal.render` draws that format."""
    if form == "json":
        whole = data.combined_json(combine(tables)) if combined else data.table_json(tables[0])
        return json.dumps(whole, indent=1, allow_nan=False) + "\n"
    if form == "units":
        return as_csv([record for table in tables for record in data.unit_rows(table)])
    if combined and tables[0].view.overall:
        return render_overall(combine(tables), form)
    if form == "csv":
        return as_csv(data.flat_rows(tables, with_notes=True))
    return _typeset(document_of(tables, combined), form)


def render_overall(combined: Combined, form: str) -> str:
    """An overall ranking as csv, md or tex."""
    if form == "csv":
        return as_csv(data.overall_rows(combined, with_notes=True))
    return _typeset(side_by_side(combined), form)


def _typeset(document: Document, form: str) -> str:
    return markdown.render(document) if form == "md" else latex.render(document)
