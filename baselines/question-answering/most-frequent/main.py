"""Gives every question the answer that is most frequent in the training data."""

import json
from collections import Counter

from sharedtask.participant import Case

case = Case()
train, test = (
    [json.loads(line) for line in (case.input / name).read_text("utf-8").splitlines()]
    for name in ("train.jsonl", "test.jsonl")
)
answers = Counter(item["label"][0] if item["label"] else "" for item in train)
most_frequent = answers.most_common(1)[0][0]
case.answer(json.dumps({"id": item["id"], "answer": most_frequent}) for item in test)
