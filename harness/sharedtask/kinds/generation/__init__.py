"""Text that is written for each segment, such as a translation, a summary or a transcript."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sharedtask.errors import count
from sharedtask.files import digest
from sharedtask.kinds.generation.metrics import Metrics
from sharedtask.kinds.generation.plain_text import check_plain
from sharedtask.kinds.generation.protocol import TextProtocol
from sharedtask.kinds.generation.segments import (
    SOURCE,
    Segments,
    SegmentSource,
    load_segments,
    practice_segments,
    split_segments,
)
from sharedtask.kinds.generation.tables import TableGeneration
from sharedtask.model.kind import Answer, Input, Kind, KindScores, Manifest, Mark
from sharedtask.model.listing import Listing, text_keys
from sharedtask.model.source import Files, Source
from sharedtask.reading.problems import EMPTY, Problems, UnreadableError
from sharedtask.reading.text import normal

# sacrebleu takes this many lines that end in " ." as a sign of tokenized text.
TOKENIZED_LINES = 100
STARTER = """\
def answer(folder, facts):
    return "Put your output for this line here.\\n" * facts["segments"]
"""


@dataclass(frozen=True)
class Dataset:
    segments: Segments
    metrics: Metrics


class Generation(TextProtocol, Kind[Dataset, list[str]]):
    source = SegmentSource
    unit = ("segment", "segments")
    libraries = ("sacrebleu",)
    lists_items = True
    longest_line = 200_000
    run_file_suffixes = TableGeneration.run_file_suffixes

    def for_dataset(self, source: Source, measures: Sequence[str]) -> Kind[Any, Any]:
        return TableGeneration(**dict(self)) if source.is_table else self

    def _dataset(self, segments: Segments) -> Dataset:
        return Dataset(segments, self.metrics(segments.references))

    def load(self, source: SegmentSource, files: Files) -> Dataset:
        return self._dataset(load_segments(source, files, self.verbatim))

    def practice(self, folder: Path, manifest: Manifest) -> Dataset:
        return self._dataset(practice_segments(folder))

    def manifest(self, data: Dataset, case: str, variant: str | None) -> Manifest:
        return {"segments": len(data.segments.references[0])}

    def rows_needed(self, manifest: Manifest) -> int:
        return int(manifest["segments"])

    def listing(self, data: Dataset, case: str) -> Listing | None:
        sources = data.segments.public.get(SOURCE)
        return Listing({"segments": len(sources)}, text_keys(sources)) if sources else None

    def inputs(self, data: Dataset, case: str) -> Mapping[str, Input]:
        return {name: "\n".join(segments) + "\n" for name, segments in data.segments.public.items()}

    def describe_format(self, manifest: Manifest | None) -> str:
        lines = f" It has {manifest['segments']:,} lines." if manifest else ""
        return (
            "Send a text file with your output for each line of `source.txt`, in the same order, with no ids "
            f"and no header.{lines}\n\n    The output for the first line.\n    The output for the second.\n"
        )

    def starter(self, manifest: Manifest, folder: Path) -> str:
        return STARTER

    def parse(self, text: str, manifest: Manifest, problems: Problems) -> Answer[list[str]]:
        return self.parse_bytes(text.encode(), manifest, problems)

    def parse_bytes(self, content: bytes, manifest: Manifest, problems: Problems) -> Answer[list[str]]:
        segments = [normal(segment.rstrip()) for segment in split_segments(content)]
        wanted = manifest["segments"]
        if not any(segments):
            raise UnreadableError(EMPTY)
        if not self.verbatim:
            check_plain(segments, problems)
        empty = [line for line, segment in enumerate(segments[:wanted], 1) if not segment]
        # Blank lines after the last segment are harmless, unless one further up may have shifted the rest.
        if len(segments) < wanted or any(segments[wanted:]) or (len(segments) > wanted and empty):
            problems.error(
                f"the file has {count(len(segments), 'line')}, and there are {count(wanted, 'segment')}. "
                "Write one line, with its line end, for each segment. An empty line is a segment too.",
                min(len(segments), wanted + 1),
            )
            return Answer([])
        for line in empty:
            problems.warning("the line is empty, and is scored as an empty segment.", line, "empty")
        if self.tokenize != "none" and sum(segment.endswith(" .") for segment in segments) >= TOKENIZED_LINES:
            problems.warning(
                "many lines end in ' .'. If the text is tokenized, detokenize it, or it may score lower."
            )
        return Answer(segments[:wanted], canonical=digest(segments[:wanted]))

    def score(self, data: Dataset, case: str, answer: list[str], measures: Sequence[str]) -> KindScores:
        return data.metrics.scores(measures, answer, range(1, len(answer) + 1))

    def marks(self, data: Dataset, case: str, answer: list[str]) -> Mapping[int, Mark]:
        rows = enumerate(zip(answer, *data.segments.references, strict=True))
        return {row: (given, given in references) for row, (given, *references) in rows}

    def notes(self, data: Dataset, measures: Sequence[str]) -> Sequence[str]:
        return data.metrics.notes(measures)
