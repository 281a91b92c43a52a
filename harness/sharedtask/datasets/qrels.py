"""Relevance judgments, in TREC's format."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path

from sharedtask.datasets.columns import read_columns
from sharedtask.errors import quote
from sharedtask.problems import Problems
from sharedtask.text import reading, text_blocks, whole_number

log = logging.getLogger(__name__)
Judgments = dict[str, dict[str, int]]
# trec_eval keeps a counter for every label up to the highest.
HIGHEST_LABEL = 100_000


def judgments(rows: Iterable[tuple[int, str, str, str]], problems: Problems) -> Judgments:
    """From rows of line, topic, document and label. Topics keep the order in which they first occur."""
    qrels: Judgments = {}
    lines: dict[tuple[str, str], int] = {}
    for line, topic, document, written in rows:
        label = whole_number(written)
        if label is None or abs(label) > HIGHEST_LABEL:
            message = (
                f"labels must be whole numbers of at most {HIGHEST_LABEL:,}, and {quote(written)} is not."
            )
            problems.error(message, line, "label")
        elif (earlier := lines.setdefault((topic, document), line)) == line:
            qrels.setdefault(topic, {})[document] = label
        else:
            twice = f"topic {quote(topic)} has document {quote(document)} on line {earlier} too"
            if qrels[topic][document] == label:
                problems.warning(f"{twice}. It counts once.", line, "repeated")
            else:
                problems.error(
                    f"{twice}, with the label {qrels[topic][document]}. Keep one.", line, "conflict"
                )
    if any(topic[:1] != "#" for topic in qrels):
        for (topic, _), line in lines.items() if any(topic[:1] == "#" for topic in qrels) else ():
            if topic[:1] == "#":
                problems.error(
                    f"{quote(topic)} may be a topic or a comment. Delete the line, or write '# '.",
                    line,
                    "hash",
                )
    if not qrels and not problems.failed:
        problems.error("the file has no judgments.")
    return qrels


def read_qrels(path: Path) -> tuple[Judgments, list[str]]:
    """The judgments, and the file's warnings."""
    with reading(path) as problems:
        blocks = read_columns(text_blocks(path), "TOPIC 0 DOCUMENT LABEL", problems)
        rows = (
            row
            for block in blocks
            for row in zip(
                block.lines.tolist(), *(block.texts(n).to_pylist() for n in (0, 2, 3)), strict=True
            )
        )
        qrels = judgments(rows, problems)
    warnings = [problem.located(path.name) for problem in problems.listed()]
    for warning in warnings:
        log.warning("%s", warning)
    return qrels, warnings


def as_text(qrels: Mapping[str, Mapping[str, int]]) -> str:
    return "".join(
        f"{topic} 0 {doc} {label}\n" for topic, labels in qrels.items() for doc, label in labels.items()
    )
