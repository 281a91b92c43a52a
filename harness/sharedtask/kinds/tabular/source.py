"""A dataset whose truth is a table, as a spec declares it."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from sharedtask.errors import MissingDataError, quote
from sharedtask.model.old_data import AddedLater
from sharedtask.model.source import Finder, IsFile, Source, stem_of
from sharedtask.reading.archives import is_clutter

OneOrSeveralFiles = Annotated[str | list[str] | None, IsFile]
Column = str | int


class ItemSource(Source):
    gold: OneOrSeveralFiles = Field(
        None, description="Hidden: the test items with their labels. Several files are scored as one"
    )
    train: OneOrSeveralFiles = Field(None, description="Public: labelled items to train and practise on")
    input: Annotated[str | None, AddedLater] = Field(
        None, description="Public: a file or a folder that participants get as it is, such as images"
    )
    id_column: Column | None = Field(None, description='A name, a position from 1, or "" for no ids')
    text_column: Column | None = Field(None, description='A name, a position from 1, or "" for no text')
    label_column: Column | list[str] | None = Field(
        None, description="A name, a position from 1, or the names of columns that share the label"
    )
    input_columns: Annotated[list[Column], AddedLater] = Field(
        [], description="Public: the columns that participants get, such as a pair of sentences"
    )
    usage_column: Annotated[Column | None, AddedLater] = Field(
        None, description='Public, Private or Ignored for each item. Unset: a column Usage. "": none'
    )
    group_column: Annotated[Column | None, AddedLater] = Field(
        None, description="Items that were sampled together. Tests and shares then take whole groups"
    )
    order: Annotated[Literal["keep", "shuffle"] | None, AddedLater] = Field(
        None, description="Give the input out as it is, even if its order predicts its labels, or shuffled"
    )

    one_of: ClassVar[tuple[str, ...]] = ("gold",)
    public_files: ClassVar[tuple[str, ...]] = ("train", "input")

    @model_validator(mode="after")
    def _files_differ_in_name(self) -> Self:
        for key in ("gold", "train"):
            stems = [stem_of(path).casefold() for path in self._paths(key)]
            if len(set(stems)) < len(stems):
                raise ValueError(
                    f"two files of {key} have the same name, and a run could not tell them apart"
                )
        return self

    def _paths(self, key: str) -> list[str]:
        written = getattr(self, key) or []
        return [written] if isinstance(written, str) else list(written)

    def _named_files(self) -> dict[str, str]:
        named = super()._named_files()
        for key in ("gold", "train"):
            if named.pop(key, None):
                paths = self._paths(key)
                named |= {f"{key}/{stem_of(path)}" if paths[1:] else key: path for path in paths}
        return named

    def files(self, finder: Finder) -> dict[str, Path]:
        found = super().files(finder)
        if self.input:
            given = finder.need(self.input)
            inner = (
                [path for path in sorted(given.rglob("*")) if path.is_file()] if given.is_dir() else [given]
            )
            for path in inner:
                parts = (
                    given.resolve().name if given.is_dir() else given.name,
                    *path.relative_to(given).parts,
                )
                if not any(map(is_clutter, parts[1:])):
                    found["/".join(("input", *parts))] = path
            if not inner:
                raise MissingDataError(f"the folder {quote(self.input)} has no files")
        return found

    def settings(self) -> dict[str, object]:
        return {key: value for key, value in super().settings().items() if key not in self._of_files}

    @property
    def _of_files(self) -> set[str]:
        return {key for key in ("gold", "train", "input") if getattr(self, key)}

    @property
    def parts(self) -> list[str]:
        paths = self._paths("gold")
        return list(map(stem_of, paths)) if paths[1:] else []

    @property
    def is_table(self) -> bool:
        return bool(self.gold)

    @property
    def is_grouped(self) -> bool:
        return bool(self.group_column)

    @property
    def is_shuffled(self) -> bool:
        return self.order == "shuffle"
