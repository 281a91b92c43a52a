"""Tries a bundle's solutions in the sandbox, to make them baselines and to learn what an answer is like."""

import io
import re
import shutil
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sharedtask.campaign import CampaignFolders
from sharedtask.errors import SharedTaskError, printable
from sharedtask.evaluation.scoring import Scored, score_answers
from sharedtask.execution.executor import Executor
from sharedtask.execution.plans import Plan, RunOptions
from sharedtask.execution.workers import WorkerPool
from sharedtask.importing.bundle import Bundle, Files, copy_files, without_wrapper
from sharedtask.importing.competition import Competition
from sharedtask.importing.tasks import Dataset, Spec
from sharedtask.importing.writing import free_name
from sharedtask.model.programs import METADATA, has_command, is_source
from sharedtask.model.records import BASELINE_TEAM, FUNCTION_UNITS, PENDING, Outcome
from sharedtask.model.task import Task
from sharedtask.model.track import Track
from sharedtask.reading.archives import bare_name
from sharedtask.store.runs import answer_path, log_path

TRIAL_SECONDS = 60
MOST_SAMPLES = 3
MANY_FILES = 10
CASE = "all"
COPYING_PROGRAM = """\
# The bundle's solution is an answer, which this hands in.
command = ["sh", "-c", 'cat answer.zip > "$SHAREDTASK_OUTPUT/answer.txt"']
"""
_FILE_NAME = re.compile(r"""["'/]([\w-]+\.(?:csv|tsv|txt|jsonl?|conll))["']""")
# Failures that say nothing against the solution.
_SURROUNDINGS = re.compile(
    r"ModuleNotFoundError|ImportError|module \S+ has no attribute|The limit on (wall|CPU) time|cannot start "
)
# Scorers of the AutoML family catch their own errors, and then report this score.
MISSING_SCORE = -0.999999


def zipped(files: Files, target: Path | io.BytesIO) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, path in files.items():
            archive.write(path, name)


def _as_answer(files: Files) -> bytes:
    content = io.BytesIO()
    zipped(files, content)
    return content.getvalue()


def _content(files: Files) -> Files:
    return {name: path for name, path in files.items() if not re.match(r"(?i)metadata$|readme|\.", name)}


def _likely_units(truth: Files) -> str:
    suffixes = {path.suffix.lower() for path in truth.values()}
    if len(truth) >= MANY_FILES:
        return "files"
    if suffixes <= {".json"}:
        return "keys"
    if suffixes <= {".csv", ".tsv"}:
        return "rows"
    with max(truth.values(), key=lambda path: path.stat().st_size).open("rb") as largest:
        start = largest.read(100_000).strip()
    return "blocks" if len(re.findall(rb"\n\r?\n", start)) > start.count(b"\n") / 200 else "lines"


def _last_words(text: str) -> str:
    """A traceback's last line says more than the exit status after it."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    errors = [line for line in lines if re.match(r"[\w.]*(Error|Exception)\b", line)]
    return printable((errors or lines or [""])[-1][:200]).rstrip(".")


@dataclass(frozen=True)
class Tried:
    answer: bytes | None = None
    failure: str = ""


class Trials:
    def __init__(
        self, bundle: Bundle, campaign: CampaignFolders, workers: WorkerPool, notes: list[str]
    ) -> None:
        self._bundle, self._campaign, self._workers, self._notes = bundle, campaign, workers, notes
        self._baselines: dict[Path, str] = {}

    def _track(self, spec: Spec, dataset: Dataset) -> Track:
        task = Task.load(self._campaign.root / "tasks" / f"{spec.id}.toml", spec.text(TRIAL_SECONDS))
        return Track(task, dataset.name, None, self._campaign.data)

    def _baseline(self, source: Path, title: str, dataset: Dataset) -> Path:
        """Code stays as it is, and an answer gets a program that hands it in."""
        if source not in self._baselines:
            self._baselines[source] = free_name(
                title or bare_name(source.name), self._baselines.values(), "solution"
            )
        folder = self._campaign.root / "baselines" / self._baselines[source]
        if not folder.exists():
            folder.mkdir(parents=True)
            files = without_wrapper(self._bundle.files_in(source))
            starts_itself = any(has_command(files[name].read_bytes()) for name in METADATA if name in files)
            if starts_itself or ("ingestion" in dataset.protocol and any(map(is_source, files))):
                copy_files(files, folder)
            else:
                zipped(files, folder / "answer.zip")
                (folder / "program.toml").write_text(COPYING_PROGRAM, encoding="utf-8")
        return folder

    def _try(self, spec: Spec, dataset: Dataset, folder: Path) -> Tried:
        track = self._track(spec, dataset)
        executor = Executor(self._campaign.store, self._workers, track, RunOptions())
        plan = Plan(
            program=executor.load(folder), origin="baseline", team=BASELINE_TEAM, submission=folder.name
        )
        run, files = executor.attempt(plan)
        if run.outcome != Outcome.OK:
            printed = files.get(log_path(CASE, "stderr"), b"").decode(errors="replace")
            return Tried(failure=f"{printed}\n{run.cases[CASE].message}")
        answer = files[answer_path(CASE)]
        scored = score_answers(track, {CASE: answer})
        if MISSING_SCORE in scored.scores.reported.values():
            after = scored.log.rpartition("ERROR")[2].splitlines()[1:2]
            return Tried(failure=f"the score {MISSING_SCORE} stands for an error: {''.join(after)}")
        if not self._note_reported(dataset, scored):
            if scored.scores.failed or scored.scores.refusal:
                return Tried(failure=f"{scored.log}\n{scored.scores.refusal or ''}")
            return Tried(failure="The scorer reports none of the leaderboard's columns.")
        return Tried(answer)

    def _note_reported(self, dataset: Dataset, scored: Scored) -> bool:
        reported = {name for name, value in scored.scores.reported.items() if value is not None}
        dataset.reported |= reported
        return bool(reported)

    def _solutions(self, competition: Competition, spec: Spec, dataset: Dataset) -> Iterator[bytes]:
        for solution in competition.solutions:
            if dataset.task.index not in solution.tasks:
                continue
            if (source := self._bundle.find(solution.path)) is None:
                self._notes.append(f"The solution {solution.path or solution.index} is not in the bundle.")
                continue
            folder = self._baseline(source, solution.name, dataset)
            try:
                tried = self._try(spec, dataset, folder)
            except SharedTaskError as error:
                self._notes.append(
                    f"The solution {folder.name} could not be tried on {dataset.name}. {error}"
                )
                if error.remedy == "no-sandbox":
                    _add_baseline(dataset, folder)
                continue
            if tried.answer:
                _add_baseline(dataset, folder)
                yield tried.answer
            elif _SURROUNDINGS.search(tried.failure):
                _add_baseline(dataset, folder)
                self._notes.append(
                    f"The baseline {folder.name} failed a short trial on {dataset.name}: "
                    f"{_last_words(tried.failure)}."
                )
            else:
                self._notes.append(
                    f"The solution {folder.name} does not fit {dataset.name}, so it is no baseline there: "
                    f"{_last_words(tried.failure)}."
                )

    def _sample(self, spec: Spec, dataset: Dataset, kits: list[Path]) -> bytes | None:
        """Where no solution is listed, the first sample submission that fits stands in."""
        failure = ""
        for source in list(self._bundle.samples(kits))[:MOST_SAMPLES]:
            is_new = source not in self._baselines
            folder = self._baseline(source, "", dataset)
            tried = self._try(spec, dataset, folder)
            if tried.answer:
                _add_baseline(dataset, folder)
                return tried.answer
            failure = failure or f"{folder.name} fails on {dataset.name}: {_last_words(tried.failure)}"
            if _SURROUNDINGS.search(tried.failure):
                # It can prove the import once the bundle's image or packages are there.
                _add_baseline(dataset, folder)
                break
            if is_new:
                shutil.rmtree(folder)
                del self._baselines[source]
        if failure:
            self._notes.append(f"The sample {failure}.")
        return None

    def _truth_as_answer(self, spec: Spec, dataset: Dataset) -> bytes | None:
        """A scorer that takes the truth for an answer shows that the two have one format."""
        truth = _content(dataset.truth)
        if len(truth) != 1 or "ingestion" in dataset.protocol:
            return None
        ((own_name, path),) = truth.items()
        names = [
            name for name in dict.fromkeys(_FILE_NAME.findall(spec.source)) if not name.startswith("scores")
        ]
        track = self._track(spec, dataset)
        for name in [*(name for name in names if name != own_name), own_name][:MOST_SAMPLES]:
            answer = _as_answer({name: path})
            scored = score_answers(track, {CASE: answer})
            official = scored.scores.reported.get(track.measures[0])
            # Some scorers give 0 or less for a file that they cannot find.
            is_perfect = official == 0 if spec.columns[0].sorting == "asc" else (official or 0) > 0
            if is_perfect and self._note_reported(dataset, scored):
                return answer
        return None

    def _learn(self, spec: Spec, dataset: Dataset, answer: bytes) -> None:
        """`units` stays only if the scorer passes the checks on one half of them."""
        names = [name for name in zipfile.ZipFile(io.BytesIO(answer)).namelist() if name not in METADATA]
        if len(names) == 1 and "/" not in names[0] and names[0] in spec.source:
            dataset.protocol["answer_name"] = names[0]
        if not (truth := _content(dataset.truth)):
            return
        dataset.protocol["units"] = _likely_units(truth)
        try:
            track = self._track(spec, dataset)
            whole = score_answers(track, {CASE: answer}, quick=True).scores
            units = whole.counts[FUNCTION_UNITS].units if whole.functions else []
            half = (
                score_answers(track, {CASE: answer}, only=units[::2], quick=True).scores if units else whole
            )
            found = half.functions.get(track.measures[0])
            first = whole.functions.get(track.measures[0])
        except SharedTaskError:
            found = first = None
        # Some scorers give a negative score in place of an error.
        if not (
            found and first and found.fault == PENDING and ((found.value or 0) >= 0 or (first.value or 0) < 0)
        ):
            del dataset.protocol["units"]

    def run(self, competition: Competition, spec: Spec) -> None:
        answered = [dataset for dataset in spec.datasets if self._run_on(competition, spec, dataset)]
        if not answered:
            self._notes.append(
                f"No answer was scored in {spec.id}, so nothing shows that its scorer works here. "
                "Try one before teams do."
            )
        # One scorer with truths of the same names wants the same kind of answer.
        for dataset in (dataset for dataset in spec.datasets if dataset not in answered):
            for other in (other for other in answered if other.truth.keys() == dataset.truth.keys()):
                if not dataset.task.ingestion_only_during_scoring:
                    learnt = [key for key in ("answer_name", "units") if key in other.protocol]
                    dataset.protocol |= {key: other.protocol[key] for key in learnt}
                    dataset.reported |= other.reported

    def _run_on(self, competition: Competition, spec: Spec, dataset: Dataset) -> bool:
        """Whether any answer was scored."""
        answer = next(iter(list(self._solutions(competition, spec, dataset))), None)
        kits = list(filter(None, (self._bundle.find(phase.starting_kit) for phase in competition.phases)))
        try:
            self._track(spec, dataset).check_data()
            if not competition.solutions:
                answer = self._sample(spec, dataset, kits)
            if not dataset.task.ingestion_only_during_scoring:
                answer = answer or self._truth_as_answer(spec, dataset)
                if answer:
                    self._learn(spec, dataset, answer)
        except SharedTaskError as error:
            self._notes.append(f"Nothing could be tried on {dataset.name}. {error}")
        return answer is not None


def _add_baseline(dataset: Dataset, folder: Path) -> None:
    if folder.name not in dataset.keys.setdefault("baselines", []):
        dataset.keys["baselines"].append(folder.name)
