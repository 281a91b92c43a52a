"""Feature selection for recommendation: QuantumCLEF task 1B."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from sharedtask.model.kind import Answer, Input, Kind, KindScores, Manifest
from sharedtask.model.records import Measure
from sharedtask.model.source import Files
from sharedtask.quantumclef.annealing.problem_ids import METHODS
from sharedtask.quantumclef.kinds.recommendation_features.source import RecommendationSource
from sharedtask.quantumclef.kinds.selection import (
    Selection,
    parse_selection,
    selection_format,
    selection_starter,
)
from sharedtask.reading.problems import Problems
from sharedtask.retrieval.ranking_measures import LIBRARIES, list_length, ranking_measure, with_counts

if TYPE_CHECKING:
    from sharedtask.quantumclef.kinds.recommendation_features.interactions import Interactions


class RecommendationFeatures(Kind["Interactions", Selection]):
    neighbours: int = Field(100, ge=1, description="For each item")
    shrink: float = Field(5, ge=0, description="Added to the cosine's denominator")
    list_length: int = Field(100, ge=1, description="Items recommended, for measures without a cutoff")

    source = RecommendationSource
    unit = ("user", "users")
    size_label = "features"
    libraries = ("numpy", "scipy", *LIBRARIES)
    methods = METHODS
    most_bytes = 10_000_000

    def measure(self, name: str) -> Measure:
        return ranking_measure(name)

    def load(self, source: RecommendationSource, files: Files) -> "Interactions":
        from sharedtask.quantumclef.kinds.recommendation_features.readers import load_interactions

        return load_interactions(source, files)

    def practice(self, folder: Path, manifest: Manifest) -> "Interactions":
        from sharedtask.quantumclef.kinds.recommendation_features.readers import practice_interactions

        return practice_interactions(folder, manifest["features"])

    def manifest(self, data: "Interactions", case: str, variant: str | None) -> Manifest:
        return {"features": data.icm.shape[1]}

    def declared_manifest(self, source: RecommendationSource, variant: str | None) -> Manifest | None:
        return {"features": source.features} if source.features else None

    def largest_size(self, manifest: Manifest) -> int:
        return int(manifest["features"])

    def rows_needed(self, manifest: Manifest) -> int:
        return int(manifest["features"])

    def inputs(self, data: "Interactions", case: str) -> Mapping[str, Input]:
        return data.public()

    def describe_format(self, manifest: Manifest | None) -> str:
        return selection_format("feature", first=0)

    def starter(self, manifest: Manifest, folder: Path) -> str:
        return selection_starter("features", first=0)

    def parse(self, text: str, manifest: Manifest, problems: Problems) -> Answer[Selection]:
        return parse_selection(text, "feature", 0, manifest["features"], problems)

    def score(
        self, data: "Interactions", case: str, answer: Selection, measures: Sequence[str]
    ) -> KindScores:
        from sharedtask.quantumclef.kinds.recommendation_features.item_knn import score_features

        length = list_length(measures, self.list_length)
        scores = score_features(
            data, answer, measures, neighbours=self.neighbours, shrink=self.shrink, length=length
        )
        return with_counts(scores, measures)

    def notes(self, data: "Interactions", measures: Sequence[str]) -> Sequence[str]:
        return [
            *data.notes,
            f"Recommender: content-based ItemKNN, cosine with shrink {self.shrink:g}, {self.neighbours} "
            "neighbours, seen items removed. Relevance is binary. Ties go to the lower item id.",
        ]
