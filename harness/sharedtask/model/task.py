"""A spec joined with its kind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from sharedtask.errors import MissingDataError, SharedTaskError, choose, match, quote
from sharedtask.files import BUNDLED
from sharedtask.model.patterns import expand_datasets
from sharedtask.model.registry import AnyKind, find_kind
from sharedtask.model.run_names import Vocabulary
from sharedtask.model.source import Finder, Source
from sharedtask.model.spec import Spec, TomlFile

ALL = "all"


class Exported(Source):
    """A dataset as participants have it: the public input alone."""

    exported: str
    other_datasets: list[str] = Field([], description="So that a file named for one of them is refused")
    answer_files: list[str] = Field([], description="The stems of the files that make one run")
    table: bool = Field(False, description="The truth is a table, in a kind that has another form too")

    @property
    def is_table(self) -> bool:
        return self.table

    @property
    def parts(self) -> list[str]:
        return self.answer_files

    def files(self, finder: Finder) -> dict[str, Path]:
        folder = finder.spec_folder / self.exported
        cases = [*folder.glob("*/case.json"), *folder.glob("*/*/case.json")]
        if not cases:
            raise MissingDataError(f"{folder} holds no exported case")
        files = [file for case in cases for file in case.parent.iterdir() if file.is_file()]
        return {file.relative_to(folder).as_posix(): file for file in sorted(files)}


def _own_protocol(kind: AnyKind, dataset: Mapping[str, Any]) -> dict[str, Any]:
    """The keys of `[protocol]` that a dataset's table sets for itself."""
    keys = type(kind).model_fields.keys() - kind.source.model_fields.keys()
    return {key: value for key, value in dataset.items() if key in keys}


def _check_measures(kind: AnyKind, names: Sequence[str]) -> None:
    for name in names:
        kind.measure(name)
    if len({name.casefold() for name in names}) < len(names):
        raise SharedTaskError("two measures have the same name, letter case aside.")


@dataclass(frozen=True, eq=False)
class Task:
    file: TomlFile
    path: Path
    """The spec's absolute path."""
    spec: Spec
    kind: AnyKind
    sources: dict[str, Source]
    kinds: dict[str, AnyKind]
    """For each dataset, the kind with that dataset's own keys of `[protocol]`."""

    @classmethod
    def load(
        cls,
        path: Path,
        text: str | None = None,
        kind_source: bytes | None = None,
        data_folders: Sequence[Path] = (),
    ) -> "Task":
        """A pattern of datasets is looked for beside the spec, and then in `data_folders`."""
        file = TomlFile(path, text)
        expand_datasets(file, [path.resolve().parent, *data_folders])
        spec = file.check(Spec)
        try:
            kind_class = find_kind(spec.kind, path.resolve().parent, kind_source)
        except SharedTaskError as error:
            raise file.error(str(error), "kind") from None
        kind = file.check(kind_class, "protocol")
        if len({name.casefold() for name in spec.datasets}) < len(spec.datasets):
            raise file.error("two datasets have the same name, letter case aside.", "datasets")
        for key, names in (("id", [spec.id]), ("datasets", list(spec.datasets))):
            if match(ALL, names):
                raise file.error(f"the name '{ALL}' is reserved. Choose another.", key)
        sources, kinds = {}, {}
        for name, table in spec.datasets.items():
            own = _own_protocol(kind, table)
            rest = {key: value for key, value in table.items() if key not in own}
            model = Exported if "exported" in table else kind.source
            sources[name] = file.check(model, "datasets", name, values=rest)
            its_kind = file.check(kind_class, "datasets", name, values=spec.protocol | own) if own else kind
            if (its_kind.cases(), its_kind.variants()) != (kind.cases(), kind.variants()):
                raise file.error("only [protocol] may set the task's cases and variants.", "datasets", name)
            keys = ("datasets", name, "measures") if sources[name].measures else ("measures",)
            measures = sources[name].measures or spec.measures
            try:
                _check_measures(its_kind, measures)
                kinds[name] = its_kind.for_dataset(sources[name], measures).within(spec.budget)
            except SharedTaskError as error:
                raise file.error(str(error), *keys) from None
        return cls(file, path.resolve(), spec, kind, sources, kinds)

    def kind_of(self, dataset: str) -> AnyKind:
        return self.kinds[dataset]

    def protocol(self, dataset: str) -> dict[str, Any]:
        """The keys of `[protocol]` as they are written for one dataset."""
        return self.spec.protocol | _own_protocol(self.kind, self.spec.datasets[dataset])

    def measures(self, dataset: str) -> list[str]:
        return self.sources[dataset].measures or self.spec.measures

    @property
    def id(self) -> str:
        return self.spec.id

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def bundled(self) -> bool:
        return self.folder == BUNDLED / "tasks"

    @property
    def vocabulary(self) -> Vocabulary:
        others = [n for s in self.sources.values() if isinstance(s, Exported) for n in s.other_datasets]
        return Vocabulary(self.id, [*self.sources, *others], self.kind.variants(), self.kind.cases())

    def dataset(self, name: str) -> str:
        return choose(f"dataset of task {self.id} called", name, self.sources)

    def variants(self, wanted: str | None) -> list[str | None]:
        """The variant asked for, or else all. A task without variants has the one variant None."""
        if wanted is not None:
            return [choose(f"variant of task {self.id} called", str(wanted), self.kind.variants())]
        return list(self.kind.variants()) or [None]

    @property
    def page(self) -> Path:
        """The organiser's description for participants, which may be missing."""
        return self.path.with_suffix(".md")

    def baselines(self, dataset: str) -> list[str]:
        own = self.sources[dataset].baselines
        written = self.spec.baselines if own is None else own
        if len({Path(entry).name.casefold() for entry in written}) < len(written):
            raise self.file.error("two baselines' folders have the same name.", "baselines")
        return written

    def baseline_folder(self, written: str) -> Path:
        near = (self.folder, self.folder / "baselines", self.folder.parent / "baselines")
        for parent in (*near, BUNDLED / "baselines"):
            if (parent / written / "program.toml").is_file():
                return (parent / written).resolve()
        if any(kind.takes_code for kind in self.kinds.values()):
            for parent in near:
                if (parent / written).is_dir():
                    return (parent / written).resolve()
        raise self.file.error(
            f"the baseline {quote(written)} is not a folder with a program.toml: not beside the spec, "
            "not in baselines/, and not bundled.",
            "baselines",
        )
