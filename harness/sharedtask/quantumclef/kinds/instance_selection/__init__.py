"""Instance selection: which training rows a text classifier needs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import Field

from sharedtask.model.kind import Answer, Input, Kind, Manifest, own_measure
from sharedtask.model.records import Measure, UnitScores
from sharedtask.model.source import Files
from sharedtask.quantumclef.annealing.problem_ids import METHODS
from sharedtask.quantumclef.kinds.instance_selection.texts import (
    MOST_FOLDS,
    Texts,
    TextSource,
    load_texts,
    practice_texts,
)
from sharedtask.quantumclef.kinds.selection import (
    Selection,
    parse_selection,
    selection_format,
    selection_starter,
)
from sharedtask.reading.problems import Problems

OTHER_FOLDS = (
    "The file may instead have been made for other folds, such as QuantumCLEF's. "
    "No renumbering mends that: make it again from this task's export."
)
MEASURES = (Measure(name="macro-F1"), Measure(name="reduction", tested=False))


class InstanceSelection(Kind[Texts, Selection]):
    folds: int = Field(5, ge=2, le=MOST_FOLDS)
    regularisation: float = Field(1, gt=0, description="The logistic regression's C")
    longest_ngram: int = Field(1, ge=1, le=5, description="In words")

    source = TextSource
    unit = ("fold", "folds")
    size_label = "rows kept"
    default_test = "corrected-t"
    libraries = ("numpy", "scipy", "scikit-learn")
    cases_share_truth = True
    methods = METHODS

    def cases(self) -> Sequence[str]:
        return [str(fold) for fold in range(self.folds)]

    def test_to_train(self) -> float:
        return 1 / (self.folds - 1)

    def measure(self, name: str) -> Measure:
        return own_measure(name, MEASURES)

    def load(self, source: TextSource, files: Files) -> Texts:
        return load_texts(source, files, self.folds)

    def practice(self, folder: Path, manifest: Manifest) -> Texts:
        return practice_texts(folder, self.folds, manifest.get("embeddings"))

    def manifest(self, data: Texts, case: str, variant: str | None) -> Manifest:
        rows = len(data.part(case, test=False))
        return {"rows": rows, "seeded_folds": data.seeded, "embeddings": data.embeddings.method}

    def largest_size(self, manifest: Manifest) -> int:
        return int(manifest["rows"])

    def rows_needed(self, manifest: Manifest) -> int:
        return int(manifest["rows"])

    def inputs(self, data: Texts, case: str) -> Mapping[str, Input]:
        return data.public(case)

    def describe_format(self, manifest: Manifest | None) -> str:
        return selection_format("row", first=0)

    def describe_measure(self, name: str) -> str:
        return (
            "The share of the rows that you leave out."
            if name == "reduction"
            else super().describe_measure(name)
        )

    def starter(self, manifest: Manifest, folder: Path) -> str:
        return selection_starter("rows", first=0)

    def parse(self, text: str, manifest: Manifest, problems: Problems) -> Answer[Selection]:
        cause = OTHER_FOLDS if manifest.get("seeded_folds") else ""
        return parse_selection(text, "row", 0, manifest["rows"], problems, other_cause=cause)

    def score(self, data: Texts, case: str, answer: Selection, measures: Sequence[str]) -> UnitScores:
        from sklearn.metrics import f1_score

        train, test = data.part(case, test=False), data.part(case, test=True)
        predicted = self._predict([train[row] for row in answer], [text for text, _ in test])
        return {
            "macro-F1": {
                case: f1_score([label for _, label in test], predicted, average="macro", zero_division=0)
            },
            "reduction": {case: 1 - len(answer) / len(train)},
        }

    def _predict(self, kept: Sequence[tuple[str, str]], texts: Sequence[str]) -> Sequence[str]:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression

        known, labels = [text for text, _ in kept], [label for _, label in kept]
        words = TfidfVectorizer(ngram_range=(1, self.longest_ngram))
        if len(set(labels)) == 1 or not any(map(words.build_analyzer(), known)):
            # There is nothing to learn, and the commonest label is all that these rows can say.
            return [max(sorted(set(labels)), key=labels.count)] * len(texts)
        model = LogisticRegression(C=self.regularisation, max_iter=1000, tol=1e-8)
        return list(model.fit(words.fit_transform(known), labels).predict(words.transform(texts)))

    def notes(self, data: Texts, measures: Sequence[str]) -> Sequence[str]:
        terms = "words" if self.longest_ngram == 1 else f"1 to {self.longest_ngram} words"
        return [
            data.note,
            f"The embeddings offered to programs come from {data.embeddings.method}.",
            f"Classifier: TF-IDF of {terms} with logistic regression (C = "
            f"{self.regularisation:g}), both fitted on "
            "the rows kept. QuantumCLEF fine-tunes a large language model, so its scores are not comparable.",
        ]
