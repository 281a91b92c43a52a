"""The zip of a table's public input. A worker packs it, since the web process loads no data."""

import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from django.utils import timezone
from pydantic import BaseModel

from sharedtask.campaign import Scope
from sharedtask.errors import SharedTaskError
from sharedtask.files import digest, whole_file, write_whole
from sharedtask.phases.order import refuse_telling_input
from sharedtask.phases.schedule import PhaseTable
from sharedtask.render.guide import Guide
from sharedtask.server.live import stamps, track_stamp
from sharedtask.server.locks import one_writer
from sharedtask.server.models import InputRequest
from sharedtask.server.refusals import RefusalError
from sharedtask.server.traffic import stepping_aside

PATIENCE_SECONDS = 15
NOT_NOW = "The input cannot be given out now. Tell the organiser, who can see why."


def _takes_programs(table: PhaseTable) -> bool:
    """The phases of one dataset share a zip."""
    same = (other for other in table.schedule.tables.values() if other.track.place == table.track.place)
    return any("program" in other.phase.accepts for other in same)


def _path(table: PhaseTable) -> Path:
    """Its name changes with all that goes into it, so that an old zip is never served."""
    track = table.track
    sample = track.finder.find(track.source.sample) if track.source.sample else None
    kit = stamps(filter(None, [track.task.page, sample]))
    state = digest([track_stamp(track), kit, _takes_programs(table), version("sharedtask")])
    return Path(settings.SETUP.folder, "inputs", f"{digest(track.place)[:16]}-{state[:16]}.zip")


def starter_path(table: PhaseTable) -> Path:
    """The zip of a starter kit without the input."""
    return _path(table).with_suffix(".kit")


class Contents(BaseModel):
    """What a table's download has, which its task's page tells without loading the data."""

    files: dict[str, int] = {}
    run_format: str = ""
    sample: str | None = None
    lack: str | None = None
    """What the organiser should mend in the starter kit."""


def contents_of(tables: Iterable[PhaseTable]) -> dict[PhaseTable, Contents]:
    """Of those that a worker has looked at."""
    found = {}
    for table in tables:
        with suppress(FileNotFoundError):
            found[table] = Contents.model_validate_json(_path(table).with_suffix(".json").read_bytes())
    return found


def _contents(table: PhaseTable) -> Contents:
    from sharedtask.actions import starter_kit

    track, files = table.track, Counter[str]()
    for case in track.cases:
        folder = track.input_folder(case)
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            files[path.relative_to(folder).parts[0]] += path.stat().st_size
    found = Contents(files=files, run_format=Guide.of(track, track.manifests[track.cases[0]]).run_format)
    try:
        found.sample = starter_kit.sample_name(starter_kit.samples([track]))
        has_own_kit = any(phase.downloads for phase in table.schedule.phases.values())
        found.lack = None if found.sample or has_own_kit else starter_kit.no_sample(track)
    except SharedTaskError as error:
        found.lack = str(error)
    return found


def _zip(folder: Path, path: Path) -> None:
    with whole_file(path) as draft:
        Path(shutil.make_archive(str(folder), "zip", folder.parent, folder.name)).rename(draft)


def describe(table: PhaseTable) -> None:
    """Nothing of the input is packed until a team asks, since that counts as giving it out."""
    from sharedtask.actions.starter_kit import write_kit

    contents, kit = _path(table).with_suffix(".json"), starter_path(table)
    if table.gives_input(table.phase.opens or timezone.now()) or (
        table.phase.after and not table.hides_input
    ):
        if not contents.is_file():
            write_whole(contents, _contents(table).model_dump_json())
    elif "program" in table.phase.accepts and not kit.is_file():
        with tempfile.TemporaryDirectory(dir=kit.parent) as scratch:
            folder = Path(scratch, f"{table.track.task.id}-starter-kit")
            write_kit([table.track], folder, programs=True, with_input=False)
            _zip(folder, kit)


def packed(table: PhaseTable) -> Path | None:
    """The zip, or None if it takes longer than a browser should wait."""
    path, deadline = _path(table), time.monotonic() + PATIENCE_SECONDS
    try:
        table.require_no_later_truth()
    except SharedTaskError:
        raise RefusalError(503, NOT_NOW) from None
    if not path.is_file():
        with one_writer():
            # The cause may have been mended.
            InputRequest.objects.filter(table=table.key).exclude(failure="").delete()
            InputRequest.objects.get_or_create(table=table.key)
    while not path.is_file():
        if InputRequest.objects.filter(table=table.key).exclude(failure="").exists():
            raise RefusalError(503, NOT_NOW)
        if time.monotonic() > deadline:
            return None
        with stepping_aside():
            time.sleep(0.1)
    if table.track.kind.cases_share_truth and not table.store.exported:
        table.store.mark_exported()
    return path


def _earlier_zips(table: PhaseTable) -> list[Path]:
    path = _path(table)
    return list(path.parent.glob(f"{path.name.partition('-')[0]}-*.zip"))


def require_fit_input(table: PhaseTable) -> None:
    table.require_no_later_truth()
    refuse_telling_input(table.track, table.store, given_before=bool(_earlier_zips(table)))


def remove_drafts() -> None:
    """Only the one worker that packs calls this."""
    for path in Path(settings.SETUP.folder, "inputs").iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif path.suffix != ".zip":
            path.unlink()


def pack(table: PhaseTable) -> None:
    from sharedtask.actions.export import export

    path, track = _path(table), table.track
    if path.is_file():
        return
    earlier = _earlier_zips(table)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        folder = Path(scratch, f"{track.task.id}-{track.dataset}")
        export(
            settings.SETUP.campaign,
            Scope(track.task.id, track.dataset, track.variant),
            folder,
            given_before=bool(earlier),
            programs=_takes_programs(table),
        )
        _zip(folder, path)
    for old in earlier:
        old.unlink()
