"""The command of a scorer or an ingestion program, and Codabench's folders in it."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from sharedtask.errors import SharedTaskError
from sharedtask.model.programs import METADATA, MOST_METADATA_BYTES, ProgramSettings
from sharedtask.model.spec import TomlFile
from sharedtask.reading.problems import UnreadableError
from sharedtask.reading.text import file_text, reading

# Where Codabench puts its folders.
APP = "/app"


def read_settings(files: Mapping[str, Path], whose: str) -> ProgramSettings:
    """From program.toml, or else from a Codabench or CodaLab metadata file."""
    if path := files.get("program.toml"):
        return ProgramSettings.read(TomlFile(path))
    if name := next((name for name in METADATA if name in files), None):
        with reading(files[name]):
            if files[name].stat().st_size > MOST_METADATA_BYTES:
                raise UnreadableError(f"the file is larger than the limit of {MOST_METADATA_BYTES:,} bytes.")
            return ProgramSettings(command=metadata_command(file_text(files[name])))
    raise SharedTaskError(
        f"The {whose}'s folder needs one of the files program.toml, metadata.yaml and metadata at its top, "
        f"with the command that starts the {whose}."
    )


def metadata_command(text: str) -> list[str]:
    import yaml

    try:
        metadata = yaml.safe_load(text)
        command = metadata.get("command") if isinstance(metadata, dict) else None
        words = shlex.split(command) if isinstance(command, str) else []
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        reason = getattr(error, "problem", None) or error
        raise UnreadableError(f"the command cannot be read: {reason}.", mark and mark.line + 1) from None
    if not (words and words[0]) or "\0" in "".join(words):
        raise UnreadableError("there is no line like `command: python $program/score.py $input $output`.")
    return words


def placed(
    command: Sequence[str], variables: Mapping[str, str], folders: Mapping[str, Path], at_app: bool
) -> list[str]:
    """`variables` gives paths in /app. Where the sandbox has no /app, each leads into the real `folders`."""
    variable = re.compile("|".join(map(re.escape, variables)))
    in_app = re.compile(rf"(?<![\w./]){APP}/({'|'.join(folders)})(?![\w.-])")
    words = [variable.sub(lambda found: f"{APP}/{variables[found[0]]}", word) for word in command]
    return words if at_app else [in_app.sub(lambda found: str(folders[found[1]]), word) for word in words]


def shown(folders: Mapping[str, Path]) -> dict[str, Path]:
    """Also beside the working folder, for programs that reach them through `..`."""
    return {f"{root}/{name}": path for root in (APP, "/sandbox") for name, path in folders.items()}
