"""Where learning-to-rank data lies, in each of the layouts that it comes in."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sharedtask.errors import MissingDataError
from sharedtask.model.old_data import AddedLater
from sharedtask.model.source import Finder, OptionalFile, Source, inside
from sharedtask.reading.archives import bare_name

# Ends the name of a file of group sizes, and its role.
GROUPS = ".query"


class RankingSource(Source):
    folder: str | None = Field(None, description="Holds S1.txt..., FoldN/train.txt..., or NAME_train.csv...")
    fold: int = Field(1, ge=1, le=5)
    train: OptionalFile = None
    validation: OptionalFile = None
    test: OptionalFile = None
    embedded: Literal["digits"] | None = None
    features: int | None = Field(None, ge=1, le=10_000, description="Lets files validate without the data")
    first_feature: Annotated[Literal[0, 1] | None, AddedLater] = Field(
        None, description="The number of the first feature in LETOR files; unset, it is looked for"
    )
    validation_share: float = Field(0.25, gt=0, lt=1, description="Of train, where the data has two parts")
    seed: int = 0

    one_of = ("folder", "train", "embedded")

    @model_validator(mode="after")
    def _both_parts(self) -> Self:
        if bool(self.train) != bool(self.test) or (self.validation and not self.train):
            raise ValueError("give both train and test, or neither")
        return self

    def settings(self) -> dict[str, object]:
        return {**super().settings(), "folder": None}

    def files(self, finder: Finder) -> dict[str, Path]:
        parts = self._parts(finder)
        beside = {
            role + GROUPS: path.with_name(bare_name(path.name) + GROUPS) for role, path in parts.items()
        }
        return parts | {role: path for role, path in beside.items() if path.is_file()}

    def _parts(self, finder: Finder) -> dict[str, Path]:
        if not self.folder:
            return super().files(finder)
        name = Path(self.folder).name
        # Archives unpack into a folder of their own, and the lab keeps all of a task's files together.
        for relative in (self.folder, f"{self.folder}/{name}", f"{self.folder}/sample", ".", "1A"):
            for base in (finder.spec_folder, finder.data_folder):
                folder = inside(base, relative)
                for layout in self._layouts(name, own_folder=relative not in (".", "1A")) if folder else ():
                    found = {
                        role: path for role, file in layout.items() if (path := inside(folder or base, file))
                    }
                    if len(found) == len(layout):
                        return found
        raise MissingDataError(
            f"{finder.data_folder / self.folder} holds neither S1.txt to S5.txt, nor train.txt, vali.txt and "
            f"test.txt, nor {name}_train and {name}_dev as .csv or .parquet"
        )

    def _layouts(self, name: str, own_folder: bool) -> Iterator[dict[str, str]]:
        if own_folder:
            roles = ("train1", "train2", "train3", "validation", "test")
            yield {role: f"S{(self.fold - 1 + step) % 5 + 1}.txt" for step, role in enumerate(roles)}
            parts = {"train": "train.txt", "validation": "vali.txt", "test": "test.txt"}
            yield {role: f"Fold{self.fold}/{file}" for role, file in parts.items()}
            yield parts
        for suffix in ("csv", "parquet"):
            yield {"train": f"{name}_train.{suffix}", "dev": f"{name}_dev.{suffix}"}
