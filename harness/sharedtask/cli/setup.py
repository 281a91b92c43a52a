"""The commands that set a campaign up."""

import itertools
import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sharedtask.cli import opening as shared
from sharedtask.cli import options as o
from sharedtask.cli.opening import campaign_at
from sharedtask.cli.printing import print_lines
from sharedtask.errors import SharedTaskError


def list_tasks(campaign: shared.Folders) -> None:
    """Tasks, their datasets, and which are present."""
    from sharedtask.actions.list_tasks import list_tasks

    entries = list_tasks(campaign)
    width = max(len(entry.dataset) for entry in entries)
    for (task, title), datasets in itertools.groupby(entries, lambda entry: (entry.task, entry.title)):
        print_lines([f"{task}: {title}" if title else task])
        for entry in datasets:
            missing = "missing; `fetch` gets it" if entry.fetchable else "missing"
            print_lines([f"  {entry.dataset:{width}}  {'present' if entry.present else missing}"])


def fetch(campaign: shared.Folders, scope: shared.Tables) -> None:
    """Download a dataset, and check its hash."""
    from sharedtask.actions.fetch import fetch

    print_lines([f"{name} is present." for name in fetch(campaign, scope)])


def export(campaign: shared.Folders, scope: shared.OneDataset, folder: o.Folder) -> None:
    """Write the public input that participants get."""
    from sharedtask.actions.export import export

    export(campaign, scope, folder)
    print_lines([f"The public input is in {folder}."])


def init(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Default: this folder.")] = Path(),
    task: Annotated[
        str | None, Option("--task", metavar="TASK", help="Start the campaign from a copy of this task.")
    ] = None,
    kind: Annotated[
        str | None,
        Option("--kind", metavar="KIND", help="Start a campaign of this kind, such as classification."),
    ] = None,
    program: Annotated[
        str | None, Option(metavar="TASK", help="Make a participant's program for this task instead.")
    ] = None,
    like: Annotated[
        str | None, Option("--baseline", metavar="NAME", help="The baseline that the program starts from.")
    ] = None,
) -> None:
    """Make a campaign folder, or a starter program."""
    from sharedtask.actions.init import start_campaign, start_program

    if sum(map(bool, (program, task, kind))) > 1 or (like and not program):
        raise SharedTaskError(
            "Give --kind or --task for a campaign, or --program and optionally --baseline for a program."
        )
    if program:
        start_program(campaign_at(), folder, program, like)
        print_lines([f"Made a program in {folder}. Try it: sharedtask run {program} {folder}"])
    else:
        task_id = start_campaign(campaign_at(), folder, task, kind)
        print_lines([f"Made a campaign in {folder}. There, try: sharedtask baseline {task_id}"])


def import_bundle(
    bundle: Annotated[Path, Argument(metavar="BUNDLE", help="Its zip or its folder.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
) -> None:
    """Make a campaign from a Codabench or CodaLab bundle."""
    from sharedtask.importing.campaigns import import_bundle

    # This settles the machine's settings, which the trials in the sandbox need.
    campaign_at()
    imported = import_bundle(bundle, folder)
    proof = f"sharedtask baseline {imported.tasks[0]}, and then " if imported.has_baselines else ""
    print_lines([f"Made a campaign in {folder}. There, try: {proof}sharedtask serve", ""])
    print_lines(["Not carried over, or worth a look:", *(f"- {note}" for note in imported.notes)])


def schema() -> None:
    """Print the JSON Schema of a spec, for editors."""
    from sharedtask.actions.schema import spec_schema

    print(json.dumps(spec_schema(), indent=1))


def doctor(campaign: shared.Folders) -> None:
    """Say what this machine can isolate and reach."""
    from sharedtask.actions.doctor import diagnose

    print_lines(diagnose(campaign))
