"""One task on one dataset and variant: its data, its public input and its scorer."""

import json
import logging
import shutil
import threading
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol

from sharedtask.cache import cache_folder, cached_folder, remembered_digest
from sharedtask.errors import MissingDataError, SharedTaskError, some
from sharedtask.files import digest, link_or_copy, sha256
from sharedtask.model.counts import GROUPED_MEAN, by_group
from sharedtask.model.kind import Input, Manifest
from sharedtask.model.listing import Listing
from sharedtask.model.old_data import is_from_version_0_2
from sharedtask.model.records import Measure, Scoring, place_of
from sharedtask.model.registry import scorer_hash
from sharedtask.model.shared import Shared, Surroundings
from sharedtask.model.source import Finder
from sharedtask.model.task import Exported, Task

log = logging.getLogger(__name__)


def case_folder(variant: str | None, case: str) -> str:
    """A case's folder in an export."""
    return f"{variant}/{case}" if variant else case


class Past(Protocol):
    """What the store remembers of a track."""

    def scoring(self) -> Scoring | None: ...

    def listings(self, besides: Collection[str]) -> dict[str, bytes]: ...


class Track:
    def __init__(
        self,
        task: Task,
        dataset: str,
        variant: str | None,
        data_folder: Path,
        more_measures: Sequence[str] = (),
        past: Callable[["Track"], Past] | None = None,
        store: Path | None = None,
    ) -> None:
        self.task, self.dataset, self.variant = task, dataset, variant
        self.kind, self.source = task.kind_of(dataset), task.sources[dataset]
        self.finder = Finder(task.folder, data_folder)
        self.cases = list(self.kind.cases())
        self.measures = list(dict.fromkeys([*task.measures(dataset), *self.kind.companions, *more_measures]))
        self.practice = isinstance(self.source, Exported)
        self.stored_as = f"{dataset}-practice" if self.practice else dataset
        self.place = place_of(task.id, self.stored_as, variant)
        self._past = past
        self._store = store
        self._listings: dict[str, Listing | None] = {}
        self._loaded: list[Any] = []
        self._unloadable: SharedTaskError | None = None
        self._loading = threading.Lock()

    def __str__(self) -> str:
        variant = f", {self.kind.variant_label} {self.variant}" if self.variant else ""
        return f"task {self.task.id} on {self.stored_as}{variant}"

    @property
    def unit(self) -> tuple[str, str]:
        return ("group", "groups") if self.source.is_grouped else self.kind.unit

    def measure(self, name: str) -> Measure:
        """Where items are grouped, a measure keeps its value over the items, and is tested by group."""
        measure = self.kind.measure(name)
        if not self.source.is_grouped or measure.is_function:
            return measure
        return measure.model_copy(update={"formula": by_group(measure.formula or GROUPED_MEAN)})

    def with_measures(self, more: Sequence[str]) -> "Track":
        return Track(
            self.task, self.dataset, self.variant, self.finder.data_folder, more, self._past, self._store
        )

    @cached_property
    def input_as_released(self) -> bool:
        """Whether the store knew this dataset under version 0.2.0. Its teams then keep their input."""
        last = self._past(self).scoring() if self._past else None
        return last is not None and (is_from_version_0_2(last.format) or last.input_as_released)

    @cached_property
    def earlier_listings(self) -> dict[str, bytes]:
        """The packed items of each earlier public input, by its hash."""
        if not (self._past and self.kind.lists_items) or self.practice:
            return {}
        return self._past(self).listings(besides=self.input_hashes.values())

    def listing(self, case: str) -> Listing | None:
        if case not in self._listings:
            self._listings[case] = self.kind.listing(self.data, case)
        return self._listings[case]

    def shared(self, commits: Mapping[str, str] | None = None) -> Shared:
        """The task's models and folders. A practice run goes on without those that are not here."""
        found = Shared.find(self.task.id, self.task.spec.environment, self.finder, commits or {})
        if not self.practice:
            found.require_all()
        return found

    @cached_property
    def _surroundings(self) -> Surroundings:
        if self.practice or not self.kind.runs_a_scorer:
            return Surroundings()
        environment = self.task.spec.environment
        shared = Shared.find(self.task.id, environment, self.finder, {})
        if shared.absent:
            raise MissingDataError(f"{self.dataset} cannot be scored. {' '.join(shared.absent)}")
        private = [
            self.finder.data_folder,
            self.task.path,
            *self.files.values(),
            *filter(None, [self._store]),
        ]
        return Surroundings(shared, environment.indexes, self._store, private)

    @cached_property
    def files(self) -> dict[str, Path]:
        try:
            scorer_files = {} if self.practice else self.kind.scorer_files(self.finder)
            return self.source.files(self.finder) | scorer_files
        except MissingDataError as error:
            fetch = f"`sharedtask fetch {self.task.id} --dataset {self.dataset}` gets it."
            advice = f"{fetch if self.source.fetchable else ''} {self.source.obtain}".strip()
            raise MissingDataError(f"{self.dataset} is missing: {error}. {advice}".strip()) from None

    @property
    def absence(self) -> str | None:
        """Why the dataset is not here and how to get it, or None if it is here."""
        try:
            _ = self.files, self._surroundings
        except MissingDataError as error:
            return str(error)
        return None

    @property
    def data(self) -> Any:
        with self._loading:
            if self._unloadable:
                raise self._unloadable
            if not self._loaded:
                try:
                    self._loaded.append(self._load())
                except SharedTaskError as error:
                    # Kept, so that a thousand files do not each read the data to find the same fault.
                    self._unloadable = error
                    raise
            return self._loaded[0]

    def check_data(self) -> None:
        """Raises if the data is missing or does not load. The cache mostly spares loading it."""
        _ = self.scoring

    def _load(self) -> Any:
        with self._kind_at_work():
            if not self.practice:
                kind = self.kind.among(self._surroundings)
                load = kind.load_as_released if self.input_as_released else kind.load
                return load(self.source, self.files)
            folder = self.exported_case(self.cases[0]).parent
            return self.kind.practice(folder, self.public_manifest(self.cases[0]))

    @contextmanager
    def _kind_at_work(self) -> Iterator[None]:
        """Where a kind fails with no answer in its hands, the fault is the organiser's."""
        try:
            yield
        except (SharedTaskError, OSError):
            raise
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise SharedTaskError(
                f"The kind {self.task.spec.kind} fails on the data of {self}: "
                f"{type(error).__name__}: {error} ({place.filename}:{place.lineno})."
            ) from error

    @cached_property
    def file_hashes(self) -> dict[str, str]:
        for role, path in self.files.items():
            if not path.is_file():
                raise self.task.file.error(f"{path} is not a file.", "datasets", self.dataset, role)
        return {role: remembered_digest(path) for role, path in self.files.items()}

    @cached_property
    def protocol_hash(self) -> str:
        return digest(self.task.spec.kind, self.kind.hashed_keys(), self.source.settings(), self.variant)

    @cached_property
    def versions(self) -> dict[str, str]:
        return {name: version(name) for name in ("sharedtask", *sorted(self.kind.libraries))}

    @cached_property
    def hashes(self) -> dict[str, str]:
        code = scorer_hash(type(self.kind))
        hashes = {"data": digest(self.file_hashes), "protocol": self.protocol_hash, "scorer": code}
        shared = self._surroundings.shared
        if shared.models or shared.folders:
            hashes["shared files"] = digest(shared.commits, shared.folder_hashes)
        return hashes

    @cached_property
    def _key(self) -> str:
        # Our own version is left out, since the scorer's hash covers all of our code that matters.
        libraries = {name: self.versions[name] for name in self.kind.libraries}
        return digest(self.hashes, libraries, self.input_as_released)

    def _remembered(self, key: str, compute: Callable[[], object]) -> Any:
        """A fact about the data, kept in the cache so that most commands need not load the data."""

        def write(draft: Path) -> None:
            with self._kind_at_work():
                (draft / "facts.json").write_text(json.dumps(compute()))

        folder = cached_folder("facts", key, write)
        return json.loads((folder / "facts.json").read_text())

    def remembered(self, name: str, compute: Callable[[], object]) -> Any:
        return self._remembered(digest(self._key, name), compute)

    @cached_property
    def manifests(self) -> dict[str, Manifest]:
        def compute() -> object:
            found = {case: dict(self.kind.manifest(self.data, case, self.variant)) for case in self.cases}
            return [found, list(self.kind.remarks(self.data))]

        manifests, remarks = self._remembered(digest(self._key, "manifests and remarks"), compute)
        for remark in remarks:
            log.warning("%s", remark)
        return dict(manifests)

    @cached_property
    def input_files(self) -> dict[str, dict[str, str]]:
        """For each case, the hash of each file of its public input."""

        def hashes(case: str) -> dict[str, str]:
            found = _hash_input(self.kind.inputs(self.data, case))
            return found if self.practice else {self.kind.hashed_name(name): found[name] for name in found}

        def compute() -> object:
            return {case: hashes(case) for case in self.cases}

        return dict(self._remembered(digest(self._key, "inputs"), compute))

    @cached_property
    def input_hashes(self) -> dict[str, str]:
        return {case: digest(files) for case, files in self.input_files.items()}

    def exported_case(self, case: str) -> Path:
        """The case.json in an export."""
        if (path := self.files.get(f"{case_folder(self.variant, case)}/case.json")) is None:
            raise SharedTaskError(f"The export has no folder {case_folder(self.variant, case)}.")
        return path

    def public_manifest(self, case: str) -> Manifest:
        """What run files are checked against. It needs no data where the spec or an export gives it."""
        if self.practice:
            try:
                return dict(json.loads(self.exported_case(case).read_bytes())["parameters"])
            except (ValueError, KeyError, TypeError):
                raise SharedTaskError(
                    f"{self.exported_case(case)} is damaged. Get the export again."
                ) from None
        return self.kind.declared_manifest(self.source, self.variant) or self.manifests[case]

    def public_input(self, case: str, name: str) -> Input:
        """One file of what run files answer, where it lies. In an export that is not the practice split."""
        if not self.practice:
            return self.kind.inputs(self.data, case)[name]
        path = self.exported_case(case).with_name(Path(name).name)
        if not path.is_file():
            raise SharedTaskError(f"{path} is missing. Get the export again.")
        return path

    def input_folder(self, case: str) -> Path:
        """The case's public input, written once and shared by all sandboxes."""
        # A public file may be passed on without being in the input's hash.
        public = [self.file_hashes.get(role) for role in self.source.public_files]
        key = digest(self.input_hashes[case], self.manifests[case], self.hashes["scorer"], public)
        return cached_folder(
            "inputs", key, lambda draft: _write_input(self.kind.inputs(self.data, case), draft)
        )

    def case_json(self, case: str, repeat: int = 0, size: int | None = None) -> str:
        facts = {"task": self.task.id, "dataset": self.dataset, "case": case, "variant": self.variant}
        seed = int(digest(facts, repeat)[:7], 16)
        return json.dumps({**facts, "seed": seed, "size": size, "parameters": self.manifests[case]}) + "\n"

    @property
    def demonstration(self) -> bool:
        return self.source.demonstration

    @cached_property
    def indivisible(self) -> str | None:
        """Why the units cannot be divided into a public and a private share."""
        kind = self.kind
        if kind.test_to_train() is not None or kind.cases_share_truth:
            return "is scored by folds, which share their labels"
        if kind.declares_scores:
            return "has scores that the runs declare"
        measures = [kind.measure(name) for name in self.measures]
        if whole := [each.name for each in measures if not each.tested and not each.descriptive]:
            return f"has measures with no values by {kind.unit[0]} ({some(whole)})"
        return kind.why_indivisible(self.finder)

    @property
    def _public_units(self) -> list[str] | None:
        if not self.source.is_table or self.practice:
            return None
        found: list[str] | None = self.remembered("public units", lambda: self.kind.public_units(self.data))
        return found

    @cached_property
    def scoring(self) -> Scoring:
        kind, spec, baselines = self.kind, self.task.spec, self.task.baselines(self.dataset)
        key = digest(self._key, self.measures)[:24]

        def describe() -> object:
            return [list(kind.notes(self.data, self.measures)), dict(kind.context(self.data, self.measures))]

        notes, context = self._remembered(key, describe)
        practice = "Practice scores, on a split of the public input. They are not the official ones."
        return Scoring(
            key=key,
            task=spec.id,
            title=spec.title,
            dataset=self.stored_as,
            variant=self.variant,
            variant_label=kind.variant_label,
            measures=list(map(self.measure, self.measures)),
            input_hashes=self.input_hashes,
            unit=self.unit,
            units_reveal_truth=kind.units_reveal_truth,
            awaits_truth=self.source.awaits_truth,
            demonstration=self.demonstration,
            indivisible=self.indivisible,
            public_units=self._public_units,
            declared=kind.declares_scores,
            dataset_note=self.source.note,
            input_as_released=self.input_as_released,
            size_label=kind.size_label,
            default_test=kind.default_test,
            test_to_train=kind.test_to_train(),
            reference=self.source.reference or (Path(baselines[0]).name if baselines else None),
            reference_is_baseline=bool(baselines) and not self.source.reference,
            table=spec.table,
            notes=[note for note in (practice if self.practice else "", self.source.note, *notes) if note],
            plots=list(kind.plots),
            context=context,
            hashes=self.hashes,
            versions=self.versions,
        )


def _hash_input(inputs: Mapping[str, Input]) -> dict[str, str]:
    found = {}
    for name, content in inputs.items():
        if isinstance(content, Path):
            found[name] = remembered_digest(content)
        elif isinstance(content, str):
            found[name] = sha256(content.encode())
        elif not callable(content):
            found[name] = digest(content.dtype.str, content.shape, sha256(content.tobytes()))
    return found


def _write_input(inputs: Mapping[str, Input], folder: Path) -> None:
    for name, content in inputs.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            # Only our own files are linked: a user's could be edited in place later.
            (link_or_copy if content.is_relative_to(cache_folder()) else shutil.copyfile)(content, path)
        elif isinstance(content, str):
            path.write_bytes(content.encode())
        elif callable(content):
            content(path)
        else:
            import numpy as np

            np.save(path, content, allow_pickle=False)
