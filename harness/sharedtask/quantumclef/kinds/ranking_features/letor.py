"""LETOR text: `label qid:Q 1:v 2:v ... #comment`."""

import io
import itertools
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from sharedtask.errors import quote
from sharedtask.quantumclef.kinds.ranking_features.groups import with_queries
from sharedtask.reading.arrays import Array
from sharedtask.reading.problems import Problems
from sharedtask.reading.text import number, numbered_lines, reading, text_blocks, whole_number, why_no_number

MOST_FEATURES = 10_000
HIGHEST_LABEL = 20
# ISTELLA writes a missing value as the largest double.
MISSING_FROM = 1e308
LARGEST_SINGLE = float(np.finfo(np.float32).max)
# A '#' inside a query's id starts no comment.
_COMMENT = re.compile(r"([qQ][iI][dD]:\S+)|#[^\n]*")
_THREADS = 2
_BLOCKS_LOOKED_AT = 2
_SPARSE_CELLS_AT_ONCE = 10_000_000


@dataclass(frozen=True)
class Rows:
    features: Array
    labels: Array
    queries: Array


def as_single(values: Array) -> Array | None:
    """Values in single precision with NaN for missing ones, or None if one does not fit."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    overflowed = np.isinf(single)
    large = np.abs(values[overflowed])
    if not ((large >= MISSING_FROM) & np.isfinite(large)).all():
        return None
    single[overflowed] = np.nan
    return single


def feature_value(text: str, line: int, problems: Problems) -> float:
    value = np.nan if text.lower() in ("nan", "null") else number(text)
    if value is None:
        problems.error(why_no_number(text), line, "value")
    elif LARGEST_SINGLE < abs(value) < MISSING_FROM:
        problems.error(f"{quote(text)} is too large for single precision. Scale the feature.", line, "large")
    return np.nan if value is None or abs(value) > LARGEST_SINGLE else value


def label_value(text: str, line: int, problems: Problems) -> int:
    label = whole_number(text)
    if label is None or not 0 <= label <= HIGHEST_LABEL:
        problems.error(
            f"the label {quote(text)} is not a whole number from 0 to {HIGHEST_LABEL}.", line, "label"
        )
        return 0
    return label


def feature_numbers(path: Path) -> set[int]:
    """Those that are written near the start of the file."""
    with reading(path):
        blocks = itertools.islice(text_blocks(path), _BLOCKS_LOOKED_AT)
        texts = [_COMMENT.sub(r"\1", text) if "#" in text else text for _, text in blocks]
    return {int(written) for text in texts for written in set(re.findall(r"\s([0-9]{1,9}):", text))}


def read_letor(path: Path, numbers: range, groups: Path | None = None) -> Iterator[Rows]:
    """The file's rows, a block at a time. The features have these `numbers`, and one that is left out is 0.

    `groups` is LightGBM's file of each query's number of rows, for rows that name no query.
    """
    with reading(path) as problems, ThreadPoolExecutor(_THREADS) as pool:
        waiting: deque[tuple[int, str, Future[Rows | None]]] = deque()

        def drain(keep: int) -> Iterator[Rows]:
            while len(waiting) > keep:
                first_line, text, dense = waiting.popleft()
                rows = dense.result()
                yield from [rows] if rows else _read_lines(text, first_line, numbers, problems)

        blocks: Iterator[tuple[int, str]] = (
            (first_line, _COMMENT.sub(r"\1", text) if "#" in text else text)
            for first_line, text in text_blocks(path)
        )
        for first_line, text in with_queries(blocks, groups) if groups else blocks:
            waiting.append((first_line, text, pool.submit(_read_dense, text, numbers)))
            yield from drain(_THREADS)
        yield from drain(0)


def _read_dense(text: str, numbers: range) -> Rows | None:
    """The quick way, for a block in which every row has every feature in order. None for any other block."""
    content, width = text.encode(), len(numbers)
    types = [pa.uint8(), pa.string(), pa.string()] + [pa.uint16(), pa.float64()] * width
    trailing = text[: text.find("\n")].endswith(" ")
    types += [pa.string()] * trailing
    names = [str(place) for place in range(len(types))]
    try:
        table = pyarrow.csv.read_csv(
            io.BytesIO(content.replace(b":NULL", b":nan").replace(b":", b" ")),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
            pyarrow.csv.ParseOptions(delimiter=" ", quote_char=False),
            pyarrow.csv.ConvertOptions(column_types=dict(zip(names, types, strict=True)), null_values=[]),
        )
    except pa.ArrowInvalid:
        return None
    columns = [column.to_numpy() for column in table.columns]
    regular = (
        content.count(b":") == len(table) * (width + 1)
        and b"\t" not in content
        and (columns[0] <= HIGHEST_LABEL).all()
        and (columns[1] == "qid").all()
        and (columns[2] != "").all()
        and all((columns[3 + 2 * place] == feature).all() for place, feature in enumerate(numbers))
        and (not trailing or (columns[-1] == "").all())
    )
    features = as_single(np.stack(columns[4 : 4 + 2 * width : 2])) if regular else None
    return None if features is None else Rows(features.T, columns[0], columns[2].astype(str))


def _read_lines(text: str, first_line: int, numbers: range, problems: Problems) -> Iterator[Rows]:
    lines, width = list(numbered_lines(text, first_line)), len(numbers)
    step = _SPARSE_CELLS_AT_ONCE // width
    for start in range(0, len(lines), step):
        batch = lines[start : start + step]
        features = np.zeros((len(batch), width), np.float32)
        heads = [
            _read_line(content, line, row, numbers, problems)
            for (line, content), row in zip(batch, features, strict=True)
        ]
        yield Rows(features, np.array([label for label, _ in heads]), np.array([query for _, query in heads]))


def _read_line(content: str, line: int, row: Array, numbers: range, problems: Problems) -> tuple[int, str]:
    words = content.split()
    if len(words) < 2 or words[1][:4].lower() != "qid:" or not 4 < len(words[1]) < 200:
        problems.error(
            f"{quote(content)} is not a LETOR row, like '2 qid:10 1:0.5 2:0.1'. "
            "Rows without a qid need their groups beside them, in a file whose name adds .query.",
            line,
            "form",
        )
        return 0, ""
    seen = set()
    for word in words[2:]:
        written, colon, value = word.partition(":")
        feature = whole_number(written)
        if feature is None or not colon:
            problems.error(f"{quote(word)} is not a feature, like '3:0.25'.", line, "pair")
        elif feature not in numbers:
            key = "first_feature = 0" if feature < numbers[0] else "features"
            advice = f"Give the dataset's `{key}` in the spec."
            problems.error(
                f"feature {feature} is outside {numbers[0]} to {numbers[-1]}. {advice}", line, "range"
            )
        elif feature in seen:
            problems.error(f"feature {feature} is given twice.", line, "twice")
        else:
            seen.add(feature)
            row[feature - numbers[0]] = feature_value(value, line, problems)
    return label_value(words[0], line, problems), words[1][4:]
