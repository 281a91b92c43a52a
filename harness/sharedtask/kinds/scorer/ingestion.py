"""Runs a team's code as Codabench does: by the organiser's ingestion program, or by its own command."""

import io
import os
import threading
import time
import zipfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from sharedtask.errors import AnswerRefusedError, ProgramError, ScorerError, SetupError, SharedTaskError
from sharedtask.kinds.scorer.answers import MOST_BYTES, MOST_FILES, TIMING, AnswerFiles, answer_files, timing
from sharedtask.kinds.scorer.commands import placed, read_settings, shown
from sharedtask.kinds.scorer.program import OwnProgram, Scorer, log_of, write_files
from sharedtask.model.kind import Reported
from sharedtask.model.launcher import Start
from sharedtask.model.programs import METADATA
from sharedtask.model.records import Outcome
from sharedtask.model.spec import Budget
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.sandbox import backends, cpus
from sharedtask.sandbox.job import JobEnding, limits_of
from sharedtask.sandbox.sharing import lend
from sharedtask.sandbox.staging import work_folder

VARIABLES = {
    "$program": "program",
    "$ingestion_program": "program",
    "$submission_program": "ingested_program",
    "$input": "input_data",
    "$output": "output",
    "$predictions": "output",
    "$hidden": "input/ref",
    "$shared": "shared",
    "$tmp": "scratch",
}
# In the ingestion program's folder, so that what the team's code writes beside itself is metered.
CODE = ".ingested_program"
# Two programs that wait for each other's files can catch one half written.
ATTEMPTS, SOON_SECONDS = 3, 20


def _zipped(files: Mapping[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, inside in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), inside, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def _plain_files(folder: Path) -> AnswerFiles:
    """No link is followed, since it would be followed outside the sandbox."""
    files: AnswerFiles = {}
    size = 0
    folder.chmod(0o700)
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            if path.is_file() and not path.is_symlink():
                size += path.stat().st_size
                if size > MOST_BYTES or len(files) + 1 == MOST_FILES:
                    raise UnreadableError(
                        f"the output is past the limit of {MOST_FILES:,} files or {MOST_BYTES:,} bytes."
                    )
                name = path.relative_to(folder).as_posix().encode(errors="replace").decode()
                files[name] = path.read_bytes()
    return files


def _start(program: OwnProgram, folder: Path, code: Path, at_app: bool) -> Start:
    folders = {name: folder / name for name in ("program", "input", "output", "scratch")}
    folders |= {"input_data": folder / "input", "shared": folder / "scratch", "ingested_program": code}
    command = placed(program.command, VARIABLES, folders, at_app)
    return Start(command, shown(folders), [code], program.requirements, program.image)


@dataclass(frozen=True)
class CodeLauncher:
    scorer: Scorer
    ingestion: OwnProgram | None
    image: Path | None
    """The spec's. One that lies in the scorer's folder is as secret as the scorer."""
    during_scoring: bool
    answer_name: str

    def start(self, folder: Path, at_app: bool) -> Start | None:
        if self.during_scoring:
            return None
        # Ingestion programs list their input, and expect only the organiser's files.
        (folder / "input/case.json").unlink()
        program = folder / "program"
        if self.ingestion is None:
            files = {name: program / name for name in METADATA if not (program / name).is_symlink()}
            try:
                own = read_settings({name: path for name, path in files.items() if path.is_file()}, "program")
            except SharedTaskError as error:
                raise ProgramError(str(error).replace(f"{program}/", "")) from None
            started = replace(self.scorer.program, command=own.command, image=self.image)
            return _start(started, folder, program, at_app)
        code = program.rename(folder / CODE)
        write_files(program, self.ingestion.files)
        return _start(self.ingestion, folder, code.rename(program / CODE), at_app)

    def answer(self, folder: Path, seconds: float) -> bytes:
        if self.during_scoring:
            return _zipped(_plain_files(folder / "program"))
        try:
            files = _plain_files(folder / "output")
        except OSError as error:
            raise UnreadableError(f"the output cannot be read: {error.strerror}.") from None
        if not files:
            raise UnreadableError("the program wrote nothing in its output folder.")
        return _zipped(files | {TIMING: timing(seconds)})

    def timed(self, answer: bytes, seconds: float) -> bytes:
        if b"elapsedTime" not in self.scorer.source:
            return answer
        files = answer_files(answer, self.answer_name, False, Problems())
        return _zipped(files | {TIMING: timing(seconds)})


@dataclass(frozen=True)
class Conversation:
    """The scorer and the ingestion program at once, each in its own sandbox, with one folder in common."""

    scorer: Scorer
    ingestion: OwnProgram
    budget: Budget
    truth: Mapping[str, Path]
    public: Mapping[str, Path]
    private: Sequence[Path]

    def score(self, code: AnswerFiles, read: Callable[[Path, str], Reported]) -> Reported:
        if (backend := self.scorer.backend()) != backends.BUBBLEWRAP:
            raise SetupError(
                f"ingestion_only_during_scoring needs the bubblewrap sandbox, and this one is {backend}."
            )
        for _ in range(ATTEMPTS - 1):
            started = time.monotonic()
            try:
                return self._once(code, read)
            except (ScorerError, AnswerRefusedError):
                if time.monotonic() - started > min(SOON_SECONDS, self.budget.wall_seconds):
                    raise
        return self._once(code, read)

    def _once(self, code: AnswerFiles, read: Callable[[Path, str], Reported]) -> Reported:
        sandbox = self.ingestion.sandbox(backends.BUBBLEWRAP, limits_of(self.budget))
        # A link in the shared folder could lead the scorer to take the truth for the answer.
        sandbox = replace(sandbox, hidden=self.private, may_link=False)
        scored, failed = threading.Event(), threading.Event()
        with work_folder() as folder, cpus.reserved(self.budget.cores, scored) as own_cpus:
            write_files(folder / "program", self.ingestion.files)
            write_files(folder / "program" / CODE, code)
            write_files(folder / "input", self.public, link=True)
            (folder / "scratch").mkdir()
            start = _start(self.ingestion, folder, folder / "program" / CODE, at_app=True)

            def ingest() -> tuple[JobEnding, Outcome, str]:
                ended = sandbox.run(
                    start.command,
                    folder,
                    cpus=own_cpus,
                    also_shown=start.shown,
                    also_writable=start.writable,
                    provisions=lend(self.scorer.shared, folder, backends.BUBBLEWRAP),
                    stop=scored,
                )
                if ended[1] != Outcome.OK and not scored.is_set():
                    failed.set()
                return ended

            beside = {"shared": folder / "scratch", "input_data": folder / "input"}
            with ThreadPoolExecutor(1) as thread:
                ingesting = thread.submit(ingest)
                try:
                    with self.scorer.run(self.truth, code, beside, stop=failed) as (output, log):
                        found: Reported | ScorerError = read(output, log)
                    # Code that is about to crash may just have told the scorer to give up.
                    failed.wait(0 if ingesting.done() else 1)
                except ScorerError as error:
                    found = error
                finally:
                    scored.set()
                ending, _, message = ingesting.result()
        log = log_of(ending, "ingestion program")
        if failed.is_set():
            raise AnswerRefusedError(f"the code failed while it was being scored. {message}", log)
        if isinstance(found, ScorerError):
            raise ScorerError(f"{log}{found}")
        return replace(found, log=log + found.log)
