"""Takes the context's sentence that shares most words with the question, and answers with its last new words.

A question with no context gets the answer of the most similar training question.
"""

import json
import re

from sharedtask.participant import Case

case = Case()
train, test = (
    [json.loads(line) for line in (case.input / name).read_text("utf-8").splitlines()]
    for name in ("train.jsonl", "test.jsonl")
)


def words(text):
    return re.findall(r"\w+", text.lower())


known = [(set(words(item["text"])), item["label"][0]) for item in train if item["label"]]


def answer(item):
    asked = set(words(item["text"]))
    if not item.get("context"):
        return max(known, key=lambda pair: len(pair[0] & asked))[1]
    sentences = [words(sentence) for sentence in re.split(r"(?<=[.!?])\s+", item["context"])]
    nearest = max(sentences, key=lambda sentence: len(asked.intersection(sentence)))
    return " ".join([word for word in nearest if word not in asked][-2:])


case.answer(json.dumps({"id": item["id"], "answer": answer(item)}) for item in test)
