"""The ids and texts in a file of topics or of documents, in the formats that tracks usually have."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from sharedtask.errors import quote
from sharedtask.reading.cells import Expected
from sharedtask.reading.column_names import plain_name
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.tables import table_parts
from sharedtask.reading.text import (
    BLOCK_BYTES,
    file_bytes,
    file_lines,
    is_binary_table,
    normal,
    numbered_lines,
    reading,
)

Lines = Iterable[tuple[int, str]]
Texts = Iterator[tuple[str, str]]
# Without case, '_' and '-', and the surest first.
ID_NAMES = ("docid", "docno", "documentid", "pid", "qid", "queryid", "topicid", "id", "number", "num")
HEADER_NAMES = (*ID_NAMES, "topic", "query", "document")
TEXT_NAMES = (
    *("title", "query", "question", "description", "narrative"),
    *("text", "contents", "abstract", "body", "passage", "segment"),
)
TITLE_LINES = 5
ROWS_LOOKED_AT = 1000
_QUOTED = re.compile(r'".*"')
_OPENING = re.compile(r"<(?:top|topic|doc)[\s>]", re.IGNORECASE)
_CLOSING = re.compile(r"</(?:top|topic|doc)>", re.IGNORECASE)
_TAGGED_ID = re.compile(
    r"""<(?:num|docno)>\s*(?:Number:\s*)?([^\s<]+)|<topic\s[^<>]*?number=["']([^\s"']+)["'][^<>]*>""",
    re.IGNORECASE,
)
_TAG = re.compile(r"<[^<>]*>")


def _checked(id_: str, line: int) -> str:
    if len(id_.split()) != 1:
        raise UnreadableError(f"{quote(id_)} is not an id, which is one word.", line)
    return normal(id_.strip())


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell


def _tab_separated(lines: Lines) -> Texts:
    rows = ((line, *content.partition("\t")[::2]) for line, content in lines)
    top = list(itertools.islice(rows, ROWS_LOOKED_AT))
    if top and plain_name(_unquoted(top[0][1])) in HEADER_NAMES:
        del top[0]
    # Quotes are the ids' own, unless the whole column has them.
    quoted = all(_QUOTED.fullmatch(id_) for _, id_, _ in top)
    for line, id_, text in itertools.chain(top, rows):
        yield (_checked(_unquoted(id_), line), _unquoted(text)) if quoted else (_checked(id_, line), text)


def _json_lines(lines: Lines) -> Texts:
    id_key, text_keys = None, []
    for line, content in lines:
        try:
            record = json.loads(content)
            if id_key is None:
                keys = {plain_name(key): key for key in record}
                id_key = next((keys[name] for name in ID_NAMES if name in keys), "id")
                text_keys = [keys[name] for name in TEXT_NAMES if name in keys]
            id_ = record[id_key]
        except (ValueError, KeyError, TypeError, RecursionError):
            raise UnreadableError("the line is not a JSON object with an id.", line) from None
        yield _checked(str(id_), line), " ".join(str(record[key]) for key in text_keys if record.get(key))


def _tagged(lines: Lines) -> Texts:
    """TREC's <top> and <DOC>, which are not XML, and its later <topic number="1">."""
    held: list[str] = []
    size, found_any = 0, False
    for line, content in lines:
        *ends, rest = _CLOSING.split(content)
        for end in ends:
            record = " ".join([*held, end])
            held, size, found_any = [], 0, True
            found = _TAGGED_ID.search(record)
            if not (found and _OPENING.search(record)):
                raise UnreadableError("the entry that ends here has no <num> or <DOCNO>.", line)
            yield normal(found[1] or found[2]), _TAG.sub(" ", record[found.end() :])
        held.append(rest)
        size += len(rest)
        if size > BLOCK_BYTES:
            raise UnreadableError(f"no entry ends within {BLOCK_BYTES:,} characters.", line)
    if not found_any or _OPENING.search(" ".join(held)):
        raise UnreadableError("its entries do not all end in </top>, </topic> or </DOC>.")


def _id_name(names: list[str]) -> str | None:
    """A column called 'query' holds the ids only if none has a surer name."""
    if names[0] in ID_NAMES:
        return names[0]
    return next((name for name in HEADER_NAMES if name in names), None)


def _is_header(cells: list[str]) -> bool:
    """A row of data may hold a column's name too, but its id has a digit."""
    names = [plain_name(cell) for cell in cells]
    return len(names) > 1 and bool(_id_name(names)) and not any(map(str.isdigit, names[0]))


def _has_csv_header(top: Lines) -> bool:
    """Titles may stand above it."""
    for _, content in top:
        separator = re.search(r"[,;\t]", content)
        if separator and separator[0] == "\t":
            return False
        if separator and _is_header(content.split(separator[0])):
            return True
    return False


def _table(path: Path, problems: Problems) -> Texts:
    for part in table_parts(path, Expected(_is_header, needs_header=True), problems):
        names = [plain_name(name) for name in part.names or []]
        if not names or not (id_name := _id_name(names)):
            raise UnreadableError("the table has no column of ids, such as 'id' or 'docno'.")
        for row, line in enumerate(part.lines):
            cells = part.row(row)
            yield _checked(cells.pop(names.index(id_name)), line), " ".join(cells)


def _is_title(content: str) -> bool:
    """One word with a digit is more likely an id whose text is empty."""
    return "\t" not in content and (" " in content or not any(map(str.isdigit, content)))


def _entries(file: Path | str, problems: Problems) -> Texts:
    if isinstance(file, Path) and is_binary_table(file_bytes(file, 1000)):
        return _table(file, problems)
    lines = file_lines(file) if isinstance(file, Path) else numbered_lines(file)
    top = list(itertools.islice(lines, TITLE_LINES + 1))
    if not top:
        raise UnreadableError("the file is empty.")
    line, content = top[0]
    if content.startswith("{"):
        return _json_lines(itertools.chain(top, lines))
    if content.startswith("<"):
        return _tagged(itertools.chain(top, lines))
    if isinstance(file, Path) and _has_csv_header(top):
        return _table(file, problems)
    below_title = list(itertools.dropwhile(lambda numbered: _is_title(numbered[1]), top))
    if any("\t" in content for _, content in below_title):
        return _tab_separated(itertools.chain(below_title, lines))
    if re.fullmatch(r"[^\s,;|\[]+", content):
        return _tab_separated(itertools.chain(top, lines))
    raise UnreadableError("the line is not an id, a tab and a text, nor JSON Lines or TREC's tags.", line)


def read_texts(file: Path | str) -> Texts:
    """Each entry's id and text, from a file or from its content. Any other format is an error."""
    with reading(file if isinstance(file, Path) else Path("the embedded data")) as problems:
        yield from _entries(file, problems)
