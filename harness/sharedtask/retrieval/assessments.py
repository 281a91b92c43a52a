"""A pool's file, empty or filled in by an assessor: a table in any format, or qrels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sharedtask.errors import quote
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.tables import TableFile
from sharedtask.reading.text import file_bytes, file_lines, is_binary_table, normal, whole_number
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
    table = TableFile(path, ("topic", "document"), problems)
    has_labels = False
    for part in table.parts():
        # An assessor may have added a column of this name beside the pool's empty one.
        labels = [place for place, name in enumerate(part.names or []) if name.casefold() in LABEL_COLUMNS]
        has_labels |= bool(labels)
        places = [part.place(name) for name in ("topic", "document", "assessor")]
        for row, line in enumerate(part.lines):
            cells = part.row(row)
            topic, document, assessor = ("" if place is None else normal(cells[place]) for place in places)
            # Files that were joined have their header again.
            if (topic.casefold(), document.casefold()) != ("topic", "document"):
                given = [label for place in labels for label in _chosen(cells[place])]
                yield line, _GUARD.sub(r"\1", topic), _GUARD.sub(r"\1", document), assessor, given
    if labelled and not has_labels:
        raise UnreadableError("there is no column 'label'. Put the judgments under that heading.")


def _chosen(cell: str) -> list[str]:
    """Annotation tools give a list of the labels that were chosen."""
    if cell.startswith("[") and cell.endswith("]"):
        return [label.strip(" \"'") for label in cell[1:-1].split(",")]
    return [cell]


def _is_qrels(path: Path) -> bool:
    if is_binary_table(file_bytes(path, 1000)):
        return False
    _, first = next(file_lines(path), (0, ""))
    return bool(_QRELS_LINE.fullmatch(first))


def read_assessments(path: Path, problems: Problems, labelled: bool = True) -> list[Assessment]:
    if _is_qrels(path):
        return [
            Assessment(line=None, topic=topic, document=document, label=label, assessor="")
            for topic, labels in read_qrels(path)[0].items()
            for document, label in labels.items()
        ]
    found = []
    for line, topic, document, assessor, cells in _table(path, problems, labelled):
        label = _label(cells, line, problems)
        if topic and document:
            found.append(
                Assessment(line=line, topic=topic, document=document, label=label, assessor=assessor)
            )
        elif topic or document or label is not None:
            problems.error("the row lacks its topic or its document.", line, "empty")
    return found
