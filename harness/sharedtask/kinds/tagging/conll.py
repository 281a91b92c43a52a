"""CoNLL columns: a token first and its tag last on each line, and a blank line after each sentence."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from sharedtask.errors import quote
from sharedtask.kinds.tagging.spans import TAG
from sharedtask.reading.problems import Problems

DOCUMENT_START = "-DOCSTART-"


@dataclass
class Sentence:
    tokens: list[str] = field(default_factory=list)
    """A token is empty where its line has only a tag."""
    tags: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)


def _columns(line: str) -> list[str]:
    # Other white space, such as a no-break space, can be a token.
    line = line.strip(" \t")
    columns = [column.strip(" ") for column in line.split("\t")]
    return columns if len(columns) > 1 and _tag(columns[-1]) else re.split(r"[ \t]+", line)


def _tag(written: str) -> str | None:
    """`b_PER` is `B-PER`."""
    tag = written[:1].upper() + written[1:2].replace("_", "-") + written[2:]
    return tag if TAG.fullmatch(tag) else None


def read_sentences(text: str, problems: Problems) -> list[Sentence]:
    sentences = [Sentence()]
    respelled: set[str] = set()
    for number, line in enumerate(text.split("\n"), 1):
        columns, sentence = _columns(line), sentences[-1]
        if columns[0] in ("", DOCUMENT_START):
            if sentence.tags:
                sentences.append(Sentence())
            continue
        tag = _tag(columns[-1])
        comment = (
            line.startswith("# ") and not sentence.tags and ("=" in line or (not tag and len(columns) > 2))
        )
        if comment:
            continue
        if tag is None:
            problems.error(
                f"the last column, {quote(columns[-1])}, is not a tag. "
                "A tag is O, or one of B, I, E and S with a type, such as B-PER.",
                number,
                "tag",
            )
        elif tag != columns[-1] and columns[-1] not in respelled:
            respelled.add(columns[-1])
            problems.warning(f"{quote(columns[-1])} is read as the tag {quote(tag)}.", number, "spelling")
        sentence.tokens.append(columns[0] if len(columns) > 1 or tag is None else "")
        sentence.tags.append(tag or "O")
        sentence.lines.append(number)
    return [sentence for sentence in sentences if sentence.tags]


def as_text(sentences: Iterable[Sentence], with_tags: bool) -> str:
    lines = []
    for sentence in sentences:
        for token, tag in zip(sentence.tokens, sentence.tags, strict=True):
            lines.append(f"{token}\t{tag}\n" if with_tags else f"{token}\n")
        lines.append("\n")
    return "".join(lines)
