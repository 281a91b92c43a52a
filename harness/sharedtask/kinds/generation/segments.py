"""The organiser's segments: the hidden references, and the public source and training pairs."""

import random
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from sharedtask.errors import SharedTaskError, count
from sharedtask.kinds.generation.plain_text import check_plain
from sharedtask.kinds.items import ItemSource
from sharedtask.kinds.splits import practice_rows
from sharedtask.model.source import Files, Finder, OptionalFile, Source
from sharedtask.reading.text import decode, file_bytes, reading

SOURCE, TRAIN_SOURCE, TRAIN_TARGET = "source.txt", "train-source.txt", "train-target.txt"


TABLE_KEYS = ItemSource.model_fields.keys() - Source.model_fields.keys()


class SegmentSource(ItemSource):
    """Files with a segment on each line, or else a table, which is what `gold` is."""

    references: list[str] = Field([], description="Hidden: one file for each reference, one segment a line")
    embedded: Literal["synthetic"] | None = None
    source: OptionalFile = Field(None, description="Public: the input, one segment a line")
    train_source: OptionalFile = Field(None, description="Public: inputs to train and practise on")
    train_target: OptionalFile = Field(None, description="Public: the output for each of those inputs")

    one_of = ("references", "gold", "embedded")
    public_files = ("source", "train_source", "train_target", "train", "input")

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if bool(self.train_source) != bool(self.train_target):
            raise ValueError("give both train_source and train_target, or neither")
        if self.gold and (self.source or self.train_source):
            raise ValueError("with gold, name the input in text_column and the training data in train")
        if not self.gold and (keys := sorted(TABLE_KEYS & self.model_fields_set)):
            raise ValueError(f"{keys[0]} is for a table, so give gold in place of references")
        return self

    def files(self, finder: Finder) -> dict[str, Path]:
        references = {f"reference {n}": finder.need(path) for n, path in enumerate(self.references, 1)}
        return references | super().files(finder)

    def settings(self) -> dict[str, object]:
        left_out = {"references", *(() if self.gold else TABLE_KEYS)}
        return {key: value for key, value in super().settings().items() if key not in left_out}


@dataclass(frozen=True)
class Segments:
    references: list[list[str]]
    public: dict[str, list[str]]


def split_segments(content: bytes) -> list[str]:
    """An empty line is a segment, and only a line feed ends one."""
    return decode(content, lone_returns=False).removesuffix("\n").split("\n")


def _read(path: Path, must_be_plain: bool = False) -> list[str]:
    with reading(path) as problems:
        segments = split_segments(file_bytes(path))
        if not any(map(str.strip, segments)):
            problems.error("the file is empty.")
        if must_be_plain:
            check_plain(segments, problems, " If the text is meant so, set verbatim = true in [protocol].")
    return segments


def load_segments(source: SegmentSource, files: Files, verbatim: bool) -> Segments:
    if source.embedded:
        return _synthetic()
    read = {role: _read(path, role.startswith("reference") and not verbatim) for role, path in files.items()}
    for role, segments in read.items():
        first = "train_source" if role.startswith("train") else "reference 1"
        if len(segments) != len(read[first]):
            raise SharedTaskError(
                f"{files[role]} has {count(len(segments), 'line')}, "
                f"and {files[first]} has {len(read[first]):,}. "
                "Both need one line for each segment. An empty line is a segment too."
            )
    references = [segments for role, segments in read.items() if role.startswith("reference")]
    names = {"source": SOURCE, "train_source": TRAIN_SOURCE, "train_target": TRAIN_TARGET}
    return Segments(references, {name: read[role] for role, name in names.items() if role in read})


def practice_segments(folder: Path) -> Segments:
    """Every fifth training pair is held out."""
    targets = _read(folder / TRAIN_TARGET) if (folder / TRAIN_TARGET).is_file() else []
    held_out, rest = practice_rows(len(targets))
    sources = _read(folder / TRAIN_SOURCE)
    public = {
        SOURCE: [sources[row] for row in held_out],
        TRAIN_SOURCE: [sources[row] for row in rest],
        TRAIN_TARGET: [targets[row] for row in rest],
    }
    return Segments([[targets[row] for row in held_out]], public)


def _synthetic() -> Segments:
    """A made-up language, translated word by word. Numbers stay, and some words have two translations."""
    draw = random.Random(0).random

    def word(number: int, syllables: str) -> str:
        return "".join(syllables.split()[int(digit)] for digit in f"{number:02}")

    def rendered(numbers: list[int], syllables: str, synonyms: float) -> str:
        words = [
            str(number) if number >= 100 else word(number + 100 * (draw() < synonyms), syllables)
            for number in numbers
        ]
        return " ".join(words) + "."

    meanings = [[int(draw() ** 1.5 * 130) for _ in range(6 + int(draw() * 10))] for _ in range(800)]
    sources = [rendered(numbers, "ka ki ku ke ko sa si su se so", 0) for numbers in meanings]
    first, second = (
        [rendered(numbers, "ba de fi go lu ma ne pi ro tu", 0.2) for numbers in meanings] for _ in "AB"
    )
    public = {SOURCE: sources[:200], TRAIN_SOURCE: sources[200:], TRAIN_TARGET: first[200:]}
    return Segments([first[:200], second[:200]], public)
