"""The model of a task's TOML file."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from sharedtask.errors import SharedTaskError, nearest, printable, quote, some
from sharedtask.model.old_data import unhashed_keys
from sharedtask.reading.problems import UnreadableError
from sharedtask.reading.text import decode, reading

MOST_TOML_BYTES = 1_000_000
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
TestName = Literal[
    "sign-flip",
    "t",
    "randomisation",
    "wilcoxon",
    "5x2cv",
    "corrected-t",
    "tukey",
    "randomised-tukey",
    "bootstrap",
]
Family = Literal["all", "reference"]
# The tests that compute a measure again for each resample, and so need no value for each unit.
RESAMPLING = ("randomisation", "bootstrap")
Correction = Literal["holm", "bonferroni", "bh", "none"]


def _bytes(size: object) -> object:
    if not isinstance(size, str):
        return size
    found = re.fullmatch(r"\s*([0-9]{1,15}(?:\.[0-9]+)?)\s*(?:([kmgt])(i?))?b?\s*", size.lower())
    if not found:
        raise ValueError(f'{quote(size)} is not a size. Write it like "10 GB" or "1.5 GiB"')
    return round(float(found[1]) * (1024 if found[3] else 1000) ** " kmgt".index(found[2] or " "))


Bytes = Annotated[int, Field(gt=0, lt=2**60), BeforeValidator(_bytes, json_schema_input_type=int | str)]


class Settings(BaseModel):
    """A table of a TOML file: frozen, and with no unknown keys."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True, use_attribute_docstrings=False
    )

    def hashed_keys(self) -> dict[str, object]:
        return self.model_dump(mode="json", exclude=unhashed_keys(self))


class Budget(Settings):
    cores: float = Field(
        1.2, gt=0, description="Pinned to ceil(cores) CPUs; CPU time is cores x wall_seconds"
    )
    memory: Bytes = Field(10**10, description="For all of a case's processes together")
    wall_seconds: float = Field(1800, gt=0, le=10**7, description="For each case")
    processes: int = Field(512, gt=0, description="Processes and threads at one time")
    output: Bytes = Field(10**9, description="The size of the output folder")
    scratch: Bytes = Field(10**10, description="The size of the scratch folder")
    logs: Bytes = Field(10**7, description="stdout and stderr together")
    gpus: int = Field(0, ge=0, description="Devices of its own for each case")
    tokens: int | None = Field(None, gt=0, description="Of language models, in and out, for each case")
    annealing_seconds: float = Field(14400, ge=0, description="Simulated and emulated, for each team")
    qpu_seconds: float = Field(120, ge=0, description="Quantum and hybrid, for each team")
    chip: Literal["pegasus", "zephyr"] = Field("pegasus", description="The chip that problems must fit")


class TableSettings(Settings):
    test: TestName | None = Field(None, description="Unset: the kind's own default")
    correction: Correction = "holm"
    family: Family = Field("all", description="The comparisons that are corrected together")
    alpha: float = Field(0.05, gt=0, lt=0.5, description="The significance level")
    margin: float | None = Field(None, gt=0, description="Non-inferiority margin on the official measure")
    permutations: int = Field(10_000, ge=100, le=1_000_000)
    twins: dict[str, str] = Field({}, description="QA run = its SA twin, where their ids differ")


class Matching(Settings):
    baseline: str | None = Field(None, description="The baseline to run at each ranked run's size")
    random: str | None = Field(None, description="The baseline that draws a random answer of a size")
    draws: int = Field(20, ge=2, le=1000, description="Random answers of each size")


class Download(Settings):
    url: str = Field(pattern=r"^https?://")
    sha256: str = Field(pattern=r"^[0-9a-fA-F]{64}$", description="Of the download, or of `member` if given")
    bytes: int | None = Field(None, gt=0)
    member: str | None = Field(None, description="The one file to take from the archive")
    into: str = Field(
        description="The folder, in the data folder, that gets the file or the archive's content"
    )


def _only_names_and_versions(requirements: list[str]) -> list[str]:
    from packaging.requirements import InvalidRequirement, Requirement

    for written in requirements:
        try:
            plain = Requirement(written).url is None
        except InvalidRequirement:
            plain = False
        if not plain:
            raise ValueError(f'{quote(written)} is not a package name with a version, like "six==1.16.0"')
    return requirements


Requirements = Annotated[list[str], AfterValidator(_only_names_and_versions)]


def _names_of_models(models: list[str]) -> list[str]:
    part = r"\w+(?:[.-]\w+)*"
    for written in models:
        if not re.fullmatch(rf"{part}(/{part})?(@{part}(/{part})*)?", written, re.ASCII):
            raise ValueError(
                f'{quote(written)} is not a name on Hugging Face, like "google/flan-t5-small". '
                "List a folder of your own under folders"
            )
    if len({written.partition("@")[0].casefold() for written in models}) < len(models):
        raise ValueError("a model is listed twice. Programs load it by name, so it has one revision")
    return models


def _public_addresses(indexes: list[str]) -> list[str]:
    if not all(re.fullmatch(r"(https?|file)://[^\s@]+", index) for index in indexes):
        raise ValueError(
            'write each like "https://download.pytorch.org/whl/cpu", with no password, since teams see it'
        )
    return indexes


class Environment(Settings):
    requirements: Requirements = Field([], description="Python packages for every program of the task")
    indexes: Annotated[list[str], AfterValidator(_public_addresses)] = Field(
        [], description="Further package indexes, such as that of PyTorch's CPU build"
    )
    models: Annotated[list[str], AfterValidator(_names_of_models)] = Field(
        [], description="Hugging Face names, optionally with @REVISION, which programs load by name"
    )
    folders: dict[Name, str] = Field({}, description="Name = path. Programs read them in SHAREDTASK_SHARED")
    language_models: list[str] = Field([], description="Those that programs may call through the gateway")


class Spec(Settings):
    id: Name
    title: str = ""
    kind: str = Field(description="An installed kind, or FILE.py:Class beside the spec")
    measures: list[str] = Field(min_length=1, description="The first is the official one")
    baselines: list[str] = Field([], description="Program folders; the first is the reference")
    max_runs_per_team: int | None = Field(None, gt=0, description="In each table")
    budget: Budget = Field(default_factory=Budget)
    environment: Environment = Field(default_factory=Environment)
    table: TableSettings = Field(default_factory=TableSettings)
    matching: Matching = Field(default_factory=Matching)
    protocol: dict[str, Any] = Field({}, description="The kind's own settings")
    datasets: dict[Name, dict[str, Any]] = Field(min_length=1)

    @field_validator("environment")
    @classmethod
    def _with_a_budget(cls, environment: Environment, known: ValidationInfo) -> Environment:
        budget = known.data.get("budget")
        if environment.language_models and budget and budget.tokens is None:
            raise ValueError("language_models needs tokens in [budget], which is what one case may spend")
        return environment


Model = TypeVar("Model", bound=BaseModel)


class TomlFile:
    """A TOML file whose tables are checked against models, with errors that give the line."""

    def __init__(self, path: Path, text: str | None = None) -> None:
        self.path = path
        with reading(path):
            self.text = _read(path) if text is None else text
            try:
                self.values = tomllib.loads(self.text)
            except RecursionError:
                raise UnreadableError("values are nested too deeply.") from None
            except ValueError as error:
                line = re.search(r"at line (\d+)", str(error))
                raise UnreadableError(f"not valid TOML: {error}.", int(line[1]) if line else None) from None

    def check(self, model: type[Model], *table: str, values: Any = None) -> Model:
        """`values` stand in for those of the table."""
        if values is None:
            values = self.values
            for key in table:
                values = values.get(key, {})
        try:
            # Strict, so that `true` is never 1 and "10" is never 10.
            return model.model_validate(values, strict=True)
        except ValidationError as error:
            lines = [self._explain(model, table, detail) for detail in error.errors()[:20]]
            raise SharedTaskError("\n".join(lines)) from None

    def error(self, message: str, *keys: str) -> SharedTaskError:
        return SharedTaskError(printable(f"{self._place(keys)}: {message}"))

    def _explain(self, model: type[BaseModel], table: tuple[str, ...], detail: Mapping[str, Any]) -> str:
        inner = [key for key in detail["loc"] if isinstance(key, str) and key != "[key]"]
        keys = (*table, *inner)
        name = ".".join(keys)
        if detail["type"] == "extra_forbidden":
            known = _known_keys(model, inner[:-1])
            if closest := nearest(inner[-1], known):
                advice = f"The nearest known key is '{closest}'."
            else:
                advice = f"The known keys are: {some(known, 30)}." if known else "This table takes no keys."
            message = f"unknown key {quote(name)}. {advice}"
        elif detail["type"] == "missing":
            message = f"the key '{name}' is missing."
        elif detail["type"] == "string_pattern_mismatch" and detail["ctx"]["pattern"] == NAME_PATTERN:
            message = (
                f"{name}: a name has up to 64 letters, digits, '.', '_' and '-', a letter or digit first."
            )
        else:
            message = f"{name}: {detail['msg'].removeprefix('Value error, ').rstrip('.')}."
        return str(self.error(message, *keys))

    def _place(self, keys: tuple[str, ...]) -> str:
        best, depth = None, 0
        for line, written in self._written_keys():
            if len(written) > depth and written == keys[: len(written)]:
                best, depth = line, len(written)
        return f"{self.path}:{best}" if best else str(self.path)

    def _written_keys(self) -> Iterator[tuple[int, tuple[str, ...]]]:
        table: tuple[str, ...] = ()
        for line, content in enumerate(self.text.split("\n"), 1):
            if found := re.match(r"\s*(\[*)([\w.\"'{} -]+)[]=]", content):
                keys = tuple(key.strip("\"' ") for key in found[2].split("."))
                table = keys if found[1] else table
                yield line, keys if found[1] else table + keys


def _read(path: Path) -> str:
    with path.open("rb") as stream:
        content = stream.read(MOST_TOML_BYTES + 1)
    if len(content) > MOST_TOML_BYTES:
        raise UnreadableError(f"the file is larger than the limit of {MOST_TOML_BYTES:,} bytes.")
    return decode(content)


def _known_keys(model: type[BaseModel], path: list[str]) -> list[str]:
    for key in path:
        if field := model.model_fields.get(key):
            options = (field.annotation, *get_args(field.annotation))
            model = next((o for o in options if isinstance(o, type) and issubclass(o, BaseModel)), model)
    return list(model.model_fields)
