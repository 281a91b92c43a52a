"""Questions with short answers, of which several may be accepted, scored as SQuAD's are."""

import random
import re
import string
from collections import Counter
from collections.abc import Callable, Sequence

from sharedtask.kinds.items import DemonstrationSource, ItemData, ItemKind, Items
from sharedtask.kinds.question_answering.squad import squad_table
from sharedtask.kinds.tabular.texts import listed_texts, merged_texts
from sharedtask.model.kind import KindScores, Manifest, own_measure
from sharedtask.model.records import Measure
from sharedtask.reading.cells import Table
from sharedtask.reading.text import normal

# The accepted answers, of which a question that cannot be answered has none. A run gives one, or leaves None.
Answers = tuple[str, ...]
MEASURES = (Measure(name="EM", bounds=(0, 100)), Measure(name="F1", bounds=(0, 100)))
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(?:a|an|the)\b")


def words_of(answer: str) -> list[str]:
    """In lower case, and without ASCII punctuation and the English articles."""
    return _ARTICLE.sub(" ", normal(answer).lower().translate(_NO_PUNCTUATION)).split()


def _f1(accepted: list[str], given: list[str]) -> float:
    common = (Counter(accepted) & Counter(given)).total()
    return 200 * common / (len(accepted) + len(given)) if common else 0.0


def _scores(accepted: Answers, given: Answers | None) -> dict[str, float]:
    if given is None:
        return {"EM": 0.0, "F1": 0.0}
    words = words_of("".join(given))
    if not accepted:
        return dict.fromkeys(("EM", "F1"), 0.0 if words else 100.0)
    each = list(map(words_of, accepted))
    return {"EM": 100.0 * (words in each), "F1": max(_f1(answer, words) for answer in each)}


class QuestionAnswering(ItemKind[ItemData[Answers], Answers]):
    source = DemonstrationSource
    unit = ("question", "questions")
    value_names = ("answer", "answers", "label", "prediction_text")
    text_names = ("question", "text")
    usual_inputs = ("context",)
    text_may_be_id = True
    least_answered = 0.1
    takes_free_text = True

    def measure(self, name: str) -> Measure:
        return own_measure(name, MEASURES)

    def is_known(self, cell: str) -> bool:
        return False

    def gold_table(self, content: bytes) -> Table | None:
        return squad_table(content)

    def read_cell(self, cell: str) -> Answers:
        return listed_texts(cell)

    def answer_reader(self, manifest: Manifest) -> Callable[[str, Callable[[str], None]], Answers]:
        def read(cell: str, warn: Callable[[str], None]) -> Answers:
            if len(given := listed_texts(cell)) > 1:
                raise ValueError("the row has several answers. Give only your best one.")
            return given

        return read

    def merge_gold_columns(self, table: Table, places: Sequence[int]) -> list[str]:
        return merged_texts(table, places)

    def sample_cell(self, manifest: Manifest) -> str:
        return "unknown"

    def cell_meaning(self, manifest: Manifest | None) -> str:
        return "your answer to its question, which is empty if it has none. A missing row scores 0"

    def is_right(self, data: ItemData[Answers], true: Answers, given: Answers | None) -> bool:
        # A question that is left out says nothing of where a run comes from.
        return given is None or _scores(true, given)["EM"] > 0

    def score_items(
        self, data: ItemData[Answers], answer: list[Answers], measures: Sequence[str]
    ) -> KindScores:
        accepted = data.gold.values
        if not all(accepted):
            # As in SQuAD 2's scorer: an accepted answer such as "." must not make no answer right.
            accepted = [tuple(filter(words_of, each)) for each in accepted]
        found = dict(zip(data.gold.ids, map(_scores, accepted, answer), strict=True))
        return {name: {item: scores[name] for item, scores in found.items()} for name in measures}

    def notes(self, data: ItemData[Answers], measures: Sequence[str]) -> Sequence[str]:
        return [
            "As in SQuAD, answers are compared in lower case, without punctuation and articles, and the best "
            "of the accepted answers counts. A missing answer scores 0."
        ]

    def demonstration(self) -> tuple[Items[Answers], Items[Answers]]:
        """Each context says where three things are. Some questions call a thing by another word."""
        draw = random.Random(0).random
        items = Items[Answers]([], [], [], inputs={"context": []})
        for number in range(1, 501):
            things = [f"thing{20 * place + int(draw() * 20)}" for place in range(3)]
            places = [f"{'old' if draw() < 0.5 else 'new'} town{int(draw() * 50)}" for _ in things]
            asked = int(draw() * 3)
            name = things[asked] if draw() < 0.7 else things[asked].replace("thing", "object")
            items.ids.append(f"q{number}")
            items.texts.append(f"Where is {name}?")
            items.values.append((f"the {places[asked]}", places[asked].split()[1]))
            sentences = (
                f"The {thing} is in the {place}." for thing, place in zip(things, places, strict=True)
            )
            items.inputs["context"].append(" ".join(sentences))
        return items.only(range(200)), items.only(range(200, 500))
