"""Translates word by word. A word's translation is the one that shares the most training pairs with it."""

import json
import re
from collections import Counter, defaultdict

from sharedtask.participant import Case

case = Case()
is_table = (case.input / "test.jsonl").is_file()


def lines_of(name):
    return (case.input / name).read_text("utf-8").split("\n")[:-1]


if is_table:
    test, train = (list(map(json.loads, lines_of(name))) for name in ("test.jsonl", "train.jsonl"))
    source, train_source = ([item.get("text", "") for item in items] for items in (test, train))
    # Of several references, the first.
    train_target = [item["label"] if isinstance(item["label"], str) else item["label"][0] for item in train]
else:
    source, train_source, train_target = map(lines_of, ("source.txt", "train-source.txt", "train-target.txt"))
WORD = re.compile(r"\w+")
needed = {word for segment in source for word in WORD.findall(segment)}
source_uses, target_uses, together = Counter(), Counter(), defaultdict(Counter)
for original, translation in zip(train_source, train_target, strict=True):
    words, translated = needed.intersection(WORD.findall(original)), sorted(set(WORD.findall(translation)))
    source_uses.update(words)
    target_uses.update(translated)
    for word in words:
        together[word].update(translated)


def translation_of(word):
    def dice(candidate):
        return 2 * together[word][candidate] / (source_uses[word] + target_uses[candidate])

    return max(together[word], key=dice, default=word)


dictionary = {word: translation_of(word) for word in needed}
outputs = [WORD.sub(lambda found: dictionary[found[0]], segment) for segment in source]
if is_table:
    outputs = [
        json.dumps({"id": item["id"], "output": text}) for item, text in zip(test, outputs, strict=True)
    ]
case.answer(outputs)
