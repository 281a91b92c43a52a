"""sacrebleu's metrics, and each segment's counts under them."""

import threading
from collections.abc import Sequence
from typing import Any

from sharedtask.errors import SharedTaskError
from sharedtask.kinds.generation.languages import Splitting
from sharedtask.model.counts import Count, Counts


def _named(measure: str, row: list[float]) -> dict[str, Count]:
    """sacrebleu's statistics of one segment, under the names that the formulas use."""
    if measure == "BLEU":
        return {"length": row[0], "reference_length": row[1], "matches": row[2:6], "ngrams": row[6:]}
    if measure == "chrF":
        return {"ngrams": row[0::3], "reference_ngrams": row[1::3], "matches": row[2::3]}
    return {"edits": row[0], "reference_length": row[1]}


class Metrics:
    """Each metric reads the references once, for all runs."""

    def __init__(self, references: Sequence[Sequence[str]], splitting: Splitting) -> None:
        # An empty line is no reference, unless its segment has no other.
        has_any = [any(map(str.strip, texts)) for texts in zip(*references, strict=True)]
        self._references = [
            [text if text.strip() or not other else None for text, other in zip(texts, has_any, strict=True)]
            for texts in references
        ]
        self._splitting = splitting
        self._made: dict[str, Any] = {}
        self._making = threading.Lock()

    def _make(self, measure: str) -> Any:
        from sacrebleu.metrics import BLEU, CHRF, TER

        self._splitting.check(measure)
        tokenize, asian = self._splitting.tokenize, self._splitting.asian_support
        if measure == "chrF":
            return CHRF(references=self._references)
        if measure == "TER":
            return TER(normalized=asian, asian_support=asian, references=self._references)
        try:
            # `force` silences a warning on tokenized text, which `parse` gives with the file's name.
            return BLEU(tokenize=tokenize, force=True, references=self._references)
        except (ImportError, RuntimeError) as error:
            reason = " ".join(str(error).split())
            raise SharedTaskError(f"sacrebleu cannot use the tokenizer {tokenize}: {reason}") from None

    def _metric(self, measure: str) -> Any:
        with self._making:
            if measure not in self._made:
                self._made[measure] = self._make(measure)
            return self._made[measure]

    def signature(self, measure: str) -> str:
        return str(self._metric(measure).get_signature())

    def counts(self, measure: str, segments: Sequence[str]) -> Counts:
        # sacrebleu has no public way to these, and its own significance tests get them like this.
        rows = self._metric(measure)._extract_corpus_statistics(segments, None)
        return Counts.of({number: _named(measure, row) for number, row in enumerate(rows, 1)})
