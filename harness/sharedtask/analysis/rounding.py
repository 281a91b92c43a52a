"""Rounds a finished table, so that no format has figures from which hidden labels could be worked out."""

from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from sharedtask.analysis.model import Table

P_FIELDS = ("p", "p_adjusted", "non_inferiority_p", "non_inferiority_p_adjusted")


def _rounded_p(p: Any, decimals: int, alpha: float) -> Any:
    """It is never 0, and stays on its side of alpha."""
    step = 10.0**-decimals
    near = np.maximum(np.round(p, decimals), step)
    return np.round(np.where((p < alpha) & (near >= alpha), near - step, near), decimals)


def _rounded(value: Any, decimals: int, alpha: float) -> Any:
    if isinstance(value, float):
        return round(value, decimals) + 0.0
    if isinstance(value, dict):
        return {key: _rounded(each, decimals, alpha) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_rounded(each, decimals, alpha) for each in value)
    if not is_dataclass(value) or isinstance(value, type):
        return value
    changes = {}
    for field in fields(value):
        found = getattr(value, field.name)
        is_p = field.name in P_FIELDS and found is not None
        changes[field.name] = (
            float(_rounded_p(found, decimals, alpha)) if is_p else _rounded(found, decimals, alpha)
        )
    return replace(value, **changes)


def round_figures(table: Table, decimals: int) -> None:
    """The ranks, ranges and marks stay those of the exact figures."""
    alpha = table.method.alpha
    for row in {*table.rows, *table.auxiliary, *table.submitted}:
        row.totals = {measure.name: row.mean(measure.name) for measure in table.measures}
        for name in ("totals", "interval", "comparisons", "over_seeds", "same_size"):
            setattr(row, name, _rounded(getattr(row, name), decimals, alpha))
    if table.all_pairs:
        for name, matrix in table.matrices.items():
            table.matrices[name] = replace(matrix, adjusted=_rounded_p(matrix.adjusted, decimals, alpha))
    table.all_runs.by_measure = _rounded(table.all_runs.by_measure, decimals, alpha)
