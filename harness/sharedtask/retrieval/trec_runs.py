"""Runs of rankings, checked, and ordered as trec_eval orders them."""

import hashlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sharedtask.errors import count, quote, some
from sharedtask.reading.problems import Problems
from sharedtask.retrieval.run_order import Ordering
from sharedtask.retrieval.run_rows import TREC, RunRows, read_rows

TOPICS_HASHED_AT_ONCE = 50


@dataclass(frozen=True)
class Rankings:
    spans: dict[str, slice]
    """Each topic's rows, best first."""
    documents: pa.ChunkedArray
    lines: pa.ChunkedArray
    scores: pa.ChunkedArray
    """Empty unless they were asked for."""

    def of(self, topic: str, depth: int | None = None) -> list[str]:
        return list(self.documents[self.spans.get(topic, slice(0))][:depth].to_pylist())

    def digest(self) -> str:
        """Equal for runs that rank the same documents, whatever their scores and tags."""
        topics, found = sorted(self.spans), hashlib.sha256()
        for start in range(0, len(topics), TOPICS_HASHED_AT_ONCE):
            batch = topics[start : start + TOPICS_HASHED_AT_ONCE]
            rankings = [self.documents[self.spans[topic]] for topic in batch]
            documents = pa.concat_arrays([chunk for ranking in rankings for chunk in ranking.chunks])
            lists = pa.LargeListArray.from_arrays(np.cumsum([0, *map(len, rankings)]), documents)
            for topic, ranking in zip(batch, pc.binary_join(lists, " "), strict=True):
                found.update(b"%b %b\n" % (topic.encode(), ranking.as_buffer()))
        return found.hexdigest()


@dataclass(frozen=True)
class TopicList:
    """A task's public topics, of which any may be judged."""

    wanted: Collection[str]
    optional: Collection[str] = ()
    """A run may have these or lack them."""

    @property
    def known(self) -> set[str]:
        return {*self.wanted, *self.optional}


def _check_topics(rows: RunRows, judged: Collection[str], problems: Problems) -> None:
    present = set(rows.names)
    if present.isdisjoint(judged):
        problems.error(
            f"no topic matches the judgments: the run has {quote(rows.names[0])}, and the qrels have "
            f"{quote(next(iter(judged)))}. Check that the run is for this dataset, "
            "and writes ids the same way.",
            rows.first_line(rows.names[0]),
        )
        return
    if missing := [topic for topic in judged if topic not in present]:
        problems.check(
            "missing-topics",
            f"the run lacks {count(len(missing), 'judged topic')}, which count 0: {some(missing)}.",
        )
    if extra := [topic for topic in rows.names if topic not in judged]:
        problems.check(
            "unknown-topics",
            f"the run has {count(len(extra), 'topic')} without judgments, left out: {some(extra)}.",
            rows.first_line(extra[0]),
        )


def _check_listed_topics(rows: RunRows, listed: TopicList, problems: Problems) -> None:
    """These messages say nothing of the judgments."""
    present = set(rows.names)
    if present.isdisjoint(listed.wanted):
        problems.check(
            "no-known-topic",
            f"no topic is one that the task asks for: the run has {quote(rows.names[0])}, and the task has "
            f"{quote(next(iter(listed.wanted)))}. Check that the run is for this dataset, "
            "and writes ids the same way.",
            rows.first_line(rows.names[0]),
        )
        return
    if missing := [topic for topic in listed.wanted if topic not in present]:
        problems.check(
            "missing-topics",
            f"the run lacks {count(len(missing), 'topic')}, which count 0 if judged: {some(missing)}.",
        )
    known = listed.known
    if extra := [topic for topic in rows.names if topic not in known]:
        problems.check(
            "unknown-topics",
            f"the run has {count(len(extra), 'topic')} that the task does not list: {some(extra)}.",
            rows.first_line(extra[0]),
        )


def _check_range(rows: RunRows, problems: Problems) -> None:
    for part in rows.parts:
        for line in part.lines[np.abs(part.scores) > np.finfo(np.float32).max].tolist():
            problems.error("the score is too large for single precision. Scale the scores.", line, "large")


def _check_whole_ranks(rows: RunRows, problems: Problems) -> None:
    broken = np.concatenate([part.lines[part.ranks != np.floor(part.ranks)][:1] for part in rows.parts])
    if len(broken):
        message = f"the rank is not a whole number. Are rank and score swapped? Write each line as {TREC}."
        if any((part.scores % 1).any() for part in rows.parts):
            problems.check("fractional-ranks", message, int(broken[0]))
        else:
            problems.error(message, int(broken[0]))


def read_run(
    blocks: Iterable[tuple[int, str]],
    topics: Collection[str] | TopicList,
    problems: Problems,
    single_precision: bool = True,
    with_scores: bool = False,
) -> Rankings:
    """`topics` are the judged ones, and only those are kept, or a public list, and then all are kept.

    trec_eval 9 compares scores in `single_precision`, and trec_eval 10 as doubles.
    """
    rows = read_rows(blocks, topics.known if isinstance(topics, TopicList) else topics, problems)
    if single_precision:
        _check_range(rows, problems)
    if not rows.by_rank:
        _check_whole_ranks(rows, problems)
    if isinstance(topics, TopicList):
        _check_listed_topics(rows, topics, problems)
        kept: Collection[str] = set(rows.names)
    else:
        _check_topics(rows, topics, problems)
        kept = topics
    ends = [0, *np.cumsum(rows.sizes).tolist()]
    spans = {name: slice(ends[n], ends[n + 1]) for n, name in enumerate(rows.names) if name in kept}
    documents, scores, lines = [], [], []
    for part in Ordering(single_precision, problems).ordered(rows):
        documents.append(part.documents)
        lines.append(part.lines)
        if with_scores:
            scores.append(part.scores)
    return Rankings(
        spans, pa.chunked_array(documents), pa.chunked_array(lines), pa.chunked_array(scores, pa.float64())
    )
