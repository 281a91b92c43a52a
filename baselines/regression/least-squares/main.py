"""A linear model on the columns that hold numbers, and on the words of all the others."""

import json
import math
import re
import zlib

import numpy as np

from sharedtask.participant import Case

WORD_BUCKETS = 1000

case = Case()
train, test = (
    [json.loads(line) for line in (case.input / name).read_text("utf-8").splitlines()]
    for name in ("train.jsonl", "test.jsonl")
)
columns = [name for name in test[0] if name != "id"]


def features(item):
    numbers, words = np.zeros(len(columns)), np.zeros(WORD_BUCKETS)
    for place, name in enumerate(columns):
        cell = item.get(name, "")
        try:
            numbers[place] = float(cell) if math.isfinite(float(cell)) else 0
        except ValueError:
            for word in re.findall(r"\w+", cell.lower()):
                words[zlib.crc32(word.encode()) % WORD_BUCKETS] = 1
    return np.concatenate([numbers, words, [1]])


known = np.array([features(item) for item in train])
labels = np.array([item["label"] for item in train])
# The small ridge keeps rare words from getting large weights.
weights = np.linalg.solve(known.T @ known + np.eye(known.shape[1]), known.T @ labels)
case.answer(json.dumps({"id": item["id"], "label": float(features(item) @ weights)}) for item in test)
