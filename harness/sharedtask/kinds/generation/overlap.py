"""The counts behind BLEU and chrF. They are sacrebleu's, in its order, and its own code splits the words."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sharedtask.kinds.generation.ngrams import (
    Numbers,
    References,
    Texts,
    Vocabulary,
    characters,
    ngram_counts,
)

# A list for each reference, with None for a segment that it leaves out.
ReferenceTexts = Sequence[Sequence[str | None]]
# The arrays take some tens of bytes for each.
CHARACTERS_AT_ONCE = 4_000_000


def _in_a_row(references: ReferenceTexts) -> list[str]:
    return [text or "" for text in chain.from_iterable(references)]


def _is_given(references: ReferenceTexts) -> NDArray[np.bool_]:
    return np.array([[text is not None for text in texts] for texts in references])


class BleuCounter:
    def __init__(self, bleu: Any, references: ReferenceTexts) -> None:
        self._bleu = bleu
        self._is_given = _is_given(references)
        words = list(map(self._words, _in_a_row(references)))
        self._vocabulary = Vocabulary(words)
        texts = self._vocabulary.words(words)
        self._references = References(texts, len(references[0]), bleu.max_ngram_order, pooled=True)

    def _words(self, text: str) -> list[str]:
        tokenize = self._bleu.tokenizer
        if self._bleu.tokenizer_signature != "13a":
            return str(tokenize(text.rstrip())).split()
        # No rule of 13a looks across a space, and sacrebleu remembers what it has split: so each word once.
        return " ".join(map(tokenize, text.rstrip().split(" "))).split()

    def rows(self, segments: Sequence[str]) -> Numbers:
        output = self._vocabulary.words(list(map(self._words, segments)))
        lengths = self._references.lengths
        distance = np.where(self._is_given, abs(lengths - output.lengths), np.inf)
        # Of two references that are equally close in length, the shorter counts.
        closest = np.where(distance == distance.min(axis=0), lengths, lengths.max()).min(axis=0)
        matches = self._references.matches(output)[:, 0]
        return np.vstack([output.lengths, closest, matches, ngram_counts(output.lengths, len(matches))]).T


def _f_scores(ngrams: Numbers, reference_ngrams: Numbers, matches: Numbers, beta: int) -> Any:
    """Step by step as in sacrebleu, since the last digit decides between references that are all but tied."""
    orders = np.maximum((ngrams > 0).sum(axis=0), 1)
    precision = sum(matches / np.maximum(ngrams, 1)) / orders
    recall = sum(matches / np.maximum(reference_ngrams, 1)) / orders
    divisor = beta**2 * precision + recall
    return 100 * ((1 + beta**2) * precision * recall / np.where(divisor > 0, divisor, 1))


class ChrfCounter:
    def __init__(self, chrf: Any, references: ReferenceTexts) -> None:
        self._chrf = chrf
        self._is_given = _is_given(references)
        texts = _in_a_row(references)
        self._vocabulary = Vocabulary(self._words(texts) if chrf.word_order else [])
        self._references = [
            References(symbols, len(references[0]), orders) for symbols, orders in self._symbols(texts)
        ]

    def _words(self, texts: Sequence[str]) -> list[list[str]]:
        return list(map(self._chrf._remove_punctuation, texts))

    def _symbols(self, texts: Sequence[str]) -> list[tuple[Texts, int]]:
        """The characters and, for chrF++, the words, each with its longest n-gram."""
        found = [(characters(["".join(text.split()) for text in texts]), self._chrf.char_order)]
        if self._chrf.word_order:
            found.append((self._vocabulary.words(self._words(texts)), self._chrf.word_order))
        return found

    def rows(self, segments: Sequence[str]) -> Numbers:
        """Each segment's counts are those against the reference that gives it the best score."""
        parts = []
        for references, (output, orders) in zip(self._references, self._symbols(segments), strict=True):
            reference_ngrams = ngram_counts(references.lengths, orders)
            ngrams = np.where(reference_ngrams > 0, ngram_counts(output.lengths, orders)[:, None], 0)
            parts.append(np.stack([ngrams, reference_ngrams, references.matches(output)], axis=1))
        # Orders × three counts × references × segments.
        counts = np.concatenate(parts)
        scores = _f_scores(counts[:, 0], counts[:, 1], counts[:, 2], self._chrf.beta)
        best = np.where(self._is_given, scores, -1).argmax(axis=0)
        return counts[:, :, best, np.arange(len(segments))].reshape(-1, len(segments)).T


def rows_in_parts(counter: BleuCounter | ChrfCounter, segments: Sequence[str]) -> Numbers:
    """The counter's rows, in bounded memory. While one part is counted, the other segments are empty."""
    part_of = np.cumsum(list(map(len, segments))) // CHARACTERS_AT_ONCE
    found = []
    for part in np.unique(part_of):
        within = part_of == part
        own = [text if kept else "" for text, kept in zip(segments, within, strict=True)]
        found.append(counter.rows(own)[within])
    return np.concatenate(found)
