"""The interface of a kind."""

import json
from abc import abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeAlias, TypeVar

from sharedtask.errors import SharedTaskError, quote, some
from sharedtask.files import digest
from sharedtask.model.counts import Counts
from sharedtask.model.file_hooks import FileHooks
from sharedtask.model.launcher import Launcher
from sharedtask.model.listing import Listing
from sharedtask.model.meanings import meaning_of
from sharedtask.model.pieces import Pieces
from sharedtask.model.predictions import Predictions
from sharedtask.model.programs import TakesCode
from sharedtask.model.records import Measure, Plot, UnitScores
from sharedtask.model.run_names import RunName, Vocabulary, read_name
from sharedtask.model.shared import Surroundings
from sharedtask.model.source import Files, Finder, Source
from sharedtask.model.spec import Budget, Settings, TestName
from sharedtask.reading.problems import EMPTY, Level, Problems, UnreadableError
from sharedtask.reading.text import decode

if TYPE_CHECKING:
    from numpy.typing import NDArray

ROWS_ALWAYS_READ = 100_000
SPARE_ROWS_FACTOR = 20
Data = TypeVar("Data")
Value = TypeVar("Value")
Manifest = Mapping[str, Any]
# An input file's content: text, an array for a .npy file, or a file to pass on. A function writes
# a copy of the other inputs in another format, and only when a program or an export needs it.
Input: TypeAlias = "str | NDArray[Any] | Path | Callable[[Path], object]"

# For a mean, each unit's value. For a measure with a formula, its counts. For a function, its rows.
KindScores: TypeAlias = dict[str, Mapping[str, float | None] | Counts | Predictions]
# What a run says of one unit, and whether that is right.
Mark: TypeAlias = tuple[object, bool]


@dataclass(frozen=True)
class Reported:
    """What a scoring program says of one run. Tables show `scores`, and test `by_unit`."""

    scores: dict[str, float | None]
    by_unit: UnitScores
    without_units: dict[str, str]
    """For each measure that `by_unit` lacks, the reason."""
    log: str
    """For the organiser alone."""
    page: str = ""
    """Its detailed results, as HTML."""
    pieces: Pieces | None = None
    """Where the measures are functions, which are tested by scoring parts of the answer."""


@dataclass(frozen=True)
class Answer(Generic[Value]):
    value: Value
    size: int | None = None
    problem_ids: Sequence[str] | None = None
    """The ids that the file cites, if its format has a place for them."""
    canonical: str | None = None
    """Text that is equal for answers that say the same. Without it, the files' bytes are compared."""


class Kind(Settings, FileHooks, Generic[Data, Value]):
    """A family of tasks. Its fields are the spec's `[protocol]` table.

    Import heavy libraries inside the methods that use them: `validate` loads every kind.
    """

    source: ClassVar[type[Source]] = Source
    unit: ClassVar[tuple[str, str]] = ("topic", "topics")
    size_label: ClassVar[str | None] = None
    variant_label: ClassVar[str] = "variant"
    default_test: ClassVar[TestName] = "sign-flip"
    plots: ClassVar[Sequence[Plot]] = ()
    companions: ClassVar[Sequence[str]] = ()
    """Measures that every table shows beside the spec's."""
    libraries: ClassVar[Sequence[str]] = ()
    """The distributions whose version can change a score."""
    cases_share_truth: ClassVar[bool] = False
    units_reveal_truth: ClassVar[bool] = False
    """A unit's score gives its truth away, as an item's does in classification."""
    private_keys: ClassVar[Sequence[str]] = ()
    """The keys of `[protocol]` that an export leaves out."""
    lists_items: ClassVar[bool] = False
    """An answer is a list with an entry for each item, and `listing` says which items those are."""
    declares_scores: ClassVar[bool] = False
    """A run holds its own scores, which nothing checks, and all runs must have the same units."""
    runs_a_scorer: ClassVar[bool] = False
    """Scoring is a program, which reads the task's models and folders. So those can change a score."""
    takes_zips: ClassVar[bool] = False
    """A zip is one answer, which `parse_bytes` gets whole, and not a bundle of run files."""
    methods: ClassVar[Mapping[str, str]] = {}
    """The words with which a file's name may give its method, and the method that each stands for."""
    run_file_suffixes: ClassVar[Sequence[str]] = ()
    """The endings of a file's name, besides .txt and .gz, that are no part of the run's name."""
    sample_suffix: ClassVar[str] = ".txt"
    most_bytes: ClassVar[int] = 100_000_000
    longest_line: ClassVar[int] = 1_000_000

    @abstractmethod
    def load(self, source: Any, files: Files) -> Data:
        """Read a dataset, truth included."""

    @abstractmethod
    def manifest(self, data: Data, case: str, variant: str | None) -> Manifest:
        """The public facts that parsing needs. Programs find them in case.json, as `parameters`."""

    @abstractmethod
    def inputs(self, data: Data, case: str) -> Mapping[str, Input]:
        """The public input of a case, by file name."""

    @abstractmethod
    def parse(self, text: str, manifest: Manifest, problems: Problems) -> Answer[Value]:
        """Read an answer, and report all that is wrong with it. The result is dropped after an error."""

    @abstractmethod
    def score(
        self, data: Data, case: str, answer: Value, measures: Sequence[str]
    ) -> Mapping[str, Mapping[str, float | None] | Counts | Predictions] | Reported:
        """Each measure's values or counts by unit. No two cases share a unit. Threads call this at once."""

    def parse_bytes(self, content: bytes, manifest: Manifest, problems: Problems) -> Answer[Value]:
        """Override this where an answer need not be text."""
        text = decode(content)
        if not text or text.isspace():
            raise UnreadableError(EMPTY)
        return self.parse(text, manifest, problems)

    def rows_needed(self, manifest: Manifest) -> int | None:
        """About how many lines an answer has. A file with very many more is refused unread."""
        return None

    def most_rows(self, manifest: Manifest) -> int | None:
        needed = self.rows_needed(manifest)
        return None if needed is None else max(ROWS_ALWAYS_READ, SPARE_ROWS_FACTOR * needed)

    def load_as_released(self, source: Any, files: Files) -> Data:
        """In place of `load`, for a dataset whose teams already have the input that version 0.2.0 made."""
        return self.load(source, files)

    def input_warning(self, data: Data) -> str | None:
        """What the organiser should know before participants get the input."""
        return None

    def ids_and_labels(self, data: Data) -> tuple[Sequence[str], Sequence[Hashable]] | None:
        """The public input's ids, and their true labels, in the order in which participants get them."""
        return None

    def listing(self, data: Data, case: str) -> Listing | None:
        """The input's items, in a kind that `lists_items`. Answers to it then outlive a correction."""
        return None

    def by_item(self, answer: Any, listing: Listing) -> Sequence[Any]:
        """The answer for each item of this listing. A list of these must be an answer again."""
        return list(answer)

    def canonical(self, by_item: list[Any]) -> str:
        """For `Answer.canonical`, where an answer has an entry for each item."""
        return digest(by_item)

    def marks(self, data: Data, case: str, answer: Value) -> Mapping[Any, Mark] | None:
        """For finding teams that share their mistakes. Without it, their scores by unit are compared."""
        return None

    def describe_format(self, manifest: Manifest | None) -> str:
        """What a run file holds, as Markdown with an example. There is no manifest where it is a secret."""
        return ""

    def describe_measure(self, name: str) -> str:
        """One sentence for participants."""
        return meaning_of(name)

    def starter(self, manifest: Manifest, folder: Path) -> str | None:
        """Python that defines `answer(folder, facts)`, which gives the text of a valid run for any input.

        It becomes the starter program, where `json` is imported and `facts` is the manifest.
        """
        return None

    def sample_run(self, manifest: Manifest, folder: Path) -> str | None:
        """A valid run file, made from the public input in `folder` alone."""
        source = self.starter(manifest, folder)
        if source is None:
            return None
        names: dict[str, Any] = {"json": json}
        exec(source, names)
        return str(names["answer"](folder, manifest))

    def check_levels(self) -> Mapping[str, Level]:
        """What becomes of each finding that the kind reports by name, with `Problems.check`."""
        return {}

    def check_against_input(
        self, answer: Value, manifest: Manifest, input_named: Callable[[str], Input], problems: Problems
    ) -> None:
        """Check an answer as it arrives against a file of the public input, too large for the manifest."""

    def hashed_name(self, name: str) -> str:
        """What an input file is called in the input's hash. Keeping a former name keeps runs current."""
        return name

    def remarks(self, data: Data) -> Sequence[str]:
        """What the organiser, and nobody else, should be told of the data."""
        return []

    def within(self, budget: Budget) -> "Kind[Any, Any]":
        """The kind with its task's budget, where scoring runs a team's code."""
        return self

    def among(self, surroundings: Surroundings) -> "Kind[Any, Any]":
        """The kind that loads the data, where it `runs_a_scorer`."""
        return self

    @property
    def has_a_judge(self) -> bool:
        """Whether scoring calls a language model, whose replies are in the store."""
        return False

    @property
    def takes_code(self) -> TakesCode:
        """Which code without a program.toml `launcher` can run."""
        return None

    @property
    def page_is_asked_for(self) -> bool:
        """The spec names the scorer's detailed results, so teams see them even where input is hidden."""
        return False

    def describe_packages(self) -> str | None:
        """What the code that `launcher` runs can import, where that differs from any other program."""
        return None

    def launcher(self, data: Data) -> Launcher:
        raise NotImplementedError

    def why_indivisible(self, finder: Finder) -> str | None:
        """Why there can be no public share, as the rest of a sentence about the task."""
        return None

    def for_dataset(self, source: Any, measures: Sequence[str]) -> "Kind[Any, Any]":
        """The kind as it serves one dataset, where that depends on the dataset's keys or measures."""
        return self

    def public_units(self, data: Data) -> Sequence[str] | None:
        """The units of the public share, where the data says which they are."""
        return None

    def why_not_on_a_site(self) -> str | None:
        """Why a site must not take runs of this task from teams, if it must not."""
        return None

    def scorer_files(self, finder: Finder) -> dict[str, Path]:
        """Hidden files that `[protocol]` names, by role. `load` gets them with the dataset's."""
        return {}

    def measure(self, name: str) -> Measure:
        """Describe a measure, or raise `SharedTaskError` if `score` cannot compute it."""
        return Measure(name=name)

    def cases(self) -> Sequence[str]:
        return ["all"]

    def variants(self) -> Sequence[str]:
        return []

    def largest_size(self, manifest: Manifest) -> int | None:
        """Where an answer selects from a set, the size of the only answer that takes all of it."""
        return None

    def test_to_train(self) -> float | None:
        """For a kind scored by fold, the size of a fold's test part over that of its training part."""
        return None

    def notes(self, data: Data, measures: Sequence[str]) -> Sequence[str]:
        """Sentences for a table's footer: the conventions, and any departure from the official protocol."""
        return []

    def context(self, data: Data, measures: Sequence[str]) -> Mapping[str, UnitScores]:
        """Unranked rows that help to read a table."""
        return {}

    def table_hooks(self) -> Sequence[Any]:
        """Instances of `render.hooks.TableHooks`, which add to the task's tables and pages."""
        return ()

    def declared_manifest(self, source: Any, variant: str | None) -> Manifest | None:
        """The manifest, where the spec alone gives it, so that files validate without the data."""
        return None

    def practice(self, folder: Path, manifest: Manifest) -> Data:
        """A dataset split from one case's exported input, for participants to try their programs on."""
        raise SharedTaskError("This task's public input has no labels to practise on.")

    def read_name(self, name: str, vocabulary: Vocabulary) -> RunName:
        """What a run file's name says."""
        stem, dot, suffix = name.rpartition(".")
        if stem and dot + suffix.lower() in self.run_file_suffixes:
            name = stem
        return read_name(name, vocabulary, self.methods)


def own_measure(name: str, known: Sequence[Measure]) -> Measure:
    """One of a kind's own measures, whose names are exact."""
    for measure in known:
        if measure.name == name:
            return measure
    raise SharedTaskError(
        f"There is no measure {quote(name)} here. Choose from: {some((m.name for m in known), 12)}."
    )
