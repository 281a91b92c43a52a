"""Feature selection for learning to rank: QuantumCLEF task 1A."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from sharedtask.model.kind import Answer, Input, KindScores, Manifest
from sharedtask.model.records import Measure
from sharedtask.model.source import Files
from sharedtask.quantumclef.annealing.problem_ids import METHODS
from sharedtask.quantumclef.kinds.ranking_features.protocol import RankerProtocol
from sharedtask.quantumclef.kinds.ranking_features.source import RankingSource
from sharedtask.quantumclef.kinds.selection import (
    Selection,
    parse_selection,
    selection_format,
    selection_starter,
)
from sharedtask.reading.problems import Problems
from sharedtask.retrieval.ranking_measures import LIBRARIES, ranking_measure, with_counts

if TYPE_CHECKING:
    from sharedtask.quantumclef.kinds.ranking_features.split import Split


class RankingFeatures(RankerProtocol):
    source = RankingSource
    unit = ("query", "queries")
    size_label = "features"
    libraries = ("lightgbm", "numpy", "pyarrow", *LIBRARIES)
    methods = METHODS
    most_bytes = 10_000_000

    def measure(self, name: str) -> Measure:
        return ranking_measure(name)

    def load(self, source: RankingSource, files: Files) -> "Split":
        from sharedtask.quantumclef.kinds.ranking_features.split import load_split

        return load_split(source, files)

    def practice(self, folder: Path, manifest: Manifest) -> "Split":
        from sharedtask.quantumclef.kinds.ranking_features.split import practice_split

        return practice_split(folder)

    def manifest(self, data: "Split", case: str, variant: str | None) -> Manifest:
        return {"features": data.train.features.shape[1]}

    def declared_manifest(self, source: RankingSource, variant: str | None) -> Manifest | None:
        return {"features": source.features} if source.features else None

    def largest_size(self, manifest: Manifest) -> int:
        return int(manifest["features"])

    def rows_needed(self, manifest: Manifest) -> int:
        return int(manifest["features"])

    def inputs(self, data: "Split", case: str) -> Mapping[str, Input]:
        return data.public()

    def describe_format(self, manifest: Manifest | None) -> str:
        return selection_format("feature", first=1)

    def starter(self, manifest: Manifest, folder: Path) -> str:
        return selection_starter("features", first=1)

    def parse(self, text: str, manifest: Manifest, problems: Problems) -> Answer[Selection]:
        return parse_selection(text, "feature", 1, manifest["features"], problems)

    def score(self, data: "Split", case: str, answer: Selection, measures: Sequence[str]) -> KindScores:
        from sharedtask.quantumclef.kinds.ranking_features.ranker import score_features

        return with_counts(score_features(self, data, answer, measures), measures)

    def notes(self, data: "Split", measures: Sequence[str]) -> Sequence[str]:
        stop = f", early stop after {self.early_stopping} on validation nDCG@{self.validation_cutoff}"
        empty = {"zero": "scores 0", "skip": "is left out", "one": "scores 1"}[self.no_relevant]
        ties = "keep the row order" if self.ties == "row-order" else "put the lowest label first"
        return [
            *data.notes,
            f"Ranker: LightGBM {self.objective}, {self.leaves} leaves, learning rate {self.learning_rate:g}, "
            f"min_data_in_leaf {self.min_data_in_leaf}, at most {self.max_trees:,} trees"
            f"{stop if self.early_stopping else ''}.",
            f"Gain is {'2^label - 1' if self.gain == 'exponential' else 'the label'}. "
            f"A query with no relevant document {empty}. Equal scores {ties}.",
        ]
