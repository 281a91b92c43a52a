"""Write the public input, a starter kit, and a spec with which participants validate and practise."""

import logging
import shutil
from collections.abc import Sequence
from pathlib import Path

import tomli_w

from sharedtask.actions.starter_kit import kit_names, no_sample, own_sample, write_kit
from sharedtask.campaign import CampaignFolders, Scope
from sharedtask.errors import SharedTaskError
from sharedtask.files import BUNDLED, DRAFT, write_synced
from sharedtask.model.registry import kind_file
from sharedtask.model.shared import pinned_models
from sharedtask.model.track import Track, case_folder
from sharedtask.phases.edits import in_force
from sharedtask.phases.order import refuse_telling_input
from sharedtask.phases.rules import Dataset
from sharedtask.phases.schedule import PhaseTable, Schedule

log = logging.getLogger(__name__)


UNFINISHED = ".unfinished-export"
HEADING = (
    "# `sharedtask validate task.toml FILE` checks a run file; "
    "`sharedtask run task.toml PROGRAM` tries a program.\n"
)


def _public_environment(track: Track) -> dict[str, object]:
    """With the commits that programs get here, and without this machine's paths."""
    environment = track.task.spec.environment
    public = environment.model_dump() | {
        "models": pinned_models(environment, track.finder.data_folder),
        "folders": {name: f"shared/{name}" for name in environment.folders},
    }
    return {key: value for key, value in public.items() if value}


def _public_spec(track: Track) -> str:
    """The spec without its datasets' keys, among which are the paths of the truth and the splits' seeds."""
    task = track.task
    own_kind = kind_file(task.spec.kind, task.folder)
    baselines = task.baselines(track.dataset)
    top = {
        "id": task.id,
        "title": task.spec.title,
        "kind": f"{own_kind.name}:{task.spec.kind.rpartition(':')[2]}" if own_kind else task.spec.kind,
        "measures": task.measures(track.dataset),
        "baselines": [written for written in baselines if (BUNDLED / "baselines" / written).is_dir()],
    }
    protocol = task.protocol(track.dataset)
    tables = {
        "budget": task.file.values.get("budget", {}),
        "protocol": {key: value for key, value in protocol.items() if key not in task.kind.private_keys},
    }
    if environment := _public_environment(track):
        tables["environment"] = environment
    others = [name for name in task.sources if name != track.dataset]
    dataset: dict[str, object] = {"exported": ".", "other_datasets": others}
    if track.source.parts:
        dataset["answer_files"] = track.source.parts
    if type(track.kind) is not type(task.kind):
        dataset["table"] = track.source.is_table
    return HEADING + tomli_w.dumps({**top, **tables, "datasets": {track.dataset: dataset}})


def _clear(folder: Path) -> None:
    """Remove what a killed export left, and refuse a folder that holds anything else."""
    entries = list(folder.iterdir()) if folder.is_dir() else []
    ours = {UNFINISHED, ".export"}
    if (folder / UNFINISHED).is_file():
        ours.update((folder / UNFINISHED).read_text(encoding="utf-8", errors="replace").split("\n"))
    if folder.is_file() or any(
        entry.name not in ours and not entry.name.startswith(DRAFT) for entry in entries
    ):
        raise SharedTaskError(
            f"{folder} is not an empty folder. An export holds the public input and nothing else."
        )
    # The list goes last, so that being killed here does not block the next try either.
    for entry in sorted(entries, key=lambda entry: entry.name == UNFINISHED):
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        else:
            entry.unlink()


def _write(tracks: Sequence[Track], folder: Path, programs: bool) -> None:
    """In place, since the folder may be the one that the user stands in. The spec comes last."""
    task = tracks[0].task
    own_kind = kind_file(task.spec.kind, task.folder)
    cases = {
        Path(case_folder(track.variant, case)): (track, case) for track in tracks for case in track.cases
    }
    names = {"task.toml", *kit_names(tracks), *(path.parts[0] for path in cases)}
    if own_kind:
        names.add(own_kind.name)
    write_synced(folder / UNFINISHED, "\n".join(sorted(names)).encode())
    for path, (track, case) in cases.items():
        shutil.copytree(track.input_folder(case), folder / path, copy_function=shutil.copyfile)
        (folder / path / "case.json").write_text(track.case_json(case), encoding="utf-8")
    if own_kind:
        shutil.copyfile(own_kind, folder / own_kind.name)
        log.warning(
            "The export includes %s, which participants need to validate. It must hold no secret.",
            own_kind.name,
        )
    if not write_kit(tracks, folder, programs=programs):
        log.warning("%s", no_sample(tracks[0]))
    (folder / "task.toml").write_text(_public_spec(tracks[0]), encoding="utf-8")
    (folder / UNFINISHED).unlink()


def _require_no_later_truth(campaign: CampaignFolders, track: Track) -> None:
    rules = in_force(campaign)
    phases = rules.covering(Dataset.of_track(track))
    if rules.file.phases and phases:
        # The site may give the input out in its last phase, and asks the earlier ones itself.
        PhaseTable(phases[-1], track, Schedule(campaign, rules)).require_no_later_truth()


def export(
    campaign: CampaignFolders,
    scope: Scope,
    folder: Path,
    *,
    given_before: bool = False,
    programs: bool = True,
) -> None:
    tracks = campaign.present(scope)
    first = tracks[0]
    if len({track.dataset for track in tracks}) > 1 or first.practice:
        raise SharedTaskError("Export one of the organiser's datasets at a time.")
    # Data that does not load is found before anything is written.
    first.check_data()
    _require_no_later_truth(campaign, first)
    refuse_telling_input(first, campaign.store.of(first), given_before)
    if warning := first.kind.input_warning(first.data):
        log.warning("%s", warning)
    own_sample(first)
    _clear(folder)
    if first.kind.cases_share_truth:
        for track in tracks:
            campaign.store.of(track).mark_exported()
        log.warning(
            "One case's training labels are another's hidden labels, "
            "so this export reveals them. Tables mark "
            "run files, and programs run from now on, as having had access to them."
        )
    _write(tracks, folder, programs)
