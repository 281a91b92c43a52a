"""The zip of a table's public input. A worker packs it, since the web process loads no data."""

import shutil
import tempfile
import time
from pathlib import Path

from django.conf import settings

from sharedtask.campaign import Scope
from sharedtask.files import digest, whole_file
from sharedtask.phases.order import refuse_telling_input
from sharedtask.phases.schedule import PhaseTable
from sharedtask.server.live import track_stamp
from sharedtask.server.locks import one_writer
from sharedtask.server.models import InputRequest
from sharedtask.server.refusals import RefusalError
from sharedtask.server.traffic import stepping_aside

PATIENCE_SECONDS = 15


def _path(table: PhaseTable) -> Path:
    """Its name changes with the spec and the data, so that an old zip is never served."""
    name = f"{digest(table.track.place)[:16]}-{digest(track_stamp(table.track))[:16]}.zip"
    return Path(settings.SETUP.folder, "inputs", name)


def packed(table: PhaseTable) -> Path | None:
    """The zip, or None if it takes longer than a browser should wait."""
    path, deadline = _path(table), time.monotonic() + PATIENCE_SECONDS
    if not path.is_file():
        with one_writer():
            # The cause may have been mended.
            InputRequest.objects.filter(table=table.key).exclude(failure="").delete()
            InputRequest.objects.get_or_create(table=table.key)
    while not path.is_file():
        if InputRequest.objects.filter(table=table.key).exclude(failure="").exists():
            raise RefusalError(503, "The input cannot be given out now. Tell the organiser, who can see why.")
        if time.monotonic() > deadline:
            return None
        with stepping_aside():
            time.sleep(0.1)
    if table.track.kind.cases_share_truth and not table.store.exported:
        table.store.mark_exported()
    return path


def _earlier_zips(table: PhaseTable) -> list[Path]:
    path = _path(table)
    return list(path.parent.glob(f"{path.name.partition('-')[0]}-*"))


def require_fit_input(table: PhaseTable) -> None:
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
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch, whole_file(path) as draft:
        folder = Path(scratch, f"{track.task.id}-{track.dataset}")
        export(
            settings.SETUP.campaign,
            Scope(track.task.id, track.dataset, track.variant),
            folder,
            given_before=bool(earlier),
        )
        Path(shutil.make_archive(str(folder), "zip", scratch, folder.name)).rename(draft)
    for old in earlier:
        old.unlink()
