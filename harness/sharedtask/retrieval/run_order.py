"""Puts a run's rows in trec_eval's order, and finds what is wrong within a topic."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sharedtask.errors import count, quote
from sharedtask.reading.arrays import Array
from sharedtask.reading.problems import Problems
from sharedtask.retrieval.run_rows import TREC, Rows, RunRows, joined

CONTRADICTION = "ranks contradict the scores"
# Whole topics are checked about this many rows at a time, which bounds the memory for a large run.
ROWS_AT_ONCE = 250_000
# The ids of this many rows fit the processor's cache, so a repeat among them is found quickly.
ROWS_COMPARED = 500


def _stretches(values: Array) -> list[slice]:
    """Where neighbouring values are equal."""
    bounds = [0, *(1 + np.flatnonzero(values[1:] != values[:-1])).tolist(), len(values)]
    return [slice(start, stop) for start, stop in itertools.pairwise(bounds)]


def _groups(sizes: Array, rows: int) -> Array:
    """A number for each topic, which it shares with the neighbours that make up about so many rows."""
    return np.asarray((np.cumsum(sizes) - sizes) // rows)


def _in_order_of_topic(rows: Rows) -> Rows:
    if (rows.topics[1:] >= rows.topics[:-1]).all():
        return rows
    return rows.take(np.argsort(rows.topics, kind="stable"))


def _whole_topics(run: RunRows) -> Iterator[Rows]:
    """Takes the parts out of the run, so that each is freed once its topics have been handed on."""
    group_of = _groups(run.sizes, ROWS_AT_ONCE)
    pieces: dict[int, list[Rows]] = defaultdict(list)
    while run.parts:
        part = _in_order_of_topic(run.parts.popleft())
        groups = group_of[part.topics]
        for stretch in _stretches(groups):
            pieces[groups[stretch.start]].append(part.take(stretch))
    for group in sorted(pieces):
        yield _in_order_of_topic(joined(pieces.pop(group)))


def _check_repeats(rows: Rows, names: Sequence[str], problems: Problems) -> None:
    sizes = np.bincount(rows.topics - rows.topics[0])
    groups = np.repeat(_groups(sizes, ROWS_COMPARED), sizes)
    few_at_a_time = (rows.documents[stretch] for stretch in _stretches(groups))
    if all(len(few.unique()) == len(few) for few in few_at_a_time):
        return
    keys = rows.topics.astype(np.int64) << 32 | rows.documents.dictionary_encode().indices.to_numpy()
    if np.diff(np.sort(keys)).all():
        return
    _, first, codes = np.unique(keys, return_index=True, return_inverse=True)
    for row in np.flatnonzero(first[codes] != np.arange(len(keys))):
        line = int(rows.lines[row])
        where = f"on line {rows.lines[first[codes[row]]]} and on line {line}" if line else "twice"
        topic, document = names[rows.topics[row]], rows.documents[row].as_py()
        problems.error(
            f"topic {quote(topic)} has document {quote(document)} {where}. Keep one.", line, "twice"
        )


def _by_score(rows: Rows) -> Rows:
    """By topic, then by falling score, then by rank. Most runs are written so, and need no sorting."""
    topic, score, rank = np.diff(rows.topics), np.diff(rows.scores), np.diff(rows.ranks)
    if ((topic > 0) | (score < 0) | ((score == 0) & (rank >= 0))).all():
        return rows
    return rows.take(np.lexsort((rows.ranks, -rows.scores, rows.topics)))


class Ordering:
    """By topic, then by falling score, then by falling document id."""

    def __init__(self, single_precision: bool, problems: Problems) -> None:
        self._single_precision, self._problems = single_precision, problems
        self._topics: Counter[str] = Counter()
        self._first_line: dict[str, int] = {}

    def ordered(self, run: RunRows) -> Iterator[Rows]:
        """The rows, some whole topics at a time. This uses the run up."""
        if run.by_rank:
            self._check_not_scores(run)
        for part in _whole_topics(run):
            _check_repeats(part, run.names, self._problems)
            part = _by_score(part)
            same_topic = np.diff(part.topics) == 0
            if run.by_rank:
                self._check_ranks(part, same_topic)
            self._note("rank-order", part, np.flatnonzero(same_topic & (np.diff(part.ranks) < 0)))
            yield self._with_ties_settled(part, same_topic)
        if not self._problems.failed:
            self._report()

    def _note(self, check: str, rows: Rows, places: Array) -> None:
        if len(places):
            self._topics[check] += len(np.unique(rows.topics[places]))
            self._first_line.setdefault(check, int(rows.lines[places].min()))

    def _check_not_scores(self, run: RunRows) -> None:
        """Scores such as 3, 2 and 1 pass for ranks, and would turn each ranking round."""
        falls = np.concatenate([np.diff(part.ranks)[np.diff(part.topics) == 0] < 0 for part in run.parts])
        if len(falls) > 1 and falls.all():
            message = (
                "the third column falls from line to line, so it could be a rank or a score. List each "
                f"topic's documents from rank 1 down, or give scores by writing each line as {TREC}."
            )
            self._problems.error(message, int(run.parts[0].lines[0]))

    def _check_ranks(self, rows: Rows, same_topic: Array) -> None:
        """Three columns may also be qrels, or end in a score. Either would be scored wrongly as ranks."""
        steps, starts = np.diff(rows.ranks), np.append(True, ~same_topic)
        wrong = (rows.ranks % 1 != 0) | (starts & ~np.isin(rows.ranks, (0, 1)))
        wrong[1:] |= same_topic & (steps == 0)
        for row in np.flatnonzero(wrong)[:1]:
            self._problems.error(
                "the third of three columns must be a rank: a whole number from 0 or 1, once in each topic. "
                f"To give scores, write each line as {TREC}.",
                int(rows.lines[row]),
                "rank",
            )
        self._note("gaps", rows, 1 + np.flatnonzero(same_topic & (steps > 1)))

    def _with_ties_settled(self, rows: Rows, same_topic: Array) -> Rows:
        with np.errstate(over="ignore"):
            scores = rows.scores.astype(np.float32) if self._single_precision else rows.scores
        tied = same_topic & (scores[1:] == scores[:-1])
        places = np.flatnonzero(np.append(tied, False) | np.append(False, tied))
        if not len(places):
            return rows
        ties = pa.table({"tie": np.cumsum(np.append(True, ~tied))[places], "id": rows.documents.take(places)})
        settled = places[pc.sort_indices(ties, [("tie", "ascending"), ("id", "descending")]).to_numpy()]
        self._note("ties", rows, places[settled != places])
        order = np.arange(len(scores))
        order[places] = settled
        return rows.take(order)

    def _report(self) -> None:
        precision = " in single precision" if self._single_precision else ""
        messages = {
            "rank-order": f"{CONTRADICTION} in {{}}. "
            "The order comes from the scores, highest first, so negate them if lower is better.",
            "ties": f"ties changed the order in {{}}. Scores that are equal{precision} go to the higher "
            "document id first. Give distinct scores to keep your order.",
            "gaps": "some ranks are left out in {}, so the documents after them move up.",
        }
        for check, message in messages.items():
            if self._topics[check]:
                name = "rank-order" if check == "gaps" else check
                topics = count(self._topics[check], "topic")
                self._problems.check(name, message.format(topics), self._first_line[check])
