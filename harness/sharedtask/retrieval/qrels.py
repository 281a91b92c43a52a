"""Relevance judgments: in TREC's or BEIR's columns, or as JSON."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

import pyarrow as pa

from sharedtask.errors import quote
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.text import reading, text_blocks, whole_number
from sharedtask.retrieval.columns import Form, read_columns, unquoted, with_start
from sharedtask.retrieval.nested_json import is_json, read_nested

log = logging.getLogger(__name__)
Judgments = dict[str, dict[str, int]]
# trec_eval keeps a counter for every label up to the highest.
HIGHEST_LABEL = 100_000
WHOLE_LABELS = f"labels must be whole numbers of at most {HIGHEST_LABEL:,}"
TREC = Form("TOPIC 0 DOCUMENT LABEL")
BEIR = Form("TOPIC DOCUMENT LABEL", header="query-id corpus-id score")


def judgments(rows: Iterable[tuple[int, str, str, str]], problems: Problems) -> Judgments:
    """From rows of line, topic, document and label. Topics keep the order in which they first occur."""
    qrels: Judgments = {}
    lines: dict[tuple[str, str], int] = {}
    as_label = cache(whole_number)
    for line, topic, document, written in rows:
        label = as_label(written)
        if label is None or abs(label) > HIGHEST_LABEL:
            problems.error(f"{WHOLE_LABELS}, and {quote(written)} is not.", line, "label")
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


def _check_subtopics(rows: Sequence[tuple[int, str, str, str]], seconds: Sequence[str]) -> None:
    """The second column is otherwise ignored, and often holds the round of judging."""
    first: dict[tuple[str, str], tuple[str, int | None]] = {}
    for (line, topic, document, written), second in zip(rows, seconds, strict=True):
        label = whole_number(written)
        earlier_second, earlier_label = first.setdefault((topic, document), (second, label))
        if earlier_second != second and earlier_label != label:
            raise UnreadableError(
                f"column 2 seems to hold subtopics, since topic {quote(topic)} has document "
                f"{quote(document)} with different labels under different values of it. No measure here "
                "uses subtopics. Keep one label for each document, such as its highest.",
                line,
            )


def _from_columns(blocks: Iterable[tuple[int, str]], problems: Problems) -> list[tuple[int, str, str, str]]:
    found = list(read_columns(blocks, (TREC, BEIR), problems))
    if not found:
        return []
    form, lines = found[0].form, [line for block in found for line in block.lines.tolist()]
    columns = {
        name: unquoted(pa.concat_arrays([block.texts(name) for block in found])).to_pylist()
        for name in form.columns
    }
    rows = list(zip(lines, columns["TOPIC"], columns["DOCUMENT"], columns["LABEL"], strict=True))
    if form is BEIR and rows and set(columns["DOCUMENT"]) <= {"0", "Q0"}:
        raise UnreadableError(f"the labels are missing. Write each line as {TREC}.", lines[0])
    if form is TREC and len(set(columns["0"])) > 1:
        _check_subtopics(rows, columns["0"])
    return rows


def _from_json(blocks: Iterable[tuple[int, str]], problems: Problems) -> Judgments:
    qrels: Judgments = {}
    for topic, documents, labels in read_nested(blocks, "label", problems):
        for document, label in zip(documents, labels, strict=True):
            if not label.is_integer() or abs(label) > HIGHEST_LABEL:
                fault = f"has the label {label:g}, and {WHOLE_LABELS}"
            elif qrels.setdefault(topic, {}).setdefault(document, int(label)) != label:
                fault = "has two different labels. Keep one"
            else:
                continue
            problems.error(f"topic {quote(topic)}, document {quote(document)}, {fault}.", cause="label")
    if not qrels and not problems.failed:
        problems.error("the file has no judgments.")
    return qrels


def read_qrels(path: Path) -> tuple[Judgments, list[str]]:
    """The judgments, and the file's warnings."""
    with reading(path) as problems:
        start, blocks = with_start(text_blocks(path))
        if is_json(start):
            qrels = _from_json(blocks, problems)
        else:
            qrels = judgments(_from_columns(blocks, problems), problems)
    warnings = [problem.located(path.name) for problem in problems.listed()]
    for warning in warnings:
        log.warning("%s", warning)
    return qrels, warnings


def as_text(qrels: Mapping[str, Mapping[str, int]]) -> str:
    return "".join(
        f"{topic} 0 {doc} {label}\n" for topic, labels in qrels.items() for doc, label in labels.items()
    )
