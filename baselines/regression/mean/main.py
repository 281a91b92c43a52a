"""Gives every item the mean of the training data."""

import json
from statistics import fmean

from sharedtask.participant import Case

case = Case()
train, test = (
    [json.loads(line) for line in (case.input / name).read_text("utf-8").splitlines()]
    for name in ("train.jsonl", "test.jsonl")
)
mean = fmean(item["label"] for item in train)
case.answer(json.dumps({"id": item["id"], "label": mean}) for item in test)
