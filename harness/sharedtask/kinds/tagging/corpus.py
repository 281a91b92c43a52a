"""The organiser's tagged sentences: the hidden gold, and the public training data."""

import random
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from sharedtask.errors import SharedTaskError
from sharedtask.kinds.labels import Labels, check_spellings
from sharedtask.kinds.splits import practice_rows
from sharedtask.kinds.tagging.conll import Columns, Sentence, read_sentences
from sharedtask.kinds.tagging.spans import OUTSIDE, lenient_spans, strict_spans, type_of
from sharedtask.model.old_data import AddedLater
from sharedtask.model.source import Files, OptionalFile, Source
from sharedtask.reading.text import file_text, reading

TRAIN = "train.conll"


class SentenceSource(Source):
    gold: OptionalFile = Field(
        None, description="Hidden: CoNLL columns, with a token and its tag on each line"
    )
    embedded: Literal["synthetic"] | None = None
    train: OptionalFile = Field(None, description="Public: tagged sentences to train and practise on")
    token_column: Annotated[str | int | None, AddedLater] = Field(
        None, description="A name, or a position from 1; unset, the first that does not number the tokens"
    )
    tag_column: Annotated[str | int | None, AddedLater] = Field(
        None, description="A name, or a position from 1; unset, the only column of tags"
    )

    one_of = ("gold", "embedded")
    public_files = ("train",)


@dataclass(frozen=True)
class Corpus:
    gold: list[Sentence]
    train: list[Sentence]
    columns: Columns = field(default_factory=Columns)
    as_released: bool = False
    """Teams already have the input that version 0.2.0 made."""

    @cached_property
    def types(self) -> list[str]:
        tags = {tag for sentence in (*self.gold, *self.train) for tag in sentence.tags}
        return sorted({type_of(tag) for tag in tags - {OUTSIDE}})

    @cached_property
    def scheme(self) -> str:
        return "BIOES" if any(tag[0] in "ES" for sentence in self.gold for tag in sentence.tags) else "BIO"


def _read(path: Path, columns: Columns) -> tuple[list[Sentence], Columns]:
    with reading(path) as problems:
        sentences, found = read_sentences(file_text(path), problems, columns)
        if not sentences:
            problems.error("the file has no sentences.")
        for sentence in sentences:
            for line, token in zip(sentence.lines, sentence.tokens, strict=True):
                if not token:
                    problems.error("the line has a tag and no token. Put the token first.", line, "token")
    return sentences, found


def load_corpus(source: SentenceSource, files: Files, strict: bool) -> Corpus:
    if source.embedded:
        return _synthetic()
    named = Columns(source.token_column, source.tag_column)
    gold, columns = _read(files["gold"], named)
    corpus = Corpus(gold, _read(files["train"], named)[0] if "train" in files else [], columns)
    check_spellings(Labels(corpus.types), "types", "or give them names that differ in more")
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
    sentences = _read(folder / TRAIN, Columns())[0] if (folder / TRAIN).is_file() else []
    held_out, rest = practice_rows(len(sentences))
    return Corpus([sentences[row] for row in held_out], [sentences[row] for row in rest])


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
