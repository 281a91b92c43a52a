"""A run's rows, from TREC's columns, MS MARCO's, or JSON."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sharedtask.errors import some
from sharedtask.reading.arrays import Array
from sharedtask.reading.problems import EMPTY, Problems, UnreadableError
from sharedtask.retrieval.columns import Form, is_quoted, read_columns, unquoted, with_start
from sharedtask.retrieval.nested_json import is_json, read_nested

TREC = Form("TOPIC Q0 DOCUMENT RANK SCORE TAG", open_ended=True)
MS_MARCO = Form("TOPIC DOCUMENT RANK")
TAGS_NAMED = 6
Blocks = Iterable[tuple[int, str]]


@dataclass(frozen=True)
class Rows:
    """Some of a run's rows."""

    lines: Array
    """0 where the file has no line for each row."""
    topics: Array
    """Places in a list of names."""
    documents: pa.Array
    ranks: Array
    scores: Array

    def take(self, rows: slice | Array) -> "Rows":
        return Rows(
            lines=self.lines[rows],
            topics=self.topics[rows],
            documents=self.documents[rows] if isinstance(rows, slice) else self.documents.take(rows),
            ranks=self.ranks[rows],
            scores=self.scores[rows],
        )


def joined(parts: Sequence[Rows]) -> Rows:
    if len(parts) == 1:
        return parts[0]
    return Rows(
        lines=np.concatenate([part.lines for part in parts]),
        topics=np.concatenate([part.topics for part in parts]),
        documents=pa.concat_arrays([part.documents for part in parts]),
        ranks=np.concatenate([part.ranks for part in parts]),
        scores=np.concatenate([part.scores for part in parts]),
    )


@dataclass(frozen=True)
class RunRows:
    """A whole run. It stays in the parts in which it was read, since joining them would double its memory."""

    parts: deque[Rows]
    names: list[str]
    """The topics, in the order in which they first occur."""
    sizes: Array
    """Each topic's number of rows."""
    by_rank: bool
    """The file has no scores, and its ranks, negated, stand for them."""

    def first_line(self, topic: str) -> int:
        place = self.names.index(topic)
        part = next(part for part in self.parts if place in part.topics)
        return int(part.lines[np.argmax(part.topics == place)])


class _Part(NamedTuple):
    rows: Rows
    names: list[str]
    by_rank: bool = False


def _from_json(blocks: Blocks, problems: Problems) -> Iterator[_Part]:
    for topic, documents, scores in read_nested(blocks, "score", problems):
        zeros = np.zeros(len(scores), np.int32)
        yield _Part(Rows(zeros, zeros, pa.array(documents, pa.string()), zeros, np.array(scores)), [topic])


def _narrowed(ranks: Array) -> Array:
    """In half the memory, where that changes no rank."""
    # The difference of two larger ranks could overflow.
    if np.abs(ranks).max(initial=0) > 2**24:
        return ranks
    narrow = ranks.astype(np.float32)
    return narrow if (narrow == ranks).all() else ranks


def _first_tags(column: pa.Array) -> list[str]:
    # Comparing neighbours is far quicker than hashing, and nearly every run has one tag.
    distinct = column[:1] if column[1:].equals(column[:-1]) else column.unique()
    return list(distinct[:TAGS_NAMED].to_pylist())


def _from_columns(blocks: Blocks, known: Collection[str], problems: Problems) -> Iterator[_Part]:
    tags: set[str] = set()
    for block in read_columns(blocks, (TREC, MS_MARCO), problems, known):
        topics, ranks = block.texts("TOPIC").dictionary_encode(), block.numbers("RANK")
        if block.form is TREC:
            tags.update(_first_tags(block.texts("TAG")))
        rows = Rows(
            lines=block.lines.astype(np.int32),
            topics=topics.indices.to_numpy(),
            documents=block.texts("DOCUMENT"),
            ranks=_narrowed(ranks),
            scores=block.numbers("SCORE") if block.form is TREC else -ranks,
        )
        yield _Part(rows, topics.dictionary.to_pylist(), by_rank=block.form is MS_MARCO)
    if len(tags) > 1:
        message = f"the file has several tags ({some(sorted(tags), 3)}). It is scored as one run."
        problems.check("several-tags", message)


def read_rows(blocks: Blocks, known: Collection[str], problems: Problems) -> RunRows:
    """No line that starts with a `known` topic is taken for a heading or a comment."""
    start, blocks = with_start(blocks)
    places: dict[str, int] = {}
    parts: deque[Rows] = deque()
    by_rank = False
    for part in _from_json(blocks, problems) if is_json(start) else _from_columns(blocks, known, problems):
        found = [places.setdefault(name, len(places)) for name in part.names]
        numbers = np.array(found, np.int16 if len(places) < 2**15 else np.int32)
        if len(part.rows.topics):
            parts.append(replace(part.rows, topics=numbers[part.rows.topics]))
        by_rank = part.by_rank
    if not parts:
        if not start.strip():
            raise UnreadableError(EMPTY)
        raise UnreadableError(f"the file has no results. Write each line as {TREC}.")
    sizes = np.zeros(len(places), np.int64)
    for rows in parts:
        np.add.at(sizes, rows.topics, 1)
    if all(is_quoted(rows.documents) for rows in parts):
        parts = deque(replace(rows, documents=unquoted(rows.documents)) for rows in parts)
    return RunRows(parts, unquoted(pa.array(list(places))).to_pylist(), sizes, by_rank)
