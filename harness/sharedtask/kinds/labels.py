"""What classification and tagging share: labels as people spell them, and counts by class."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

from sharedtask.errors import SharedTaskError, quote, some
from sharedtask.reading.text import normal, number, whole_number


def plain_label(written: str) -> str:
    """`1.0` is `1`. A code such as `007` stays as it is."""
    whole = whole_number(written) if "." in written else None
    return written if whole is None else str(whole)


def _loose(label: str) -> str:
    bare = unicodedata.normalize("NFKC", label).casefold().strip("\"'").removesuffix(".")
    return re.sub(r"[\s_-]+", "-", bare or label)


def _value(label: str) -> Decimal | None:
    # The exponent of a text such as 0e99999999999999999999 is past what Decimal holds.
    return Decimal(label) if len(label) <= 20 and number(label) is not None else None


class Labels:
    """The known labels, in the normal form of Unicode."""

    def __init__(self, known: Sequence[str]) -> None:
        self.known = known
        self._exact = set(known)
        self._alike: dict[str, list[str]] = {}
        numbers: dict[Decimal, list[str]] = {}
        for label in known:
            self._alike.setdefault(_loose(label), []).append(label)
            if (value := _value(label)) is not None:
                numbers.setdefault(value, []).append(label)
        self.codes = [label for equal in numbers.values() if len(equal) > 1 for label in equal]
        """Labels that are equal as numbers, such as 1.1 and 1.10. With any, all labels are text."""
        self._numbers = {} if self.codes else {value: equal[0] for value, equal in numbers.items()}

    def same(self, written: str) -> str | None:
        """The label that is this text, or this number."""
        label = normal(plain_label(written))
        if label in self._exact:
            return label
        value = _value(label) if self._numbers else None
        if value is None and self._numbers and (rounded := number(label)) is not None:
            # As NumPy writes 0.1 in full.
            value = Decimal(repr(rounded))
        return None if value is None else self._numbers.get(value)

    def find(self, written: str) -> str | None:
        """The same label, or the only one that differs from it in nothing but spelling."""
        alike = self._alike.get(_loose(normal(written)), [])
        return self.same(written) or (alike[0] if len(alike) == 1 else None)

    def lookalikes(self) -> list[str]:
        signed = [label for label in self.codes if f"+{label}" in self._exact]
        alike = [label for alike in self._alike.values() if len(alike) > 1 for label in alike]
        return [*alike, *(form for label in signed for form in (label, f"+{label}"))]

    def need(self, written: str, asker: str) -> str:
        """For a label that the spec names."""
        if (label := self.find(written)) is None:
            raise SharedTaskError(
                f"{asker} names {quote(written)}, which the data lacks. It has: {some(self.known, 30)}."
            )
        return label


def check_spellings(labels: Labels, what: str, otherwise: str) -> None:
    """A slip in the gold must not become a class of its own."""
    if alike := labels.lookalikes():
        raise SharedTaskError(
            f"The data has {what} that differ only in spelling or letter case: "
            f"{some(map(quote, alike), 10)}. Spell them alike, {otherwise}."
        )


def argument_of(measure: str, function: str, key: str) -> str | None:
    """The `x` of a name such as `F1(label=x)`, with or without quotes."""
    found = re.fullmatch(rf"{function}\(\s*{key}\s*=\s*(['\"]?)(\S.*?)\1\s*\)", measure)
    return found[2] if found else None
