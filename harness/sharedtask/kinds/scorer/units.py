"""Cuts the truth and an answer alike, so that an unchanged scorer can score any of their units."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Literal

from sharedtask.errors import AnswerRefusedError, SharedTaskError, count, quote, some
from sharedtask.files import sha256
from sharedtask.kinds.scorer.sheets import Sheet, read_sheet

Units = Literal["lines", "rows", "blocks", "keys", "files"]
# Beside a longer file, one with fewer units is a list of labels or the like, and stays whole.
FEWEST = 30
LONGEST_NAME = 64
_ASIDE = re.compile(r"(?i)(metadata|readme|licen[cs]e)(\..*)?|\..*")
_ID = re.compile(r"(?i)id|.*[_ -]id|id[_ -].*|file_?name")
# The ways in which a file of the answer can be named after one of the truth.
_FILE_KEYS: tuple[Callable[[str], str], ...] = (
    lambda name: str(PurePosixPath(name).with_suffix("")),
    lambda name: PurePosixPath(name).stem,
    lambda name: PurePosixPath(name).name.partition(".")[0],
    lambda name: "-".join(re.findall(r"\d+", PurePosixPath(name).stem)),
)


def _without_asides(files: Mapping[str, object]) -> list[str]:
    return [name for name in files if not _ASIDE.fullmatch(PurePosixPath(name).name)]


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


def _id_columns(sheet: Sheet) -> Iterator[Sequence[str]]:
    """What could be an answer's ids."""
    columns = list(sheet.columns.values())
    yield from columns if sheet.keys is None else [sheet.keys]
    if len(columns) > 2:
        yield list(map(" ".join, zip(*columns[:2], strict=True)))


def ids_of(sheet: Sheet) -> Sequence[str] | None:
    """A truth's ids: a column that is named so, or else its first column, or its first two."""
    named = [column for name, column in sheet.columns.items() if _ID.fullmatch(name)]
    every = list(_id_columns(sheet))
    candidates = every[:1] if sheet.keys else [*named, *every[:1], *every[len(sheet.columns) :]]
    return next((ids for ids in candidates if len(set(ids)) == len(ids)), None)


@dataclass(frozen=True)
class _Set:
    """The truth's files that have one number of records, which belong together by their ids or places."""

    units: Sequence[str]
    ids: Sequence[str] | None
    first: Sheet

    def units_of(self, name: str, sheet: Sheet, noun: str) -> Sequence[str] | None:
        """None where the file is about something else."""
        unit_of = dict(zip(self.ids, self.units, strict=True)) if self.ids else {}
        shared, ids = max(
            ((len(unit_of.keys() & set(ids)), ids) for ids in _id_columns(sheet)),
            key=lambda found: found[0],
            default=(0, ()),
        )
        if shared == len(self.units) == len(ids):
            return [unit_of[each] for each in ids]
        if 2 * shared > len(self.units) and len(ids) == len(self.units):
            raise AnswerRefusedError(
                f"{quote(name)} lacks {len(ids) - shared:,} of the task's ids. Give each id one {noun}."
            )
        fits = len(sheet.records) == len(self.units) and sheet.keys is None
        return self.units if fits else None


def _set_of(sheet: Sheet, prefix: str) -> _Set:
    ids = ids_of(sheet)
    # A unit keeps its name, and so its share, when the truth is corrected.
    by_id = ids and all(len(each) <= LONGEST_NAME and each.isprintable() for each in ids)
    names = ids if ids and by_id else range(1, len(sheet.records) + 1)
    return _Set([f"{prefix}{name}" for name in names], ids, sheet)


class Cutter:
    def __init__(self, kind: Units, truth: Mapping[str, Path]) -> None:
        self.kind, self.truth = kind, Divided(truth)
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
        if not unanswered:
            return divided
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
