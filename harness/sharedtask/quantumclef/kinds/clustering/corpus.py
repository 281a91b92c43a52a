"""Documents, training and hidden queries, and the public input made of the first two."""

import csv
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from sharedtask.errors import SharedTaskError
from sharedtask.model.kind import Input
from sharedtask.reading.arrays import Array
from sharedtask.retrieval.qrels import Judgments, as_text


@dataclass(frozen=True)
class Embedded:
    ids: list[str]
    vectors: Array

    def only(self, ids: Collection[str]) -> "Embedded":
        row = {name: place for place, name in enumerate(self.ids)}
        return Embedded(list(ids), self.vectors[[row[name] for name in ids]])


def _bracketed(vector: Array) -> str:
    return f"[{', '.join(pa.array(vector).cast(pa.string()).to_pylist())}]"


@dataclass(frozen=True)
class Corpus:
    documents: Embedded
    training: Embedded
    hidden: Embedded
    qrels: Judgments
    test_documents: Embedded | None
    notes: list[str]

    def gains(self, less_one: bool) -> Judgments:
        return {
            query: {document: max(label - less_one, 0) for document, label in self.qrels[query].items()}
            for query in self.hidden.ids
        }

    def checked(self, less_one: bool, clusters: int) -> "Corpus":
        if len(self.documents.ids) < clusters:
            raise SharedTaskError(f"{len(self.documents.ids):,} documents cannot fill {clusters:,} clusters.")
        searched = set((self.test_documents or self.documents).ids)
        if not any(
            gain and doc in searched for gains in self.gains(less_one).values() for doc, gain in gains.items()
        ):
            raise SharedTaskError(
                "No hidden query has a document with a gain in the collection, "
                "so every run would score 0. Check "
                'the ids in the qrels and training_queries, and set gain = "label" where the '
                "labels are 0 and 1."
            )
        return self

    def public(self) -> dict[str, Input]:
        return {
            "document-vectors.npy": self.documents.vectors,
            "document-ids.txt": "".join(f"{name}\n" for name in self.documents.ids),
            "query-vectors.npy": self.training.vectors,
            "query-ids.txt": "".join(f"{name}\n" for name in self.training.ids),
            "training-qrels.txt": as_text({query: self.qrels[query] for query in self.training.ids}),
            "doc_embeddings.csv": self._write_documents,
            "train_queries.csv": self._write_queries,
        }

    def _write_documents(self, path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(("doc_id", "doc_embeddings"))
            writer.writerows(zip(self.documents.ids, map(_bracketed, self.documents.vectors), strict=True))

    def _write_queries(self, path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(("query_id", "query_embeddings", "doc_id", "relevance"))
            for query, vector in zip(self.training.ids, map(_bracketed, self.training.vectors), strict=True):
                writer.writerows((query, vector, *judgment) for judgment in self.qrels[query].items())
