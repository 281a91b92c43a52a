"""`init`: a new campaign, or a participant's first program."""

import json
import re
import shutil
from pathlib import Path

from sharedtask.actions.schema import spec_schema
from sharedtask.campaign import CampaignFolders
from sharedtask.errors import SharedTaskError, choose
from sharedtask.files import BUNDLED, PACKAGE
from sharedtask.model.programs import LEFT_OUT
from sharedtask.model.registry import installed, kind_file
from sharedtask.model.spec import TomlFile
from sharedtask.model.task import Task

TEMPLATES = PACKAGE / "actions" / "templates"
SCHEMA = "spec.schema.json"


def _claim(folder: Path, names: list[str]) -> None:
    if taken := [name for name in names if (folder / name).exists()]:
        raise SharedTaskError(
            f"{folder / taken[0]} exists, and init overwrites nothing. Choose another folder."
        )
    folder.mkdir(parents=True, exist_ok=True)


def _copy_program(source: Path, target: Path) -> None:
    for file in sorted(source.rglob("*")):
        inner = file.relative_to(source)
        if file.is_file() and not LEFT_OUT & set(inner.parts):
            (target / inner).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, target / inner)


def _example_of(kind: str) -> Task:
    """The kind's template, or else the bundled task of that kind."""
    kind = choose("kind", kind, sorted(installed()))
    for path in (*(TEMPLATES / kind).glob("*.toml"), *sorted((BUNDLED / "tasks").glob("*.toml"))):
        if TomlFile(path).values["kind"] == kind:
            return Task.load(path)
    raise SharedTaskError(
        f"The kind {kind} is another package's, so there is no example of it. Write its spec."
    )


def _beside_spec(task: Task) -> list[Path]:
    """The files and folders that a template needs."""
    if not task.folder.is_relative_to(TEMPLATES):
        return []
    return [path for path in sorted(task.folder.iterdir()) if path.suffix != ".toml"]


def start_campaign(campaign: CampaignFolders, folder: Path, like: str | None, kind: str | None = None) -> str:
    """Returns the task's id. In an existing campaign, only the task is added."""
    task = campaign.task(like) if like else _example_of(kind or "trec-run")
    baselines = {
        written: task.baseline_folder(written) for name in task.sources for written in task.baselines(name)
    }
    if any(Path(written).is_absolute() or ".." in Path(written).parts for written in baselines):
        raise SharedTaskError(f"Task {task.id} has baselines outside its own folders. Copy it by hand.")
    own_kind = kind_file(task.spec.kind, task.folder)
    if own_kind and own_kind.parent != task.folder:
        raise SharedTaskError(f"The kind of task {task.id} is not beside its spec. Copy it by hand.")
    beside = [own_kind] if own_kind else _beside_spec(task)
    taken = [f"tasks/{task.id}.toml", *(f"tasks/{path.name}" for path in beside)]
    _claim(folder, [*taken, *(f"baselines/{written}" for written in baselines)])
    (folder / "tasks").mkdir(exist_ok=True)
    for path in beside:
        (_copy_program if path.is_dir() else shutil.copy)(path, folder / "tasks" / path.name)
    spec = re.sub(r"\A#:schema .*\n", "", task.file.text)
    (folder / "tasks" / f"{task.id}.toml").write_text(f"#:schema ../{SCHEMA}\n{spec}", encoding="utf-8")
    for written, source in baselines.items():
        _copy_program(source, folder / "baselines" / written)
    (folder / SCHEMA).write_text(json.dumps(spec_schema(), indent=1) + "\n", encoding="utf-8")
    makefile = (TEMPLATES / "Makefile").read_text(encoding="utf-8").replace("my-track", task.id)
    for name, text in {"Makefile": makefile, ".gitignore": "/runs/\n/site/\n/public/\n/feedback/\n"}.items():
        if not (folder / name).exists():
            (folder / name).write_text(text, encoding="utf-8")
    return task.id


def start_program(campaign: CampaignFolders, folder: Path, task_name: str, baseline: str | None) -> None:
    """A copy of one of the task's baselines, by default the reference, or else a program to fill in."""
    task = campaign.task(task_name)
    named = {Path(written).name: written for name in task.sources for written in task.baselines(name)}
    chosen = choose("baseline", baseline, named) if baseline else next(iter(named), None)
    source = task.baseline_folder(named[chosen]) if chosen else TEMPLATES / "program"
    _claim(folder, [file.name for file in source.iterdir() if file.name not in LEFT_OUT])
    _copy_program(source, folder)
