"""A bundle's tasks as specs, one for each scoring program, and the files that those name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sharedtask.errors import SharedTaskError, quote
from sharedtask.files import file_digest
from sharedtask.importing.bundle import Bundle, Files, copy_files, fingerprint, without_wrapper
from sharedtask.importing.competition import Column, Competition, Phase, Task
from sharedtask.importing.writing import free_name, table
from sharedtask.model.programs import LARGEST_SOURCE

CODABENCH_SECONDS = 600
PAGE = "detailed_results.html"
NO_TRUTH = "The bundle gives this task no reference data.\n"


@dataclass(eq=False)
class Dataset:
    name: str
    task: Task
    phases: list[Phase]
    truth: Files
    keys: dict[str, Any]
    """Of its table in the spec."""
    protocol: dict[str, Any]
    public_input: str | None = None
    """The fingerprint of its input, where the bundle gives that to participants."""
    reported: set[str] = field(default_factory=set)
    """The columns that the scorer was seen to report."""

    @property
    def takes_code(self) -> bool:
        return "ingestion" in self.protocol or any(phase.takes_code for phase in self.phases)


@dataclass(eq=False)
class Spec:
    id: str
    title: str
    scorer: str
    source: str
    """The scorer's code, in which to look for what it expects."""
    columns: Sequence[Column]
    """The official one first."""
    detailed_results: bool
    datasets: list[Dataset] = field(default_factory=list)

    @property
    def seconds(self) -> set[float]:
        phases = [phase for dataset in self.datasets for phase in dataset.phases]
        return {phase.execution_time_limit or CODABENCH_SECONDS for phase in phases} or {CODABENCH_SECONDS}

    def _computed(self) -> dict[str, dict[str, list[str]]]:
        by_index = {column.index: column.key for column in self.columns}
        pending = {
            column.key: {
                column.computation: [by_index[at] for at in column.computation_indexes if at in by_index]
            }
            for column in self.columns
            if column.computation and by_index.keys() & set(column.computation_indexes)
        }
        ordered: dict[str, Any] = {}
        for _ in range(len(pending)):
            for key, how in list(pending.items()):
                if all(pending.keys().isdisjoint(parts) for parts in how.values()):
                    ordered[key] = pending.pop(key)
        return ordered

    def measures(self, dataset: Dataset) -> list[str]:
        """A leaderboard has the columns of all tasks, of which a scorer may report only its own."""
        shown = [column.key for column in self.columns if not column.hidden or column is self.columns[0]]
        seen = [key for key in shown if key in dataset.reported]
        return seen if seen and shown[0] not in seen else shown

    def _protocol(self, dataset: Dataset, on_trial: bool) -> dict[str, Any]:
        measures, computed = self.measures(dataset), self._computed()
        needed = {*measures, *(part for how in computed.values() for parts in how.values() for part in parts)}
        sure = set() if on_trial else {measures[0], *dataset.reported}
        pages = sorted(set(re.findall(r"[\w-]+\.html\b", self.source)))
        page = pages[0] if pages and PAGE not in pages else PAGE
        return {
            "scorer": self.scorer,
            **dataset.protocol,
            "lower_is_better": [c.key for c in self.columns if c.sorting == "asc" and c.key in measures],
            "computed": computed,
            "optional": [c.key for c in self.columns if c.key in needed - sure - computed.keys()],
            "detailed_results": page if self.detailed_results else "",
            "scorer_seconds": int(max(self.seconds)) if max(self.seconds) > CODABENCH_SECONDS else None,
        }

    def text(self, trial_seconds: int | None = None) -> str:
        """For a trial, programs get that little time, and every column is optional."""
        protocols = [self._protocol(dataset, trial_seconds is not None) for dataset in self.datasets]
        common = {
            key: value for key, value in protocols[0].items() if all(p.get(key) == value for p in protocols)
        }
        if trial_seconds:
            common["scorer_seconds"] = trial_seconds
        measures = self.measures(self.datasets[0])
        seconds = min(int(max(1, *self.seconds)), trial_seconds or 10**6)
        parts = [
            table("", {"id": self.id, "title": self.title, "kind": "scorer", "measures": measures}),
            table("[budget]", {"wall_seconds": seconds}),
            table("[protocol]", common),
        ]
        for dataset, protocol in zip(self.datasets, protocols, strict=True):
            own = {key: value for key, value in protocol.items() if key not in common}
            if self.measures(dataset) != measures:
                own["measures"] = self.measures(dataset)
            parts.append(table(f"[datasets.{dataset.name}]", dataset.keys | own))
        return "\n".join(parts)


def _columns(competition: Competition) -> list[Column]:
    board = competition.leaderboards[0]
    columns = {column.key: column for column in sorted(board.columns, key=lambda column: column.index)}
    return sorted(columns.values(), key=lambda column: column.index != board.primary_index)


class _Writer:
    def __init__(self, bundle: Bundle, competition: Competition, folder: Path, notes: list[str]) -> None:
        self.bundle, self.competition, self.folder, self.notes = bundle, competition, folder, notes
        self.specs: dict[str, Spec] = {}
        self._placed: dict[tuple[str, str], str] = {}

    def _place(self, files: Files, role: str, dataset: str | None = None) -> str:
        """The same files in the same role are written once."""
        key = (role, fingerprint(files))
        if key not in self._placed:
            name = f"{dataset}/{role}" if dataset else free_name(role, self._placed.values(), role)
            copy_files(files, self.folder / name)
            self._placed[key] = name
        return self._placed[key]

    def _spec(self, scorer: Files) -> Spec:
        folder = self._place(scorer, "scoring_program")
        if folder not in self.specs:
            small = (path for path in scorer.values() if path.stat().st_size < LARGEST_SOURCE)
            self.specs[folder] = Spec(
                id=free_name("main", [spec.id for spec in self.specs.values()], "main"),
                title=self.competition.title,
                scorer=folder,
                source="\n".join(path.read_text(encoding="utf-8", errors="replace") for path in small),
                columns=_columns(self.competition),
                detailed_results=self.competition.enable_detailed_results
                and self.competition.show_detailed_results_in_submission_panel,
            )
        return self.specs[folder]

    def _note_leaks(self, name: str, truth: Files, given: dict[str, Files]) -> None:
        sizes = {path.stat().st_size for path in truth.values()} - {0}
        hashes = {file_digest(path) for path in truth.values()}
        for what, files in given.items():
            same = {file_digest(path) for path in files.values() if path.stat().st_size in sizes}
            if hashes and hashes <= same:
                self.notes.append(f"The bundle's {what} holds the whole truth of {name}. Is that meant?")

    def add(self, task: Task) -> None:
        taken = [dataset.name for spec in self.specs.values() for dataset in spec.datasets]
        name = free_name(f"task-{task.index}", taken, "task")
        written = (task.scoring_program, task.ingestion_program, task.input_data, task.reference_data)
        lacking = [each for each in written if each and not self.bundle.find(each)]
        scorer, ingestion, given, truth = map(self.bundle.files, written)
        if lacking or not scorer:
            what = quote(lacking[0]) if lacking else "its scoring program"
            self.notes.append(
                f"The task {quote(task.name or name)} is left out, since {what} is not in the bundle. "
                "If Codabench has it under a key, download the competition's dump with files."
            )
            return
        phases = [phase for phase in self.competition.phases if task.index in phase.tasks]
        public = [self.bundle.files(phase.public_data) for phase in phases]
        self._note_leaks(name, truth, {"input data": given, "ingestion program": ingestion})
        # Also the other phases', since an early kit can hold the final truth.
        for phase in self.competition.phases:
            downloads = {"public data": phase.public_data, "starting kit": phase.starting_kit}
            self._note_leaks(name, truth, {what: self.bundle.files(at) for what, at in downloads.items()})
        keys = {"title": task.name, "truth": f"{name}/truth"}
        if truth:
            keys["truth"] = self._place(truth, "truth", name)
        else:
            (self.folder / name / "truth").mkdir(parents=True)
            (self.folder / name / "truth" / "README").write_text(NO_TRUTH)
        protocol: dict[str, Any] = {}
        if ingestion:
            protocol["ingestion"] = self._place(without_wrapper(ingestion), "ingestion_program")
            protocol["ingestion_only_during_scoring"] = task.ingestion_only_during_scoring
        dataset = Dataset(name, task, phases, truth, keys, protocol)
        if not (given or dataset.takes_code):
            given = next(filter(None, public), {})
        if given:
            keys["input"] = self._place(given, "input", name)
            last = self.competition.phases.index(phases[0]) if phases else -1
            published = [
                self.bundle.files(phase.public_data) for phase in self.competition.phases[: last + 1]
            ]
            own = fingerprint(given)
            if self.competition.make_input_data_available or own in map(fingerprint, published):
                dataset.public_input = own
        self._spec(without_wrapper(scorer)).datasets.append(dataset)


def write_tasks(bundle: Bundle, competition: Competition, folder: Path, notes: list[str]) -> list[Spec]:
    """Writes the programs and the data. The specs are written once their solutions have been tried."""
    writer = _Writer(bundle, competition, folder, notes)
    for task in competition.tasks:
        writer.add(task)
    specs = list(writer.specs.values())
    if not specs:
        raise SharedTaskError("\n".join(["None of the bundle's tasks can be imported.", *notes]))
    for spec in specs:
        if len(specs) > 1:
            spec.title = spec.datasets[0].task.name or spec.title
            others = "".join(other.source for other in specs if other is not spec)
            own = [c for c in spec.columns if c.key in spec.source or c.key not in others]
            spec.columns = own or spec.columns
        if len(spec.seconds) > 1:
            notes.append(
                f"A task has one time limit, so all phases of {spec.id} get {max(spec.seconds):g} seconds."
            )
    if len(competition.leaderboards) > 1:
        notes.append("Only the first leaderboard is carried over.")
    return specs
