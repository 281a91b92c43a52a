"""Cuts the truth and an answer alike, so that an unchanged scorer can score any of their units."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Literal

from sharedtask.errors import AnswerRefusedError, SharedTaskError, count, quote, some
from sharedtask.files import sha256
from sharedtask.kinds.scorer.sheets import Sheet, read_sheet
from sharedtask.reading.archives import is_clutter

Units = Literal["lines", "rows", "blocks", "keys", "files"]
# Beside a longer file, one with fewer units is a list of labels or the like, and stays whole.
FEWEST = 30
LONGEST_NAME = 64
# What pandas and R call the row numbers that they write unasked.
ROW_NUMBERS = ("", "index", "Unnamed: 0")
_ASIDE = re.compile(r"(?i)(metadata|readme|licen[cs]e)(\..*)?")
_ID = re.compile(r"(?i)id|.*[_ -]id|id[_ -].*|file_?name")
# The ways in which a file of the answer can be named after one of the truth.
_FILE_KEYS: tuple[Callable[[str], str], ...] = (
    lambda name: str(PurePosixPath(name).with_suffix("")),
    lambda name: PurePosixPath(name).stem,
    lambda name: PurePosixPath(name).name.partition(".")[0],
    lambda name: "-".join(re.findall(r"\d+", PurePosixPath(name).stem)),
)


def _is_aside(path: PurePosixPath) -> bool:
    return bool(_ASIDE.fullmatch(path.name)) or is_clutter(path.name)


def _without_asides(files: Mapping[str, object]) -> list[str]:
    return [name for name in files if not _is_aside(PurePosixPath(name))]


@dataclass(frozen=True)
class Divided:
    """One side's files. Those that are neither a sheet nor a unit are in every piece."""

    files: Mapping[str, bytes | Path]
    sheets: dict[str, tuple[Sheet, Sequence[str]]] = field(default_factory=dict)
    """With the unit of each record."""
    unit_of_file: dict[str, str] = field(default_factory=dict)

    def piece(self, units: Sequence[str], shuffled: bool) -> dict[str, bytes | Path]:
        kept = set(units)
        files = {
            name: content
            for name, content in self.files.items()
            if name not in self.unit_of_file or self.unit_of_file[name] in kept
        }
        for name, (sheet, own) in self.sheets.items():
            places = [place for place, unit in enumerate(own) if unit in kept]
            if shuffled:
                lots = {place: sha256(own[place].encode(errors="replace")) for place in places}
                places.sort(key=lots.__getitem__)
            files[name] = sheet.joined(places)
        return files

    def checksums(self, units: Sequence[str]) -> dict[str, int]:
        found = dict.fromkeys(units, 0)
        for name, unit in sorted(self.unit_of_file.items()):
            content = self.files[name]
            found[unit] = zlib.crc32(content if isinstance(content, bytes) else b"", found[unit])
        for _, (sheet, own) in sorted(self.sheets.items()):
            for unit, record in zip(own, sheet.records, strict=True):
                found[unit] = zlib.crc32(record.strip().encode(), found[unit])
        return found


def _id_columns(sheet: Sheet) -> dict[str, Sequence[str]]:
    """What could be ids, the likeliest first. The last column is mostly what is scored."""
    if sheet.keys is not None:
        return {"": sheet.keys}
    names = list(sheet.columns)
    ordered = sorted(
        names, key=lambda name: (not _ID.fullmatch(name), name == names[-1], name in ROW_NUMBERS)
    )
    found: dict[str, Sequence[str]] = {name: sheet.columns[name] for name in ordered[:-1]}
    if len(names) > 2:
        found[" ".join(names[:2])] = _first_two(sheet)
    return found | {name: sheet.columns[name] for name in ordered[-1:]}


def _first_two(sheet: Sheet) -> list[str]:
    return list(map(" ".join, zip(*list(sheet.columns.values())[:2], strict=True)))


def ids_of(sheet: Sheet) -> Sequence[str] | None:
    """A truth's ids: a column that is named so, or else its first column, or its first two."""
    if sheet.keys:
        return sheet.keys
    columns = list(sheet.columns.values())
    named = [column for name, column in sheet.columns.items() if _ID.fullmatch(name)]
    candidates = [*named, *columns[:1], *([_first_two(sheet)] if len(columns) > 2 else [])]
    return next((ids for ids in candidates if len(set(ids)) == len(ids)), None)


def _loosely(written: str) -> str:
    """A scorer may take 7, 007, 7.0 and img_7.png for one id."""
    stem = re.sub(r"\.\w+$", "", written)
    return "-".join(re.findall(r"0*(\d+)", stem)) or stem.casefold()


def _matched(known: Sequence[str], units: Sequence[str], given: Sequence[Sequence[str]]) -> list[str] | None:
    """The unit of each record, by the first given column that has the known ids in some order."""
    start = known[:100]
    if not given or len(set(start)) < len(start):
        return None
    for spelt in (str, _loosely):
        unit_of = dict(zip(map(spelt, known), units, strict=True))
        for column in given if len(unit_of) == len(units) else ():
            if spelt(column[0]) in unit_of and unit_of.keys() == set(map(spelt, column)):
                return [unit_of[spelt(each)] for each in column]
    return None


@dataclass(frozen=True)
class _Set:
    """The truth's files that have one number of records, which belong together by their ids or places."""

    units: Sequence[str]
    ids: Sequence[str] | None
    first: Sheet
    sheets: list[tuple[Sheet, Sequence[str]]] = field(default_factory=list)
    """With the unit of each record."""

    def _by_ids(self, given: Mapping[str, Sequence[str]]) -> Sequence[str] | None:
        """A scorer that joins on any column would score a piece that is cut by places wrongly."""
        for sheet, units in self.sheets:
            for name, known in _id_columns(sheet).items():
                namesake_first = sorted(given, key=lambda own: own != name or own.isdecimal())
                if found := _matched(known, units, [given[own] for own in namesake_first]):
                    return found
        return None

    def units_of(self, name: str, sheet: Sheet, noun: str) -> Sequence[str] | None:
        """None where the file is about something else."""
        if len(sheet.records) != len(self.units):
            return None
        given = _id_columns(sheet)
        if found := self._by_ids(given):
            return found
        known = set(self.ids or ())
        shared = max((len(known.intersection(ids)) for ids in given.values()), default=0)
        if 2 * shared > len(self.units):
            raise AnswerRefusedError(
                f"{quote(name)} lacks {len(known) - shared:,} of the task's ids. Give each id one {noun}."
            )
        return self.units if sheet.keys is None else None


def _set_of(sheet: Sheet, prefix: str) -> _Set:
    ids = ids_of(sheet)
    # A unit keeps its name, and so its share, when the truth is corrected.
    by_id = ids and all(len(each) <= LONGEST_NAME and each.isprintable() for each in ids)
    names = ids if ids and by_id else range(1, len(sheet.records) + 1)
    return _Set([f"{prefix}{name}" for name in names], ids, sheet)


class Cutter:
    def __init__(self, kind: Units, truth: Mapping[str, Path], answer_name: str) -> None:
        self.kind, self.truth = kind, Divided(truth)
        self._answer_name = answer_name
        self._noun = kind.removesuffix("s")
        self._sets: list[_Set] = []
        if kind == "files":
            self.truth.unit_of_file.update({name: _FILE_KEYS[0](name) for name in _without_asides(truth)})
            self.units = list(dict.fromkeys(self.truth.unit_of_file.values()))
        else:
            self._read_sheets(truth)
            self.units = [unit for each in self._sets for unit in each.units]
        if len(self.units) < 2:
            raise SharedTaskError(
                f'units = "{kind}" does not fit the truth, which has {count(len(self.units), self._noun)} '
                f"in {some(truth)}. Choose from lines, rows, blocks, keys and files, or remove the key."
            )

    def _read_sheets(self, truth: Mapping[str, Path]) -> None:
        read = {name: read_sheet(truth[name].read_bytes(), self.kind) for name in _without_asides(truth)}
        sheets = {name: sheet.trimmed(0) for name, sheet in read.items() if sheet}
        longest = max((len(sheet.records) for sheet in sheets.values()), default=0)
        by_count: dict[int, _Set] = {}
        for name, sheet in sheets.items():
            if len(sheet.records) >= min(FEWEST, longest):
                if (first := by_count.get(len(sheet.records))) is None:
                    first = by_count[len(sheet.records)] = _set_of(sheet, f"{name}:" if by_count else "")
                try:
                    units = first.units_of(name, sheet, self._noun)
                except AnswerRefusedError:
                    units = None
                self.truth.sheets[name] = (sheet, units or first.units)
                first.sheets.append(self.truth.sheets[name])
        self._sets = list(by_count.values())

    def divide(self, answer: Mapping[str, bytes]) -> Divided | None:
        """None where the answer cannot be cut. Raises where it plainly has other units than the truth."""
        if self.kind == "files":
            return self._by_files(answer)
        read = {name: read_sheet(answer[name], self.kind) for name in _without_asides(answer)}
        sheets = {name: sheet for name, sheet in read.items() if sheet}
        divided, unanswered = Divided(answer), []
        for each in self._sets:
            before = len(divided.sheets)
            for name in sorted(sheets.keys() - divided.sheets.keys()):
                sheet = sheets[name].trimmed(len(each.units)).read_like(each.first)
                if units := each.units_of(name, sheet, self._noun):
                    divided.sheets[name] = (sheet, units)
            if len(divided.sheets) == before:
                unanswered.append(each)
        if self._answer_name in read and self._answer_name not in divided.sheets and len(read) > 1:
            # Another file fits, such as a copy of the input, but the scorer reads this one.
            self.divide({self._answer_name: answer[self._answer_name]})
            return None
        if not unanswered:
            return None if self._leaves_an_answer_whole(divided) else divided
        if len(self._sets) > 1 or len(sheets) < len(read) or not sheets:
            return None
        wanted = len(self.units)
        name = min(sheets, key=lambda name: abs(len(sheets[name].records) - wanted))
        found = len(sheets[name].trimmed(0).records)
        if found == wanted:
            raise AnswerRefusedError(f"{quote(name)} does not have the task's ids as its keys.")
        header = " below its header" if sheets[name].header else ""
        raise AnswerRefusedError(
            f"{quote(name)} has {count(found, self._noun)}{header}, and the task has {wanted:,}."
        )

    def _leaves_an_answer_whole(self, answer: Divided) -> bool:
        """Every share would then score all of a subtask whose truth is short or is no text."""
        whole = {
            PurePosixPath(name).stem: content
            for name, content in self.truth.files.items()
            if name not in self.truth.sheets and isinstance(content, Path)
        }
        return any(
            (truth := whole.get(PurePosixPath(name).stem)) and truth.read_bytes() != answer.files[name]
            for name in _without_asides(answer.files)
            if name not in answer.sheets
        )

    def _by_files(self, answer: Mapping[str, bytes]) -> Divided | None:
        best: dict[str, str] = {}
        for key in _FILE_KEYS:
            unit_of = {key(name): unit for name, unit in self.truth.unit_of_file.items()}
            if len(set(unit_of.values())) == len(self.units):
                found = {name: unit_of[key(name)] for name in _without_asides(answer) if key(name) in unit_of}
                best = max(best, found, key=lambda each: len(Counter(each.values())))
        if not best:
            return None
        if lacking := len(self.units) - len(set(best.values())):
            raise AnswerRefusedError(f"the answer lacks {lacking:,} of the task's {len(self.units):,} files.")
        return Divided(answer, unit_of_file=best)
