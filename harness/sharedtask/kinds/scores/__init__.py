"""Results that were computed elsewhere. A run declares its value for each unit, and there is no truth."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PrivateAttr

from sharedtask.errors import SharedTaskError, quote, some
from sharedtask.files import digest
from sharedtask.kinds.scores.files import Declared, read_ids, read_scores
from sharedtask.model.kind import Answer, Input, Kind, KindScores, Manifest
from sharedtask.model.records import Measure
from sharedtask.model.source import Files, OptionalFile, Source
from sharedtask.reading.problems import EMPTY, Problems, UnreadableError

IDS = "ids.txt"
STARTER = """\
def answer(folder, facts):
    rows = [{{"id": name, **dict.fromkeys({measures!r}, 0)}} for name in facts["ids"] or ["1", "2"]]
    return "".join(json.dumps(row) + "\\n" for row in rows)
"""


class UnitSource(Source):
    ids: OptionalFile = Field(None, description="Public: the units that every run must have, one id a line")
    embedded: Literal["synthetic"] | None = None

    public_files = ("ids",)


class DeclaredScores(Kind[list[str] | None, Declared]):
    lower_is_better: bool | list[str] = Field(False, description="For all measures, or a list of measures")
    allow_on_site: bool = Field(
        False, description="Let teams send scores to the site, which cannot check them"
    )

    source = UnitSource
    unit = ("item", "items")
    declares_scores = True
    run_file_suffixes = (".csv", ".tsv", ".jsonl", ".json", ".parquet", ".xlsx", ".eval")
    sample_suffix = ".jsonl"
    longest_line = 10_000_000
    most_bytes = 1_000_000_000
    _measures: Sequence[str] = PrivateAttr(())
    _has_ids: bool = PrivateAttr(False)

    def for_dataset(self, source: UnitSource, measures: Sequence[str]) -> Self:
        lower = self.lower_is_better if isinstance(self.lower_is_better, list) else []
        if unknown := [name for name in lower if name not in measures]:
            raise SharedTaskError(
                f"lower_is_better names {quote(unknown[0])}, which is not among these measures. "
                "Spell it as they do, or give this dataset a lower_is_better of its own."
            )
        kind = self.model_copy()
        kind._measures = measures
        kind._has_ids = bool(getattr(source, "ids", None)) or source.demonstration
        return kind

    def why_not_on_a_site(self) -> str | None:
        if not self.allow_on_site:
            return (
                "Teams would declare their own scores. To trust them, set allow_on_site = true in [protocol]."
            )
        if not self._has_ids:
            return (
                "One team's ids would bind all the others. List the dataset's units in a file, and set ids."
            )
        return None

    def measure(self, name: str) -> Measure:
        lower = self.lower_is_better
        return Measure(name=name, higher_is_better=not (name in lower if isinstance(lower, list) else lower))

    def load(self, source: UnitSource, files: Files) -> list[str] | None:
        if source.embedded:
            return [f"item{number}" for number in range(1, 301)]
        return read_ids(files["ids"]) if "ids" in files else None

    def practice(self, folder: Path, manifest: Manifest) -> list[str] | None:
        return list(manifest["ids"] or ()) or None

    def manifest(self, data: list[str] | None, case: str, variant: str | None) -> Manifest:
        return {"ids": data}

    def inputs(self, data: list[str] | None, case: str) -> Mapping[str, Input]:
        return {IDS: "".join(f"{name}\n" for name in data or ())}

    def describe_format(self, manifest: Manifest | None) -> str:
        which = f"each id of `{IDS}`" if manifest and manifest["ids"] else "each item"
        example = json.dumps({"id": "17", **dict.fromkeys(self._measures, 0.5)})
        return (
            f"Send a CSV or JSON Lines file with a row for {which}, with its `id` and your value of each "
            "measure. The output of `trec_eval -q` and the samples of lm-evaluation-harness work too."
            f"\n\n    {example}\n"
        )

    def describe_measure(self, name: str) -> str:
        return "The mean of the values that you declare."

    def starter(self, manifest: Manifest, folder: Path) -> str:
        return STARTER.format(measures=list(self._measures))

    def parse(self, text: str, manifest: Manifest, problems: Problems) -> Answer[Declared]:
        return self.parse_bytes(text.encode(), manifest, problems)

    def parse_bytes(self, content: bytes, manifest: Manifest, problems: Problems) -> Answer[Declared]:
        if not content or content.isspace():
            raise UnreadableError(EMPTY)
        declared = read_scores(content, self._measures, problems)
        if manifest["ids"]:
            declared = declared.of_ids(manifest["ids"], problems)
        values = [sorted(declared.values(name, problems).items()) for name in self._measures]
        return Answer(declared, canonical=digest(values))

    def score(
        self, data: list[str] | None, case: str, answer: Declared, measures: Sequence[str]
    ) -> KindScores:
        problems = Problems()
        scores: KindScores = {name: answer.values(name, problems) for name in measures}
        if problems.failed:
            raise SharedTaskError(some((problem.message for problem in problems.listed()), 3))
        return scores
