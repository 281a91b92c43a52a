"""What both forms of a generation task share: its `[protocol]` table and its measures."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from sharedtask.kinds.generation import rouge
from sharedtask.kinds.generation.languages import splitting, usual_tokenizer
from sharedtask.kinds.generation.metrics import Metrics
from sharedtask.model.kind import own_measure
from sharedtask.model.old_data import AddedLater
from sharedtask.model.records import Measure
from sharedtask.model.spec import Settings
from sharedtask.reading.text import normal
from sharedtask.stats import formulas

# sacrebleu's other tokenizers download a model.
Tokenizer = Literal["13a", "intl", "zh", "char", "none", "ja-mecab", "ko-mecab"]
MEASURES = (
    Measure(name="BLEU", formula=formulas.BLEU),
    *(Measure(name=name, formula=formulas.CHRF) for name in ("chrF", "chrF++")),
    *(Measure(name=name, formula=formulas.TER, higher_is_better=False) for name in ("TER", "WER", "CER")),
    *(Measure(name=name, bounds=(0, 100)) for name in rouge.MEASURES),
)


class TextProtocol(Settings):
    tokenize: Tokenizer = Field("13a", description="sacrebleu's tokenizer for BLEU; unset, the language's")
    language: Annotated[str | None, AddedLater] = Field(
        None, description="Of the references, such as de or zh. It says how texts are split into words"
    )
    verbatim: Annotated[bool, AddedLater] = Field(
        False, description="Score each line as it is, even where it looks like ids, columns, CSV or JSON"
    )

    @model_validator(mode="before")
    @classmethod
    def _tokenizer_of_language(cls, keys: Any) -> Any:
        if isinstance(keys, dict) and isinstance(keys.get("language"), str):
            return {"tokenize": usual_tokenizer(keys["language"]), **keys}
        return keys

    def measure(self, name: str) -> Measure:
        return own_measure(name, MEASURES)

    def metrics(self, references: Sequence[Sequence[str]]) -> Metrics:
        """`references` has a list for each reference, with a text for each segment."""
        references = [list(map(normal, texts)) for texts in references]
        return Metrics(
            references,
            splitting(self.language, self.tokenize, references[0]),
            rouge.Rouge(rouge.is_english(self.language, references[0])),
        )
