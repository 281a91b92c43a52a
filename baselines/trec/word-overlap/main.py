"""Ranks documents by the number of a topic's words that they contain."""

from sharedtask.participant import Case

case = Case()
lines = {
    name: (case.input / f"{name}.tsv").read_text("utf-8-sig").split("\n") for name in ("topics", "documents")
}
topics, documents = (
    {words[0]: {word.lower() for word in words[1:]} for words in map(str.split, rows) if words}
    for rows in lines.values()
)
case.answer(
    f"{topic} Q0 {name} {rank} {-rank} word-overlap"
    for topic in case.parameters["topics"]
    for rank, name in enumerate(
        sorted(documents, key=lambda name: -len(documents[name] & topics.get(topic, set())))[:1000], 1
    )
)
