"""Ids that a spreadsheet has turned into numbers or dates, and the ids that they may have been."""

import re
from collections import Counter
from collections.abc import Collection
from datetime import date, timedelta
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal
from functools import cached_property

MONTHS = "january february march april may june july august september october november december"
# A spreadsheet keeps this many digits of a number.
KEPT_DIGITS = 15
FIRST_DAY = date(1899, 12, 30)
_NUMBER = re.compile(r"[+-]?(?:[0-9]{1,60}[.,]?[0-9]{0,60}|\.[0-9]{1,60})(?:[eE][+-]?[0-9]{1,3})?")
_THOUSANDS = re.compile(r"[0-9]{1,3}(?:[,. ][0-9]{3})+")
_MIDNIGHT = re.compile(r"[ T](?:0?0:00(?::00)?|12:00(?::00)? AM)$")
_TELLTALE = re.compile(
    r"[0-9](?:[.,][0-9]+)?E\+[0-9]+|[0-9]{1,2}-[A-Z][a-z]{2}(?:-[0-9]{2})?|[0-9]{1,2}/[0-9]{1,2}/[0-9]{2,4}"
)


def looks_altered(id_: str) -> bool:
    """Whether it is written as only a spreadsheet would write it, such as 1.23E+17, 301.0 or 01-Mar."""
    if re.fullmatch(r"[0-9]+[.,]0", id_):
        return True
    return bool(_TELLTALE.fullmatch(id_)) and ("E+" in id_ or _date_parts(id_) is not None)


def _number(text: str) -> Decimal | None:
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def _month(word: str) -> int | None:
    months = enumerate(MONTHS.split(), 1)
    return next((number for number, name in months if len(word) > 2 and name.startswith(word.lower())), None)


def _date_parts(text: str) -> Counter[int] | None:
    """The numbers of a date, in no order, since that depends on the country. Years lose their century."""
    text = _MIDNIGHT.sub("", text)
    words = re.findall(r"[0-9]+|[A-Za-z]+", text[:40])
    if not (re.fullmatch(r"[0-9A-Za-z/. -]{3,30}", text) and 2 <= len(words) <= 3):
        return None
    parts = [int(word) if word.isdigit() else _month(word) for word in words]
    numbers = [part for part in parts if part is not None and (part < 100 or 1900 <= part <= 9999)]
    if len(numbers) < len(parts) or not any(1 <= part <= 12 for part in numbers):
        return None
    return Counter(part % 100 for part in numbers)


class Originals:
    """The ids that went into a spreadsheet."""

    def __init__(self, ids: Collection[str]) -> None:
        self._ids = ids
        self._rounded: dict[int, dict[Decimal, set[str]]] = {}

    @cached_property
    def _dates(self) -> dict[str, Counter[int]]:
        return {id_: parts for id_ in self._ids if (parts := _date_parts(id_))}

    def _by_value(self, digits: int) -> dict[Decimal, set[str]]:
        """The ids that are numbers, by their value to so many digits."""
        if digits not in self._rounded:
            found = self._rounded[digits] = {}
            for id_ in self._ids:
                value = _number(id_)
                if value is None:
                    continue
                for rounding in (ROUND_HALF_UP, ROUND_DOWN):
                    kept = Context(KEPT_DIGITS, rounding).plus(value)
                    found.setdefault(Context(digits, ROUND_HALF_UP).plus(kept), set()).add(id_)
        return self._rounded[digits]

    def _as_number(self, written: str) -> set[str]:
        found: set[str] = set()
        spellings = [written, re.sub(r"[,. ]", "", written)] if _THOUSANDS.fullmatch(written) else [written]
        for value in map(_number, spellings):
            if value is not None:
                shown = len(value.as_tuple().digits) if "e" in written.lower() else KEPT_DIGITS
                digits = min(shown, KEPT_DIGITS)
                found |= self._by_value(digits).get(Context(digits).plus(value), set())
        return found

    def _as_date(self, written: str) -> set[str]:
        if re.fullmatch(r"[1-9][0-9]{4}", written):
            written = (FIRST_DAY + timedelta(int(written))).isoformat()
        parts = _date_parts(written)
        # The spreadsheet may have added this year, or the first of the month.
        return {id_ for id_, own in self._dates.items() if own <= parts} if parts else set()

    def of(self, written: str) -> list[str]:
        """The ids that a spreadsheet could have saved like this."""
        same = {written} if written in self._ids else set()
        return sorted(same | self._as_number(written) | self._as_date(written))
