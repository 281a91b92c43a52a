"""Generation whose gold is a table, so that a text has an id and may span lines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from sharedtask.errors import SharedTaskError
from sharedtask.kinds.generation.metrics import Metrics
from sharedtask.kinds.generation.plain_text import wrapping
from sharedtask.kinds.generation.protocol import TextProtocol
from sharedtask.kinds.items import ItemData, ItemKind, Items
from sharedtask.kinds.tabular.texts import listed_texts, merged_texts
from sharedtask.model.kind import KindScores, Manifest
from sharedtask.reading.cells import Table
from sharedtask.reading.problems import Problems
from sharedtask.reading.text import normal

# An item's references, or the one text of a run.
Texts = tuple[str, ...]


@dataclass(frozen=True)
class Dataset(ItemData[Texts]):
    metrics: Metrics


class TableGeneration(TextProtocol, ItemKind[Dataset, Texts]):
    libraries = ("sacrebleu",)
    value_names = ("output", "reference", "references", "target", "summary", "label", "hypothesis")
    text_names = ("text", "source")
    takes_free_text = True

    def is_known(self, cell: str) -> bool:
        return False

    def read_cell(self, cell: str) -> Texts:
        # A text that a model should write may itself be a JSON object.
        texts = (cell,) if self.verbatim or not cell.startswith(('["', "['")) else listed_texts(cell)
        return tuple(normal(text).replace("\r\n", "\n") for text in texts) or ("",)

    def answer_reader(self, manifest: Manifest) -> Callable[[str, Callable[[str], None]], Texts]:
        def read(cell: str, warn: Callable[[str], None]) -> Texts:
            if len(given := self.read_cell(cell)) > 1:
                raise ValueError("the row has several texts. Give only your best one.")
            if not cell:
                warn("the text is empty, and is scored as an empty text.")
            return given

        return read

    def read_answer(self, content: bytes, manifest: Manifest, problems: Problems) -> list[Texts]:
        answer = super().read_answer(content, manifest, problems)
        if not (self.verbatim or problems.failed) and (found := wrapping([text for (text,) in answer])):
            problems.error(f"the texts seem to have {found}, which would be scored too. Give the text alone.")
        return answer

    def merge_gold_columns(self, table: Table, places: Sequence[int]) -> list[str]:
        return merged_texts(table, places)

    def public_value(self, value: Texts) -> object:
        return value if len(value) > 1 else value[0]

    def sample_cell(self, manifest: Manifest) -> str:
        return "Some text."

    def cell_meaning(self, manifest: Manifest | None) -> str:
        return "the text that you write for it, in quotes if it spans lines"

    def prepare(self, gold: Items[Texts], train: Items[Texts] | None, manifest: Manifest | None) -> Dataset:
        if not self.verbatim and (found := wrapping([texts[0] for texts in gold.values])):
            raise SharedTaskError(
                f"The gold's references seem to have {found}, which would be scored too. Give the text a "
                "column of its own, or set verbatim = true in [protocol] if it is meant so."
            )
        return Dataset(gold, train, self.metrics(list(zip_longest(*gold.values, fillvalue=""))))

    def is_right(self, data: Dataset, true: Texts, given: Texts) -> bool:
        return given[0] in true

    def score_items(self, data: Dataset, answer: list[Texts], measures: Sequence[str]) -> KindScores:
        return data.metrics.scores(measures, [text for (text,) in answer], data.gold.ids)

    def notes(self, data: Dataset, measures: Sequence[str]) -> Sequence[str]:
        return data.metrics.notes(measures)
