"""Run a participant's own code on one case, attached to the terminal, and score it. Nothing is stored."""

import logging
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.errors import SharedTaskError, choose
from sharedtask.evaluation.scoring import score_answers
from sharedtask.execution.answers import AnswerFinder, Found, stamps, written_since
from sharedtask.execution.attached import case_variables, run_attached
from sharedtask.execution.cases import packages_for
from sharedtask.execution.services import services
from sharedtask.model.kind import Manifest
from sharedtask.model.programs import ProgramSettings
from sharedtask.model.records import Scores
from sharedtask.model.spec import TomlFile
from sharedtask.model.track import Track
from sharedtask.sandbox.backends import NONE
from sharedtask.sandbox.provisions import link_lent
from sharedtask.sandbox.sharing import lend
from sharedtask.sandbox.staging import stage_input, stage_site, work_folder
from sharedtask.stats.measured import value_of

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tried:
    track: Track
    case: str
    exit_status: int
    answer: Found
    scores: Scores | None = None

    @property
    def ok(self) -> bool:
        return not (self.exit_status or self.answer.errors or (self.scores and self.scores.failed))

    @property
    def values(self) -> dict[str, float | None]:
        """Each measure's value on this case."""
        if self.scores is None or self.scores.failed:
            return {}
        return {name: value_of(self.track.measure(name), self.scores) for name in self.track.measures}


@dataclass(frozen=True)
class _Input:
    folder: Path
    case_json: str
    manifest: Manifest
    scored: bool


def _input(track: Track, case: str, real: bool) -> _Input:
    if track.practice and not real:
        try:
            track.check_data()
        except SharedTaskError as error:
            log.info("%s So the program gets the real input, and its answer is only checked.", error)
            real = True
    if track.practice and real:
        exported = track.exported_case(case)
        facts = exported.read_text(encoding="utf-8")
        return _Input(exported.parent, facts, track.public_manifest(case), scored=False)
    if track.practice:
        log.info("The input is a practice split of the export.", extra={"remedy": "real-input"})
    scored = not track.source.awaits_truth
    return _Input(track.input_folder(case), track.case_json(case), track.manifests[case], scored=scored)


def _program(path: Path, command: Sequence[str]) -> tuple[Path, ProgramSettings]:
    """The folder to work in, and what to run there."""
    path = path.absolute()
    if path.suffix == ".py" and path.is_file() and not command:
        return path.parent, ProgramSettings(command=[sys.executable, str(path)])
    settings = (
        ProgramSettings.read(TomlFile(path / "program.toml")) if (path / "program.toml").is_file() else None
    )
    if command and path.is_dir():
        requirements = settings.requirements if settings else []
        return path, ProgramSettings(command=list(command), requirements=requirements)
    if settings is None:
        raise SharedTaskError(
            f"{path} is not a program. Give a folder with program.toml, a Python file, or a command after --."
        )
    if settings.image:
        raise SharedTaskError(f"{path} is an image, which runs only in the sandbox. Use `sharedtask run`.")
    if settings.command[0] in ("python", "python3"):
        settings = settings.model_copy(update={"command": [sys.executable, *settings.command[1:]]})
    return path, settings


def _shared_variables(track: Track, staged: Path) -> dict[str, str]:
    shared = track.shared()
    for sentence in shared.absent:
        log.warning("%s The program runs without it.", sentence)
    provisions = lend(shared, staged, NONE)
    link_lent(staged, provisions)
    return {
        **provisions.variables,
        **{variable: str(staged / name) for variable, name in provisions.places.items()},
    }


def try_case(
    campaign: CampaignFolders,
    scope: Scope,
    path: Path,
    *,
    command: Sequence[str],
    environment: Mapping[str, str],
    case: str | None,
    settings: Mapping[str, str | None],
    real_input: bool,
    output: Path | None,
    install: bool,
) -> list[Tried]:
    """A result for each answer, since a notebook often writes one for each setting of a service.

    `path` is a program's folder, a Python file, or the folder in which to run `command`. With `real_input`,
    the program gets an export's whole input, and its answer is checked but not scored.
    """
    track = campaign.present(scope)[0]
    case = choose("case", case, track.cases) if case else track.cases[0]
    folder, program = _program(path, command)
    given = _input(track, case, real_input)
    packages = packages_for(track, program, may_install=True) if install else None
    log.info("Trying %s, case %s, outside the sandbox and with no budget.", track, case)
    with work_folder() as staged:
        stage_input(staged, given.folder, given.case_json)
        stage_site(staged, last_resort=True)
        output = (output or staged / "output").absolute()
        output.mkdir(parents=True, exist_ok=True)
        in_folder, in_output = stamps(folder), stamps(output)
        python_path = [str(packages or ""), environment.get("PYTHONPATH", "")]
        variables = case_variables(staged, output, python_path)
        variables |= _shared_variables(track, staged)
        with ExitStack() as stack:
            for name, service in services().items():
                variables |= stack.enter_context(
                    service.trial(track, settings.get(name), environment, staged)
                )
            status = run_attached(program.command, folder, {**environment, **variables})
        finder = AnswerFinder(track, case, given.manifest)
        answer = finder.find(output, written_since(in_folder, folder), in_output)
    if answer.alternatives:
        log.info("The code wrote several answers. In the sandbox, a program must write only one.")
    return [
        Tried(track, case, status, each, _scores(track, case, each) if given.scored else None)
        for each in answer.alternatives or [answer]
    ]


def _scores(track: Track, case: str, answer: Found) -> Scores | None:
    if answer.errors or answer.content is None:
        return None
    scored = score_answers(track, {case: answer.content})
    if scored.scores.failed:
        log.warning("The scorer failed:\n%s", scored.log)
    return scored.scores
