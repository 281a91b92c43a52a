"""The measures of texts, and each segment's value or counts under them."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from sharedtask.errors import SharedTaskError
from sharedtask.kinds.generation.languages import Splitting
from sharedtask.kinds.generation.rouge import Rouge
from sharedtask.model.counts import Counts
from sharedtask.model.kind import KindScores

EDIT_RATES = {
    "WER": "WER is all edits over all words of the references, parted by spaces, with no normalising.",
    "CER": "CER is all edits over all characters of the references, spaces included, with no normalising.",
}
# What sacrebleu's signature shows as `nrefs:var`.
VARYING_REFERENCES = -1
# From a run's segments to a row of counts for each.
Counter = Callable[[Sequence[str]], Any]


def _named(measure: str, rows: Any) -> dict[str, Any]:
    """sacrebleu's statistics, with a row for each segment, under the names that the formulas use."""
    if measure == "BLEU":
        lengths = {"length": rows[:, 0], "reference_length": rows[:, 1]}
        return {**lengths, "matches": rows[:, 2:6], "ngrams": rows[:, 6:]}
    return {"ngrams": rows[:, 0::3], "reference_ngrams": rows[:, 1::3], "matches": rows[:, 2::3]}


class Metrics:
    """Each metric reads the references once, for all runs."""

    def __init__(self, references: Sequence[Sequence[str]], splitting: Splitting, rouge: Rouge) -> None:
        # An empty line is no reference, unless its segment has no other.
        has_any = [any(map(str.strip, texts)) for texts in zip(*references, strict=True)]
        self._references = [
            [text if text.strip() or not other else None for text, other in zip(texts, has_any, strict=True)]
            for texts in references
        ]
        self._splitting = splitting
        self._rouge = rouge
        self._counters: dict[str, Counter] = {}
        self._making = threading.Lock()

    def _metric(self, measure: str) -> Any:
        """sacrebleu's, which has not read the references."""
        from sacrebleu.metrics import BLEU, CHRF, TER

        self._splitting.check(measure)
        tokenize, asian = self._splitting.tokenize, self._splitting.asian_support
        if measure.startswith("chrF"):
            return CHRF(word_order=measure.count("+"))
        if measure == "TER":
            return TER(normalized=asian, asian_support=asian)
        try:
            return BLEU(tokenize=tokenize)
        except (ImportError, RuntimeError) as error:
            reason = " ".join(str(error).split())
            raise SharedTaskError(f"sacrebleu cannot use the tokenizer {tokenize}: {reason}") from None

    def _signature(self, measure: str) -> str:
        metric = self._metric(measure)
        number, *others = set(map(len, self._of_segments()))
        metric.num_refs = VARYING_REFERENCES if others else number
        return str(metric.get_signature())

    def _make_counter(self, measure: str) -> Counter:
        from sharedtask.kinds.generation.overlap import BleuCounter, ChrfCounter, rows_in_parts

        metric = self._metric(measure)
        if measure == "TER":
            # sacrebleu has no public way to these, and its own significance tests get them like this.
            metric._ref_cache = metric._cache_references(self._references)
            return lambda segments: metric._extract_corpus_statistics(segments, None)
        counter = (BleuCounter if measure == "BLEU" else ChrfCounter)(metric, self._references)
        return partial(rows_in_parts, counter)

    def _counter(self, measure: str) -> Counter:
        with self._making:
            if measure not in self._counters:
                self._counters[measure] = self._make_counter(measure)
            return self._counters[measure]

    def _of_segments(self) -> list[list[str]]:
        return [[text for text in texts if text is not None] for texts in zip(*self._references, strict=True)]

    def _note(self, measure: str) -> str:
        if measure.startswith("ROUGE"):
            return self._rouge.note
        if measure not in EDIT_RATES:
            return f"sacrebleu's signature for {measure} is {self._signature(measure)}."
        self._splitting.check(measure)
        if any(texts[1:] for texts in self._of_segments()):
            raise SharedTaskError(
                f"{measure} takes one reference for each text, and this dataset has several."
            )
        return EDIT_RATES[measure]

    def notes(self, measures: Sequence[str]) -> list[str]:
        """Raises for a measure that does not suit the references."""
        return list(dict.fromkeys(map(self._note, measures)))

    def _edits(self, measure: str, segments: Sequence[str]) -> list[list[float]]:
        """Each segment's edits, and the length of its reference."""
        if measure == "TER":
            return list(self._counter(measure)(segments))
        from rapidfuzz.distance import Levenshtein

        parts = str.split if measure == "WER" else str.strip
        pairs = (
            (parts(texts[0]), parts(given))
            for texts, given in zip(self._of_segments(), segments, strict=True)
        )
        return [[Levenshtein.distance(reference, given), len(reference)] for reference, given in pairs]

    def scores(self, measures: Sequence[str], segments: Sequence[str], units: Sequence[Any]) -> KindScores:
        scores: KindScores = {}
        for measure in measures:
            if measure.startswith("ROUGE"):
                rows = zip(units, self._of_segments(), segments, strict=True)
                scores[measure] = {
                    unit: max(self._rouge.score(measure, text, given) for text in texts)
                    for unit, texts, given in rows
                }
            elif measure == "TER" or measure in EDIT_RATES:
                edits = zip(units, self._edits(measure, segments), strict=True)
                scores[measure] = Counts.of(
                    {unit: {"edits": made, "reference_length": length} for unit, (made, length) in edits}
                )
            else:
                scores[measure] = Counts.of_arrays(units, _named(measure, self._counter(measure)(segments)))
        return scores
