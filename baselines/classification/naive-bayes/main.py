"""Naive Bayes on words. Where an item may have several labels, each set of labels is one class."""

import json
import math
import re
from collections import Counter, defaultdict

from sharedtask.participant import Case

case = Case()
train, test = (
    [json.loads(line) for line in (case.input / name).read_text("utf-8").splitlines()]
    for name in ("train.jsonl", "test.jsonl")
)


def words(item):
    cells = (cell for name, cell in item.items() if name not in ("id", "label"))
    return re.findall(r"\w+", " ".join(cells).lower())


items, uses = Counter(), defaultdict(Counter)
for item in train:
    label = json.dumps(item["label"])
    items[label] += 1
    uses[label].update(words(item))
vocabulary = set().union(*uses.values())
totals = {label: uses[label].total() + len(vocabulary) for label in items}


def best_label(item):
    known = [word for word in words(item) if word in vocabulary]

    def likelihood(label):
        return math.log(items[label]) + sum(
            math.log((uses[label][word] + 1) / totals[label]) for word in known
        )

    return json.loads(max(items, key=likelihood))


case.answer(json.dumps({"id": item["id"], "label": best_label(item)}) for item in test)
