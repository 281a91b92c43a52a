"""The p-values of all pairs of runs: as a grid where they can be read, and else as a file."""

import csv
from pathlib import Path

import numpy as np

from sharedtask.analysis.model import Table
from sharedtask.model.records import Measure
from sharedtask.render import cells, notes
from sharedtask.render.layout import Cell, Grid, Note
from sharedtask.render.naming import table_key
from sharedtask.render.spreadsheets import as_text

MOST_RUNS_IN_A_MATRIX = 30
MOST_RUNS_IN_JSON = 500
LONGEST_GROUP = 12


def _any_tested(table: Table, measure: Measure) -> bool:
    found = table.pairs.get(measure.name)
    return found is not None and int((~np.isnan(found)).sum()) > len(found)


def needs_file(table: Table, form: str = "html") -> bool:
    most = MOST_RUNS_IN_JSON if form in ("json", "csv", "units") else MOST_RUNS_IN_A_MATRIX
    return bool(table.pairs) and len(table.ranked) > most


def file_name(table: Table) -> str:
    return f"{table_key(table)}-pairs.csv"


def shows_letters(table: Table) -> bool:
    groups = [row.groups[table.official.name] for row in table.ranked if table.official.name in row.groups]
    if not (groups and _any_tested(table, table.official)):
        return False
    return not needs_file(table) or all(len(cells.letters(own).text) <= LONGEST_GROUP for own in groups)


def pairs_notes(table: Table) -> list[Note]:
    if needs_file(table):
        test = notes.test_sentence(table, table.test_of(table.official, among_pairs=True))
        return [Note(f"The pairs of runs are too many to read here. {file_name(table)} has their p: {test}.")]
    if any(np.isnan(found).any() for found in table.pairs.values()):
        return [Note("A run has no group where one of its pairs has no test.")]
    return []


def matrix(table: Table, measure: Measure) -> Grid | None:
    if needs_file(table) or not _any_tested(table, measure):
        return None
    alpha, ranked, found = table.method.alpha, table.ranked, table.pairs[measure.name]

    def cell(lower: int, higher: int) -> Cell:
        if lower >= higher:
            return Cell()
        p = float(found[lower, higher])
        return cells.p_value(None if np.isnan(p) else p, alpha, bold=p < alpha)

    body = [
        [cells.rank(place + 1), cells.name(row), cells.letters(row.groups.get(measure.name, ()))]
        + [cell(other, place) for other in range(len(ranked) - 1)]
        for place, row in enumerate(ranked)
    ]
    caption = (
        f"Adjusted p for each pair: {notes.test_sentence(table, table.test_of(measure, among_pairs=True))}. "
        f"Runs that share a letter do not differ at α = {alpha:g}."
    )
    if (found < alpha).any():
        caption += " The p of a pair that differs is bold."
    headers = ["#", "run", "group", *map(str, range(1, len(ranked)))]
    return Grid(f"{measure.name} among all runs", caption, headers, body, left=2)


def write_pairs(table: Table, folder: Path) -> Path:
    """A row for each measure and run, and a column for each run. It is written row by row."""
    path, names = folder / file_name(table), [as_text(row.name) for row in table.ranked]
    closing = notes.unreleased_column(table)
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(["measure", "run", *names, *closing])
        for measure, found in table.pairs.items():
            for name, line in zip(names, found, strict=True):
                figures = (f"{p:.6g}".removesuffix("nan") for p in line.tolist())
                writer.writerow([as_text(measure), name, *figures, *closing.values()])
    return path
