"""A TREC track from its files to a table, as whole processes."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from benchmarks.timing import Process, Row, growth, in_turn, remove, script, sharedtask

DEPTH, CANDIDATES, JUDGED = 1000, 3000, 300
TABLE = ("table", "t.toml", "--test", "randomisation", "--all-pairs", "--format", "json")


def _run(number: int, topics: int) -> str:
    random, lines = np.random.default_rng(number), []
    for topic in range(topics):
        scores = random.normal(size=CANDIDATES) + (np.arange(CANDIDATES) < 50) * (1 + number % 30 / 30)
        best = np.argsort(-scores)[:DEPTH]
        found = enumerate(zip((best + topic * 7919).tolist(), scores[best].tolist(), strict=True), 1)
        lines += [
            f"{topic} Q0 doc-{document:08} {rank} {score:.6f} run{number}\n"
            for rank, (document, score) in found
        ]
    return "".join(lines)


def generate(runs: int, topics: int, judged_depth: int = JUDGED) -> None:
    remove("in")
    Path("in").mkdir()
    Path("t.toml").write_text(
        'id = "t"\nkind = "trec-run"\nmeasures = ["nDCG@10", "AP", "P@10"]\n[datasets.d]\nqrels = "qrels"\n'
    )
    judged = ((topic, n) for topic in range(topics) for n in range(judged_depth))
    Path("qrels").write_text(
        "".join(f"{topic} 0 doc-{n + topic * 7919:08} {(n < 50) + (n < 15)}\n" for topic, n in judged)
    )
    for number in range(runs):
        Path(f"in/run{number}").write_text(_run(number, topics))


def add_and_table() -> Process:
    remove("runs", "cache")
    added, table = sharedtask("add", "t.toml", "in"), sharedtask(*TABLE)
    return Process(added.seconds + table.seconds, max(added.megabytes, table.megabytes), table.output)


def check_same_scores(ours: Process, peer: Process) -> None:
    theirs = json.loads(peer.output)
    assert all(
        abs(row["scores"]["AP"] - theirs[row["run"]]) < 1e-4 for row in json.loads(ours.output)["rows"]
    )


def rows() -> Iterator[Row]:
    generate(30, 200)
    whole = add_and_table()
    usual = script("ir_measures_and_scipy")
    for peer in (script("bare_arrow"), usual):
        check_same_scores(whole, peer)
    ours, bare = in_turn(5, lambda: add_and_table().seconds, lambda: script("bare_arrow").seconds)
    yield Row("30 TREC runs: `add`, then the table", ours, "the bare script", bare)
    yield Row("The same", ours, "ir_measures with scipy", usual.seconds)
    (again,) = in_turn(3, lambda: sharedtask(*TABLE).seconds)
    yield Row("The table again", again, "the first time", ours)
    for what, size in (("runs", (3, 200)), ("topics", (30, 20))):
        generate(*size)
        yield from growth(what, add_and_table(), whole)
