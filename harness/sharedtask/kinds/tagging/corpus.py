"""The organiser's tagged sentences: the hidden gold, and the public training data."""

import random
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import Field

from sharedtask.errors import SharedTaskError
from sharedtask.kinds.tagging.conll import Sentence, read_sentences
from sharedtask.kinds.tagging.spans import OUTSIDE, lenient_spans, strict_spans, type_of
from sharedtask.model.source import Files, OptionalFile, Source
from sharedtask.reading.text import file_text, reading

TRAIN = "train.conll"


class SentenceSource(Source):
    gold: OptionalFile = Field(
        None, description="Hidden: CoNLL columns, with the token first and the tag last"
    )
    embedded: Literal["synthetic"] | None = None
    train: OptionalFile = Field(None, description="Public: tagged sentences to train and practise on")

    one_of = ("gold", "embedded")
    public_files = ("train",)


@dataclass(frozen=True)
class Corpus:
    gold: list[Sentence]
    train: list[Sentence]

    @cached_property
    def types(self) -> list[str]:
        tags = {tag for sentence in (*self.gold, *self.train) for tag in sentence.tags}
        return sorted({type_of(tag) for tag in tags - {OUTSIDE}})

    @cached_property
    def scheme(self) -> str:
        return "BIOES" if any(tag[0] in "ES" for sentence in self.gold for tag in sentence.tags) else "BIO"


def _read(path: Path) -> list[Sentence]:
    with reading(path) as problems:
        sentences = read_sentences(file_text(path), problems)
        if not sentences:
            problems.error("the file has no sentences.")
        for sentence in sentences:
            for line, token in zip(sentence.lines, sentence.tokens, strict=True):
                if not token:
                    problems.error("the line has a tag and no token. Put the token first.", line, "token")
    return sentences


def load_corpus(source: SentenceSource, files: Files, strict: bool) -> Corpus:
    if source.embedded:
        return _synthetic()
    corpus = Corpus(_read(files["gold"]), _read(files["train"]) if "train" in files else [])
    if corpus.train == corpus.gold:
        raise SharedTaskError(f"{files['train']} holds the gold, which it would give away.")
    with reading(files["gold"]) as problems:
        for sentence in corpus.gold if strict else []:
            for _, start, _ in sorted(
                lenient_spans(sentence.tags) - strict_spans(sentence.tags, corpus.scheme)
            ):
                problems.error(
                    f"the span that starts here is not well-formed {corpus.scheme}, so strict rules would "
                    "drop it from the gold. Correct it, or set strict = false.",
                    sentence.lines[start],
                    "span",
                )
    return corpus


def practice_corpus(folder: Path) -> Corpus:
    """Every fifth training sentence is held out."""
    sentences = _read(folder / TRAIN) if (folder / TRAIN).is_file() else []
    if len(sentences) < 5:
        raise SharedTaskError(
            "This export has no training data to practise on. `validate` checks a run file."
        )
    return Corpus(sentences[4::5], [sentence for place, sentence in enumerate(sentences) if place % 5 != 4])


def _synthetic() -> Corpus:
    """Common words, among which stand names. A name often follows a word that hints at its type."""
    draw = random.Random(0).random
    hints = [("PER", "dear"), ("LOC", "near"), ("ORG", "joins")]
    sentences = []
    for _ in range(900):
        pairs = []
        for _ in range(5 + int(draw() * 10)):
            pairs.append((f"word{int(draw() ** 2 * 200)}", OUTSIDE))
            if draw() < 0.15:
                place = int(draw() * len(hints))
                name_type, hint = hints[place]
                if draw() < 0.6:
                    pairs.append((hint, OUTSIDE))
                pairs.append((f"Name{place * 150 + int(draw() ** 2 * 200)}", f"B-{name_type}"))
                if draw() < 0.3:
                    pairs.append((f"Last{place * 50 + int(draw() * 60)}", f"I-{name_type}"))
        sentences.append(Sentence([token for token, _ in pairs], [tag for _, tag in pairs]))
    return Corpus(sentences[:300], sentences[300:])
