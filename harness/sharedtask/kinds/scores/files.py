"""Values by unit as tools write them: a table, `trec_eval -q`, or lm-evaluation-harness's samples."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sharedtask.errors import SharedTaskError, count, quote, some
from sharedtask.kinds.tabular.columns import ID_NAMES, SUMMARIES, all_differ, is_id_name, is_unnamed
from sharedtask.reading.cells import Expected, Table
from sharedtask.reading.column_names import plain_name
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.tables import read_table
from sharedtask.reading.text import (
    decode,
    file_bytes,
    is_binary_table,
    normal,
    number,
    numbered_lines,
    reading,
    why_no_number,
)
from sharedtask.retrieval.measures.trec_names import is_geometric, translated

ANY_MEASURE = ("score", "value")
UNIT_NAMES = ("topic", "query", "item", "unit", "segment", "instance", "example")
TRUTHS = {"true": 1.0, "false": 0.0}
LARGEST = 1e40
_TREC_LINE = re.compile(r"([A-Za-z1][\w@.()=,'-]*) *\t(\S+)\t\s*(\S+)")
# For each id, its line and its cell.
Column = dict[str, tuple[int, str]]


@dataclass(frozen=True)
class Declared:
    columns: dict[str, Column]

    @property
    def ids(self) -> list[str]:
        return list(dict.fromkeys(name for column in self.columns.values() for name in column))

    def of_ids(self, wanted: Sequence[str], problems: Problems) -> "Declared":
        given, known = self.ids, set(wanted)
        if lacking := sorted(known.difference(given)):
            problems.error(f"the file lacks {count(len(lacking), 'id')} of the dataset: {some(lacking)}.")
        if spare := [name for name in given if name not in known]:
            problems.warning(f"these ids are not the dataset's, and are left out: {some(spare)}.")
        return Declared(
            {name: {i: column[i] for i in wanted if i in column} for name, column in self.columns.items()}
        )

    def _column(self, measure: str) -> str | None:
        for spelling in (str, plain_name, _as_retrieval_measure, _without_filter):
            found = [name for name in self.columns if spelling(name) == spelling(measure)]
            if len(found) == 1 and (spelling is not _without_filter or "," not in measure):
                return found[0]
        return None

    def values(self, measure: str, problems: Problems) -> dict[str, float]:
        name = self._column(measure)
        if name is None:
            numeric = [name for name, column in self.columns.items() if _is_numeric(column)]
            problems.error(
                f"the file has no values of {quote(measure)}. It has: {some(numeric, 20) or 'none'}."
            )
            return {}
        column, values = self.columns[name], {}
        if lacking := [unit for unit in self.ids if unit not in column]:
            problems.error(f"these ids have no value of {quote(measure)}: {some(lacking)}.")
        for unit, (line, cell) in column.items():
            value = _value(cell)
            if value is None:
                problems.error(f"{measure}: {why_no_number(cell)}", line, "number")
            elif abs(value) > LARGEST:
                problems.error(
                    f"{measure}: the value is larger than the limit of {LARGEST:g}.", line, "large"
                )
            values[unit] = value or 0.0
        return values


def _value(cell: str) -> float | None:
    return TRUTHS.get(cell.casefold(), number(cell))


def _is_numeric(column: Column) -> bool:
    return any(_value(cell) is not None for _, cell in column.values())


def _as_retrieval_measure(name: str) -> str:
    """trec_eval's `map` is `AP`, and its `P_10` is `P@10`."""
    try:
        return name if is_geometric(name) else translated(name).casefold()
    except SharedTaskError:
        return name


def _without_filter(name: str) -> str:
    return name.partition(",")[0]


def _add(column: Column, unit: str, line: int, cell: str, problems: Problems) -> None:
    unit = normal(unit)
    if not unit:
        problems.error("the row has no id.", line, "no id")
    elif column.setdefault(unit, (line, cell))[0] != line:
        problems.error(f"the id {quote(unit)} is on line {column[unit][0]} too. Keep one.", line, "repeated")


def _of_trec_eval(text: str, problems: Problems) -> Declared | None:
    """Its lines are MEASURE TOPIC VALUE, and the topic `all` has the means."""
    lines = [(line, _TREC_LINE.fullmatch(content)) for line, content in numbered_lines(text)]
    rows = [(line, found[1], found[2], found[3]) for line, found in lines if found]
    # A table with these columns has a header, and no id twice.
    names = [name for _, name, _, _ in rows]
    is_trec_eval = "all" in (row[2] for row in rows) or not all_differ(names)
    if len(rows) < len(lines) or not is_trec_eval or (number(rows[0][3]) is None and names[0] != "runid"):
        return None
    columns: dict[str, Column] = {}
    for line, name, topic, cell in rows:
        if topic != "all":
            _add(columns.setdefault(name, {}), topic, line, cell, problems)
    if not columns:
        raise UnreadableError("this output of trec_eval has only the means. Run trec_eval with -q.")
    return Declared(columns)


def _id_place(table: Table, measures: Sequence[str]) -> int:
    names = table.names or []
    free = [place for place, name in enumerate(names) if plain_name(name) not in map(plain_name, measures)]
    usual = [place for place in free if is_id_name(names[place]) or plain_name(names[place]) in UNIT_NAMES]
    sure = [place for place in usual if plain_name(names[place]) in ("id", "docid")]
    distinct = [place for place in usual if all_differ(table.columns[place])]
    if len(distinct) > 1:
        distinct = [place for place in distinct if plain_name(names[place]) not in ID_NAMES[-2:]]
    named = [place for place in free if not is_unnamed(table, place)]
    first = [
        place for place in named[:1] if not any("." in cell and number(cell) for cell in table.columns[place])
    ]
    of_samples = sure if "filter" in names else [place for place in sure if place in distinct]
    places = (
        of_samples[:1] or distinct or usual or first or [place for place in free[:1] if place not in named]
    )
    if len(places) != 1:
        raise UnreadableError("the file does not show which column holds the ids. Call that one 'id'.")
    return places[0]


def _of_table(table: Table, measures: Sequence[str], problems: Problems) -> Declared:
    if not table.lines:
        raise UnreadableError("the file has no rows.")
    if table.names is None:
        if len(table.columns) != 2 or len(measures) != 1:
            raise UnreadableError(f"the file needs a header with the columns {some(['id', *measures], 12)}.")
        table = Table(["id", measures[0]], table.lines, table.columns)
    names, id_place = list(table.names or []), _id_place(table, measures)
    values = [place for place in range(len(names)) if place != id_place]
    # One JSON object of ids and values has no name for its values.
    nameless = len(values) == 1 and plain_name(names[values[0]]) in (*ANY_MEASURE, "label")
    if nameless and len(measures) == 1:
        names[values[0]] = measures[0]
    # lm-evaluation-harness logs each item once for each filter, and calls a measure NAME,FILTER.
    filters = table.columns[names.index("filter")] if {"doc_id", "filter"} <= set(names) else None
    columns: dict[str, Column] = {}
    for place in values:
        if filters is None and names[place] in columns:
            raise UnreadableError(f"the header has the column {quote(names[place])} twice. Remove one.")
        # Every column has the same ids, so their faults are reported once.
        found = problems if place == values[0] else Problems()
        for row, line in enumerate(table.lines):
            column = columns.setdefault(f"{names[place]},{filters[row]}" if filters else names[place], {})
            _add(column, table.columns[id_place][row], line, table.columns[place][row], found)
    if not columns:
        raise UnreadableError(f"the file needs the columns {some(['id', *measures], 12)}.")
    return Declared(columns)


def read_scores(content: bytes, measures: Sequence[str], problems: Problems) -> Declared:
    if not is_binary_table(content) and (declared := _of_trec_eval(decode(content), problems)):
        return declared
    wanted = {*map(plain_name, measures), *ANY_MEASURE, *UNIT_NAMES}

    def is_header(cells: list[str]) -> bool:
        return any(plain_name(cell) in wanted or is_id_name(cell) for cell in cells) and all(
            _value(cell) is None for cell in cells
        )

    declared = _of_table(read_table(content, Expected(is_header), problems), measures, problems)
    if summary := [name for name in declared.ids if name.casefold() in SUMMARIES]:
        problems.warning(f"the row {quote(summary[0])} is taken as a summary of the others, and is left out.")
        return declared.of_ids([name for name in declared.ids if name not in summary], Problems())
    return declared


def read_ids(path: Path) -> list[str]:
    """One id a line, or a table with a column of ids."""
    with reading(path) as problems:
        expected = Expected(lambda cells: any(map(is_id_name, cells)), lists=True)
        table = read_table(file_bytes(path), expected, problems)
        if not table.lines:
            raise UnreadableError("the file has no ids.")
        column: Column = {}
        for line, unit in zip(
            table.lines, table.columns[_id_place(table, ()) if table.names else 0], strict=True
        ):
            if unit:
                _add(column, unit, line, "", problems)
    return list(column)
