"""What classification and tagging share: labels as people spell them, and counts by class."""

import re
from collections.abc import Sequence

from sharedtask.errors import SharedTaskError, quote, some
from sharedtask.reading.text import whole_number


def plain_label(written: str) -> str:
    """`1.0` is `1`. A code such as `007` stays as it is."""
    whole = whole_number(written) if "." in written else None
    return written if whole is None else str(whole)


def _loose(label: str) -> str:
    return label.casefold().replace("_", "-")


class Labels:
    """The known labels."""

    def __init__(self, known: Sequence[str]) -> None:
        self.known = known
        self._exact = set(known)
        self._alike: dict[str, list[str]] = {}
        for label in known:
            self._alike.setdefault(_loose(label), []).append(label)

    def find(self, written: str) -> str | None:
        """The label itself, or the only one that differs from it in nothing but case, or `_` for `-`."""
        label = plain_label(written)
        if label in self._exact:
            return label
        alike = self._alike.get(_loose(label), [])
        return alike[0] if len(alike) == 1 else None

    def lookalikes(self) -> list[str]:
        return [label for alike in self._alike.values() if len(alike) > 1 for label in alike]

    def need(self, written: str, asker: str) -> str:
        """For a label that the spec names."""
        if (label := self.find(written)) is None:
            raise SharedTaskError(
                f"{asker} names {quote(written)}, which the data lacks. It has: {some(self.known, 30)}."
            )
        return label


def argument_of(measure: str, function: str, key: str) -> str | None:
    """The `x` of a name such as `F1(label=x)`, with or without quotes."""
    found = re.fullmatch(rf"{function}\(\s*{key}\s*=\s*(['\"]?)(\S.*?)\1\s*\)", measure)
    return found[2] if found else None
