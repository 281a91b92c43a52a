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
            ("ir_datasets", "model"),
        ):
            if bool(getattr(self, first)) != bool(getattr(self, second)):
                raise ValueError(f"{first} and {second} go together")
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
        return super().fetchable or bool(self.ir_datasets)

    def fetch(self, finder: Finder) -> None:
        from sharedtask.kinds.embedding import text_embedder
        from sharedtask.reading.arrays import write_npz

        super().fetch(finder)
        if not (self.ir_datasets and self.model and self.vectors and self.qrels):
            return
        embed, qrels = text_embedder(self.model), collections.qrels_text(self.ir_datasets)
        if not finder.find(self.vectors):
            queries = collections.queries(self.ir_datasets, self.query_field)
            documents = collections.documents(
                self.ir_datasets, {line.split()[2] for line in qrels.splitlines()}
            )
            log.info("Embedding %s judged documents with %s", f"{len(documents):,}", self.model)
            arrays = {"doc_ids": list(documents), "docs": embed(list(documents.values()))}
            write_npz(
                finder.data_folder / self.vectors,
                {**arrays, "query_ids": list(queries), "queries": embed(list(queries.values()))},
            )
        if not finder.find(self.qrels):
            write_whole(finder.data_folder / self.qrels, qrels)
