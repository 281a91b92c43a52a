"""One program on one case, in a fresh sandbox."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from sharedtask.cache import remembered_digest
from sharedtask.errors import SetupError, SharedTaskError, printable
from sharedtask.execution.answers import ANSWER, AnswerFinder, Found, Stamps, stamps, written_since
from sharedtask.execution.provenance import CaseGpus, CasePackages
from sharedtask.execution.services import services
from sharedtask.files import sha256
from sharedtask.model.launcher import Start
from sharedtask.model.programs import Program, ProgramSettings, Wheel
from sharedtask.model.records import CaseRecord, Outcome, ResourceUsage
from sharedtask.model.track import Track
from sharedtask.participant._wire import Message
from sharedtask.reading.problems import Problem, UnreadableError
from sharedtask.sandbox import cpus, gpus
from sharedtask.sandbox.backends import BUBBLEWRAP
from sharedtask.sandbox.entry import NO_SANDBOX, Sandbox, best_backend, machine_secrets
from sharedtask.sandbox.hints import hint
from sharedtask.sandbox.images.unpacking import unpacked
from sharedtask.sandbox.job import JobEnding, limits_of
from sharedtask.sandbox.packages import installed, installed_again, installed_for_organiser, merged, wheels_in
from sharedtask.sandbox.provisions import Provisions
from sharedtask.sandbox.runtimes import Host, ImageError, Runtime
from sharedtask.sandbox.sharing import lend
from sharedtask.sandbox.staging import staged
from sharedtask.store.runs import answer_path, log_path


@dataclass(frozen=True)
class CaseJob:
    program: Program
    case: str
    repeat: int
    size: int | None
    backend: str | None
    """None for the best that the machine has."""
    trusted: bool
    """May run without a sandbox where the machine has none."""
    may_install: bool
    store: Path
    wheels: Sequence[Wheel] = ()
    commits: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    """In place of those that the services would give today."""


@dataclass(frozen=True)
class CaseResult:
    record: CaseRecord
    files: dict[str, bytes]


def private_paths(track: Track, store: Path) -> list[Path]:
    """What no program may see."""
    return [store, track.finder.data_folder, track.task.path, *track.files.values(), *machine_secrets()]


def _backend(job: CaseJob) -> str:
    refusal = SharedTaskError(
        f"{NO_SANDBOX}, so {job.program.folder.name} could read the hidden truth and all of your files.",
        remedy="no-sandbox",
    )
    # No flag would let an image run here, so that gets a refusal of its own.
    return job.backend or best_backend(None if job.trusted or job.program.image else refusal)


def packages_for(
    track: Track, program: ProgramSettings, may_install: bool, wheels: Sequence[Wheel] = ()
) -> Path | None:
    """The folder with the packages that the spec and the program ask for. An image brings its own."""
    if program.image:
        return None
    environment = track.task.spec.environment
    requirements = merged(environment.requirements, program.requirements)
    if wheels:
        return installed_again(wheels, requirements, may_install, environment.indexes)
    return installed(requirements, may_install, environment.indexes)


def _runtime(program: Program, backend: str) -> Runtime:
    name = program.settings.image
    if name is None:
        return Host()
    image = unpacked(program.folder / name, program.files[name], backend)
    if not image.command(program.settings.command):
        raise ImageError("The image has no ENTRYPOINT or CMD. Add one, or give a command in program.toml.")
    return image


def _for_launch(sandbox: Sandbox, start: Start, track: Track) -> Sandbox:
    """With the image or the packages of the organiser's program that starts the team's code."""
    if start.image:
        try:
            image = unpacked(start.image, remembered_digest(start.image), sandbox.backend)
        except ImageError as error:
            raise SetupError(f"The organiser's programs cannot start. {error}") from None
        return replace(sandbox, runtime=image, packages=None)
    if start.requirements:
        environment = track.task.spec.environment
        requirements = merged(environment.requirements, start.requirements)
        return replace(sandbox, packages=installed_for_organiser(requirements, environment.indexes))
    return sandbox


def _answer(track: Track, job: CaseJob, folder: Path, shipped: Stamps, seconds: float) -> Found:
    finder = AnswerFinder(track, job.case, track.manifests[job.case])
    if job.program.is_bare:
        try:
            return finder.checked(ANSWER, track.kind.launcher(track.data).answer(folder, seconds))
        except UnreadableError as error:
            return Found(problems=[Problem("error", None, str(error))])
    (folder / "output").chmod(0o700)
    found = finder.find(folder / "output", written_since(shipped, folder / "program"))
    if found.content and not found.errors and track.kind.takes_code and not track.practice:
        return replace(found, content=track.kind.launcher(track.data).timed(found.content, seconds))
    return found


def run_case(
    track: Track,
    job: CaseJob,
    call_service: Callable[[str, dict[str, Any], bytes], Message],
    tell_cpus: Callable[[Sequence[int]], None],
    stop: threading.Event,
) -> CaseResult:
    backend = _backend(job)
    budget = track.task.spec.budget
    shared = track.shared(job.commits)
    sandbox = Sandbox(
        backend,
        limits_of(budget),
        hidden=private_paths(track, job.store),
        runtime=_runtime(job.program, backend),
        packages=packages_for(track, job.program.settings, job.may_install, job.wheels),
    )
    case_json = track.case_json(job.case, job.repeat, job.size)
    with staged(job.program, track.input_folder(job.case), case_json) as folder:
        shipped = stamps(folder / "program")
        start: Start | None = Start(job.program.settings.command)
        if job.program.is_bare:
            start = track.kind.launcher(track.data).start(folder, at_app=backend == BUBBLEWRAP)
        ending, outcome, message = JobEnding(0), Outcome.OK, ""
        own_gpus: Sequence[str] = ()
        if start:
            sandbox = _for_launch(sandbox, start, track)
            with ExitStack() as stack:
                # GPUs come first, so that a case holds no CPU while it waits for them.
                own_gpus, provisions = stack.enter_context(gpus.reserved(budget.gpus, backend, stop))
                own_cpus = stack.enter_context(cpus.reserved(budget.cores, stop))
                tell_cpus(own_cpus)
                provisions |= lend(shared, folder, backend)
                for name, service in services().items():
                    provisions |= stack.enter_context(
                        service.way_in(track, folder, partial(call_service, name), stop)
                    )
                provisions |= Provisions(variables=job.variables)
                ending, outcome, message = sandbox.run(
                    start.command,
                    folder,
                    cpus=own_cpus,
                    also_shown=start.shown,
                    also_writable=start.writable,
                    provisions=provisions,
                    stop=stop,
                )
        answer = (
            _answer(track, job, folder, shipped, ending.wall_seconds) if outcome == Outcome.OK else Found()
        )
    if outcome == Outcome.CRASHED:
        message = f"{message} {hint(ending.stderr, backend, shared)}".strip()
    if answer.errors:
        outcome, message = Outcome.INVALID, answer.errors[0].located(answer.name)
    content = answer.content
    files = {log_path(job.case, "stdout"): ending.stdout, log_path(job.case, "stderr"): ending.stderr}
    record = CaseRecord(
        outcome=outcome,
        message=message,
        input_hash=track.input_hashes[job.case],
        answer_hash=None if content is None else sha256(content),
        file=None if answer.name == ANSWER else printable(answer.name),
        problems=list(answer.problems),
        usage=ResourceUsage(
            wall_seconds=ending.wall_seconds,
            cpu_seconds=ending.cpu_seconds,
            peak_memory_bytes=ending.peak_memory,
        ),
        isolation=backend,
    )
    if own_gpus:
        record = record.with_extra(CaseGpus(gpus=list(own_gpus)))
    if sandbox.packages:
        record = record.with_extra(CasePackages(packages=wheels_in(sandbox.packages)))
    return CaseResult(record, files if content is None else {**files, answer_path(job.case): content})
