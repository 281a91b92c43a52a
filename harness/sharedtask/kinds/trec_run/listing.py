"""The public lists that runs are checked against, and what the organiser is told where there is none."""

import itertools
from collections.abc import Collection
from pathlib import Path

from sharedtask.errors import SharedTaskError, count, quote, some
from sharedtask.kinds.trec_run.document_ids import DocumentIds
from sharedtask.kinds.trec_run.texts import read_texts
from sharedtask.model.source import Files
from sharedtask.retrieval.qrels import Judgments

JUDGED_IDS_TRIED = 100_000


def _loosely(topic: str) -> str:
    return topic.lstrip("0").casefold()


def _topics_in(path: Path, qrels: Judgments, training: Collection[str]) -> list[str]:
    topics = list(dict.fromkeys(id_ for id_, _ in read_texts(path) if id_ not in training))
    if not topics:
        raise SharedTaskError(f"{path}: the file has no topics, other than those for training.")
    unlisted = sorted(qrels.keys() - topics)
    loose = set(map(_loosely, topics))
    respelled = [topic for topic in unlisted if _loosely(topic) in loose]
    if respelled or (qrels and len(unlisted) == len(qrels)):
        raise SharedTaskError(
            f"{path}: the file writes ids like {quote(topics[0])}, "
            f"and the qrels like {quote((respelled or unlisted)[0])}."
        )
    return topics


def listed_topics(files: Files, qrels: Judgments, training: Collection[str]) -> tuple[list[str], list[str]]:
    """The topics to answer, if a public file gives them, and remarks."""
    path = files.get("topic_ids") or files.get("topics")
    if path is None:
        return [], []
    try:
        topics = _topics_in(path, qrels, training)
    except SharedTaskError as error:
        if "topic_ids" in files:
            raise
        advice = "Name a list with one id on each line as `topic_ids`."
        if not qrels:
            raise SharedTaskError(f"{error} Without qrels, runs need the topics' ids. {advice}") from None
        return [], [
            f"{error} So runs are checked against the judged topics, and participants can see which "
            f"those are. {advice}"
        ]
    if unlisted := sorted(qrels.keys() - topics):
        return topics, [
            f"{path} lacks {count(len(unlisted), 'judged topic')}, which participants are not asked for, "
            f"and which count 0 for a run that lacks them: {some(unlisted)}."
        ]
    return topics, []


def why_ids_are_unusable(path: Path, qrels: Judgments) -> str | None:
    try:
        ids = DocumentIds(path)
    except SharedTaskError as error:
        return str(error)
    judged = list(itertools.islice(itertools.chain.from_iterable(qrels.values()), JUDGED_IDS_TRIED))
    if judged and not ids.has(judged).any():
        return f"{path}: the file has none of the judged documents, such as {quote(judged[0])}."
    return None
