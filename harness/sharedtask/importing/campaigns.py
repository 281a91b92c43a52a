"""`import`: a bundle in, and a campaign out, whole or not at all."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sharedtask.actions.workers import open_workers
from sharedtask.campaign import CampaignFolders
from sharedtask.errors import SharedTaskError, some
from sharedtask.importing.bundle import DESCRIPTION, Bundle
from sharedtask.importing.competition import Competition, read_competition
from sharedtask.importing.site import SiteWriter
from sharedtask.importing.tasks import Spec, write_tasks
from sharedtask.importing.trials import Trials
from sharedtask.phases.edits import rules_of
from sharedtask.phases.schedule import Schedule
from sharedtask.phases.settings import CAMPAIGN_FILE

# Keys whose meaning is in others, or is what a campaign does anyway.
NEEDLESS = (
    "start_date",
    "competition_type",
    "auto_run_submissions",
    "hide_prediction_output",
    "hide_score_output",
    "is_public",
    "status",
)


@dataclass(frozen=True)
class Imported:
    tasks: list[str]
    has_baselines: bool
    notes: list[str]
    """What could not be carried over, and what the organiser should check."""


def _closing_notes(competition: Competition, specs: Sequence[Spec]) -> list[str]:
    image = competition.docker_image
    notes = [
        f"The Docker image {image} is not in the bundle, so programs run in this machine's Python. To use "
        f"it, run `docker pull {image}` and `docker save -o tasks/image.tar {image}`, and set "
        'image = "image.tar" in [protocol]. Or list the packages that they lack there, as requirements.'
    ]
    datasets = [d for spec in specs for d in spec.datasets if not d.task.ingestion_only_during_scoring]
    if uncut := [dataset.name for dataset in datasets if "units" not in dataset.protocol]:
        notes.append(
            f"The files of {some(uncut)} do not make their units plain, so there are no ranges. "
            "If the truth and an answer can be cut alike, set units in [protocol]."
        )
    if competition.leaderboards[0].submission_rule.lower().endswith("multiple"):
        notes.append("A leaderboard here shows one run for each team, and not several.")
    if several := [phase.name for phase in competition.phases if phase.tasks[1:]]:
        notes.append(
            f"Each task of {some(several)} has a leaderboard of its own. One upload of code can go to all "
            "that share a scorer, but results are sent to each."
        )
    extras = [each.model_extra or {} for each in (competition, *competition.phases)]
    if unused := {key for extra in extras for key, value in extra.items() if value and key not in NEEDLESS}:
        notes.append(f"These settings have no counterpart: {some(sorted(unused), 30)}.")
    return notes


def _write(bundle: Bundle, root: Path, scratch: Path) -> Imported:
    notes: list[str] = []
    competition = read_competition(bundle.root / DESCRIPTION, notes)
    specs = write_tasks(bundle, competition, root / "tasks", notes)
    # The trials leave nothing in the campaign's own store.
    campaign = CampaignFolders(
        root=root, runs=scratch / "runs", data=scratch / "data", spec_folders=(root / "tasks",)
    )
    with open_workers(1, None) as workers:
        trials = Trials(bundle, campaign, workers, notes)
        for spec in specs:
            trials.run(competition, spec)
            (root / "tasks" / f"{spec.id}.toml").write_text(spec.text(), encoding="utf-8")
    text = SiteWriter(bundle, competition, root, notes).text(specs)
    (root / CAMPAIGN_FILE).write_text(text, encoding="utf-8")
    (root / ".gitignore").write_text("/runs/\n/server/\n/site/\n", encoding="utf-8")
    try:
        notes += Schedule(campaign, rules_of(campaign)).warnings
    except SharedTaskError as error:
        notes.append(f"The site will not start until this is mended: {error}")
    notes += _closing_notes(competition, specs)
    return Imported(
        tasks=[spec.id for spec in specs],
        has_baselines=any("baselines" in dataset.keys for spec in specs for dataset in spec.datasets),
        notes=[note.replace(f"{root}/", "") for note in dict.fromkeys(notes)],
    )


def import_bundle(given: Path, folder: Path) -> Imported:
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        raise SharedTaskError(f"{folder} is not empty, and import overwrites nothing. Choose another folder.")
    if given.is_dir() and folder.resolve().is_relative_to(given.resolve()) and (given / DESCRIPTION).exists():
        raise SharedTaskError(f"{folder} is inside the bundle. Choose a folder beside it.")
    parent = folder.resolve().parent
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".import-", dir=parent) as name:
        scratch, draft = Path(name), Path(name, "campaign")
        draft.mkdir()
        imported = _write(Bundle(given, scratch), draft, scratch)
        folder.mkdir(exist_ok=True)
        for path in draft.iterdir():
            shutil.move(path, folder / path.name)
    return imported
