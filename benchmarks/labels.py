"""Large test sets of labels and of numbers, from their files to a table with ranges, as whole processes."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from benchmarks.timing import Process, Row, growth, in_turn, remove, script, sharedtask
from pyarrow import csv

RUNS, ITEMS, CLASSES = 30, 100_000, 20
TABLE = ("table", "t.toml", "--format", "json")
# A run's column, from its random numbers and its skill, which is from 0 to 1.
Answer = Callable[[np.random.Generator, float], Any]


def _write(path: str, values: Any, rows: Any) -> None:
    table = pa.table({"id": rows, "label": values[rows]})
    with open(path, "wb") as file:
        file.write(b"id,label\n")
        csv.write_csv(table, file, csv.WriteOptions(include_header=False))


def _generate(kind: str, measures: Sequence[str], truth: Any, answer: Answer) -> None:
    """Every other run has its rows in an order of its own."""
    remove("in")
    Path("in").mkdir()
    Path("t.toml").write_text(
        f'id = "t"\nkind = "{kind}"\nmeasures = {json.dumps(measures)}\n[datasets.d]\ngold = "gold.csv"\n'
    )
    in_order = np.arange(len(truth))
    _write("gold.csv", truth, in_order)
    for number in range(RUNS):
        random = np.random.default_rng(number + 1)
        rows = random.permutation(in_order) if number % 2 else in_order
        _write(f"in/run{number}.csv", answer(random, number / RUNS), rows)


def labels(items: int) -> None:
    truth = np.random.default_rng(0).integers(CLASSES, size=items)

    def answer(random: np.random.Generator, skill: float) -> Any:
        return np.where(random.random(items) < 0.7 + skill / 20, truth, random.integers(CLASSES, size=items))

    _generate("classification", ["accuracy", "macro-F1"], truth, answer)


def probabilities(items: int) -> None:
    truth = np.random.default_rng(0).integers(2, size=items)

    def answer(random: np.random.Generator, skill: float) -> Any:
        return np.round(1 / (1 + np.exp(random.normal(size=items) - (truth - 0.5) * (1 + skill / 5))), 6)

    _generate("classification", ["AUC"], truth, answer)


def numbers(items: int) -> None:
    truth = np.round(np.random.default_rng(0).normal(size=items), 6)

    def answer(random: np.random.Generator, skill: float) -> Any:
        return np.round(truth + random.normal(size=items) * (1 - skill / 10), 6)

    _generate("regression", ["Spearman"], truth, answer)


def add_and_table() -> Process:
    remove("runs", "cache")
    added, table = sharedtask("add", "t.toml", "in"), sharedtask(*TABLE)
    return Process(added.seconds + table.seconds, max(added.megabytes, table.megabytes), table.output)


def _megabytes(folder: str) -> float:
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 1e6


def _check(ours: Process, expected: dict[str, dict[str, float]]) -> None:
    rows = {row["run"]: row for row in json.loads(ours.output)["rows"]}
    assert len(rows) == RUNS and all(row["rank_range"] for row in rows.values())
    for run, scores in expected.items():
        assert all(abs(rows[run]["scores"][name] - score) < 1e-9 for name, score in scores.items())


def _first_run() -> list[Any]:
    """The truth, and the answer of a run that has the gold's order."""
    return [csv.read_csv(path)["label"].to_numpy() for path in ("gold.csv", "in/run0.csv")]


def rows() -> Iterator[Row]:
    from scipy.stats import spearmanr
    from sklearn.metrics import roc_auc_score

    labels(ITEMS)
    whole = add_and_table()
    _check(whole, json.loads(script("bare_labels").output))
    ours, bare = in_turn(3, lambda: add_and_table().seconds, lambda: script("bare_labels").seconds)
    yield Row("30 runs of 100,000 labels: `add`, then the table", ours, "the bare script", bare)
    yield Row("Their store", _megabytes("runs"), "the run files", _megabytes("in"), "MB")
    (again,) = in_turn(3, lambda: sharedtask(*TABLE).seconds)
    yield Row("The table again", again, "the first time", ours)

    for name, generate, peer in (("AUC", probabilities, roc_auc_score), ("Spearman", numbers, spearmanr)):
        generate(ITEMS)
        found = add_and_table()
        _check(found, {"run0": {name: np.ravel(peer(*_first_run()))[0]}})
        yield Row(f"The same for {name}", found.seconds, "labels", ours)

    labels(10 * ITEMS)
    yield from growth("labels", whole, add_and_table())
