"""Exact search over random vectors in memory."""

from collections.abc import Iterator

from benchmarks.timing import Row, script

VECTORS, WIDTH, QUERIES = 500_000, 512, 1000


def rows() -> Iterator[Row]:
    ours, peer = (script("search", by, VECTORS, WIDTH, QUERIES) for by in ("ours", "faiss"))
    work = f"Searching {VECTORS:,} × {WIDTH} with {QUERIES:,} queries"
    yield Row(work, float(ours.output), "faiss", float(peer.output))
    yield Row("The same: memory", ours.megabytes, "the vectors", VECTORS * WIDTH * 4 / 1e6, "MB")
