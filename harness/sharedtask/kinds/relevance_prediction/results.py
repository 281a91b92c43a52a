"""Each query's sorted scores and the relevance of its top results, and the halves of 5×2 cross-validation."""

import logging
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np

from sharedtask.cache import cached_folder, remembered_digest
from sharedtask.errors import SharedTaskError, count
from sharedtask.files import digest
from sharedtask.kinds.relevance_prediction.source import Scenario
from sharedtask.kinds.relevance_prediction.vectors import read_vectors
from sharedtask.kinds.splits import shuffled
from sharedtask.model.code import code_hash
from sharedtask.model.source import Files
from sharedtask.reading.arrays import Array
from sharedtask.reading.text import reading, text_blocks

log = logging.getLogger(__name__)
FEWEST_QUERIES = 4
METRICS = {"l2": "squared L2", "cosine": "cosine", "canberra": "Canberra", "chebyshev": "Chebyshev"}


@dataclass(frozen=True)
class Results:
    scores: Array
    labels: Array
    seed: int
    notes: list[str]

    def halves(self, case: str) -> tuple[list[int], list[int]]:
        """The training and test queries, shuffled so that their order tells nothing of their classes."""
        repetition, swapped = divmod(int(case), 2)
        order = shuffled(range(len(self.scores)), f"{self.seed}:{repetition}")
        return order[swapped::2], order[1 - swapped :: 2]


def _searched(scenario: Scenario, files: Files, k: int, depth: int) -> Results:
    def search(folder: Path) -> None:
        from sharedtask.kinds.search import nearest

        collection, queries = read_vectors(scenario, files)
        if len(collection.labels) < depth:
            raise SharedTaskError(
                f"The collection has {len(collection.labels):,} vectors. Lower [protocol] depth from {depth}."
            )
        if not np.isin(queries.labels, collection.labels).any():
            raise SharedTaskError(
                "No query's label occurs in the collection. Write labels the same way in both."
            )
        log.info(
            "Searching %s for %s",
            count(len(collection.labels), "vector"),
            count(len(queries.labels), "query", "queries"),
        )
        distances, rows = nearest(collection.vectors, queries.vectors, depth, scenario.metric)
        # Single precision hides the last bits, which differ between machines.
        np.save(folder / "scores.npy", distances.astype(np.float32).astype(np.float64))
        np.save(
            folder / "labels.npy", (collection.labels[rows[:, :k]] == queries.labels[:, None]).astype(np.int8)
        )

    code = code_hash([__name__])
    contents = {role: remembered_digest(path) for role, path in files.items()}
    folder = cached_folder(
        "searches", digest(contents, scenario.settings(), k, depth, code, version("faiss-cpu")), search
    )
    notes = [
        f"Scores are {METRICS[scenario.metric]} distances"
        + (", from perturbed queries." if scenario.perturbed or scenario.vector_noise else ".")
    ]
    scores = np.load(folder / "scores.npy")
    if np.median(scores[:, 0]) < 1e-12:
        notes.append("Most queries have a copy in the collection, which should hold none of them.")
        log.warning("%s", notes[-1])
    return Results(scores, np.load(folder / "labels.npy"), scenario.seed, notes)


def _from_run(scenario: Scenario, files: Files, k: int, depth: int) -> Results:
    from sharedtask.retrieval.qrels import read_qrels
    from sharedtask.retrieval.run_order import CONTRADICTION
    from sharedtask.retrieval.trec_runs import read_run

    qrels = read_qrels(files["qrels"])[0]
    with reading(files["run"]) as problems:
        run = read_run(text_blocks(files["run"]), qrels, problems, with_scores=True)
        for problem in problems.listed():
            if problem.message.startswith(CONTRADICTION):
                problems.error(problem.message, problem.line)
            elif problem.severity == "warning":
                log.warning("%s", problem.located(files["run"].name))
    lists = {topic: run.scores[run.spans[topic]][:depth].to_numpy() for topic in qrels if topic in run.spans}
    lists = {topic: scores for topic, scores in lists.items() if len(scores) >= k}
    notes = ["Scores are a TREC run's, and a document without a judgment is not relevant."]
    if left_out := len(qrels) - len(lists):
        notes.append(
            f"Left out: {count(left_out, 'topic')} that the run lacks, or for which it has under {k} results."
        )
    if short := sum(len(scores) < depth for scores in lists.values()):
        notes.append(
            f"The last score is repeated in {count(short, 'topic')} with fewer than {depth} results."
        )
    # Sorted again, since scores that tie in single precision are in the order of their ids.
    padded = [np.pad(np.sort(scores)[::-1], (0, depth - len(scores)), "edge") for scores in lists.values()]
    labels = [[qrels[topic].get(document, 0) > 0 for document in run.of(topic, k)] for topic in lists]
    if labels and not np.any(labels):
        raise SharedTaskError(
            f"{files['run']}: no top result is relevant. Write document ids as the qrels do."
        )
    return Results(np.array(padded), np.array(labels, np.int8), scenario.seed, notes)


def load_results(scenario: Scenario, files: Files, k: int, depth: int) -> Results:
    results = (_from_run if scenario.run else _searched)(scenario, files, k, depth)
    if len(results.scores) < FEWEST_QUERIES:
        raise SharedTaskError(
            f"Cross-validation needs {FEWEST_QUERIES} queries with {k} results, "
            f"and there are {len(results.scores)}."
        )
    if scenario.published_precision is not None:
        results.notes.insert(0, f"The published P@10 is {scenario.published_precision:.3f}.")
    return results


def practice_results(folder: Path) -> Results:
    scores, labels = (np.load(folder / f"train-{name}.npy") for name in ("scores", "labels"))
    return Results(scores, labels, 0, ["The queries are the first case's training half."])
