"""CoNLL columns: a token and its tag on each line, and a blank line after each sentence."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice, pairwise, takewhile

from sharedtask.errors import count, quote
from sharedtask.kinds.tagging.spans import OUTSIDE, TAG
from sharedtask.reading.cells import HEADER_WITHIN_ROWS, as_cell
from sharedtask.reading.column_names import plain_name
from sharedtask.reading.delimited import split_line, unquoted
from sharedtask.reading.json_tables import is_json_lines, json_lines
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.text import normal

DOCUMENT_START = "-DOCSTART-"
TOKEN_NAMES = ("token", "tokens", "word", "words", "form", "text")
TAG_NAMES = (
    "tag",
    "tags",
    "label",
    "labels",
    "ner",
    "nertag",
    "nertags",
    "prediction",
    "predictions",
    "pred",
    "predicted",
)
# BILOU, BMES and BMEWO have other letters for the same things.
_AS_BIOES = {"L": "E", "U": "S", "W": "S", "M": "I"}
PHRASES = {
    "",
    "NP",
    "VP",
    "PP",
    "ADJP",
    "ADVP",
    "SBAR",
    "PRT",
    "CONJP",
    "INTJ",
    "LST",
    "UCP",
    "NC",
    "PC",
    "VC",
}
LINES_PROBED = 200
_NUMBERED = re.compile(r"(?:[0-9]+[-.:_])?([0-9]{1,6})")
_SENTENCE_NAME = re.compile(r"sent(?:ence)?(?:#|id|idx|index|no|num|number)?")
_TAGS_KEY = re.compile(r"(?i)tag|label|ner|pred")
Column = str | int | None


@dataclass
class Sentence:
    tokens: list[str] = field(default_factory=list)
    """A token is empty where its line has only a tag."""
    tags: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    first_cells: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Columns:
    """A name or a position from 1 for each, where the spec gives it."""

    token: Column = None
    tag: Column = None
    width: int | None = None
    """The gold's number of columns. The positions hold for an answer that has as many."""


_Line = tuple[int, list[str]]


def _respelled(written: str) -> str:
    """`b_PER` is `B-PER`."""
    return written[:1].upper() + written[1:2].replace("_", "-") + written[2:]


@lru_cache(maxsize=4096)
def _tag(written: str) -> str | None:
    tag = _respelled(written)
    if tag[1:2] == "-" or tag == written:
        tag = _AS_BIOES.get(tag[:1], tag[:1]) + tag[1:]
    return normal(tag) if TAG.fullmatch(tag) else None


def _separator(lines: Sequence[str]) -> str | None:
    """A spreadsheet's, where most lines have a tag after one. None for tabs and spaces."""
    top = [line for line in lines[:LINES_PROBED] if line.strip(" \t,;|")]
    for mark in ",;|":
        tagged = sum(any(map(_tag, split_line(line, mark)[1:])) for line in top if "\t" not in line)
        if 2 * tagged > len(top):
            return mark
    return None


def _cells(line: str, separator: str | None) -> list[str]:
    if separator:
        cells = split_line(line, separator)
        return cells if any(cells) else []
    # Other white space, such as a no-break space, can be a token, and so can a space before a tab.
    cells = [cell.strip(" ") or cell[:1] for cell in line.rstrip(" \t").lstrip("\t").split("\t")]
    if len(cells) > 1 and all(cell != unquoted(cell) for cell in cells):
        return [unquoted(cell) for cell in cells] if any(map(unquoted, cells)) else []
    if len(cells) > 1 and any(map(_tag, cells[1:])):
        return cells
    return re.findall(r"[^ \t]+", line)


def _is_comment(line: str, cells: list[str], starts_sentence: bool) -> bool:
    """`#` and `#hashtag` are tokens where a tag follows them."""
    if not line.startswith("#"):
        return False
    if starts_sentence and line.startswith("# ") and "=" in line and "\t" not in line:
        return True
    untagged = not any(map(_tag, cells[1:]))
    return untagged and (starts_sentence or len(cells) > 2)


def _is_no_word(cells: list[str]) -> bool:
    """CoNLL-U has lines for a token of several words, such as 3-4, and for an empty node, such as 8.1."""
    return len(cells) >= 10 and bool(re.fullmatch(r"\d+[-.]\d+", cells[0])) and not any(map(_tag, cells[3:]))


def _json_blocks(text: str, columns: Columns, problems: Problems) -> list[list[_Line]]:
    """A sentence on each line, with a list of tokens and one of tags, as Hugging Face saves them."""
    table = json_lines(text, 1, problems)
    names = table.names or []
    places = [place for place, column in enumerate(table.columns) if column[0].startswith("[")]
    tokens = [p for p in places if names[p] == columns.token or plain_name(names[p]) in TOKEN_NAMES]
    places = tokens + [p for p in places if names[p] == columns.tag or _TAGS_KEY.search(names[p])]
    if not places:
        raise UnreadableError("the objects have no lists of tags. Give each the keys tokens and tags.")
    blocks = [[(0, [names[place] for place in places])]]
    for row, line in enumerate(table.lines):
        try:
            lists = [map(as_cell, json.loads(table.columns[place][row])) for place in places]
            blocks.append([(line, list(cells)) for cells in zip(*lists, strict=True)])
        except (ValueError, TypeError):
            problems.error("the line needs lists of one length, with a tag for each token.", line, "lists")
    return [block for block in blocks if block]


def _blocks(text: str) -> list[list[_Line]]:
    lines, blocks = text.split("\n"), [list[_Line]()]
    separator = _separator(lines)
    for number, line in enumerate(lines, 1):
        cells = _cells(line, separator)
        if not cells or DOCUMENT_START in cells[:2]:
            blocks.append([])
        elif not _is_comment(line, cells, not blocks[-1]) and not _is_no_word(cells):
            blocks[-1].append((number, cells))
    return [block for block in blocks if block]


def _without_header(
    blocks: list[list[_Line]], columns: Columns
) -> tuple[list[list[_Line]], list[str] | None]:
    """A header names a column, and stands above the first tag. Lines above it are a title."""
    wanted = [plain_name(name) for name in (columns.token, columns.tag) if isinstance(name, str)]
    names = {*wanted, *TAG_NAMES, *TOKEN_NAMES}
    top = takewhile(lambda line: not any(map(_tag, line[1])), islice(chain(*blocks), HEADER_WITHIN_ROWS))
    headers = [(line, cells) for line, cells in top if not names.isdisjoint(map(plain_name, cells))]
    if not headers:
        return blocks, None
    start, header = headers[-1]
    below = ([(line, cells) for line, cells in block if line > start and cells != header] for block in blocks)
    return list(filter(None, below)), header


def _by_sentence_column(blocks: list[list[_Line]], header: list[str] | None) -> list[list[_Line]]:
    """A table has no blank lines. A column names each token's sentence, or only the first token's."""
    places = [place for place, name in enumerate(header or []) if _SENTENCE_NAME.fullmatch(plain_name(name))]
    if len(blocks) != 1 or not places:
        return blocks
    parted: list[list[_Line]] = []
    current = None
    for line, cells in blocks[0]:
        name = "".join(cells[places[0] : places[0] + 1]) if len(cells) == len(header or []) else ""
        if not parted or name not in ("", current):
            parted.append([])
            current = name
        parted[-1].append((line, cells))
    return parted


def _place(wanted: str | int, key: str, header: list[str] | None, width: int) -> int:
    if isinstance(wanted, int):
        if not 1 <= wanted <= width:
            raise UnreadableError(f"{key} is {wanted}, and the file's columns are 1 to {width}.")
        return wanted - 1
    names = [plain_name(name) for name in header or []]
    if plain_name(wanted) not in names:
        raise UnreadableError(f"the file has no header with the column {quote(wanted)}, which {key} names.")
    return names.index(plain_name(wanted))


def _tag_places(rows: Sequence[list[str]]) -> list[int]:
    """The columns that could be the one to score."""
    width, places = len(rows[0]), {}
    for place in range(min(1, width - 1), width):
        column = tuple(row[place] for row in rows)
        if 2 * sum(map(bool, map(_tag, column))) > len(rows):
            places[column] = place
    last = max(places.values(), default=width - 1)
    # Before the last, a column with nothing but O only holds a place, and CoNLL-2003 has one of phrases.
    earlier = [place for column, place in places.items() if not {tag[2:] for tag in column} <= PHRASES]
    return sorted({*earlier, last})


def _tag_place(rows: Sequence[list[str]], is_answer: bool) -> int:
    places = _tag_places(rows)
    if len(places) > 1:
        listed = " and ".join(str(place + 1) for place in places)
        advice = "Keep only the one with your answer." if is_answer else "Set tag_column to the one to score."
        raise UnreadableError(f"the columns {listed} each hold tags. {advice}")
    return places[0]


def _counts_tokens(blocks: Sequence[Sequence[list[str]]], place: int) -> bool:
    """Whether the column rises by one within each sentence, or holds the sentence's own number."""
    steps: Counter[int] = Counter()
    for rows in blocks:
        found = [_NUMBERED.fullmatch(row[place]) for row in rows]
        if not all(found):
            return False
        numbers = [int(each[1]) for each in found if each]
        steps.update(after - before for before, after in pairwise(numbers))
    return 10 * max(steps[0], steps[1]) > 9 * steps.total() > 0


def _token_place(blocks: Sequence[Sequence[list[str]]], header: list[str] | None, tag_place: int) -> int:
    names = [plain_name(name) for name in header or []]
    if named := [
        names.index(name) for name in TOKEN_NAMES if name in names and names.index(name) != tag_place
    ]:
        return named[0]
    return next((place for place in range(tag_place) if not _counts_tokens(blocks, place)), 0)


def read_sentences(
    text: str, problems: Problems, columns: Columns, is_answer: bool = False
) -> tuple[list[Sentence], Columns]:
    """The sentences, and `columns` as positions in this file."""
    blocks = _json_blocks(text, columns, problems) if is_json_lines(text) else _blocks(text)
    blocks, header = _without_header(blocks, columns)
    blocks = _by_sentence_column(blocks, header)
    if not blocks:
        return [], columns
    width = Counter(len(cells) for block in blocks for _, cells in block).most_common(1)[0][0]
    regular = [[cells for _, cells in block if len(cells) == width] for block in blocks]
    rows = [cells for block in regular for cells in block]
    if is_answer and (width != columns.width or width < 3):
        columns = Columns()
    if columns.tag is None and header and plain_name(header[0]) in TAG_NAMES and len(header) == width == 2:
        tag_place = 0 if plain_name(header[1]) in TOKEN_NAMES else _tag_place(rows, is_answer)
    elif columns.tag is None:
        tag_place = _tag_place(rows, is_answer)
    else:
        tag_place = _place(columns.tag, "tag_column", header, width)
    if columns.token is None:
        token_place = _token_place(regular, header, tag_place)
    else:
        token_place = _place(columns.token, "token_column", header, width)
    if token_place == tag_place and width > 1:
        raise UnreadableError("token_column and tag_column name the same column. Change one.")
    respelled: set[str] = set()
    sentences = [_sentence(block, token_place, tag_place, width, respelled, problems) for block in blocks]
    named = Columns(columns.token and token_place + 1, columns.tag and tag_place + 1, width)
    return sentences, named


def _sentence(
    block: list[_Line], token_place: int, tag_place: int, width: int, respelled: set[str], problems: Problems
) -> Sentence:
    sentence, is_last = Sentence(), tag_place == width - 1
    for line, cells in block:
        # Where the tag is last, a token may have spaces in it, or be left out.
        written = cells[-1] if is_last or len(cells) <= tag_place else cells[tag_place]
        tag = _tag(written)
        if tag is None:
            problems.error(
                f"{'the last column' if is_last else f'column {tag_place + 1}'}, {quote(written)}, is not a "
                "tag. A tag is O, or a letter such as B or I with a type, as in B-PER.",
                line,
                "tag",
            )
        elif len(cells) != width and not is_last and tag_place > 1:
            problems.error(
                f"the line has {count(len(cells), 'column')}, and most have {width}.", line, "width"
            )
        elif _respelled(written) != written and written not in respelled:
            respelled.add(written)
            problems.warning(f"{quote(written)} is read as the tag {quote(tag)}.", line, "spelling")
        has_token = len(cells) > token_place + 1 or tag is None or token_place > tag_place
        sentence.tokens.append(cells[min(token_place, len(cells) - 1)] if has_token else "")
        sentence.first_cells.append(cells[0])
        sentence.tags.append(tag or OUTSIDE)
        sentence.lines.append(line)
    return sentence


def as_text(sentences: Iterable[Sentence], with_tags: bool, as_released: bool) -> str:
    """Version 0.2.0 gave out the first column, whatever it held."""
    lines = []
    for sentence in sentences:
        tokens = (as_released and sentence.first_cells) or sentence.tokens
        for token, tag in zip(tokens, sentence.tags, strict=True):
            lines.append(f"{token}\t{tag}\n" if with_tags else f"{token}\n")
        lines.append("\n")
    return "".join(lines)
