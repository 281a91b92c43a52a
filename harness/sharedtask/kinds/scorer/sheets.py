"""A text file as records that can be left out or reordered, with every other byte kept."""

import codecs
import csv
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from sharedtask.reading.text import number

# Any bytes survive this encoding, so the scorer gets the team's own.
BYTES = "latin-1"
MARK = codecs.BOM_UTF8.decode(BYTES)
MOST_COLUMNS = 20


@dataclass(frozen=True)
class Sheet:
    records: Sequence[str]
    head: str = ""
    glue: str = "\n"
    tail: str = "\n"
    header: str = ""
    keys: Sequence[str] | None = None
    """Of a JSON object."""

    def joined(self, places: Sequence[int]) -> bytes:
        return (self.head + self.glue.join(self.records[place] for place in places) + self.tail).encode(BYTES)

    def trimmed(self, count: int) -> "Sheet":
        """Without the blank lines at its end that go beyond `count`."""
        end = len(self.records)
        while end > count and not self.records[end - 1].strip():
            end -= 1
        return replace(self, records=self.records[:end])

    def read_like(self, truth: "Sheet") -> "Sheet":
        """Whether a first row is a header is a guess, which the truth's number of rows can correct."""
        surplus = len(self.records) - len(truth.records)
        if surplus == -1 and self.header and self.header.strip() != truth.header.strip():
            head = self.head.removesuffix(self.header + self.glue)
            return replace(self, records=[self.header, *self.records], head=head, header="")
        if surplus == 1 and truth.header and not self.header:
            first, *rest = self.records
            return replace(self, records=rest, head=self.head + first + self.glue, header=first)
        return self

    @cached_property
    def columns(self) -> dict[str, list[str]]:
        """The first columns of a table or of JSON objects, by name. None where a record has one value."""
        if not self.records:
            return {}
        if self.glue.count("\n") > 1:
            # Such as CoNLL-U's `# sent_id = 7`.
            starts = [record.partition("\n")[0].strip() for record in self.records]
            return {"0": starts} if all(start.startswith("#") for start in starts) else {}
        with suppress(ValueError, RecursionError, TypeError, KeyError):
            if self.records[0].startswith("{"):
                objects = [json.loads(record.encode(BYTES)) for record in self.records]
                names = [name for name in objects[0] if all(name in each for each in objects)]
                return {name: [_as_bytes(each[name]) for each in objects] for name in names}
        delimiter = delimiter_of(self.header or self.records[0])
        rows = [cells(record, delimiter)[:MOST_COLUMNS] for record in self.records]
        width = min(map(len, rows))
        names = cells(self.header, delimiter)[:width]
        if len(set(names)) < width:
            names = list(map(str, range(width)))
        return {name: [row[place] for row in rows] for place, name in enumerate(names)} if width > 1 else {}


def _as_bytes(value: object) -> str:
    """JSON may escape what another file writes plainly."""
    return str(value).encode(errors="replace").decode(BYTES)


def delimiter_of(line: str) -> str | None:
    return next((each for each in "\t,;" if each in line), None)


def cells(record: str, delimiter: str | None) -> list[str]:
    found = record.split(delimiter)
    if '"' in record and delimiter in (",", ";"):
        with suppress(csv.Error):
            found = next(csv.reader([record], delimiter=delimiter))
    return [cell.strip().strip('"') for cell in found]


def _lines(text: str) -> Sheet:
    glue = "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"
    tail = glue if text.endswith(glue) else ""
    return Sheet(text.removesuffix(tail).split(glue), glue=glue, tail=tail)


def _is_header(records: Sequence[str], delimiter: str | None) -> bool:
    """Data ends in a number, or in a label that comes again."""
    first, *rest = (cells(record, delimiter)[-1] for record in records)
    return number(first) is None and first not in rest


def _rows(text: str) -> Sheet:
    sheet = _lines(text)
    delimiter = delimiter_of(sheet.records[0])
    records = list(sheet.records)
    if '"' in text and delimiter != "\t":
        reader, records, start = csv.reader(sheet.records, delimiter=delimiter or ","), [], 0
        for _ in reader:
            records.append(sheet.glue.join(sheet.records[start : reader.line_num]))
            start = reader.line_num
    records = [record for record in records if record.strip()]
    if records and _is_header(records, delimiter):
        return replace(sheet, records=records[1:], head=records[0] + sheet.glue, header=records[0])
    return replace(sheet, records=records)


def _blocks(text: str) -> Sheet:
    body, ending = text.strip("\r\n"), _lines(text).glue
    blocks = re.split(r"\r?\n(?:[ \t]*\r?\n)+", body)
    return Sheet(blocks, glue=ending * 2, tail=text[len(text.rstrip("\r\n")) :])


def _keys(text: str) -> Sheet:
    found = json.loads(text.encode(BYTES))
    if isinstance(found, dict):
        records = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in found.items()]
        return Sheet(records, head="{", glue=", ", tail="}", keys=list(found))
    if isinstance(found, list):
        return Sheet(list(map(json.dumps, found)), head="[", glue=", ", tail="]")
    raise ValueError("neither an object nor a list")


def read_sheet(content: bytes, units: str) -> Sheet | None:
    """None for a file that has no such units."""
    if b"\0" in content or not content.strip():
        return None
    text = content.decode(BYTES)
    mark = MARK if text.startswith(MARK) else ""
    read = {"lines": _lines, "rows": _rows, "blocks": _blocks, "keys": _keys}[units]
    try:
        sheet = read(text.removeprefix(mark))
    except (ValueError, RecursionError, csv.Error):
        return None
    return replace(sheet, head=mark + sheet.head)
