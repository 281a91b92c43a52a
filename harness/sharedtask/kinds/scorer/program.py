"""The organiser's scoring program, and one run of it in the sandbox."""

import shutil
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from sharedtask.cache import remembered_digest
from sharedtask.errors import AnswerRefusedError, ScorerError, SetupError, SharedTaskError
from sharedtask.files import link_or_copy
from sharedtask.kinds.scorer.commands import APP, placed, shown
from sharedtask.kinds.scorer.judge import Judge
from sharedtask.kinds.scorer.output import read_refusal
from sharedtask.model.programs import LARGEST_SOURCE, METADATA
from sharedtask.model.records import Outcome
from sharedtask.model.shared import Shared
from sharedtask.sandbox import backends
from sharedtask.sandbox.entry import NO_SANDBOX, Sandbox, best_backend
from sharedtask.sandbox.hints import hint
from sharedtask.sandbox.images.unpacking import unpacked
from sharedtask.sandbox.job import JobEnding, Limits
from sharedtask.sandbox.packages import installed_for_organiser
from sharedtask.sandbox.sharing import lend
from sharedtask.sandbox.staging import work_folder

# What Codabench and CodaLab replace in a scorer's command, each with its folder.
VARIABLES = {
    "$program": "program",
    "$input": "input",
    "$output": "output",
    "$hidden": "input/ref",
    "$predictions": "input/res",
    "$tmp": "scratch",
    "$shared": "shared",
}
Contents = Mapping[str, bytes | Path]


def sources(files: Mapping[str, Path]) -> bytes:
    """A program's small files as one text, in which to look for what it expects."""
    small = (
        path for name, path in files.items() if name not in METADATA and path.stat().st_size < LARGEST_SOURCE
    )
    return b"\n".join(path.read_bytes() for path in small)


def write_files(folder: Path, files: Contents, link: bool = False) -> None:
    """A sandbox cannot write to its input, so a `link` to the organiser's file is safe there."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            (folder / name).write_bytes(content)
        elif link:
            link_or_copy(content.resolve(), folder / name)
        else:
            shutil.copy(content, folder / name)


def log_of(ending: JobEnding, whose: str) -> str:
    streams = {"stdout": ending.stdout, "stderr": ending.stderr}
    return "".join(
        f"The {whose}'s {name}:\n{content.decode(errors='replace').rstrip()}\n"
        for name, content in streams.items()
        if content
    )


@dataclass(frozen=True)
class OwnProgram:
    """A scorer or an ingestion program."""

    command: Sequence[str]
    files: Mapping[str, Path]
    """By their paths in its folder."""
    requirements: Sequence[str]
    image: Path | None
    indexes: Sequence[str] = ()

    def sandbox(self, backend: str, limits: Limits) -> Sandbox:
        sandbox = Sandbox(backend, limits)
        try:
            if self.image:
                return replace(sandbox, runtime=unpacked(self.image, remembered_digest(self.image), backend))
            return replace(sandbox, packages=installed_for_organiser(self.requirements, self.indexes))
        except SharedTaskError as error:
            raise SetupError(f"The organiser's programs cannot start. {error}") from None


@dataclass(frozen=True)
class Scorer:
    program: OwnProgram
    limits: Limits
    may_run_unconfined: bool
    shared: Shared
    judge: Judge

    @cached_property
    def source(self) -> bytes:
        return sources(self.program.files)

    def backend(self) -> str:
        refusal = SetupError(
            f"{NO_SANDBOX}, and the scorer reads files from strangers. "
            "If you trust every answer, set scorer_sandbox = false in [protocol]."
        )
        return best_backend(None if self.may_run_unconfined else refusal)

    @contextmanager
    def run(
        self,
        truth: Contents,
        answer: Contents,
        beside: Mapping[str, Path] | None = None,
        stop: threading.Event | None = None,
    ) -> Iterator[tuple[Path, str]]:
        """The output folder, and all that the program printed. `beside` has further folders of /app."""
        backend = self.backend()
        # Only bubblewrap can show the folders at another place.
        at_app = backend == backends.BUBBLEWRAP
        sandbox = self.program.sandbox(backend, self.limits)
        with work_folder() as folder:
            write_files(folder / "program", self.program.files)
            write_files(folder / "input/ref", truth, link=backend != backends.NONE)
            write_files(folder / "input/res", answer)
            folders = {name: folder / name for name in ("program", "input", "output", "scratch")}
            folders |= {"shared": folder / "scratch", **(beside or {})}
            judge_failed = threading.Event()
            with self.judge.way_in(judge_failed) as to_judge:
                ending, outcome, message = sandbox.run(
                    placed(self.program.command, VARIABLES, folders, at_app),
                    folder,
                    # None are reserved, so that scoring never waits for a participant's program to end.
                    cpus=backends.usable_cpus(),
                    also_shown=shown(folders),
                    also_writable=[folders["shared"]],
                    provisions=lend(self.shared, folder, backend) | to_judge,
                    stop=stop or judge_failed,
                )
            log = log_of(ending, "scorer")
            if refusal := read_refusal(folder / "output"):
                raise AnswerRefusedError(refusal)
            if outcome != Outcome.OK:
                if not at_app and f"{APP}/" in log:
                    message += (
                        f" Only the bubblewrap sandbox has the folder {APP}, and this one is {backend}."
                    )
                if "ModuleNotFoundError" in log:
                    message += " It lacks a package: set `requirements` or `image` in [protocol]."
                message = f"{message} {hint(ending.stderr, backend, self.shared)}".rstrip()
                raise ScorerError(f"{log}{message}\n")
            yield folder / "output", log
