"""Tables in Parquet files and Excel workbooks."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sharedtask.errors import some
from sharedtask.reading.archives import members
from sharedtask.reading.cells import HEADER_WITHIN_ROWS, Expected, Row, Table, as_cell, is_under_titles
from sharedtask.reading.delimited import fitted
from sharedtask.reading.json_tables import of_columns
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.text import check_cells, check_rows

# Both formats are compressed inside, so a small file can hold much.
MOST_UNPACKED_BYTES = 2 * 10**9
UNPACKED_BYTES_A_ROW = 1000


@contextmanager
def _opening(what: str) -> Iterator[None]:
    """The libraries raise errors of many types for a damaged file."""
    try:
        yield
    except (UnreadableError, MemoryError):
        raise
    except Exception as error:
        raise UnreadableError(f"this is not a whole {what} ({error}). Save it again, or as CSV.") from None


def _check_size(size: int, expected: Expected) -> None:
    most = expected.most_rows * UNPACKED_BYTES_A_ROW if expected.most_rows else MOST_UNPACKED_BYTES
    if size > min(most, MOST_UNPACKED_BYTES):
        raise UnreadableError(
            f"the file is larger than the limit of {min(most, MOST_UNPACKED_BYTES):,} bytes, unpacked."
        )


def parquet(content: bytes, expected: Expected) -> Table:
    import pyarrow as pa
    import pyarrow.parquet

    with _opening("Parquet file"):
        about = pyarrow.parquet.read_metadata(pa.BufferReader(content))
        groups = [about.row_group(number) for number in range(about.num_row_groups)]
        chunks = [group.column(place) for group in groups for place in range(group.num_columns)]
        check_rows(about.num_rows, expected.most_rows)
        check_cells(sum(chunk.num_values for chunk in chunks), expected.most_rows)
        _check_size(sum(chunk.total_uncompressed_size for chunk in chunks), expected)
        # As dictionaries, so that a long text which many rows repeat is held once.
        texts = [chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]
        table = pyarrow.parquet.ParquetFile(pa.BufferReader(content), read_dictionary=texts).read()
        # pandas keeps its row numbers in such a column.
        names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
        return of_columns(names, [_values(column, expected) for column in table.columns])


def _values(column: Any, expected: Expected) -> list[Any]:
    import pyarrow as pa

    values, size = [], 0
    for chunk in column.chunks:
        if pa.types.is_dictionary(chunk.type):
            distinct = chunk.dictionary.to_pylist()
            values += [None if code is None else distinct[code] for code in chunk.indices.to_pylist()]
        elif pa.types.is_nested(chunk.type):
            for value in chunk:
                values.append(as_cell(value.as_py()) if value.is_valid else None)
                size += len(values[-1] or "")
                _check_size(size, expected)
        else:
            # Arrow writes a single-precision 0.1 as 0.1, and Python as 0.10000000149011612.
            values += (chunk.cast(pa.string()) if pa.types.is_floating(chunk.type) else chunk).to_pylist()
    return values


def workbook(content: bytes, expected: Expected, problems: Problems) -> Table:
    import openpyxl

    with _opening("Excel workbook"), warnings.catch_warnings():
        # They are about styles and the like, which hold no data.
        warnings.filterwarnings("ignore", module="openpyxl")
        parts = list(members(io.BytesIO(content)))
        if fault := next((part.fault for part in parts if part.fault), None):
            raise UnreadableError(f"a part of the workbook {fault}")
        _check_size(sum(part.size for part in parts), expected)
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = {sheet.title: rows for sheet in book.worksheets if (rows := _rows(sheet, expected))}
    if len(sheets) > 1:
        # Notes may have a sheet of their own.
        sheets = {
            name: rows for name, rows in sheets.items() if _header(rows, expected) is not None
        } or sheets
    if len(sheets) != 1:
        raise UnreadableError(f"the workbook must have one table, and it has: {some(sheets) or 'none'}.")
    (rows,) = sheets.values()
    place = _header(rows, expected)
    rows = rows[place or 0 :]
    # A table need not start in the first column, and a sheet does not keep a row's last empty cells.
    start = min(next(column for column, cell in enumerate(cells) if cell) for _, cells in rows)
    end = max(len(cells) for _, cells in rows)
    check_cells(len(rows) * end, expected.most_rows)
    rows = [(line, (cells + [""] * (end - len(cells)))[start:]) for line, cells in rows]
    table = fitted(rows, None, end - start, "", expected, problems)
    return table if place is None else table.under_first_row()


def _header(rows: list[Row], expected: Expected) -> int | None:
    top = [cells for _, cells in rows[:HEADER_WITHIN_ROWS]]
    for is_header in (expected.is_header, expected.may_be_header):
        for place, cells in enumerate(top):
            if is_header(cells) and (expected.needs_header or is_under_titles(cells, top[:place])):
                return place
    return None


def _rows(sheet: Any, expected: Expected) -> list[Row]:
    # Some programs state a sheet's size wrongly.
    sheet.reset_dimensions()
    rows, size = [], 0
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        size += len(values)
        check_cells(size, expected.most_rows)
        cells = [as_cell(value) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append((line, cells))
            check_rows(len(rows), expected.most_rows)
    return rows
