"""A track's hidden judgments and public files."""

import random
import re
import shutil
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sharedtask.errors import SharedTaskError, quote
from sharedtask.kinds.trec_run.listing import listed_topics, why_ids_are_unusable
from sharedtask.kinds.trec_run.source import TrecSource
from sharedtask.model.kind import Input, Manifest
from sharedtask.model.source import Files
from sharedtask.reading.archives import COMPRESSED
from sharedtask.retrieval.measures.at_once import QrelsIndex
from sharedtask.retrieval.qrels import Judgments, as_text, read_qrels

TRAINING_QRELS = "training-qrels.txt"


@dataclass(frozen=True)
class CopyOf:
    """An input that is in no run's hash, so that naming it later makes no run stale."""

    path: Path

    def __call__(self, target: Path) -> None:
        shutil.copyfile(self.path, target)


@dataclass(frozen=True)
class Collection:
    qrels: Judgments
    """Empty until the spec names them."""
    public: dict[str, Input]
    warnings: list[str] = field(default_factory=list)
    topics: list[str] = field(default_factory=list)
    """The public list of the topics to answer, if there is one."""
    training_topics: list[str] = field(default_factory=list)
    document_ids: str | None = None
    """The name of the public file whose ids a run's documents are checked against."""
    remarks: list[str] = field(default_factory=list)
    ir_datasets: str | None = None
    """The id of a collection that `fetch` has got."""

    @cached_property
    def index(self) -> QrelsIndex:
        return QrelsIndex(self.qrels)

    def texts(self, role: str) -> Path | str | None:
        """The file of the topics or the documents, or its content."""
        names = [name for name in self.public if name.partition(".")[0] == role]
        found = self.public[max(names, key=len)] if names else None
        found = found.path if isinstance(found, CopyOf) else found
        return found if isinstance(found, Path | str) else None


def _public_name(role: str, path: Path) -> str:
    compressed = re.fullmatch(COMPRESSED, path.suffix, re.IGNORECASE)
    return role + "".join(path.suffixes[-2 if compressed else -1 :])


def _training(files: Files, qrels: Judgments) -> Judgments:
    if "training_qrels" not in files:
        return {}
    path = files["training_qrels"]
    training = read_qrels(path)[0]
    if both := [topic for topic in training if topic in qrels]:
        raise SharedTaskError(
            f"{path}: topic {quote(both[0])} is in the hidden qrels too, and would give them away."
        )
    return training


def _document_ids(source: TrecSource, files: Files, qrels: Judgments) -> tuple[str | None, list[str]]:
    """The public name of the file that has the ids, and remarks."""
    role = "document_ids" if "document_ids" in files else "documents"
    if role not in files:
        unfetched = "Document ids are not checked until `sharedtask fetch` has got the collection."
        return None, [unfetched] if source.uses_fetched_ids else []
    fault = why_ids_are_unusable(files[role], qrels)
    if fault is None:
        return _public_name(role.replace("_", "-"), files[role]), []
    if source.document_ids:
        raise SharedTaskError(fault)
    advice = "Name a list with one id on each line as `document_ids`."
    return None, [f"{fault} So the documents in runs are not checked. {advice}"]


def load_collection(source: TrecSource, files: Files) -> Collection:
    if source.embedded:
        return _synthetic()
    qrels, warnings = read_qrels(files["qrels"]) if "qrels" in files else ({}, [])
    public: dict[str, Input] = {}
    for role in ("topics", "documents"):
        if role in files:
            public[_public_name(role, files[role])] = files[role]
    if "document_ids" in files:
        public[_public_name("document-ids", files["document_ids"])] = CopyOf(files["document_ids"])
    if training := _training(files, qrels):
        public[TRAINING_QRELS] = as_text(training)
    topics, on_topics = listed_topics(files, qrels, training)
    document_ids, on_documents = _document_ids(source, files, qrels)
    return Collection(
        qrels=qrels,
        public=public,
        warnings=warnings,
        topics=topics,
        training_topics=list(training),
        document_ids=document_ids,
        remarks=[*on_topics, *on_documents],
        ir_datasets=source.ir_datasets if source.uses_fetched_ids and document_ids else None,
    )


def practice_collection(folder: Path, manifest: Manifest) -> Collection:
    if not (folder / TRAINING_QRELS).is_file():
        raise SharedTaskError("This export has no training qrels to practise on.")
    public = [path for path in sorted(folder.iterdir()) if path.name.startswith(("topics", "document"))]
    return Collection(
        qrels=read_qrels(folder / TRAINING_QRELS)[0],
        public={path.name: path for path in public},
        document_ids=manifest.get("document_ids"),
    )


def _synthetic() -> Collection:
    """Documents of any length, of common words and, more or less often, the words of one topic."""
    draw = random.Random(0).random
    topics, hidden = range(1, 61), 40
    qrels: Judgments = {str(topic): {} for topic in topics}
    documents = []
    for number in range(1500):
        topic, focus = topics[int(draw() * len(topics))], draw()
        words = [
            f"t{topic * 3 + int(draw() * 6)}" if draw() < 0.1 * focus else f"w{int(draw() ** 3 * 500)}"
            for _ in range(20 + int(draw() ** 2 * 200))
        ]
        documents.append(f"d{number}\t{' '.join(words)}\n")
        qrels[str(topic)][f"d{number}"] = int(focus * 3)
    public: dict[str, Input] = {
        "topics.tsv": "".join(f"{n}\tt{n * 3} t{n * 3 + 2} t{n * 3 + 4} w{n % 7}\n" for n in topics),
        "documents.tsv": "".join(documents),
        TRAINING_QRELS: as_text(dict(list(qrels.items())[hidden:])),
    }
    return Collection(
        qrels=dict(list(qrels.items())[:hidden]),
        public=public,
        topics=list(qrels)[:hidden],
        training_topics=list(qrels)[hidden:],
        document_ids="documents.tsv",
    )
