"""How many n-grams each segment of a run shares with its references, for all segments at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, repeat

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]
# No character or word has these numbers. They differ, so that no n-gram matches across two segments.
END_OF_REFERENCE, END_OF_OUTPUT, UNKNOWN_WORD = 2**32 - 1, 2**32 - 2, 2**32 - 3


@dataclass(frozen=True)
class Texts:
    """The characters or the words of several texts, one after another, as numbers."""

    symbols: Numbers
    lengths: Numbers

    def with_ends(self, end: int) -> tuple[Numbers, Numbers]:
        """The symbols with a mark after each text, and for each of them the text that it is in."""
        symbols = np.insert(self.symbols, np.cumsum(self.lengths), end)
        return symbols, np.repeat(np.arange(len(self.lengths)), self.lengths + 1)


def _lengths(texts: Sequence[Sequence[str]]) -> Numbers:
    return np.fromiter(map(len, texts), np.int64)


def characters(texts: Sequence[str]) -> Texts:
    points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
    return Texts(points.astype(np.int64), _lengths(texts))


class Vocabulary:
    """The words of the references. Any other word matches nothing, so all those get one number."""

    def __init__(self, references: Sequence[Sequence[str]]) -> None:
        known = dict.fromkeys(chain.from_iterable(references))
        self._numbers = {word: number for number, word in enumerate(known)}

    def words(self, texts: Sequence[Sequence[str]]) -> Texts:
        numbers = map(self._numbers.get, chain.from_iterable(texts), repeat(UNKNOWN_WORD))
        return Texts(np.fromiter(numbers, np.int64), _lengths(texts))


@dataclass(frozen=True)
class _Order:
    """The references' distinct n-grams of one length. The same text in another segment is another n-gram."""

    keys: Numbers
    """Sorted. Each joins the place of the n-gram less its last symbol, or its segment, and that symbol."""
    segments: NDArray[np.int32]
    times: NDArray[np.int32]
    """References × n-grams."""


class References:
    def __init__(self, texts: Texts, segments: int, orders: int, pooled: bool = False) -> None:
        """`texts` has all segments of the first reference, then those of the second, and so on.

        `pooled` makes one reference of them, with each n-gram as often as any of them has it.
        """
        self.lengths = texts.lengths.reshape(-1, segments)
        symbols, text = texts.with_ends(END_OF_REFERENCE)
        reference, places = np.divmod(text, segments)
        segment_of = np.arange(segments, dtype=np.int32)
        self._orders = []
        for shift in range(orders):
            keys, places = np.unique(places << 32 | np.roll(symbols, -shift), return_inverse=True)
            segment_of = segment_of[keys >> 32]
            found = np.bincount(reference * len(keys) + places, minlength=len(self.lengths) * len(keys))
            times = found.reshape(len(self.lengths), -1).astype(np.int32)
            self._orders.append(_Order(keys, segment_of, times.max(axis=0)[None] if pooled else times))

    def matches(self, output: Texts) -> Numbers:
        """Orders × references × segments. An n-gram counts at most as often as the reference has it."""
        symbols, places = output.with_ends(END_OF_OUTPUT)
        starts, found = np.arange(len(symbols)), []
        for shift, order in enumerate(self._orders):
            keys = places << 32 | symbols[starts + shift]
            places = np.minimum(np.searchsorted(order.keys, keys), len(order.keys) - 1)
            # Only an n-gram that matches can start a longer one that does.
            known = order.keys[places] == keys
            starts, places = starts[known], places[known]
            shared = np.minimum(order.times, np.bincount(places, minlength=len(order.keys)))
            found.append([np.bincount(order.segments, own, len(output.lengths)) for own in shared])
        return np.array(found, dtype=np.int64)


def ngram_counts(lengths: Numbers, orders: int) -> Numbers:
    """How many n-grams texts of these lengths have, with the order as a new first axis."""
    return np.stack([np.maximum(lengths - shift, 0) for shift in range(orders)])
