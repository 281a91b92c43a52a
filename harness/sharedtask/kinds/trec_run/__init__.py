"""Ordinary ad hoc retrieval runs, scored as `trec_eval -c` scores them."""

import dataclasses
import io
from collections.abc import Callable, Mapping, Sequence, Set
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from sharedtask.errors import count, some
from sharedtask.kinds.trec_run.checks import Checks
from sharedtask.kinds.trec_run.source import TrecSource
from sharedtask.model.kind import Answer, Input, Kind, KindScores, Manifest, Mark
from sharedtask.model.old_data import AddedLater, short_name
from sharedtask.model.poolable import Judgments, Poolable
from sharedtask.model.records import Measure
from sharedtask.model.source import Files
from sharedtask.reading.problems import Level, Problems
from sharedtask.reading.text import check_rows, stream_blocks
from sharedtask.retrieval.ranking_measures import LIBRARIES, ranking_measure, with_counts

if TYPE_CHECKING:
    from sharedtask.kinds.trec_run.collection import Collection
    from sharedtask.retrieval.trec_runs import Rankings

# Small enough that the memory of one block serves for the next.
MARKED_DEPTH = 20
BLOCK_BYTES = 2_000_000
USUAL_DEPTH = 1000
STARTER = """\
def answer(folder, facts):
    document = {document!r}
    return "".join(f"{{topic}} Q0 {{document}} 1 1.0 starter\\n" for topic in facts["topics"])
"""


class TrecRun(Kind["Collection", "Rankings"], Poolable):
    max_documents: Annotated[int | None, AddedLater] = Field(
        None, gt=0, description="For each topic. No more than these are scored or pooled"
    )
    checks: Annotated[Checks, AddedLater] = Field(Checks(), description="error, warning or silent")
    trec_eval: Annotated[Literal[9, 10], AddedLater] = Field(9, description="The release that scores follow")

    source = TrecSource
    run_file_suffixes = (".json",)
    companions = ("Judged@10",)
    libraries = ("numpy", "pyarrow", *LIBRARIES)
    most_bytes = 2 * 10**9
    longest_line = 100_000

    def measure(self, name: str) -> Measure:
        return ranking_measure(name)

    def load(self, source: TrecSource, files: Files) -> "Collection":
        from sharedtask.kinds.trec_run.collection import load_collection

        return load_collection(source, files)

    def practice(self, folder: Path, manifest: Manifest) -> "Collection":
        from sharedtask.kinds.trec_run.collection import practice_collection

        return practice_collection(folder, manifest)

    def manifest(self, data: "Collection", case: str, variant: str | None) -> Manifest:
        facts: dict[str, Any] = {"topics": data.topics or list(data.qrels)}
        # Only a public list has this key, and so it tells `parse` which sort of list it has.
        if data.topics:
            facts["optional_topics"] = data.training_topics
        if data.document_ids:
            facts["document_ids"] = data.document_ids
        return facts

    def rows_needed(self, manifest: Manifest) -> int:
        topics = len(manifest["topics"]) + len(manifest.get("optional_topics", ()))
        return topics * max(self.max_documents or 0, USUAL_DEPTH)

    def remarks(self, data: "Collection") -> Sequence[str]:
        return data.remarks

    def inputs(self, data: "Collection", case: str) -> Mapping[str, Input]:
        return data.public

    def hashed_name(self, name: str) -> str:
        return short_name(name)

    def check_levels(self) -> Mapping[str, Level]:
        return self.checks.model_dump(by_alias=True)

    def describe_format(self, manifest: Manifest | None) -> str:
        most = f" A topic has at most {self.max_documents:,} documents." if self.max_documents else ""
        return (
            "Send a TREC run. Each line has a topic, `Q0`, a document, its rank, its score and a name for "
            f"the run. Documents are ordered by their scores.{most}\n\n"
            "    303 Q0 DOC-17 1 10.5 my-run\n    303 Q0 DOC-42 2 9.8 my-run\n"
        )

    def starter(self, manifest: Manifest, folder: Path) -> str:
        from sharedtask.kinds.trec_run.texts import read_texts

        document = "DOCUMENT"
        if listed := manifest.get("document_ids"):
            document = next(iter(read_texts(folder / listed)))[0]
        return STARTER.format(document=document)

    def parse(self, text: str, manifest: Manifest, problems: Problems) -> Answer["Rankings"]:
        return self.parse_bytes(text.encode(), manifest, problems)

    def parse_bytes(self, content: bytes, manifest: Manifest, problems: Problems) -> Answer["Rankings"]:
        from sharedtask.retrieval.trec_runs import TopicList, read_run

        if not problems.stored and b"{" in content[:100]:
            # In JSON, one line may hold all rows.
            check_rows(content.count(b","), self.most_rows(manifest))
        topics = dict.fromkeys(manifest["topics"])
        listed = TopicList(topics, manifest["optional_topics"]) if "optional_topics" in manifest else None
        blocks = stream_blocks(io.BytesIO(content), BLOCK_BYTES)
        rankings = read_run(blocks, listed or topics, problems, single_precision=self.trec_eval == 9)
        if self.max_documents:
            rankings = _within(self.max_documents, rankings, problems)
        return Answer(rankings, canonical=rankings.digest())

    def check_against_input(
        self, answer: "Rankings", manifest: Manifest, input_named: Callable[[str], Input], problems: Problems
    ) -> None:
        if "document_ids" not in manifest or self.checks.unknown_documents == "silent":
            return
        from sharedtask.kinds.trec_run.collection import CopyOf
        from sharedtask.kinds.trec_run.document_ids import DocumentIds

        found = input_named(manifest["document_ids"])
        file = found.path if isinstance(found, CopyOf) else found
        assert isinstance(file, Path | str)
        DocumentIds(file).check(answer, problems)

    def score(self, data: "Collection", case: str, answer: "Rankings", measures: Sequence[str]) -> KindScores:
        from sharedtask.kinds.trec_run.scoring import score_run

        return with_counts(score_run(answer, data, measures, self.trec_eval), measures)

    def marks(self, data: "Collection", case: str, answer: "Rankings") -> Mapping[tuple[str, str], Mark]:
        """Each of a topic's first documents, with the one before it. No order is the right one."""
        tops = {topic: answer.of(topic, MARKED_DEPTH) for topic in data.qrels}
        return {
            (topic, second): (first, False)
            for topic, top in tops.items()
            for first, second in pairwise(["", *top])
        }

    def notes(self, data: "Collection", measures: Sequence[str]) -> Sequence[str]:
        notes = [
            f"As trec_eval -c, release {self.trec_eval}: a judged topic that a run lacks counts 0, "
            "and ties go to the higher document id. "
            "Unless a measure says otherwise, the gain is the label, "
            "and relevant means a label of 1 or more. "
            "Judged@10 is the share of the top 10 that has a judgment."
        ]
        if any(label < 0 for labels in data.qrels.values() for label in labels.values()):
            notes.append("Judged@k counts a negative label as a judgment, which trec_eval does not.")
        if self.max_documents:
            notes.append(f"For each topic, a run's first {count(self.max_documents, 'document')} count.")
        if data.warnings:
            notes.append("The qrels have a heading or a repeated judgment, which is skipped.")
        return notes

    def top_documents(self, data: "Collection", answer: "Rankings", depth: int) -> dict[str, list[str]]:
        return {topic: answer.of(topic, depth) for topic in data.topics or data.qrels}

    def judgments(self, data: "Collection") -> Judgments:
        return data.qrels

    def with_judgments(self, data: "Collection", judgments: Judgments) -> "Collection":
        return dataclasses.replace(data, qrels=judgments)

    def topic_texts(self, data: "Collection", wanted: Set[str]) -> dict[str, str]:
        return _texts(data.texts("topics"), wanted)

    def document_texts(self, data: "Collection", wanted: Set[str]) -> dict[str, str]:
        if data.ir_datasets:
            from sharedtask.retrieval.collections import documents

            return documents(data.ir_datasets, wanted)
        return _texts(data.texts("documents"), wanted)


def _texts(file: Path | str | None, wanted: Set[str]) -> dict[str, str]:
    from sharedtask.kinds.trec_run.texts import read_texts

    return {id_: text for id_, text in read_texts(file) if id_ in wanted} if file else {}


def _within(limit: int, rankings: "Rankings", problems: Problems) -> "Rankings":
    long = {topic: span for topic, span in rankings.spans.items() if span.stop - span.start > limit}
    if long:
        problems.check(
            "too-many-documents",
            f"the run has more than the limit of {count(limit, 'document')} for "
            f"{count(len(long), 'topic')}: {some(long)}. Keep the best {limit:,} of each.",
            rankings.lines[next(iter(long.values())).start + limit].as_py(),
        )
    cut = {topic: slice(span.start, span.start + limit) for topic, span in long.items()}
    return dataclasses.replace(rankings, spans=rankings.spans | cut)
