"""Labelled texts in folds: from a CSV, from VADER's ratings, or generated."""

import json
import random
import re
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import Field

from sharedtask.cache import remembered_digest
from sharedtask.errors import SharedTaskError, quote, some
from sharedtask.files import digest
from sharedtask.kinds.splits import stratified_folds
from sharedtask.model.kind import Input
from sharedtask.model.source import Files, Finder, OptionalFile, Source
from sharedtask.quantumclef.kinds.instance_selection.embeddings import (
    Embeddings,
    embed_with_model,
    exported_embeddings,
    model_embeddings,
)
from sharedtask.reading.tables import TableFile
from sharedtask.reading.text import file_lines, normal, number, reading, whole_number

Labelled = list[tuple[str, str]]
MOST_LABELS = 1000
MOST_FOLDS = 100


class TextSource(Source):
    csv: OptionalFile = Field(None, description="A table with a text and a label in each row")
    text_column: str = "text"
    label_column: str = "label"
    fold_column: str | None = Field(None, description="Each row's test fold, from 0; unset, folds are seeded")
    ratings: OptionalFile = Field(None, description="VADER's format: id, rating and text, with tabs between")
    embedded: Literal["synthetic"] | None = None
    seed: int = 0
    model: str | None = Field(None, description="The Hugging Face model with which `fetch` embeds the texts")

    one_of = ("csv", "ratings", "embedded")

    def settings(self) -> dict[str, object]:
        # The model changes what programs are offered, and no score.
        return {key: value for key, value in super().settings().items() if key != "model"}

    def _embeddings_path(self, finder: Finder) -> Path:
        texts = [remembered_digest(path) for path in super().files(finder).values() if path.is_file()]
        key = digest(texts or self.seed, self.text_column, self.model)
        return finder.data_folder / "embeddings" / f"{key[:32]}.npy"

    def files(self, finder: Finder) -> dict[str, Path]:
        files = super().files(finder)
        if self.model and (path := self._embeddings_path(finder)).is_file():
            files["embeddings"] = path
        return files

    @property
    def fetchable(self) -> bool:
        return super().fetchable or bool(self.model)

    def fetch_extras(self, finder: Finder) -> None:
        files = self.files(finder)
        if self.model and "embeddings" not in files:
            texts = [text for text, _ in _read(self, files, MOST_FOLDS)[0]]
            embed_with_model(texts, self.model, self._embeddings_path(finder))


@dataclass(frozen=True)
class Texts:
    rows: Labelled
    folds: list[int]
    note: str
    seeded: bool = False
    """The data is real and its folds are our own, so others may have split it differently."""
    embeddings: Embeddings = field(default_factory=Embeddings)

    def part(self, case: str, test: bool) -> Labelled:
        return [row for row, fold in zip(self.rows, self.folds, strict=True) if (fold == int(case)) == test]

    def public(self, case: str) -> dict[str, Input]:
        lines = (
            json.dumps({"text": text, "label": label}) + "\n" for text, label in self.part(case, test=False)
        )
        numbers = [number for number, fold in enumerate(self.folds) if fold != int(case)]
        write = partial(self.embeddings.write, rows=self.part(case, test=False), numbers=numbers)
        return {"train.jsonl": "".join(lines), f"train{case}.gz": write}


def _from_csv(path: Path, source: TextSource, folds: int) -> tuple[Labelled, list[int]]:
    columns = [source.text_column, source.label_column, *filter(None, [source.fold_column])]
    rows, assigned, spellings = [], [], dict[str, str]()
    with reading(path) as problems:
        table = TableFile(path, columns, problems, keys=("text_column", "label_column", "fold_column"))
        for line, (text, written, *fold) in table.rows(*columns):
            if not written:
                problems.error("the row has no label. Label it or remove it.", line, "label")
            # `Positive` is `positive`, and `1.0` is `1`.
            whole = whole_number(written)
            rows.append(
                (
                    text,
                    spellings.setdefault(normal(written).casefold(), written)
                    if whole is None
                    else str(whole),
                )
            )
            assigned += [table.index(cell, columns[-1], line) for cell in fold]
            if fold and assigned[-1] >= folds:
                problems.error(f"fold {assigned[-1]} is outside 0 to {folds - 1}.", line, "fold")
    return rows, assigned


def _from_ratings(path: Path) -> Labelled:
    rows = []
    with reading(path) as problems:
        for line, content in file_lines(path):
            cells = [cell.strip() for cell in content.split("\t", 2)]
            if len(cells) < 3 or (rating := number(cells[1])) is None:
                problems.error(
                    f"{quote(content)} is not an id, a rating like -1.5 and a text, with tabs between.",
                    line,
                    "form",
                )
            elif rating:
                rows.append((cells[2], "positive" if rating > 0 else "negative"))
    return rows


def _synthetic(seed: int) -> Labelled:
    """Twelve words, of which some lean to the label. One label in ten is then flipped."""
    draw, labels, rows = random.Random(seed).random, ("negative", "positive"), []
    for _ in range(600):
        side = draw() < 0.45
        words = [
            f"{('bad', 'good')[side != (draw() < 0.2)]}{int(draw() ** 2 * 40)}"
            if draw() < 0.3
            else f"word{int(draw() ** 2 * 300)}"
            for _ in range(12)
        ]
        rows.append((" ".join(words), labels[side != (draw() < 0.1)]))
    return rows


def _in_folds(origin: object, rows: Labelled, assigned: list[int], folds: int, seed: int) -> Texts:
    labels = [label for _, label in rows]
    if not 2 <= len(set(labels)) <= MOST_LABELS:
        raise SharedTaskError(
            f"{origin}: there must be 2 to {MOST_LABELS:,} labels. It has: "
            f"{some(dict.fromkeys(labels)) or 'no rows'}."
        )
    if not any(re.search(r"\w\w", text) for text, _ in rows):
        raise SharedTaskError(f"{origin}: no text has a word of two characters or more.")
    note = f"{len(rows):,} rows in {folds} " + (
        "given folds." if assigned else "seeded, stratified folds, which are not QuantumCLEF's."
    )
    assigned = assigned or stratified_folds(labels, folds, seed)
    if len(set(assigned)) < folds:
        raise SharedTaskError(f"{origin}: some of the {folds} folds have no rows.")
    return Texts(rows, assigned, note)


def _read(source: TextSource, files: Files, folds: int) -> tuple[Labelled, list[int]]:
    """The rows, and their folds where the file gives them."""
    if source.csv:
        return _from_csv(files["csv"], source, folds)
    return _from_ratings(files["ratings"]) if source.ratings else _synthetic(source.seed), []


def load_texts(source: TextSource, files: Files, folds: int) -> Texts:
    rows, assigned = _read(source, files, folds)
    texts = _in_folds(files.get("csv") or files.get("ratings"), rows, assigned, folds, source.seed)
    if source.model and "embeddings" in files:
        texts = replace(texts, embeddings=model_embeddings(files["embeddings"], source.model, len(rows)))
    return replace(texts, seeded=not (assigned or source.embedded))


def practice_texts(folder: Path, folds: int, embedded_by: str | None) -> Texts:
    rows = [json.loads(content) for _, content in file_lines(folder / "train.jsonl")]
    texts = _in_folds(folder, [(row["text"], row["label"]) for row in rows], [], folds, 0)
    return replace(texts, embeddings=exported_embeddings(folder / "train0.gz", embedded_by))
