"""Learning-to-rank rows as QuantumCLEF gives them: CSV or parquet with relevance, query_id, 1, 2..."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from sharedtask.errors import match
from sharedtask.quantumclef.kinds.ranking_features.letor import (
    HIGHEST_LABEL,
    Rows,
    as_single,
    feature_value,
    label_value,
)
from sharedtask.reading.problems import UnreadableError
from sharedtask.reading.tables import TableFile
from sharedtask.reading.text import reading

KEYS = ("relevance", "query_id")
ROWS_AT_ONCE = 20_000


def _feature_columns(columns: Sequence[str], width: int | None) -> list[str]:
    numbered = sorted((name for name in columns if name.isdecimal()), key=int)
    numbers = list(map(int, numbered))
    if not numbers or numbers != list(range(1, (width or len(numbers)) + 1)):
        found = f"{len(numbers)}, from {numbers[0]} to {numbers[-1]}" if numbers else "none"
        raise UnreadableError(f"the feature columns must be named 1 to {width or 'N'}. The file has {found}.")
    return numbered


def read_csv(path: Path, width: int | None) -> Iterator[Rows]:
    with reading(path) as problems:
        table = TableFile(path, KEYS, problems)
        rows = table.rows(*KEYS, *_feature_columns(table.columns, width))
        while batch := list(itertools.islice(rows, ROWS_AT_ONCE)):
            for line, cells in batch:
                if not cells[1]:
                    problems.error("the row has no query_id.", line, "query")
            values = [
                [feature_value(cell or "nan", line, problems) for cell in cells[2:]] for line, cells in batch
            ]
            labels = [label_value(cells[0], line, problems) for line, cells in batch]
            yield Rows(
                np.array(values, np.float32), np.array(labels), np.array([cells[1] for _, cells in batch])
            )


def read_parquet(path: Path, width: int | None) -> Iterator[Rows]:
    with reading(path):
        try:
            file = pyarrow.parquet.ParquetFile(path)
            label, query = (match(key, file.schema_arrow.names) for key in KEYS)
            if not label or not query:
                raise UnreadableError("the file needs the columns relevance and query_id.")
            columns = _feature_columns(file.schema_arrow.names, width)
            for batch in file.iter_batches(ROWS_AT_ONCE):
                numbers = [batch[name].cast(pa.float64()).to_numpy(False) for name in (label, *columns)]
                features = as_single(np.stack(numbers[1:], axis=1))
                if features is None:
                    raise UnreadableError("a feature is infinite, or too large for single precision.")
                if not np.isin(numbers[0], range(HIGHEST_LABEL + 1)).all() or batch[query].null_count:
                    raise UnreadableError(
                        f"each row needs a query_id and a whole label from 0 to {HIGHEST_LABEL}."
                    )
                yield Rows(features, numbers[0], batch[query].cast(pa.string()).to_numpy(False).astype(str))
        except pa.ArrowException as error:
            raise UnreadableError(f"cannot be read as parquet: {error}") from None
