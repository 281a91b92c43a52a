"""One run of MS MARCO's size: 6,980 topics of 1,000 documents."""

from collections.abc import Iterator

from benchmarks.timing import Process, Row, remove, sharedtask
from benchmarks.trec import generate

TOPICS = 6980


def _add(topics: int) -> Process:
    generate(1, topics, judged_depth=2)
    remove("runs", "cache")
    return sharedtask("add", "t.toml", "in")


def rows() -> Iterator[Row]:
    tenth, whole = _add(TOPICS // 10), _add(TOPICS)
    yield Row("`add`, one run of MS MARCO's size: time", whole.seconds, "a tenth of it", tenth.seconds)
    yield Row("The same: memory", whole.megabytes, "a tenth of it", tenth.megabytes, "MB")
