"""BM25 with k1 = 1.2 and b = 0.75, on topics.tsv and documents.tsv: an id, a tab and the text."""

import math
from collections import Counter, defaultdict

from sharedtask.participant import Case

case = Case()


def words_by_id(name):
    with (case.input / name).open(encoding="utf-8-sig") as file:
        rows = (line.split(maxsplit=1) for line in file if line.strip())
        return {row[0]: "".join(row[1:]).lower().split() for row in rows}


documents, topics = words_by_id("documents.tsv"), words_by_id("topics.tsv")
postings = defaultdict(dict)
for document, words in documents.items():
    for word, times in Counter(words).items():
        postings[word][document] = times
mean_length = sum(map(len, documents.values())) / len(documents)

lines = []
for topic in case.parameters["topics"]:
    scores = Counter()
    for word in topics.get(topic, ()):
        rarity = math.log(1 + (len(documents) - len(postings[word]) + 0.5) / (len(postings[word]) + 0.5))
        for document, times in postings[word].items():
            damping = 1.2 * (0.25 + 0.75 * len(documents[document]) / mean_length)
            scores[document] += rarity * times * 2.2 / (times + damping)
    # Falling ranks for scores, so that no tie is left to the scorer.
    lines += [
        f"{topic} Q0 {name} {rank} {-rank} bm25" for rank, (name, _) in enumerate(scores.most_common(1000), 1)
    ]
case.answer(lines)
