"""A dataset's declaration in a spec, and where its files are."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from sharedtask.errors import MissingDataError, match
from sharedtask.model.spec import Download, Settings

Files = Mapping[str, Path]


def stem_of(path: str) -> str:
    """A file's name without its folders and endings."""
    return re.sub(r"(?i)(\.[a-z]\w{0,7})?(\.(gz|bz2|xz|zst))?$", "", Path(path).name, count=1)


def inside(folder: Path, relative: str) -> Path | None:
    """The existing path below `folder` that has this name in any letter case."""
    if (folder / relative).exists():
        return folder / relative
    for part in Path(relative).parts:
        if not folder.is_dir() or (name := match(part, sorted(p.name for p in folder.iterdir()))) is None:
            return None
        folder /= name
    return folder


@dataclass(frozen=True)
class Finder:
    """Looks for a dataset's paths beside the spec, then in the data folder."""

    spec_folder: Path
    data_folder: Path

    def find(self, relative: str) -> Path | None:
        wanted = str(Path(relative).expanduser())
        return inside(self.spec_folder, wanted) or inside(self.data_folder, wanted)

    def need(self, relative: str, also_in: Sequence[str] = ()) -> Path:
        for candidate in (relative, *(f"{folder}/{relative}" for folder in also_in)):
            if found := self.find(candidate):
                return found
        raise MissingDataError(f"'{relative}' is neither beside the spec nor in {self.data_folder}")


IsFile = "file"
File = Annotated[str, IsFile]
OptionalFile = Annotated[str | None, IsFile]


class Source(Settings):
    """A `[datasets.NAME]` table. A kind subclasses it, and gives keys that name files the type `File`."""

    note: str = Field("", description="Shown under every table of this dataset")
    title: str = Field("", description="What the site calls it, such as 'test set'")
    sample: str | None = Field(None, description="A valid run file for participants, in place of the kind's")
    obtain: str = Field("", description="How to get the data; shown when it is missing")
    baselines: list[str] | None = Field(None, description="In place of the task's")
    reference: str | None = Field(None, description="The run to test against, in place of the first baseline")
    measures: list[str] | None = Field(None, min_length=1, description="In place of the task's")
    downloads: list[Download] = Field([], description="What `fetch` downloads")

    # Keys of which a dataset gives exactly one, and file keys that participants get anyway.
    one_of: ClassVar[tuple[str, ...]] = ()
    public_files: ClassVar[tuple[str, ...]] = ()
    # Further folders in which to look for the files.
    also_in: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if self.one_of and sum(bool(getattr(self, key)) for key in self.one_of) != 1:
            raise ValueError(f"give exactly one of these keys: {', '.join(self.one_of)}")
        return self

    def _named_files(self) -> dict[str, str]:
        keys = [key for key, field in type(self).model_fields.items() if IsFile in field.metadata]
        return {key: getattr(self, key) for key in keys if getattr(self, key)}

    @property
    def file_names(self) -> list[str]:
        return [Path(path).name for path in self._named_files().values()]

    @property
    def parts(self) -> list[str]:
        """The stems of the files that are scored as one, if there are several. A run has one for each."""
        return []

    def files(self, finder: Finder) -> dict[str, Path]:
        """The files that the kind reads, by role. Raises `MissingDataError` where one is absent."""
        return {key: finder.need(path, self.also_in) for key, path in self._named_files().items()}

    def settings(self) -> dict[str, object]:
        """The keys that can change a score. A file counts by its content, and not by its path."""
        left_out = {*Source.model_fields, *self._named_files()}
        return {key: value for key, value in self.hashed_keys().items() if key not in left_out}

    @property
    def awaits_truth(self) -> bool:
        """True where the spec names no truth yet. Runs are then checked and stored, and scored later."""
        return False

    @property
    def demonstration(self) -> bool:
        """True for data that comes with the package, whose truth is no secret."""
        return bool(getattr(self, "embedded", None))

    @property
    def is_table(self) -> bool:
        """Whether the truth is a table, in a kind that has another form too."""
        return False

    @property
    def is_grouped(self) -> bool:
        """Whether the units are groups of items."""
        return False

    @property
    def is_shuffled(self) -> bool:
        """Whether participants get the items in another order than the truth has."""
        return False

    @property
    def fetchable(self) -> bool:
        return bool(self.downloads)

    def fetch(self, finder: Finder) -> None:
        """Put the dataset's files in the data folder."""
        from sharedtask.model.download import download

        for wanted in self.downloads:
            download(wanted, finder.data_folder)

    def fetch_extras(self, finder: Finder) -> None:
        """Make the files that the dataset can do without, once it has the others."""
