"""A campaign as a value: where its specs, its store and its data are."""

import logging
from dataclasses import dataclass
from pathlib import Path

from sharedtask.errors import MissingDataError, SharedTaskError, match, quote, some
from sharedtask.model.spec import TomlFile
from sharedtask.model.task import ALL, Task
from sharedtask.model.track import Track
from sharedtask.store.layout import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scope:
    """The tables that a request is about. Each action says what it takes where a part is not given."""

    task: str
    """An id, the path of a spec, or the folder of an export."""
    dataset: str | None = None
    variant: str | None = None

    @property
    def every_task(self) -> bool:
        return self.task.casefold() == ALL

    @property
    def every_dataset(self) -> bool:
        return (self.dataset or "").casefold() == ALL

    @property
    def one_dataset(self) -> str | None:
        return None if self.every_dataset else self.dataset


@dataclass(frozen=True)
class CampaignFolders:
    root: Path
    runs: Path
    data: Path
    spec_folders: tuple[Path, ...]
    """Of two specs with one id, the one in the earlier folder counts."""

    @property
    def store(self) -> Store:
        return Store(self.runs)

    def specs(self) -> dict[str, Path]:
        """Each task's id and the path of its spec."""
        found: dict[str, Path] = {}
        paths = [path for folder in self.spec_folders for path in sorted(folder.glob("[!.]*.toml"))]
        for path in {path.resolve(): path for path in paths}.values():
            name = _id_in(path)
            earlier = match(name, found)
            if earlier is None:
                found[name] = path
            elif found[earlier].parent == path.parent:
                raise SharedTaskError(
                    f"{found[earlier]} and {path} both have the id {quote(name)}. Change one."
                )
        return found

    def load(self, spec: Path) -> Task:
        return Task.load(spec, data_folders=[self.data])

    def task(self, name: str | Path) -> Task:
        """By id, by the path of a spec, or by the folder of an export."""
        path = Path(name)
        if not path.exists() and (self.root / path).exists():
            path = self.root / path
        if path.suffix.lower() == ".toml":
            return self.load(path)
        specs = self.specs()
        if found := match(str(name), specs):
            return self.load(specs[found])
        if (path / "task.toml").is_file():
            return self.load(path / "task.toml")
        for spec in specs.values():
            if match(str(name), [spec.stem]):
                return self.load(spec)
        raise SharedTaskError(
            f"There is no task {quote(name)}. Give the path of a spec, or one of: {some(specs, 30)}."
        )

    def track(self, task: Task, dataset: str, variant: str | None) -> Track:
        return Track(task, dataset, variant, self.data, past=self.store.of, store=self.runs)

    def tracks(self, task: Task, dataset: str | None = None, variant: str | None = None) -> list[Track]:
        """The task's tracks, narrowed to the dataset and the variant that are given."""
        names = [task.dataset(dataset)] if dataset else list(task.sources)
        return [self.track(task, name, each) for name in names for each in task.variants(variant)]

    def present(self, scope: Scope, for_baselines: bool = False) -> list[Track]:
        """The dataset asked for, all that are present, or the first that is, in the variants asked for."""
        task = self.task(scope.task)
        variant = task.variants(scope.variant)[0]
        if scope.one_dataset:
            tracks = self.tracks(task, scope.one_dataset, scope.variant)
            if absence := tracks[0].absence:
                raise MissingDataError(absence)
            return tracks
        chosen, passed = [], []
        for name in task.sources:
            if absence := self.track(task, name, variant).absence:
                passed.append(absence)
            elif for_baselines and not task.baselines(name):
                passed.append(f"{name} has no baselines. `sharedtask add` scores run files on it.")
            else:
                chosen.append(name)
                if not scope.every_dataset:
                    break
        if not chosen:
            raise SharedTaskError("\n".join([f"No dataset of task {task.id} can be used.", *_merged(passed)]))
        for reason in _merged(passed):
            log.info("%s", reason)
        log.info("Using %s.", ", ".join(chosen))
        return [track for name in chosen for track in self.tracks(task, name, scope.variant)]


def _id_in(spec: Path) -> str:
    try:
        return str(TomlFile(spec).values.get("id", spec.stem))
    except SharedTaskError:
        # A broken spec says what is wrong when it is loaded, and does not stop the other tasks.
        return spec.stem


def _merged(reasons: list[str]) -> list[str]:
    """One line for all the datasets that are missing for the same reason."""
    names: dict[str, list[str]] = {}
    for reason in reasons:
        name, _, why = reason.partition(" ")
        names.setdefault(why, []).append(name)
    lines = []
    for why, group in names.items():
        if len(group) > 1:
            why = why.replace("is missing", "are missing", 1)
        lines.append(f"{', '.join(group)} {why}")
    return lines
