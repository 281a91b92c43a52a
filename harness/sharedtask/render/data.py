"""Tables for programs: JSON, and rows for CSV files and DataFrames."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from sharedtask.analysis.combined import Combined, JoinedRow
from sharedtask.analysis.model import Row, Table
from sharedtask.model.records import Measure
from sharedtask.render import notes, pairs
from sharedtask.render.hooks import hooks_of
from sharedtask.render.naming import measure_column
from sharedtask.render.side_by_side import overall_method, side_by_side
from sharedtask.render.verdict import combined_verdict, verdict
from sharedtask.stats.measured import unit_values

Fields = dict[str, Any]


def _whole(value: float | None) -> float | None:
    return int(value) if value is not None and float(value).is_integer() else value


def _basics(row: Row) -> Fields:
    cases = row.run.cases.values() if row.run else []
    return {
        "run": row.name,
        "team": row.team,
        "outcome": row.outcome,
        "status": row.status,
        "rank": row.rank,
        "size": _whole(row.size),
        "isolation": "+".join(sorted({case.isolation for case in cases if case.isolation})) or None,
    }


def _flags(row: Row) -> list[str]:
    return [flag.name for flag in row.flags]


def _submitted(row: Row) -> str | None:
    return row.sent.isoformat(timespec="seconds") if row.sent else None


def row_json(table: Table, row: Row) -> Fields:
    official = row.comparisons.get(table.official.name)
    cases = list(row.run.cases.values()) if row.run else []
    warnings = [p.message for case in cases for p in case.problems if p.severity == "warning"]
    return {
        **_basics(row),
        **{key: value for hooks in hooks_of(table) for key, value in hooks.row_fields(row).items()},
        "scores": {measure.name: row.mean(measure.name) for measure in table.measures},
        "p": official.p if official else None,
        "p_adjusted": official.p_adjusted if official else None,
        "comparisons": {name: asdict(comparison) for name, comparison in row.comparisons.items()},
        "groups": row.groups or None,
        "repeats": asdict(row.over_seeds) if row.over_seeds else None,
        "same_size": asdict(row.same_size) if row.same_size else None,
        "flags": _flags(row),
        "message": next((case.message for case in cases if case.message), None),
        "warnings": list(dict.fromkeys([*warnings, *row.warnings])),
        "rank_range": list(row.rank_range) if row.rank_range else None,
        "interval": list(row.interval) if row.interval else None,
        "primary": row.primary,
        "submitted": _submitted(row),
        "late": row.is_late,
        "description": row.about.description or None,
        "tags": row.about.tags,
    }


def _place(table: Table) -> Fields:
    return {"task": table.scoring.task, "dataset": table.scoring.dataset, "variant": table.scoring.variant}


def _pairs_json(table: Table) -> Fields | None:
    if not table.all_pairs:
        return None
    test = table.test_of(table.official, among_pairs=True)
    if pairs.needs_file(table, "json"):
        return {"test": test, "pairs": None, "file": pairs.file_name(table)}
    names, listed = [row.name for row in table.ranked], []
    for measure, found in table.pairs.items():
        for first, second in itertools.combinations(range(len(names)), 2):
            p = None if math.isnan(found[first, second]) else float(found[first, second])
            listed.append(
                {"measure": measure, "first": names[first], "second": names[second], "p_adjusted": p}
            )
    return {"test": test, "pairs": listed}


def table_json(table: Table) -> Fields:
    return {
        **_place(table),
        "measure": table.official.name,
        "reference": table.reference.name if table.reference else None,
        "test": None if table.official.name in table.untested else table.test_of(table.official),
        "correction": table.scoring.table.correction,
        "family": "reference" if table.has_first_method else table.scoring.table.family,
        "alpha": table.method.alpha,
        "units": table.units,
        "rows": [row_json(table, row) for row in table.rows],
        "auxiliary_rows": [row_json(table, row) for row in table.auxiliary],
        "all_pairs": _pairs_json(table),
        **{key: value for hooks in hooks_of(table) for key, value in hooks.table_fields(table).items()},
        "notes": [note.text for note in notes.footer(table)],
        "hashes": table.scoring.hashes,
        "versions": table.scoring.versions,
        "verdict": verdict(table),
        "caption": notes.caption(table),
        "freeze": table.view.freeze if table.view.is_frozen else None,
        "all_runs": {name: asdict(found) for name, found in table.all_runs.by_measure.items()},
    }


def _dataset_scores(combined: Combined, joined: JoinedRow) -> Fields:
    return {
        table.scoring.dataset: row.mean(table.official.name) if row else None
        for table, row in zip(combined.tables, joined.rows, strict=True)
    }


def combined_json(combined: Combined) -> Fields:
    return {**overall_json(combined), "tables": [table_json(table) for table in combined.tables]}


def overall_json(combined: Combined) -> Fields:
    tables = combined.tables
    rows = [
        {
            "run": joined.name,
            "team": joined.team,
            "rank": joined.rank,
            "rank_range": joined.rank_range,
            "overall": joined.overall,
            "scores": _dataset_scores(combined, joined),
            "runs": {t.scoring.dataset: row.name for t, row in zip(tables, joined.rows, strict=True) if row},
        }
        for joined in combined.rows
    ]
    return {
        "task": tables[0].scoring.task,
        "measure": combined.measure_name,
        "measures": {table.scoring.dataset: table.official.name for table in tables},
        "overall": combined.overall,
        "verdict": combined_verdict(combined),
        "rows": rows,
        "notes": overall_method(combined),
    }


def _range_fields(ends: tuple[int, int] | None) -> Fields:
    """Two columns, since a spreadsheet reads 1-4 as a date."""
    best, worst = ends or (None, None)
    return {"rank_best": best, "rank_worst": worst}


def overall_rows(combined: Combined, with_notes: bool = False) -> list[Fields]:
    """One record for each joined run, with its score on each dataset."""
    scoring, document = combined.tables[0].scoring, side_by_side(combined)
    footer = [document.verdict, document.grids[0].caption, *(note.text for note in document.notes)]
    return [
        {
            "task": scoring.task,
            "variant": scoring.variant,
            "run": joined.name,
            "team": joined.team,
            "rank": joined.rank,
            **_range_fields(joined.rank_range),
            "overall": joined.overall,
            **_dataset_scores(combined, joined),
            **({"notes": " ".join(footer)} if with_notes else {}),
        }
        for joined in combined.rows
    ]


def _test_fields(table: Table, row: Row, measure: Measure) -> Fields:
    """The tests of the first measure have plain names, and the others' a prefix."""
    tests = asdict(row.comparisons[measure.name]) if measure.name in row.comparisons else {}
    tests["low"], tests["high"] = tests.get("interval") or (None, None)
    tests["group"] = " ".join(row.groups.get(measure.name, ())) or None
    names = ["difference", "low", "high", "effect_size", "wins", "ties", "losses", "p", "p_adjusted"]
    if table.pairs:
        names.append("group")
    if table.scoring.table.margin and measure == table.scoring.measures[0]:
        names.append("non_inferiority_p_adjusted")
    prefix = "" if measure == table.official else f"{measure.name} "
    return {prefix + name: tests.get(name) for name in names}


def _flat_fields(table: Table, row: Row) -> Fields:
    before = _place(table) | _basics(row) | _range_fields(row.rank_range)
    for hooks in hooks_of(table):
        before |= hooks.flat_fields(table, row)
    after = _fields_after_scores(table, row)
    others = [*before, *after, "notes"]
    return before | {measure_column(m.name, others): row.mean(m.name) for m in table.measures} | after


def _fields_after_scores(table: Table, row: Row) -> Fields:
    record: Fields = {}
    for measure in table.tested:
        record |= _test_fields(table, row, measure)
    if found := row.same_size:
        record |= {
            "same_size_baseline": found.baseline_score,
            "same_size_difference": found.comparison and found.comparison.difference,
            "same_size_p": found.comparison and found.comparison.p,
            "random_mean": found.chance and found.chance.mean,
            "random_sd": found.chance and found.chance.sd,
            "random_as_good": found.chance_as_good,
        }
    return {
        **record,
        "flags": " ".join(_flags(row)),
        "primary": row.primary,
        "submitted": _submitted(row),
        "description": row.about.description or None,
        **{f"tag {key}": value for key, value in row.about.tags.items()},
    }


def flat_rows(tables: Sequence[Table], with_notes: bool = False) -> list[Fields]:
    """One record for each row."""
    records = []
    for table in tables:
        # A footer of extra lines would break CSV readers, so it is a column.
        footer = [verdict(table), notes.caption(table), *(note.text for note in notes.footer(table))]
        closing = {"notes": " ".join(footer)} if with_notes else {}
        records += [_flat_fields(table, row) | closing for row in table.rows]
    blank = dict.fromkeys(column for record in records for column in record)
    return [blank | record for record in records]


def _by_unit(table: Table, row: Row) -> Mapping[str, Mapping[str, float | None]]:
    if not row.scores:
        return row.values
    return {**row.values, **{m.name: unit_values(m, row.scores) for m in table.measures if m.formula}}


def unit_rows(table: Table) -> Iterator[Fields]:
    """Tidy scores: one record for each run, measure and unit."""
    shown = {measure.name for measure in table.measures} if table.view.measures else None
    for row in (*table.rows, *table.auxiliary):
        for measure, units in _by_unit(table, row).items():
            if shown is None or measure in shown:
                head = {
                    **_place(table),
                    "run": row.name,
                    "team": row.team,
                    "status": row.status,
                    "flags": " ".join(_flags(row)),
                    "measure": measure,
                    **notes.unreleased_column(table),
                }
                yield from ({**head, "unit": unit, "value": value} for unit, value in units.items())
