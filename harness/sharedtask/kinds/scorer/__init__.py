"""Any task for which the organiser already has a scoring program."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from sharedtask.cache import remembered_digest
from sharedtask.errors import MissingDataError, SharedTaskError, quote, some
from sharedtask.files import digest, sha256
from sharedtask.kinds.scorer.answers import MOST_BYTES, TIMING, AnswerFiles, answer_files
from sharedtask.kinds.scorer.output import Computation, Wanted
from sharedtask.kinds.scorer.units import Cutter, Units
from sharedtask.model.kind import Answer, Input, Kind, Manifest, Reported
from sharedtask.model.launcher import Launcher
from sharedtask.model.old_data import AddedLater
from sharedtask.model.programs import LEFT_OUT
from sharedtask.model.records import Measure
from sharedtask.model.shared import Surroundings
from sharedtask.model.source import File, Files, Finder, OptionalFile, Source
from sharedtask.model.spec import Budget, Bytes, Requirements
from sharedtask.reading.problems import Problems

if TYPE_CHECKING:
    from sharedtask.kinds.scorer.dataset import Dataset
    from sharedtask.kinds.scorer.program import OwnProgram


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


class ScoringProgram(Kind["Dataset", AnswerFiles]):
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
    units: Annotated[Units | None, AddedLater] = Field(
        None, description="How to cut the truth and an answer alike, for tests and public shares"
    )
    ingestion: Annotated[str | None, AddedLater] = Field(
        None, description="The folder of the program that runs a team's code"
    )
    ingestion_only_during_scoring: Annotated[bool, AddedLater] = Field(
        False, description="It runs beside the scorer, and the two share a folder"
    )
    requirements: Annotated[Requirements, AddedLater] = Field([], description="Python packages for both")
    image: Annotated[str | None, AddedLater] = Field(None, description="A saved image in which both run")
    computed: Annotated[dict[str, dict[Computation, list[str]]], AddedLater] = Field(
        {}, description="Measures that are the avg, sum, min or max of others"
    )
    optional: Annotated[list[str], AddedLater] = Field(
        [], description="Measures that the scorer may leave out"
    )
    detailed_results: Annotated[str, AddedLater] = Field(
        "detailed_results.html",
        pattern=r"^[^/\\\x00]*$",
        description="The scorer's page for the team, if any",
    )
    language_models: Annotated[list[str], AddedLater] = Field(
        [], description="Those that the scorer may call as a judge"
    )
    scorer_tokens: Annotated[int, AddedLater] = Field(10**6, gt=0, description="The judge's, for one answer")

    source = ScorerSource
    runs_a_scorer = True
    unit = ("unit", "units")
    # We cannot know that they do not.
    units_reveal_truth = True
    private_keys = ("scorer", "ingestion", "ingestion_only_during_scoring", "image", "requirements")
    takes_zips = True
    run_file_suffixes = (".zip", ".csv", ".tsv", ".json", ".jsonl", ".xml", ".npy", ".npz", ".xlsx")
    most_bytes = longest_line = MOST_BYTES

    _budget: Budget = PrivateAttr(default_factory=Budget)
    _surroundings: Surroundings = PrivateAttr(default_factory=Surroundings)

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.image and self.requirements:
            raise ValueError("an image brings its own packages, so give either image or requirements")
        if self.ingestion_only_during_scoring and not self.ingestion:
            raise ValueError("ingestion_only_during_scoring needs the key ingestion")
        if self.ingestion_only_during_scoring and self.units:
            raise ValueError("with ingestion_only_during_scoring there is no answer to cut, so remove units")
        for place, (name, how) in enumerate(self.computed.items()):
            parts = [part for listed in how.values() for part in listed]
            if len(how) != 1 or not parts or set(parts) & set(list(self.computed)[place:]):
                raise ValueError(f'write {name} = {{ avg = ["a", "b"] }} in computed, below any that it uses')
        return self

    def within(self, budget: Budget) -> Self:
        copy = self.model_copy()
        copy._budget = budget
        return copy

    def among(self, surroundings: Surroundings) -> Self:
        copy = self.model_copy()
        copy._surroundings = surroundings
        return copy

    @property
    def has_a_judge(self) -> bool:
        return bool(self.language_models)

    @property
    def takes_code(self) -> Literal["any", "with a command"]:
        return "any" if self.ingestion else "with a command"

    @property
    def page_is_asked_for(self) -> bool:
        return "detailed_results" in self.model_fields_set

    def measure(self, name: str) -> Measure:
        return Measure(
            name=name, higher_is_better=name not in self.lower_is_better, is_function=bool(self.units)
        )

    def why_indivisible(self, finder: Finder) -> str | None:
        from sharedtask.kinds.scorer.program import sources

        with suppress(SharedTaskError):
            if not self.units and b"scores_by_unit" not in sources(
                _under("scorer", self.scorer_files(finder))
            ):
                return "has a scorer that gives no scores by unit, and no `units` in its [protocol]"
        return None

    def scorer_files(self, finder: Finder) -> dict[str, Path]:
        if not self.scorer:
            raise SharedTaskError("[protocol] needs the key scorer, with the folder of the scoring program.")
        files: dict[str, Path] = {}
        for role, written in (("scorer", self.scorer), ("ingestion", self.ingestion)):
            if written:
                folder = finder.find(written)
                if folder is None or not folder.is_dir():
                    raise SharedTaskError(
                        f"The {role} {quote(written)} is not a folder beside the spec. Unpack it there."
                    )
                files |= _listed(role, folder)
        if self.image:
            image = finder.find(self.image)
            if image is None or not image.is_file():
                raise SharedTaskError(
                    f"The image {quote(self.image)} is not a file beside the spec. Nothing is pulled from a "
                    "registry: write the file with `docker save -o image.tar NAME`."
                )
            files["image"] = image
        return files

    def _program(self, role: str, whose: str, files: Files) -> "OwnProgram":
        from sharedtask.kinds.scorer.commands import read_settings
        from sharedtask.kinds.scorer.program import OwnProgram
        from sharedtask.sandbox.packages import merged

        own = _under(role, files)
        settings = read_settings(own, whose)
        if settings.image and settings.image not in own:
            raise SharedTaskError(f"The {whose}'s folder has no file {quote(settings.image)}.")
        image = own.pop(settings.image) if settings.image else files.get("image")
        requirements = merged(self.requirements, settings.requirements)
        return OwnProgram(settings.command, own, requirements, image, self._surroundings.indexes)

    def load(self, source: ScorerSource, files: Files) -> "Dataset":
        from sharedtask.kinds.scorer.dataset import Dataset
        from sharedtask.kinds.scorer.judge import Judge
        from sharedtask.kinds.scorer.program import Scorer
        from sharedtask.sandbox.backends import usable_cpus
        from sharedtask.sandbox.job import Limits

        program, truth, public = (_under(role, files) for role in ("scorer", "truth", "input"))
        hidden = {path.resolve() for path in (*program.values(), *truth.values())}
        if both := [path for path in public.values() if path.resolve() in hidden]:
            raise SharedTaskError(
                f"{both[0]} is both public input and part of the truth or the scorer. Part them."
            )
        beside_code = {path.resolve() for path in _under("ingestion", files).values()}
        if both := [path for path in truth.values() if path.resolve() in beside_code]:
            raise SharedTaskError(
                f"{both[0]} is part of the truth, and a team's code could read it. Move it."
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
        judge = Judge(self.language_models, self.scorer_tokens, self._surroundings.store)
        return Dataset(
            scorer=Scorer(
                self._program("scorer", "scorer", files),
                limits,
                not self.scorer_sandbox,
                self._surroundings.shared,
                judge,
            ),
            truth=truth,
            public=public,
            ingestion=self._program("ingestion", "ingestion program", files) if self.ingestion else None,
            image=files.get("image"),
            during_scoring=self.ingestion_only_during_scoring,
            budget=self._budget,
            private=self._surroundings.private,
            cutter=Cutter(self.units, truth, self.answer_name) if self.units else None,
        )

    def launcher(self, data: "Dataset") -> Launcher:
        from sharedtask.kinds.scorer.ingestion import CodeLauncher

        return CodeLauncher(data.scorer, data.ingestion, data.image, data.during_scoring, self.answer_name)

    def practice(self, folder: Path, manifest: Manifest) -> "Dataset":
        raise SharedTaskError("An export has no scorer, so it gives no practice scores.")

    def declared_manifest(self, source: ScorerSource, variant: str | None) -> Manifest:
        return {"answer_name": self.answer_name}

    def manifest(self, data: "Dataset", case: str, variant: str | None) -> Manifest:
        if data.ingestion is None:
            return {"answer_name": self.answer_name}
        # So that a stored baseline is run again after the ingestion program has changed.
        hashes = {name: remembered_digest(path) for name, path in data.ingestion.files.items()}
        return {"answer_name": self.answer_name, "ingestion": digest(hashes, self.requirements, self.image)}

    def inputs(self, data: "Dataset", case: str) -> Mapping[str, Input]:
        return data.public

    def describe_format(self, manifest: Manifest | None) -> str:
        if self.ingestion:
            return (
                "Send your code as a zip, which the organiser's ingestion program runs. It needs no "
                "`program.toml`. The organiser's description says what it must hold."
            )
        return (
            f"Send one file, which the organiser's scorer gets as `{self.answer_name}`, or a zip of several. "
            "The organiser's description says what it must hold."
        )

    def describe_packages(self) -> str | None:
        if self.image:
            return "It runs in the organiser's image, and has the packages of that."
        return f"The organiser installs {some(self.requirements, 20)} for it." if self.requirements else None

    def parse(self, text: str, manifest: Manifest, problems: Problems) -> Answer[AnswerFiles]:
        return self.parse_bytes(text.encode(), manifest, problems)

    def parse_bytes(self, content: bytes, manifest: Manifest, problems: Problems) -> Answer[AnswerFiles]:
        is_code = self.ingestion_only_during_scoring
        required = "answer_name" in self.model_fields_set and not (problems.stored or is_code)
        files = answer_files(content, manifest["answer_name"], required, problems)
        hashes = {name: sha256(inside) for name, inside in files.items() if name != TIMING}
        return Answer(files, canonical=digest(hashes))

    def score(self, data: "Dataset", case: str, answer: AnswerFiles, measures: Sequence[str]) -> Reported:
        wanted = Wanted(measures, self.computed, self.optional, self.detailed_results)
        return data.score(answer, self.answer_name, wanted)

    def notes(self, data: "Dataset", measures: Sequence[str]) -> Sequence[str]:
        # A misspelt name would turn the ranking upside down.
        if unknown := [name for name in self.lower_is_better if name not in measures]:
            raise SharedTaskError(
                f"lower_is_better has {some(unknown)}, which is not among the spec's measures."
            )
        notes = ["The scores are those of the organiser's own scoring program."]
        if self.language_models:
            notes.append(f"They are model-judged, by {some(self.language_models, 30)}.")
        if not self.scorer_sandbox:
            notes.append("The spec lets that program run without a sandbox.")
        return [" ".join(notes)]
