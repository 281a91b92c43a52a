"""A pool's file, empty or filled in by an assessor: CSV as a spreadsheet saves it, JSON Lines, or qrels."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sharedtask.errors import quote
from sharedtask.reading.delimited import DelimitedFile
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.text import file_lines, whole_number
from sharedtask.retrieval.qrels import HIGHEST_LABEL, read_qrels

LABEL_COLUMNS = ("label", "relevance", "relevant", "judgment", "judgement", "grade")
WORDS = {"yes": 1, "true": 1, "no": 0, "false": 0}
_QRELS_LINE = re.compile(r"[^\s,;{]+\s+Q?[0-9.]+\s+\S+\s+-?[0-9]+")
# The quote that keeps a spreadsheet from running a cell. Some spreadsheets save it, and some do not.
_GUARD = re.compile(r"(^|;)'(?=[\s\"]*[=+@-])")
# Line, topic, document, assessor, and the cells that may hold the label.
_Cells = tuple[int, str, str, str, list[str]]


@dataclass(frozen=True)
class Assessment:
    line: int | None
    """None in qrels, whose ids no spreadsheet has touched."""
    topic: str
    document: str
    label: int | None
    assessor: str
    """Empty where the file does not say."""


def _label(cells: list[str], line: int, problems: Problems) -> int | None:
    written = list(dict.fromkeys(filter(None, cells)))
    if not written:
        return None
    if len(written) > 1:
        message = "the row has two labels. Give each assessor a file, or rows with a column 'assessor'."
        problems.error(message, line, "two labels")
        return None
    label = WORDS.get(written[0].casefold(), whole_number(re.sub(r",0{1,2}$", "", written[0])))
    if label is None or abs(label) > HIGHEST_LABEL:
        message = f"the label {quote(written[0])} is not a whole number. Write one, or leave the cell empty."
        problems.error(message, line, "label")
        return None
    return label


def _table(path: Path, problems: Problems, labelled: bool) -> Iterator[_Cells]:
    table = DelimitedFile(path, ("topic", "document"), problems)
    labels = []
    for place, name in enumerate(table.columns):
        if name.casefold() in LABEL_COLUMNS:
            # An assessor may have added a column of this name beside the pool's empty one.
            table.columns[place] = f"label {place}"
            labels.append(table.columns[place])
    if labelled and not labels:
        raise UnreadableError("there is no column 'label'. Put the judgments under that heading.")
    assessor = ["assessor"] if table.has("assessor") else []
    for line, (topic, document, *rest) in table.rows("topic", "document", *assessor, *labels):
        # Files that were joined have their header again.
        if (topic.casefold(), document.casefold()) != ("topic", "document"):
            name = rest.pop(0) if assessor else ""
            yield line, _GUARD.sub(r"\1", topic), _GUARD.sub(r"\1", document), name, rest


def _json_lines(path: Path, problems: Problems) -> Iterator[_Cells]:
    for line, content in file_lines(path):
        try:
            record = {
                key.casefold(): value for key, value in json.loads(content).items() if value is not None
            }
            topic, document = str(record["topic"]), str(record["document"])
        except (ValueError, KeyError, AttributeError, RecursionError):
            problems.error("the line is not a JSON object with 'topic' and 'document'.", line, "json")
            continue
        labels = []
        for given in (record[name] for name in LABEL_COLUMNS if name in record):
            # Annotation tools give a list of the labels that were chosen.
            labels += given if isinstance(given, list) else [given]
        yield line, topic, document, str(record.get("assessor", "")), [str(each).strip() for each in labels]


def read_assessments(path: Path, problems: Problems, labelled: bool = True) -> list[Assessment]:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise UnreadableError("this is a spreadsheet's own format. Save it as CSV, in UTF-8.")
    _, first = next(file_lines(path), (0, ""))
    if _QRELS_LINE.fullmatch(first):
        return [
            Assessment(line=None, topic=topic, document=document, label=label, assessor="")
            for topic, labels in read_qrels(path)[0].items()
            for document, label in labels.items()
        ]
    rows = _json_lines(path, problems) if first.startswith("{") else _table(path, problems, labelled)
    found = []
    for line, topic, document, assessor, cells in rows:
        label = _label(cells, line, problems)
        if topic and document:
            found.append(
                Assessment(line=line, topic=topic, document=document, label=label, assessor=assessor)
            )
        elif topic or document or label is not None:
            problems.error("the row lacks its topic or its document.", line, "empty")
    return found
