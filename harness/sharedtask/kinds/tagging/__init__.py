"""Sentences whose tokens get tags that mark spans, such as named entities."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path

from pydantic import Field

from sharedtask.errors import SharedTaskError, quote, some
from sharedtask.files import digest
from sharedtask.kinds.labels import Labels, argument_of
from sharedtask.kinds.tagging.alignment import check_tokens
from sharedtask.kinds.tagging.conll import Columns, Sentence, as_text, read_sentences
from sharedtask.kinds.tagging.corpus import TRAIN, Corpus, SentenceSource, load_corpus, practice_corpus
from sharedtask.kinds.tagging.spans import OUTSIDE, Span, lenient_spans, strict_spans, type_of
from sharedtask.model.counts import CLASSES, Counts
from sharedtask.model.kind import Answer, Input, Kind, KindScores, Manifest, Mark
from sharedtask.model.listing import Listing, text_keys
from sharedtask.model.records import Measure
from sharedtask.model.source import Files
from sharedtask.reading.problems import Problems
from sharedtask.stats import formulas

Tags = list[list[str]]
# Stands for all types that the data does not have.
OTHER = "(other types)"
MEASURES = {
    "span-F1": (formulas.MICRO_F1, CLASSES),
    "span-P": (formulas.MICRO_PRECISION, CLASSES),
    "span-R": (formulas.MICRO_RECALL, CLASSES),
    "token-accuracy": ("right / tokens", None),
}
STARTER = """\
def answer(folder, facts):
    sentences = facts["sentences"]
    return "\\n".join("".join(f"{token}\\tO\\n" for token in tokens) for tokens in sentences)
"""


class Tagging(Kind[Corpus, Tags]):
    strict: bool = Field(False, description="Count only well-formed spans, in place of conlleval's rules")

    source = SentenceSource
    unit = ("sentence", "sentences")
    units_reveal_truth = True
    lists_items = True
    run_file_suffixes = (".conll", ".tsv", ".csv", ".bio", ".iob", ".conllu", ".jsonl")

    def measure(self, name: str) -> Measure:
        if argument_of(name, "span-F1", "type"):
            return Measure(name=name, formula=formulas.MICRO_F1)
        if name not in MEASURES:
            choices = ", ".join([*MEASURES, "span-F1(type=...)"])
            raise SharedTaskError(f"There is no measure {quote(name)} here. Choose from: {choices}.")
        formula, counts = MEASURES[name]
        return Measure(name=name, formula=formula, counts=counts)

    def load(self, source: SentenceSource, files: Files) -> Corpus:
        return load_corpus(source, files, self.strict)

    def load_as_released(self, source: SentenceSource, files: Files) -> Corpus:
        return replace(self.load(source, files), as_released=source.token_column is None)

    def practice(self, folder: Path, manifest: Manifest) -> Corpus:
        return practice_corpus(folder)

    def manifest(self, data: Corpus, case: str, variant: str | None) -> Manifest:
        return {
            "sentences": [sentence.tokens for sentence in data.gold],
            "types": data.types,
            "scheme": data.scheme,
            "columns": asdict(data.columns),
        }

    def rows_needed(self, manifest: Manifest) -> int:
        return sum(len(tokens) + 1 for tokens in manifest["sentences"])

    def listing(self, data: Corpus, case: str) -> Listing:
        sentences = [sentence.tokens for sentence in data.gold]
        texts = text_keys(map(" ".join, sentences))
        return Listing({"sentences": sentences}, texts, sizes=list(map(len, sentences)))

    def inputs(self, data: Corpus, case: str) -> Mapping[str, Input]:
        public = {"test.conll": as_text(data.gold, with_tags=False, as_released=data.as_released)}
        if data.train:
            public[TRAIN] = as_text(data.train, with_tags=True, as_released=data.as_released)
        return public

    def describe_format(self, manifest: Manifest | None) -> str:
        types = f" The types are {some(manifest['types'], 30)}." if manifest else ""
        name = min(manifest["types"], default="X") if manifest else "X"
        return (
            "Send `test.conll` with a tag after each token, and keep the blank lines between sentences. `B-` "
            f"starts a span, `I-` continues it, and `O` is outside all spans.{types}\n\n"
            f"    See\tO\n    New\tB-{name}\n    York\tI-{name}\n"
        )

    def starter(self, manifest: Manifest, folder: Path) -> str:
        return STARTER

    def parse(self, text: str, manifest: Manifest, problems: Problems) -> Answer[Tags]:
        columns = Columns(**manifest.get("columns", {}))
        sentences, _ = read_sentences(text, problems, columns, is_answer=True)
        check_tokens(sentences, manifest["sentences"], problems)
        self._check_scheme(sentences, manifest["scheme"], problems)
        tags = _with_known_types(sentences, Labels(manifest["types"]), problems)
        return Answer(tags, canonical=digest(tags))

    def _check_scheme(self, sentences: list[Sentence], scheme: str, problems: Problems) -> None:
        tagged = [(line, tag) for s in sentences for line, tag in zip(s.lines, s.tags, strict=True)]
        ends = [line for line, tag in tagged if tag[0] in "ES"]
        starts = [line for line, tag in tagged if tag[0] == "B"]
        if scheme == "BIO" and ends:
            fault, line = "the file has BIOES tags, and the task has BIO tags", ends[0]
        elif scheme == "BIOES" and starts and not ends:
            fault, line = "the file has BIO tags, and the task has BIOES tags", starts[0]
        else:
            return
        if self.strict:
            problems.error(f"{fault}. Convert them, since this task counts only well-formed spans.", line)
        else:
            problems.warning(f"{fault}. The spans are the same, but token-accuracy compares the tags.", line)

    def _spans(self, tags: Sequence[str], scheme: str) -> set[Span]:
        return strict_spans(tags, scheme) if self.strict else lenient_spans(tags)

    def score(self, data: Corpus, case: str, answer: Tags, measures: Sequence[str]) -> KindScores:
        known = set(data.types)
        spans, tokens = {}, {}
        for number, (sentence, tags) in enumerate(zip(data.gold, answer, strict=True), 1):
            gold, predicted = self._spans(sentence.tags, data.scheme), self._spans(tags, data.scheme)
            spans[number] = {
                name: Counter(span[0] if span[0] in known else OTHER for span in found)
                for name, found in (("right", gold & predicted), ("predicted", predicted), ("gold", gold))
            }
            right = sum(given == wanted for given, wanted in zip(tags, sentence.tags, strict=True))
            tokens[number] = {"right": right, "tokens": len(tags)}
        scores: KindScores = {CLASSES: Counts.of(spans, [*data.types, OTHER])}
        if "token-accuracy" in measures:
            scores["token-accuracy"] = Counts.of(tokens)
        for measure, wanted in _single_types(data, measures).items():
            scores[measure] = Counts.of(
                {
                    unit: {name: by_type[wanted] for name, by_type in row.items()}
                    for unit, row in spans.items()
                }
            )
        return scores

    def marks(self, data: Corpus, case: str, answer: Tags) -> Mapping[int, Mark]:
        """By token."""
        tags = zip(chain(*answer), chain(*(sentence.tags for sentence in data.gold)), strict=True)
        return {place: (given, given == true) for place, (given, true) in enumerate(tags)}

    def notes(self, data: Corpus, measures: Sequence[str]) -> Sequence[str]:
        _single_types(data, measures)
        if self.strict:
            rules = f"By strict rules, only well-formed {data.scheme} spans count."
        else:
            rules = "As in conlleval, a tag that cannot continue a span starts one."
        return [f"A span is right if its type and both of its ends are right. {rules}"]


def _single_types(data: Corpus, measures: Sequence[str]) -> dict[str, str]:
    """The type of each measure that is about one. A type that the data lacks is refused."""
    written = {name: argument_of(name, "span-F1", "type") for name in measures}
    types = Labels(data.types)
    return {name: types.need(wanted, f"The measure {name}") for name, wanted in written.items() if wanted}


def _with_known_types(sentences: list[Sentence], types: Labels, problems: Problems) -> Tags:
    read = {OUTSIDE: OUTSIDE}
    for sentence in sentences:
        for line, tag in zip(sentence.lines, sentence.tags, strict=True):
            if tag in read:
                continue
            known = type_of(tag) if type_of(tag) in types.known else types.find(type_of(tag))
            read[tag] = tag if known is None else tag[:2] + known
            if known is None:
                problems.warning(
                    f"the type of {quote(tag)} is not in the data, so its spans count as wrong. "
                    f"The types are: {some(types.known, 30)}.",
                    line,
                    "type",
                )
            elif read[tag] != tag:
                problems.warning(f"{quote(tag)} is read as the tag {quote(read[tag])}.", line, "spelling")
    return [[read[tag] for tag in sentence.tags] for sentence in sentences]
