"""ROUGE as the rouge-score package computes it with no stemmer, with words for every script."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from sharedtask.kinds.generation.languages import SEGMENTS_PROBED, UNSPACED

MEASURES = ("ROUGE-1", "ROUGE-2", "ROUGE-L", "ROUGE-Lsum")
# English has accents only in names and loan words.
MOST_ACCENTED_IN_ENGLISH = 0.003
_NOT_ASCII = re.compile("[^A-Za-z]")
_NOT_LATIN = re.compile("[^A-\u024f]")


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text))


def _is_in_another_script(text: str) -> bool:
    return not text.isascii() and 10 * len(_NOT_LATIN.findall(_letters(text))) > len(_letters(text))


def is_english(language: str | None, references: Sequence[str]) -> bool:
    if language:
        return re.split("[-_]", language.casefold())[0] in ("en", "eng", "english")
    letters = _letters("".join(references[:SEGMENTS_PROBED]))
    return len(_NOT_ASCII.findall(letters)) <= MOST_ACCENTED_IN_ENGLISH * len(letters)


@cache
def _in_word(character: str) -> str:
    """The character as it stands in a text whose words are parted by spaces."""
    category = unicodedata.category(character)
    if category[0] not in "LM" and category != "Nd":
        return " "
    return f" {character} " if UNSPACED.match(character) else character


def _f(common: int, reference: int, given: int) -> float:
    return 200 * common / (reference + given) if common else 0.0


def _in_common(reference: Sequence[str], given: Sequence[str]) -> list[int]:
    """The places in the reference of the longest common subsequence that rouge-score chooses."""
    places: dict[str, int] = {}
    for place, word in enumerate(given):
        places[word] = places.get(word, 0) | 1 << place
    # A row of the usual table is one integer, with a 0 at each place where the length grows (Hyyrö, 2004).
    ones = (1 << len(given)) - 1
    rows = [ones]
    for word in reference:
        matches = rows[-1] & places.get(word, 0)
        rows.append(((rows[-1] + matches) | (rows[-1] - matches)) & ones)

    def length(row: int, column: int) -> int:
        return column - (rows[row] & ((1 << column) - 1)).bit_count()

    found, row, column = [], len(reference), len(given)
    while row and column:
        if reference[row - 1] == given[column - 1]:
            found.append(row - 1)
            row, column = row - 1, column - 1
        elif length(row, column - 1) > length(row - 1, column):
            column -= 1
        else:
            row -= 1
    return found


@dataclass(frozen=True)
class Rouge:
    english: bool
    """Words then have only ASCII's letters and digits, as in rouge-score, so that published figures hold."""

    def words(self, text: str) -> list[str]:
        if self.english:
            return re.findall("[a-z0-9]+", text.lower())
        return "".join(map(_in_word, text.lower())).split()

    def _of_ngrams(self, order: int, reference: str, given: str) -> float:
        ours, theirs = (
            Counter(zip(*(words[start:] for start in range(order)), strict=False))
            for words in (self.words(reference), self.words(given))
        )
        return _f((ours & theirs).total(), ours.total(), theirs.total())

    def _of_sequence(self, reference: str, given: str) -> float:
        from rapidfuzz.distance import LCSseq

        ours, theirs = self.words(reference), self.words(given)
        return _f(LCSseq.similarity(ours, theirs), len(ours), len(theirs))

    def _of_lines(self, reference: str, given: str) -> float:
        ours, theirs = (list(filter(None, map(self.words, text.split("\n")))) for text in (reference, given))
        matched = Counter[str]()
        for line in ours:
            words = set(line)
            places = {at for other in theirs if not words.isdisjoint(other) for at in _in_common(line, other)}
            matched.update(line[place] for place in places)
        available = Counter(word for line in theirs for word in line)
        return _f((matched & available).total(), sum(map(len, ours)), available.total())

    def score(self, measure: str, reference: str, given: str) -> float:
        if self.english and _is_in_another_script(reference):
            return Rouge(english=False).score(measure, reference, given)
        if measure == "ROUGE-L":
            return self._of_sequence(reference, given)
        if measure == "ROUGE-Lsum":
            return self._of_lines(reference, given)
        return self._of_ngrams(int(measure[-1]), reference, given)

    @property
    def note(self) -> str:
        words = "letters and digits of any script, or single characters where a script has no spaces"
        if self.english:
            words = "ASCII letters and digits, as in rouge-score, unless a reference is in another script"
        return f"ROUGE is the mean F against the best reference, with no stemming. Words are {words}."
