"""`backup`. Receipts wait while the database is copied and the files are listed, so that the two agree."""

import io
import os
import tarfile
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from sharedtask.cache import cache_folder
from sharedtask.campaign import CampaignFolders
from sharedtask.errors import SharedTaskError
from sharedtask.files import DRAFT, whole_file
from sharedtask.server.backups import databases
from sharedtask.server.backups.layout import LABEL, POSTGRESQL_DUMP, SQLITE_FILE, Label, label_of
from sharedtask.server.setup import FOLDER, POSTGRESQL, SQLITE, Setup, named_database
from sharedtask.store.files import now

Listed = Iterator[tuple[str, str]]
# Of the site's folder. It makes the first four again, and the database is copied in its own way.
LEFT_OUT = ("incoming", "inputs", "locks", "fair-play", "database.sqlite3")


@dataclass(frozen=True)
class Made:
    label: Label
    outside: list[Path]
    """The tasks' files that lie outside the campaign's folder, and so are not in the backup."""


def _walk(folder: str | Path, name: str, skip: Callable[[os.DirEntry[str]], bool]) -> Listed:
    """Each path in the backup, with its path here."""
    try:
        with os.scandir(folder) as found:
            # A run's program and input are stored before it, in folders with a dot, so those are listed last.
            entries = sorted(found, key=lambda entry: (entry.name.startswith("."), entry.name))
    except FileNotFoundError:
        return
    for entry in entries:
        if not (entry.name.startswith(DRAFT) or skip(entry)):
            inside = f"{name}/{entry.name}".removeprefix("/")
            yield inside, entry.path
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(entry.path, inside, skip)


def _own_files(campaign: CampaignFolders) -> Listed:
    """What the organiser wrote, without Python environments and earlier backups."""
    elsewhere = {campaign.runs, (campaign.root / FOLDER).resolve(), cache_folder().resolve()}

    def skip(entry: os.DirEntry[str]) -> bool:
        path = Path(entry.path)
        if entry.is_dir():
            return path.resolve() in elsewhere or (path / "pyvenv.cfg").exists()
        return entry.is_file() and label_of(path) is not None

    return _walk(campaign.root, "", skip)


def _site_files(folder: Path) -> Listed:
    for path in sorted(folder.iterdir()):
        if not path.name.startswith((*LEFT_OUT, DRAFT)):
            name = f"{FOLDER}/{path.name}"
            # Any of them may be a link to a larger disk.
            yield name, os.path.realpath(path)
            if path.is_dir():
                yield from _walk(
                    path, name, lambda entry: entry.is_dir() and entry.name.startswith("unpacked-")
                )


def _database_of(campaign: CampaignFolders) -> str | None:
    if not (campaign.root / FOLDER / "uploads").is_dir():
        return None
    setup, named = Setup.last_used(), named_database()
    served = Path(setup.runs or campaign.runs)
    is_used = campaign.store.phases_folder.is_dir() or campaign.store.tracks()
    if served != campaign.runs and served.is_dir() and not is_used:
        raise SharedTaskError(f"The site's store is {served}, and not {campaign.runs}.", remedy="runs")
    has_file = (campaign.root / SQLITE_FILE).exists()
    if named == SQLITE and (setup.database == POSTGRESQL or not has_file):
        raise SharedTaskError(
            "This campaign's site has its database elsewhere. Set DATABASE_URL as for `serve`."
        )
    if named == POSTGRESQL and setup.database == SQLITE:
        raise SharedTaskError("This campaign's site uses SQLite. Unset DATABASE_URL, as for `serve`.")
    return named


def _store_name(campaign: CampaignFolders) -> str:
    if campaign.runs.is_relative_to(campaign.root):
        return campaign.runs.relative_to(campaign.root).as_posix()
    usual = campaign.root / "runs"
    return "runs-of-the-site" if usual.exists() and usual.resolve() != campaign.runs else "runs"


def _outside(campaign: CampaignFolders) -> list[Path]:
    found: set[Path] = set()
    for spec in campaign.root.glob("tasks/[!.]*.toml"):
        # A spec that is broken must not stand in the way of a backup.
        with suppress(SharedTaskError):
            for track in campaign.tracks(campaign.task(spec)):
                found.update(() if track.absence else (path.resolve() for path in track.files.values()))
    return sorted(
        path for path in found if not any(map(path.is_relative_to, (campaign.root, cache_folder())))
    )


def _add(archive: tarfile.TarFile, name: str, path: str) -> None:
    # What has gone since it was listed was not needed, such as the mark of a withdrawal that was undone.
    with suppress(FileNotFoundError):
        if os.path.islink(path) or os.path.isdir(path):
            archive.add(path, name, recursive=False)
        elif os.path.isfile(path):
            with open(path, "rb") as content:
                # Each name of a file gets its own copy.
                archive.inodes.clear()  # type: ignore[attr-defined]
                archive.addfile(archive.gettarinfo(arcname=name, fileobj=content), content)


def _write(file: Path, label: Label, files: Mapping[str, str]) -> None:
    with whole_file(file) as draft:
        draft.touch(mode=0o600)
        with draft.open("wb") as stream:
            with tarfile.open(fileobj=stream, mode="w:gz", compresslevel=1) as archive:
                text, first = label.model_dump_json().encode(), tarfile.TarInfo(LABEL)
                first.size = len(text)
                archive.addfile(first, io.BytesIO(text))
                for name, path in files.items():
                    _add(archive, name, path)
            stream.flush()
            os.fsync(stream.fileno())


def back_up(campaign: CampaignFolders, file: Path) -> Made:
    if file.exists() and (file.is_dir() or file.stat().st_size) and label_of(file) is None:
        raise SharedTaskError(f"{file} exists, and is not a backup. Name another file.")
    if not any(path.exists() for path in (campaign.runs, campaign.root / "tasks", campaign.root / FOLDER)):
        raise SharedTaskError(f"{campaign.root} holds no campaign. Run this in the campaign's folder.")
    label = Label(made=now(), store=_store_name(campaign), database=_database_of(campaign))
    files, site = dict(_own_files(campaign)), campaign.root / FOLDER
    with ExitStack() as until_written:
        with ExitStack() as pause:
            if label.database:
                from sharedtask.server.locks import BACKUP, holding

                (site / "locks").mkdir(exist_ok=True)
                until_written.enter_context(holding(BACKUP, site=site))
                copy = Path(until_written.enter_context(tempfile.TemporaryDirectory()), "database")
                pause.enter_context(holding("database", site=site))
                files[FOLDER] = os.path.realpath(site)
                if label.database == SQLITE:
                    databases.copy_sqlite(campaign.root / SQLITE_FILE, copy)
                else:
                    databases.dump_postgresql(copy)
                files[SQLITE_FILE if label.database == SQLITE else POSTGRESQL_DUMP] = str(copy)
                files.update(_site_files(site))
            files[label.store] = str(campaign.runs)
            files.update(_walk(campaign.runs, label.store, lambda entry: False))
        _write(file, label, files)
    return Made(label, _outside(campaign))
