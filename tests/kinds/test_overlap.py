"""The counts behind BLEU and chrF are sacrebleu's own, segment by segment."""

import random
from typing import get_args

import numpy as np
import pytest
from sacrebleu.metrics import BLEU, CHRF, TER

from sharedtask.kinds.generation import overlap
from sharedtask.kinds.generation.overlap import BleuCounter, ChrfCounter
from sharedtask.kinds.generation.protocol import TextProtocol, Tokenizer
from sharedtask.model.counts import Counts

SCRIPTS = (
    ["a", "b", "ab", "The", "é", "e\u0301", "ß"],
    [*"..,,--1205'\"($/", "&quot;", "&amp;", "&lt;", "&", "amp;", "<skipped>", "<skip", "ped>", "-\n"],
    [*"我们海边。，あカー"],
    [*"한국어", *"น้ำไ", *"कि्ष।"],
    [*"мир«»", *"سلام،", *"של"],
    ["😀", "\U00020000", "\U0010ffff", "\0", "\u200d", "\ud800"],
)
SPACES = [*"      \t\n\r\xa0\u3000\u2028\x1c\x85"]


def corpora(rounds):
    """From few pieces each, so that long n-grams match, repeat and tie."""
    for seed in range(rounds):
        draw = random.Random(seed)
        pieces = draw.choices([piece for script in draw.sample(SCRIPTS, 2) for piece in script], k=5)
        pieces += [" ", *draw.choices(SPACES, k=2)]
        size, longest = draw.randint(1, 12), draw.choice([1, 4, 12, 40])
        output, *references = (
            ["".join(draw.choices(pieces, k=draw.randint(0, longest))) for _ in range(size)]
            for _ in range(draw.randint(2, 4))
        )
        for segment in range(size):
            for texts in draw.sample(references, draw.randrange(len(references)) * draw.randrange(2)):
                texts[segment] = None
            if draw.random() < 0.3:
                output[segment] += draw.choice(references)[segment] or ""
        yield output, references


# The tokenizers that need MeCab take the same way as the others.
@pytest.mark.parametrize("tokenize", [name for name in get_args(Tokenizer) if "mecab" not in name])
def test_bleu_has_the_counts_of_sacrebleu(tokenize):
    bleu = BLEU(tokenize=tokenize, force=True)
    for output, references in corpora(600 if tokenize == "13a" else 100):
        expected = bleu._extract_corpus_statistics(output, references)
        assert BleuCounter(bleu, references).rows(output).tolist() == expected, (output, references)


@pytest.mark.parametrize("word_order", [0, 2])
def test_chrf_has_the_counts_of_sacrebleu(word_order):
    chrf = CHRF(word_order=word_order)
    for output, references in corpora(300):
        expected = chrf._extract_corpus_statistics(output, references)
        assert ChrfCounter(chrf, references).rows(output).tolist() == expected, (output, references)


def test_a_long_run_is_counted_in_parts_with_the_same_result(monkeypatch):
    monkeypatch.setattr(overlap, "CHARACTERS_AT_ONCE", 20)
    for output, references in corpora(20):
        for counter in (BleuCounter(BLEU(), references), ChrfCounter(CHRF(word_order=2), references)):
            assert overlap.rows_in_parts(counter, output).tolist() == counter.rows(output).tolist()


@pytest.mark.parametrize("second", [[], [["a b", "c"]], [["a b", None]]])
def test_the_signatures_are_those_of_sacrebleu(second):
    references = [["a", "b"], *second]
    metrics = TextProtocol().metrics([[text or "" for text in texts] for texts in references])
    for name, metric in (("BLEU", BLEU), ("chrF", CHRF), ("TER", TER)):
        signature = metric(references=references).get_signature()
        assert metrics.notes([name]) == [f"sacrebleu's signature for {name} is {signature}."]


def test_counts_from_arrays_are_stored_as_those_from_numbers():
    rows = np.random.default_rng(0).integers(3, size=(50, 3))
    by_unit = {unit: {"one": row[0], "two": row[1:]} for unit, row in enumerate(rows.tolist())}
    assert Counts.of_arrays(range(50), {"one": rows[:, 0], "two": rows[:, 1:]}) == Counts.of(by_unit)
