"""Where a track's judgments and its public files come from."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sharedtask.errors import SharedTaskError
from sharedtask.files import safe_name, whole_file, write_whole
from sharedtask.model.old_data import AddedLater
from sharedtask.model.source import Finder, OptionalFile, Source
from sharedtask.retrieval import collections

LaterFile = Annotated[OptionalFile, AddedLater]
FETCHED_IDS = "document-ids.txt"


class TrecSource(Source):
    qrels: OptionalFile = Field(None, description="Hidden: TOPIC 0 DOCUMENT LABEL. Without it, runs wait")
    ir_datasets: str | None = Field(None, description="An id, whose qrels and topics `fetch` gets")
    query_field: Annotated[str | None, AddedLater] = Field(None, description="For ir_datasets: the text")
    embedded: Literal["synthetic"] | None = None
    topics: OptionalFile = Field(None, description="Public, passed on as it is")
    documents: OptionalFile = Field(None, description="Public, passed on as it is")
    training_qrels: OptionalFile = Field(None, description="Public, to train and practise on")
    topic_ids: LaterFile = Field(None, description="Public: one id a line, in place of those in `topics`")
    document_ids: LaterFile = Field(None, description="Public: likewise, in place of those in `documents`")

    public_files = ("topics", "documents", "training_qrels", "topic_ids", "document_ids")

    @model_validator(mode="after")
    def _has_an_origin(self) -> Self:
        origins = [origin for origin in (self.qrels, self.ir_datasets, self.embedded) if origin]
        if len(origins) > 1 or not (origins or self.topics or self.topic_ids):
            raise ValueError(
                "give exactly one of these keys: qrels, ir_datasets, embedded. "
                "Before there are any qrels, give topics"
            )
        return self

    @property
    def awaits_truth(self) -> bool:
        return not (self.qrels or self.ir_datasets or self.embedded)

    @property
    def _fetched(self) -> str:
        return f"ir_datasets/{safe_name(self.ir_datasets or '')}"

    @property
    def _fetched_topics(self) -> str:
        return f"topics-{safe_name(self.query_field)}.tsv" if self.query_field else "topics.tsv"

    @property
    def uses_fetched_ids(self) -> bool:
        return bool(self.ir_datasets) and not (self.documents or self.document_ids)

    def files(self, finder: Finder) -> dict[str, Path]:
        fetched = {"qrels": "qrels.txt", "topics": self._fetched_topics} if self.ir_datasets else {}
        found = {role: finder.need(f"{self._fetched}/{name}") for role, name in fetched.items()}
        ids = finder.find(f"{self._fetched}/{FETCHED_IDS}") if self.uses_fetched_ids else None
        if ids:
            found["document_ids"] = ids
        return found | super().files(finder)

    @property
    def fetchable(self) -> bool:
        return super().fetchable or bool(self.ir_datasets)

    def fetch(self, finder: Finder) -> None:
        super().fetch(finder)
        if self.ir_datasets:
            folder, topics = (
                finder.data_folder / self._fetched,
                collections.queries(self.ir_datasets, self.query_field),
            )
            write_whole(
                folder / self._fetched_topics,
                "".join(f"{id_}\t{' '.join(text.split())}\n" for id_, text in topics.items()),
            )
            write_whole(folder / "qrels.txt", collections.qrels_text(self.ir_datasets))

    def fetch_extras(self, finder: Finder) -> None:
        path = finder.data_folder / self._fetched / FETCHED_IDS
        if not (self.ir_datasets and self.uses_fetched_ids) or path.is_file():
            return
        try:
            with whole_file(path) as draft, draft.open("w", encoding="utf-8") as stream:
                stream.writelines(f"{id_}\n" for id_ in collections.document_ids(self.ir_datasets))
        except SharedTaskError as error:
            raise SharedTaskError(f"Document ids will not be checked. {error}") from None
