"""Where embeddings and judgments come from, and how `fetch` makes them."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sharedtask.errors import MissingDataError
from sharedtask.files import write_whole
from sharedtask.model.old_data import AddedLater
from sharedtask.model.source import Finder, OptionalFile, Source
from sharedtask.retrieval import collections

log = logging.getLogger(__name__)


class ClusteringSource(Source):
    vectors: OptionalFile = Field(None, description="An .npz with doc_ids, docs, query_ids and queries")
    qrels: OptionalFile = None
    ir_datasets: str | None = Field(None, description="With `model`, lets `fetch` write vectors and qrels")
    query_field: Annotated[str | None, AddedLater] = Field(None, description="For ir_datasets: the text")
    documents: Annotated[str | None, AddedLater] = Field(
        None, description="A file of texts for `fetch` to embed"
    )
    queries: Annotated[str | None, AddedLater] = Field(None, description="The queries' texts, likewise")
    model: str | None = Field(None, description="A sentence-transformers model")
    training_queries: int = Field(50, ge=0, description="The first so many in the qrels are public")
    documents_csv: OptionalFile = Field(None, description="The lab's format; read where `vectors` is absent")
    queries_csv: OptionalFile = None
    test_share: float = Field(0.5, gt=0, lt=1, description="Of the queries in queries_csv")
    test_documents: OptionalFile = Field(None, description="A separate collection to search: .npz or CSV")
    embedded: Literal["digits"] | None = None
    seed: int = 0

    also_in = ("2", "2A", "3A")
    public_files = ("documents_csv",)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for first, second in (
            ("vectors", "qrels"),
            ("documents_csv", "queries_csv"),
            ("documents", "queries"),
        ):
            if bool(getattr(self, first)) != bool(getattr(self, second)):
                raise ValueError(f"{first} and {second} go together")
        if bool(self.model) != bool(self.ir_datasets or self.documents) or (
            self.ir_datasets and self.documents
        ):
            raise ValueError("model goes together with either ir_datasets, or documents and queries")
        if bool(self.embedded) == bool(self.vectors or self.documents_csv) or (
            self.model and not self.vectors
        ):
            raise ValueError(
                "give vectors and qrels, which `fetch` can write, or QuantumCLEF's CSVs, or else embedded"
            )
        return self

    def files(self, finder: Finder) -> dict[str, Path]:
        def found(*roles: str) -> dict[str, Path]:
            named = self._named_files()
            return {
                role: finder.need(named[role], self.also_in)
                for role in (*roles, "test_documents")
                if role in named
            }

        try:
            return found("vectors", "qrels") if self.vectors else found("documents_csv", "queries_csv")
        except MissingDataError:
            if self.documents_csv:
                with suppress(MissingDataError):
                    return found("documents_csv", "queries_csv")
            raise

    @property
    def fetchable(self) -> bool:
        return super().fetchable or bool(self.model)

    def fetch(self, finder: Finder) -> None:
        from sharedtask.kinds.embedding import text_embedder
        from sharedtask.reading.arrays import write_npz

        super().fetch(finder)
        if not (self.model and self.vectors and self.qrels):
            return
        if not finder.find(self.vectors):
            embed = text_embedder(self.model)
            documents, queries = self._texts(finder)
            log.info("Embedding %s documents with %s", f"{len(documents):,}", self.model)
            arrays = {"doc_ids": list(documents), "docs": embed(list(documents.values()))}
            write_npz(
                finder.data_folder / self.vectors,
                {**arrays, "query_ids": list(queries), "queries": embed(list(queries.values()))},
            )
        if self.ir_datasets and not finder.find(self.qrels):
            write_whole(finder.data_folder / self.qrels, collections.qrels_text(self.ir_datasets))

    def _texts(self, finder: Finder) -> tuple[dict[str, str], dict[str, str]]:
        """The documents and the queries. Of a collection in ir_datasets, only the judged documents."""
        from sharedtask.kinds.trec_run.texts import read_texts

        if self.documents and self.queries:
            return dict(read_texts(finder.need(self.documents))), dict(read_texts(finder.need(self.queries)))
        name = str(self.ir_datasets)
        judged = {line.split()[2] for line in collections.qrels_text(name).splitlines()}
        return collections.documents(name, judged), collections.queries(name, self.query_field)
