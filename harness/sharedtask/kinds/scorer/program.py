"""The organiser's scoring program, and one run of it in the sandbox."""

import re
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sharedtask.errors import ScorerError, SetupError, SharedTaskError
from sharedtask.files import link_or_copy
from sharedtask.model.programs import ProgramSettings
from sharedtask.model.records import Outcome
from sharedtask.model.spec import TomlFile
from sharedtask.reading.problems import UnreadableError
from sharedtask.reading.text import file_text, reading
from sharedtask.sandbox import backends
from sharedtask.sandbox.entry import NO_SANDBOX, Sandbox, best_backend
from sharedtask.sandbox.job import WRITABLE, Limits
from sharedtask.sandbox.staging import work_folder

# Where Codabench puts the folders program, input and output.
APP = "/app"
# What Codabench and CodaLab replace in a command, each with its folder.
VARIABLES = {
    "$program": "program",
    "$input": "input",
    "$output": "output",
    "$hidden": "input/ref",
    "$predictions": "input/res",
    "$tmp": "scratch",
    "$shared": "scratch",
}
METADATA = ("metadata.yaml", "metadata")


def read_command(files: Mapping[str, Path]) -> list[str]:
    """From program.toml, or else from a Codabench or CodaLab metadata file."""
    if path := files.get("program.toml"):
        file = TomlFile(path)
        settings = ProgramSettings.read(file)
        if settings.requirements:
            raise file.error(
                "a scorer uses the packages that are installed beside sharedtask. "
                "Install these there, and remove this key.",
                "requirements",
            )
        if settings.image:
            raise file.error("a scorer cannot be an image. Give its files and a command.", "image")
        return settings.command
    if name := next((name for name in METADATA if name in files), None):
        with reading(files[name]):
            return _metadata_command(file_text(files[name]))
    raise SharedTaskError(
        "The scorer's folder needs one of the files program.toml, metadata.yaml and metadata at its top, "
        "with the command that starts the scorer."
    )


def _metadata_command(text: str) -> list[str]:
    import yaml

    try:
        metadata = yaml.safe_load(text)
        command = metadata.get("command") if isinstance(metadata, dict) else None
        words = shlex.split(command) if isinstance(command, str) else []
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        reason = getattr(error, "problem", None) or error
        raise UnreadableError(f"the command cannot be read: {reason}.", mark and mark.line + 1) from None
    if not words:
        raise UnreadableError("there is no line like `command: python $program/score.py $input $output`.")
    return words


def _placed(word: str, root: str) -> str:
    word = re.sub(rf"(?<![\w./]){APP}(?=/|$)", lambda _: root, word)
    for variable, folder in VARIABLES.items():
        word = word.replace(variable, f"{root}/{folder}")
    return word


@dataclass(frozen=True)
class Scorer:
    command: Sequence[str]
    files: Mapping[str, Path]
    """The program's files, by their paths in its folder."""
    truth: Mapping[str, Path]
    limits: Limits
    may_run_unconfined: bool

    @contextmanager
    def run(self, answer: Mapping[str, bytes]) -> Iterator[tuple[Path, str]]:
        """The output folder, and all that the program printed."""
        refusal = SetupError(
            f"{NO_SANDBOX}, and the scorer reads files from strangers. "
            "If you trust every answer, set scorer_sandbox = false in [protocol]."
        )
        backend = best_backend(None if self.may_run_unconfined else refusal)
        # Only bubblewrap can show the folders at another place.
        at_app = backend == "bubblewrap"
        with work_folder() as folder:
            self._stage(folder, answer, link=backend != backends.NONE)
            ending, outcome, message = Sandbox(backend, self.limits).run(
                [_placed(word, APP if at_app else str(folder)) for word in self.command],
                folder,
                # None are reserved, so that scoring never waits for a participant's program to end.
                cpus=backends.usable_cpus(),
                also_shown={f"{APP}/{name}": folder / name for name in ("input", *WRITABLE)},
            )
            streams = {"stdout": ending.stdout, "stderr": ending.stderr}
            log = "".join(
                f"The scorer's {name}:\n{content.decode(errors='replace').rstrip()}\n"
                for name, content in streams.items()
                if content
            )
            if outcome != Outcome.OK:
                if not at_app and f"{APP}/" in log:
                    message += (
                        f" Only the bubblewrap sandbox has the folder {APP}, and this one is {backend}."
                    )
                raise ScorerError(f"{log}{message}\n")
            yield folder / "output", log

    def _stage(self, folder: Path, answer: Mapping[str, bytes], link: bool) -> None:
        def new(path: Path) -> Path:
            path.parent.mkdir(parents=True, exist_ok=True)
            return path

        for name, path in self.files.items():
            shutil.copy(path, new(folder / "program" / name))
        for name, path in self.truth.items():
            # A sandbox cannot write to its input, so a link to the organiser's file is safe there.
            (link_or_copy if link else shutil.copyfile)(path.resolve(), new(folder / "input/ref" / name))
        for name, content in answer.items():
            new(folder / "input/res" / name).write_bytes(content)
