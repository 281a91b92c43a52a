"""Clustering for retrieval: QuantumCLEF task 2."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from sharedtask.model.kind import Answer, Input, Kind, KindScores, Manifest
from sharedtask.model.records import Measure, Plot, UnitScores
from sharedtask.model.source import Files
from sharedtask.quantumclef.annealing.problem_ids import METHODS
from sharedtask.quantumclef.kinds.clustering.source import ClusteringSource
from sharedtask.reading.problems import Problems
from sharedtask.retrieval.ranking_measures import LIBRARIES, ranking_measure, with_counts

if TYPE_CHECKING:
    from sharedtask.quantumclef.kinds.clustering.answers import Clusters
    from sharedtask.quantumclef.kinds.clustering.corpus import Corpus
    from sharedtask.quantumclef.kinds.clustering.retrieval import SearchSettings

OWN = {
    "DBI": Measure(name="DBI", higher_is_better=False, tested=False),
    "searched": Measure(name="searched", tested=False, descriptive=True),
}
STARTER = """\
import numpy as np


def answer(folder, facts):
    vectors, ids, step = np.load(folder / "document-vectors.npy"), facts["documents"], facts["clusters"]
    clusters = []
    for first in range(step):
        clusters.append({"centroid": vectors[first::step].mean(axis=0).tolist(), "docs": ids[first::step]})
    return json.dumps(clusters) + "\\n"
"""


class Clustering(Kind["Corpus", "Clusters"]):
    clusters: list[Annotated[int, Field(ge=2, le=100_000)]] = Field(
        [10, 25, 50], min_length=1, description="Each is a variant"
    )
    gain: Literal["label-1", "label"] = Field("label-1", description="Never below 0")
    list_length: int = Field(1000, ge=1, description="Documents ranked, for measures without a cutoff")

    source = ClusteringSource
    unit = ("query", "queries")
    size_label = "centroids"
    variant_label = "clusters"
    plots = (Plot(shape="scatter", x="DBI", y="nDCG@10"),)
    companions = ("searched",)
    libraries = ("faiss-cpu", "numpy", "scipy", *LIBRARIES)
    methods = METHODS
    most_bytes = longest_line = 500_000_000

    def variants(self) -> Sequence[str]:
        return [str(count) for count in dict.fromkeys(self.clusters)]

    def measure(self, name: str) -> Measure:
        return OWN.get(name) or ranking_measure(name)

    def load(self, source: ClusteringSource, files: Files) -> "Corpus":
        from sharedtask.quantumclef.kinds.clustering.readers import load_corpus

        return load_corpus(source, files).checked(self.gain == "label-1", max(self.clusters))

    def practice(self, folder: Path, manifest: Manifest) -> "Corpus":
        from sharedtask.quantumclef.kinds.clustering.readers import practice_corpus

        return practice_corpus(folder)

    def manifest(self, data: "Corpus", case: str, variant: str | None) -> Manifest:
        documents = data.documents
        return {
            "clusters": int(variant or 0),
            "dimensions": documents.vectors.shape[1],
            "documents": documents.ids,
        }

    def rows_needed(self, manifest: Manifest) -> int:
        return len(manifest["documents"]) + int(manifest["clusters"] * manifest["dimensions"])

    def inputs(self, data: "Corpus", case: str) -> Mapping[str, Input]:
        return data.public()

    def describe_format(self, manifest: Manifest | None) -> str:
        return (
            "Send a JSON list of the clusters. A centroid has as many numbers as an embedding, and every "
            "document's id is in exactly one cluster. If you annealed, a last line lists the ids of your "
            'problems.\n\n    [{"centroid": [0.1, -0.2], "docs": ["11_0", "12_3"]}, ...]\n'
        )

    def describe_measure(self, name: str) -> str:
        own = {
            "DBI": "The Davies–Bouldin index: how wide the clusters are beside the distances between them.",
            "searched": "How much of the collection a query searches.",
        }
        return own.get(name) or super().describe_measure(name)

    def starter(self, manifest: Manifest, folder: Path) -> str:
        return STARTER

    def parse(self, text: str, manifest: Manifest, problems: Problems) -> Answer["Clusters"]:
        from sharedtask.quantumclef.kinds.clustering.answers import parse_clusters

        return parse_clusters(text, manifest, problems)

    def score(self, data: "Corpus", case: str, answer: "Clusters", measures: Sequence[str]) -> KindScores:
        from sharedtask.quantumclef.kinds.clustering.retrieval import score_clusters

        of_rankings = [name for name in measures if name not in OWN]
        return with_counts(score_clusters(self._search_settings(), data, answer, of_rankings), of_rankings)

    def context(self, data: "Corpus", measures: Sequence[str]) -> Mapping[str, UnitScores]:
        from sharedtask.quantumclef.kinds.clustering.retrieval import score_exhaustive

        # A figure for context is a mean, so sums and geometric means are left out.
        means = [name for name in measures if name not in OWN and not ranking_measure(name).formula]
        return {"exhaustive search": score_exhaustive(self._search_settings(), data, means)}

    def _search_settings(self) -> "SearchSettings":
        from sharedtask.quantumclef.kinds.clustering.retrieval import SearchSettings

        return SearchSettings(list_length=self.list_length, gain_is_label_minus_1=self.gain == "label-1")

    def notes(self, data: "Corpus", measures: Sequence[str]) -> Sequence[str]:
        gain = "the label minus 1" if self.gain == "label-1" else "the label"
        return [
            *data.notes,
            "A query goes to its nearest centroid, and that cluster's documents are ranked, both by cosine. "
            f"The gain is {gain}, and the ideal ranking uses all of a query's judgments. "
            "DBI is Euclidean, about the clusters' means. "
            "searched is the share of documents that a query is compared with.",
        ]
