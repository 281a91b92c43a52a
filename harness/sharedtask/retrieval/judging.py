"""From assessors' files to one label for each pair of topic and document."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sharedtask.errors import quote, some
from sharedtask.reading.problems import Problems
from sharedtask.reading.text import reading
from sharedtask.retrieval.altered_ids import Originals, looks_altered
from sharedtask.retrieval.assessments import Assessment, read_assessments

log = logging.getLogger(__name__)
Pair = tuple[str, str]
MOST_LABELS = 1000
AS_TEXT = "Mend the cell, or open the pool again with its id columns set to text."


def _majority(labels: Sequence[int]) -> int:
    return min(Counter(labels).items(), key=lambda counted: (-counted[1], counted[0]))[0]


RULES: dict[str, Callable[[Sequence[int]], int]] = {"majority": _majority, "highest": max, "lowest": min}


class PooledPairs:
    """What the assessors were given."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.documents: dict[str, dict[str, None]] = {}
        for path in paths:
            with reading(path) as problems:
                for row in read_assessments(path, problems, labelled=False):
                    self.documents.setdefault(row.topic, {})[row.document] = None
        self._topics = Originals(self.documents)
        self._originals = {topic: Originals(documents) for topic, documents in self.documents.items()}

    def has(self, pair: Pair) -> bool:
        return pair[1] in self.documents.get(pair[0], ())

    def saved_as(self, pair: Pair) -> list[Pair]:
        """The pool's pairs that a spreadsheet could have saved like this."""
        topics = self._topics.of(pair[0])
        return [(topic, document) for topic in topics for document in self._originals[topic].of(pair[1])]


def _named(pair: Pair) -> str:
    return f"topic {quote(pair[0])}, document {quote(pair[1])}"


@dataclass
class Assessed:
    pool: PooledPairs | None
    labels: dict[Pair, dict[str, int]] = field(default_factory=dict)
    """Each assessor's label for each pair. A pair that nobody judged has none."""
    restored: dict[Pair, Pair] = field(default_factory=dict)
    """For a pair whose ids a spreadsheet altered, what it wrote."""

    def __post_init__(self) -> None:
        for topic, documents in self.pool.documents.items() if self.pool else ():
            self.labels |= {(topic, document): {} for document in documents}

    def read(self, path: Path, assessor: str) -> None:
        """`assessor` is for the rows that name none."""
        with reading(path) as problems:
            rows = [
                replace(row, assessor=row.assessor or assessor) for row in read_assessments(path, problems)
            ]
            times = Counter((row.assessor, row.topic, row.document) for row in rows)
            for row in rows:
                pair = self._pair(row, times, problems)
                if pair:
                    self._take(pair, row, problems)
        for problem in problems.listed():
            log.warning("%s", problem.located(str(path)))
        if all(row.label is None for row in rows):
            log.warning("%s has no labels.", path)

    def _pair(self, row: Assessment, times: Counter[tuple[str, str, str]], problems: Problems) -> Pair | None:
        written = (row.topic, row.document)
        if row.line is None:
            return written
        if self.pool is None:
            return _without_a_pool(written, row.line, problems)
        if self.pool.has(written) and times[row.assessor, *written] == 1:
            return written
        # Where the pool has both 007 and 7, the row that stands twice is one of each.
        sources = [
            pair for pair in self.pool.saved_as(written) if pair == written or not times[row.assessor, *pair]
        ]
        if len(sources) == 1:
            if sources[0] != written:
                self.restored[sources[0]] = written
                message = (
                    f"a spreadsheet has altered {_named(sources[0])} to {_named(written)}. It is restored."
                )
                problems.warning(message, row.line, "restored")
            return sources[0]
        if sources and row.label is not None:
            choices = some((f"{topic} {document}" for topic, document in sources), 3)
            message = f"a spreadsheet has altered an id, and {_named(written)} could be any of: {choices}."
            problems.error(f"{message} {AS_TEXT}", row.line, "ambiguous")
        elif row.label is not None:
            message = f"{_named(written)} is not in the pool. Mend the id, or delete the row."
            problems.error(message, row.line, "unknown")
        return None

    def _take(self, pair: Pair, row: Assessment, problems: Problems) -> None:
        given = self.labels.setdefault(pair, {})
        if row.label is not None and given.setdefault(row.assessor, row.label) != row.label:
            problems.error(
                f"{quote(row.assessor)} has already given {_named(pair)} the label {given[row.assessor]}. "
                "Keep one, or tell assessors apart in a column 'assessor'.",
                row.line,
                "conflict",
            )


def _without_a_pool(written: Pair, line: int, problems: Problems) -> Pair | None:
    for id_ in written:
        if len(id_.split()) > 1 or not id_.isprintable() or looks_altered(id_):
            message = f"{quote(id_)} looks like an id that a spreadsheet has altered."
            problems.error(f"{message} Name the pool's file too, in which it can be found.", line, "altered")
            return None
    return written
