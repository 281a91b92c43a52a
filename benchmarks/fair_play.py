"""The evidence for the threshold of docs/fair-play.md: `python -m benchmarks.fair_play DATA_FOLDER`."""

import os
import random
import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from sharedtask.environment import open_campaign
from sharedtask.evaluation.mistakes import packed
from sharedtask.evaluation.parsing import parse_stored
from sharedtask.model.task import Task
from sharedtask.reading.text import file_bytes
from sharedtask.stats import overlap

SECOND = "second-sets"
# The kind, a measure, the dataset's keys, and the start of a file's name that says whose it is.
CAMPAIGNS = {
    "dsl2015": ("classification", "accuracy", 'gold = "dsl2015/test-gold.txt.gz"', "[^_]+"),
    "pan20": ("classification", "AUC", 'gold = "pan20/truth.jsonl.gz"\nlabel_column = "same"', "[^-]+"),
    "wnut17": ("tagging", "span-F1", 'gold = "wnut17/emerging.test.annotated"', ".+"),
    "wmt22-de-en": ("generation", "BLEU", 'references = ["wmt22-de-en/ref.A.en"]', ".+"),
    "nq-open": ("question-answering", "EM", 'gold = "nq-open/gold.jsonl.gz"', ".+"),
    "sampl7": ("regression", "MAE", 'gold = "sampl7/gold.csv"', ".+"),
    "robust03": ("trec-run", "AP", 'qrels = "robust03/qrels.txt"', ".+"),
    f"{SECOND}/dsl": ("classification", "accuracy", f'gold = "{SECOND}/dsl/gold.txt"', "[^_]+"),
    f"{SECOND}/wmt": ("generation", "BLEU", f'references = ["{SECOND}/wmt/ref.A.zh"]', ".+"),
}


def marked_runs(data, name, scratch):
    kind, measure, keys, _ = CAMPAIGNS[name]
    spec = scratch / "spec.toml"
    spec.write_text(f'id = "t"\nkind = "{kind}"\nmeasures = ["{measure}"]\n[datasets.d]\n{keys}\n')
    (track,) = open_campaign(scratch / "runs", data).tracks(Task.load(spec))
    for path in sorted((data / name / "runs").iterdir()):
        answer = parse_stored(track, "all", file_bytes(path)).answer
        yield path.name, track.kind.marks(track.data, "all", answer.value)


def changed(marks, draw):
    """1% of the answers, and at least one, become wrong answers that no run gives."""
    units = draw.sample(list(marks), max(1, len(marks) // 100))
    return marks | {unit: (draw.random(), False) for unit in units}


def row(name, runs, team):
    draw, number = random.Random(0), len(runs)
    teams = np.unique([re.match(team, run)[0] for run in runs], return_inverse=True)[1]
    sets = [*runs.values(), *(changed(marks, draw) for marks in runs.values())]
    shared = overlap.shared_counts([np.frombuffer(packed(marks), np.uint64) for marks in sets])
    real, others = shared[:number, :number], np.triu(np.not_equal.outer(teams, teams))
    flagged = overlap.stand_out(real, overlap.usual_shares(real, teams))[others].sum()
    found = 0
    for run in range(number):
        rows = [*range(number), number + run]
        with_copy = shared[np.ix_(rows, rows)]
        found += overlap.stand_out(with_copy, overlap.usual_shares(with_copy, np.append(teams, -1)))[run, -1]
    own, copies = np.diag(real), np.diag(overlap.shares(shared), number)
    comparable = np.maximum.outer(own, own) <= overlap.MOST_TIMES_WORSE * np.minimum.outer(own, own)
    highest = overlap.shares(real)[others & comparable].max()
    return (
        f"| {name} | {others.sum()} | {highest:.0%} | {flagged} | {copies.min():.0%} | {found} of {number} |"
    )


def many_teams(runs=3000, items=14_000):
    draw = np.random.default_rng(0)
    hardness = draw.beta(0.1, 1, items)
    sets = [np.flatnonzero(draw.random(items) < hardness).astype(np.uint64) for _ in range(runs)]
    start = time.monotonic()
    shared = overlap.shared_counts(sets)
    overlap.stand_out(shared, overlap.usual_shares(shared, np.arange(runs) // 3))
    return f"{runs:,} simulated runs of {items:,} items were compared in {time.monotonic() - start:.1f} s."


def main(data):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SHAREDTASK_CACHE"] = scratch
        for name, (*_, team) in CAMPAIGNS.items():
            runs = dict(marked_runs(data, name, Path(scratch)))
            print(row(name, runs, team), flush=True)
            if name == "pan20":
                for marks in runs.values():
                    marks |= {
                        unit: (said if isinstance(said, tuple) else said >= 0.5, right)
                        for unit, (said, right) in marks.items()
                    }
                print(row("pan20, as labels", runs, team), flush=True)
    print(many_teams())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
