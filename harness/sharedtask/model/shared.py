"""The models and folders that a task shares with its programs, and where this machine has them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sharedtask.cache import remembered_digest
from sharedtask.errors import SetupError, quote
from sharedtask.files import digest, safe_name
from sharedtask.model.source import Finder
from sharedtask.model.spec import Environment

MAIN = "main"


@dataclass(frozen=True)
class HubModel:
    """A model of Hugging Face. In the data folder, each commit of it is a folder of plain files."""

    name: str
    revision: str
    """A commit, a branch or a tag."""
    data_folder: Path

    @property
    def folder(self) -> Path:
        return self.data_folder / "models" / self.name.replace("/", "--")

    @property
    def pin(self) -> Path:
        """Holds the commit that the revision was when it was fetched, so that a branch never moves here."""
        return self.folder / "pins" / safe_name(self.revision)

    @property
    def commit(self) -> str | None:
        """None until it is fetched."""
        commit = self.pin.read_text(encoding="utf-8") if self.pin.is_file() else self.revision
        return commit if (self.folder / commit).is_dir() else None


def hub_models(environment: Environment, data_folder: Path) -> list[HubModel]:
    parts = (written.partition("@") for written in environment.models)
    return [HubModel(name, revision or MAIN, data_folder) for name, _, revision in parts]


def pinned_models(environment: Environment, data_folder: Path) -> list[str]:
    """The list as the spec has it, but with the commit of each model that is here."""
    models = zip(hub_models(environment, data_folder), environment.models, strict=True)
    return [f"{model.name}@{model.commit}" if model.commit else written for model, written in models]


@dataclass(frozen=True)
class Shared:
    models: Mapping[HubModel, Path] = field(default_factory=dict)
    """Each model's files, in a folder that is named after their commit."""
    folders: Mapping[str, Path] = field(default_factory=dict)
    absent: tuple[str, ...] = ()
    """A sentence about each one that this machine lacks."""

    @classmethod
    def find(
        cls, task: str, environment: Environment, finder: Finder, commits: Mapping[str, str]
    ) -> "Shared":
        """`commits` take the place of the revisions that the spec has for those models."""
        models, folders, absent = {}, {}, []
        for listed in hub_models(environment, finder.data_folder):
            wanted = HubModel(listed.name, commits.get(listed.name, listed.revision), finder.data_folder)
            if commit := wanted.commit:
                models[listed] = wanted.folder / commit
            elif wanted == listed:
                absent.append(f"The model {listed.name} is not here. `sharedtask fetch {task}` gets it.")
            else:
                absent.append(
                    f"The model {wanted.name}@{wanted.revision} is not in {finder.data_folder}. "
                    "List it in that way in the spec, and `sharedtask fetch` gets it."
                )
        for name, written in environment.folders.items():
            path = finder.find(written)
            if path and path.is_dir():
                folders[name] = path.resolve()
            else:
                where = f"neither beside the spec nor in {finder.data_folder}"
                absent.append(f"The shared folder {quote(written)} is {where}.")
        return cls(models, folders, tuple(absent))

    def require_all(self) -> None:
        if self.absent:
            raise SetupError("\n".join(self.absent))

    def require_none_of(self, private: Iterable[Path]) -> None:
        for path in private:
            for name, folder in self.folders.items():
                if path.resolve().is_relative_to(folder):
                    raise SetupError(
                        f"The shared folder {quote(name)} contains {path}, which a program must not see. "
                        "Move what you share into a folder of its own."
                    )

    @property
    def commits(self) -> dict[str, str]:
        return {model.name: folder.name for model, folder in self.models.items()}

    @cached_property
    def files(self) -> dict[str, dict[str, str]]:
        """For each folder, the hash of each of its files."""
        return {name: _hashes_in(folder) for name, folder in self.folders.items()}

    @property
    def folder_hashes(self) -> dict[str, str]:
        return {name: digest(files) for name, files in self.files.items()}


@dataclass(frozen=True)
class Surroundings:
    """What a task gives to a program that scores."""

    shared: Shared = field(default_factory=Shared)
    indexes: Sequence[str] = ()
    store: Path | None = None
    """Where a judge's replies are kept."""
    private: Sequence[Path] = ()
    """What a team's code must not see, where it runs while an answer is scored."""


def _hashes_in(folder: Path) -> dict[str, str]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): remembered_digest(path) for path in files}
