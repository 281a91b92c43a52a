"""Which items a public input has, so that its answers still count after the organiser changes it."""

import hashlib
import json
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from sharedtask.reading.text import normal


@dataclass(frozen=True)
class Listing:
    """Each list has an entry for each item, in the order of the input."""

    facts: Mapping[str, Any]
    """The part of the manifest that describes the items."""
    texts: Sequence[str]
    """As `text_keys` gives them."""
    ids: Sequence[str] | None = None
    """None where the items are only numbered."""
    sizes: Sequence[int] | None = None
    """Where an item's answer has parts, such as a sentence's tags, how many."""

    def packed(self) -> bytes:
        return zlib.compress(json.dumps(vars(self)).encode(), 1)

    @classmethod
    def unpacked(cls, content: bytes) -> "Listing | None":
        try:
            return cls(**json.loads(zlib.decompress(content)))
        except (zlib.error, ValueError, TypeError):
            return None

    def rows_in(self, earlier: "Listing", by_position: bool) -> list[int | None]:
        """For each item, its row in the earlier input, or None.

        `by_position` lets texts that were corrected be matched by the rows around them.
        """
        if self.ids and earlier.ids and not set(self.ids).isdisjoint(earlier.ids):
            known = {name: row for row, name in enumerate(earlier.ids)}
            return [known.get(name) for name in self.ids]
        rows = _unique_rows(self.texts, earlier.texts)
        if by_position:
            _fill_gaps(rows, len(earlier.texts))
        _match_repeats(rows, self.texts, earlier.texts)
        if self.sizes and earlier.sizes:
            sizes = zip(rows, self.sizes, strict=True)
            return [row if row is not None and earlier.sizes[row] == size else None for row, size in sizes]
        return rows


def text_keys(texts: Iterable[str]) -> list[str]:
    """Short hashes of the letters and digits alone. An item with no text has an empty key."""
    plain = (text and (re.sub(r"\W", "", normal(text).casefold()) or text) for text in texts)
    return [
        text and hashlib.blake2b(text.encode(errors="replace"), digest_size=6).hexdigest() for text in plain
    ]


def _unique_rows(keys: Sequence[str], earlier: Sequence[str]) -> list[int | None]:
    now, before = Counter(keys), Counter(earlier)
    known = {key: row for row, key in enumerate(earlier) if key and before[key] == now[key] == 1}
    return [known.get(key) for key in keys]


def _fill_gaps(rows: list[int | None], earlier_items: int) -> None:
    """If the order stayed, as many unmatched rows between the same two neighbours are the same items."""
    matched = [(-1, -1), *((at, row) for at, row in enumerate(rows) if row is not None)]
    matched.append((len(rows), earlier_items))
    if any(before[1] > after[1] for before, after in pairwise(matched)):
        return
    for (at, row), (next_at, next_row) in pairwise(matched):
        if next_at - at == next_row - row:
            rows[at + 1 : next_at] = range(row + 1, next_row)


def _match_repeats(rows: list[int | None], keys: Sequence[str], earlier: Sequence[str]) -> None:
    """Items with the same text look the same to a system, so they are taken in their order."""
    taken, spare = set(rows), defaultdict[str, list[int]](list)
    for row in reversed(range(len(earlier))):
        if earlier[row] and row not in taken:
            spare[earlier[row]].append(row)
    for at, key in enumerate(keys):
        if rows[at] is None and spare[key]:
            rows[at] = spare[key].pop()
