"""Any task for which the organiser already has a scoring program."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from sharedtask.errors import MissingDataError, ScorerError, SharedTaskError, quote, some
from sharedtask.files import digest, sha256
from sharedtask.kinds.scorer.answers import MOST_BYTES, AnswerFiles, answer_files, layouts
from sharedtask.kinds.scorer.output import read_output
from sharedtask.model.kind import Answer, Input, Kind, Manifest, Reported
from sharedtask.model.programs import LEFT_OUT
from sharedtask.model.records import Measure
from sharedtask.model.source import File, Files, Finder, OptionalFile, Source
from sharedtask.model.spec import Bytes
from sharedtask.reading.problems import Problems

if TYPE_CHECKING:
    from sharedtask.kinds.scorer.program import Scorer

# Every scorer names these, since the harness makes them.
OWN_FOLDERS = ("res", "ref", "input", "output", "program")
LARGEST_SOURCE = 1_000_000
MOST_LAYOUTS = 3


def _listed(role: str, path: Path) -> dict[str, Path]:
    """A file or all of a folder's files, each under `role/` and its path."""
    if not path.is_dir():
        return {f"{role}/{path.name}": path}
    inner = [file.relative_to(path) for file in sorted(path.rglob("*")) if file.is_file()]
    found = {f"{role}/{name.as_posix()}": path / name for name in inner if not LEFT_OUT & set(name.parts)}
    if not found:
        raise MissingDataError(f"the folder {path} has no files")
    return found


def _under(role: str, files: Files) -> dict[str, Path]:
    return {
        name.removeprefix(f"{role}/"): path for name, path in files.items() if name.startswith(f"{role}/")
    }


class ScorerSource(Source):
    truth: File = Field(description="Hidden: a file or folder, which the scorer finds in `ref`")
    input: OptionalFile = Field(None, description="Public: a file or folder, passed on as it is")

    public_files = ("input",)

    def files(self, finder: Finder) -> dict[str, Path]:
        listed = [_listed(role, path) for role, path in super().files(finder).items()]
        return {name: path for files in listed for name, path in files.items()}


@dataclass(frozen=True)
class Dataset:
    scorer: "Scorer"
    public: dict[str, Path]

    def expects_folder(self, name: str) -> bool:
        """Whether the truth has a folder of this name, or the scorer's code has one in a path."""
        if name in OWN_FOLDERS:
            return False
        if any(name in Path(path).parts[:-1] for path in self.scorer.truth):
            return True
        in_path = re.compile(rf"""["'/]{re.escape(name)}["'/]""".encode())
        small = (path for path in self.scorer.files.values() if path.stat().st_size < LARGEST_SOURCE)
        return any(in_path.search(path.read_bytes()) for path in small)


class ScoringProgram(Kind[Dataset, AnswerFiles]):
    scorer: str | None = Field(None, description="The scoring program's folder, beside the spec")
    lower_is_better: list[str] = Field([], description="The measures on which a lower score wins")
    answer_name: str = Field(
        "answer.txt",
        pattern=r"^[^/\\\x00]*[^/\\\x00.][^/\\\x00]*$",
        description="A single file's name in `res`",
    )
    scorer_seconds: float = Field(600, gt=0, le=10**6, description="The scorer's time for one answer")
    scorer_memory: Bytes = Field(4 * 10**9, description="The scorer's memory")
    scorer_sandbox: bool = Field(True, description="False lets the scorer run on a machine with no sandbox")

    source = ScorerSource
    unit = ("unit", "units")
    # We cannot know that they do not.
    units_reveal_truth = True
    private_keys = ("scorer",)
    takes_zips = True
    run_file_suffixes = (".zip", ".csv", ".tsv", ".json", ".jsonl", ".xml", ".npy", ".npz", ".xlsx")
    most_bytes = longest_line = MOST_BYTES

    def measure(self, name: str) -> Measure:
        return Measure(name=name, higher_is_better=name not in self.lower_is_better)

    def scorer_files(self, finder: Finder) -> dict[str, Path]:
        if not self.scorer:
            raise SharedTaskError("[protocol] needs the key scorer, with the folder of the scoring program.")
        folder = finder.find(self.scorer)
        if folder is None or not folder.is_dir():
            raise SharedTaskError(
                f"The scorer {quote(self.scorer)} is not a folder beside the spec. Unpack it there."
            )
        return _listed("scorer", folder)

    def load(self, source: ScorerSource, files: Files) -> Dataset:
        from sharedtask.kinds.scorer.program import Scorer, read_command
        from sharedtask.sandbox.backends import usable_cpus
        from sharedtask.sandbox.job import Limits

        program, truth, public = (_under(role, files) for role in ("scorer", "truth", "input"))
        hidden = {path.resolve() for path in (*program.values(), *truth.values())}
        if both := [path for path in public.values() if path.resolve() in hidden]:
            raise SharedTaskError(
                f"{both[0]} is both public input and part of the truth or the scorer. Part them."
            )
        if "case.json" in public:
            raise SharedTaskError(f"{public['case.json']} has the name of the harness's own file. Rename it.")
        limits = Limits(
            wall_seconds=self.scorer_seconds,
            cpu_seconds=self.scorer_seconds * len(usable_cpus()),
            memory=self.scorer_memory,
            processes=512,
            output=10**9,
            scratch=10**10,
            logs=10**7,
        )
        scorer = Scorer(
            read_command(program), program, truth, limits, may_run_unconfined=not self.scorer_sandbox
        )
        return Dataset(scorer, public)

    def practice(self, folder: Path, manifest: Manifest) -> Dataset:
        raise SharedTaskError(
            "An export has no scorer, so it gives no practice scores. `validate` checks a run file."
        )

    def declared_manifest(self, source: ScorerSource, variant: str | None) -> Manifest:
        return {"answer_name": self.answer_name}

    def manifest(self, data: Dataset, case: str, variant: str | None) -> Manifest:
        return {"answer_name": self.answer_name}

    def inputs(self, data: Dataset, case: str) -> Mapping[str, Input]:
        return data.public

    def describe_format(self, manifest: Manifest | None) -> str:
        return (
            f"Send one file, which the organiser's scorer gets as `{self.answer_name}`, or a zip of several. "
            "The organiser's description says what it must hold."
        )

    def parse(self, text: str, manifest: Manifest, problems: Problems) -> Answer[AnswerFiles]:
        return self.parse_bytes(text.encode(), manifest, problems)

    def parse_bytes(self, content: bytes, manifest: Manifest, problems: Problems) -> Answer[AnswerFiles]:
        required = "answer_name" in self.model_fields_set and not problems.stored
        files = answer_files(content, manifest["answer_name"], required, problems)
        hashes = {name: sha256(inside) for name, inside in files.items()}
        return Answer(files, canonical=digest(hashes))

    def score(self, data: Dataset, case: str, answer: AnswerFiles, measures: Sequence[str]) -> Reported:
        failures = []
        for files in layouts(answer, self.answer_name, data.expects_folder)[:MOST_LAYOUTS]:
            try:
                with data.scorer.run(files) as (output, log):
                    return read_output(output, measures, log)
            except ScorerError as error:
                failures.append(error)
        raise failures[0]

    def notes(self, data: Dataset, measures: Sequence[str]) -> Sequence[str]:
        # A misspelt name would turn the ranking upside down.
        if unknown := [name for name in self.lower_is_better if name not in measures]:
            raise SharedTaskError(
                f"lower_is_better has {some(unknown)}, which is not among the spec's measures."
            )
        notes = ["The scores are those of the organiser's own scoring program."]
        if not self.scorer_sandbox:
            notes.append("The spec lets that program run without a sandbox.")
        return [" ".join(notes)]
