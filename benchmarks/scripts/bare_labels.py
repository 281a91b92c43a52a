"""The limit: prints the runs' scores and t-tests all pairs, but checks and stores nothing."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from pyarrow import csv
from scipy import special

gold = csv.read_csv("gold.csv").combine_chunks()
classes = gold["label"].unique()
truth = pc.index_in(gold["label"], classes).to_numpy()


def score(path):
    run = csv.read_csv(path, csv.ReadOptions(use_threads=False))
    rows = pc.index_in(gold["id"], run["id"]).to_numpy()
    given = pc.index_in(run["label"], classes).to_numpy()[rows]
    right = given == truth
    hits, said, true = (np.bincount(each, minlength=len(classes)) for each in (truth[right], given, truth))
    return right, (2 * hits / (said + true)).mean()


paths = sorted(Path("in").iterdir())
with ThreadPoolExecutor(os.cpu_count()) as pool:
    right, f1 = map(np.array, zip(*pool.map(score, paths), strict=True))
accuracy, covariance = right.mean(axis=1), np.cov(right)
first, second = np.triu_indices(len(paths), 1)
variance = covariance[first, first] + covariance[second, second] - 2 * covariance[first, second]
t = (accuracy[first] - accuracy[second]) / np.sqrt(variance / len(truth))
p_values = 2 * special.stdtr(len(truth) - 1, -abs(t))
scores = zip(paths, accuracy, f1, strict=True)
print(json.dumps({path.stem: {"accuracy": own, "macro-F1": macro} for path, own, macro in scores}))
