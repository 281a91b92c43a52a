"""Scores the runs and tests all pairs. Prints each run's AP."""

import json
from pathlib import Path

from ranx import Qrels, Run, compare

runs = [Run.from_file(str(path), kind="trec") for path in sorted(Path("in").iterdir())]
measures = ["ndcg@10", "map", "precision@10"]
report = compare(
    Qrels.from_file("qrels", kind="trec"), runs, measures, stat_test="fisher", n_permutations=10_000
)
print(json.dumps({name: scores["map"] for name, scores in report.results.items()}))
