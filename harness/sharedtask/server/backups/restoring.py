"""`restore`. It fills an empty folder and an empty database, or leaves both as they were."""

import gzip
import json
import os
import shutil
import tarfile
import zlib
from pathlib import Path, PurePosixPath

from sharedtask.errors import SharedTaskError, quote
from sharedtask.files import write_whole
from sharedtask.server.backups import databases
from sharedtask.server.backups.layout import FORMAT, LABEL, POSTGRESQL_DUMP, Label, label_of
from sharedtask.server.setup import FOLDER, POSTGRESQL, SQLITE, named_database


def _checked_label(file: Path) -> Label:
    if not file.is_file():
        raise SharedTaskError(f"There is no file {file}.")
    label = label_of(file)
    if label is None:
        raise SharedTaskError(f"{file} is not a backup that `sharedtask backup` made.")
    if label.format > FORMAT:
        raise SharedTaskError(f"{file} was made by a later sharedtask. Upgrade to restore it.")
    if label.database == SQLITE and named_database() != SQLITE:
        raise SharedTaskError("This backup's site uses SQLite. Unset DATABASE_URL, also for `serve`.")
    if label.database == POSTGRESQL:
        if named_database() != POSTGRESQL:
            raise SharedTaskError(
                "This backup's site uses PostgreSQL. Set DATABASE_URL to an empty database."
            )
        databases.require_empty_postgresql()
    return label


def _place(folder: Path, name: str) -> Path:
    path = PurePosixPath(name)
    target = folder / path
    if path.is_absolute() or ".." in path.parts or target.parent.resolve() != target.parent:
        raise tarfile.TarError(f"{quote(name)} lies outside the campaign")
    target.parent.mkdir(parents=True, exist_ok=True)
    return target


def _unpack(file: Path, folder: Path) -> None:
    with gzip.open(file) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
        for member in archive:
            target = _place(folder, member.name)
            if member.issym():
                target.symlink_to(member.linkname)
            elif member.isdir():
                target.mkdir(mode=member.mode & 0o777 | 0o700, exist_ok=True)
            elif member.isfile() and member.name != LABEL and (content := archive.extractfile(member)):
                with target.open("xb") as copy:
                    shutil.copyfileobj(content, copy)
                target.chmod(member.mode & 0o777)
                os.utime(target, (member.mtime, member.mtime))
        # The checksum comes last.
        stream.read()


def _point_at_store(folder: Path, label: Label) -> None:
    """Or the terminal's commands would go on using the store that was backed up."""
    path = _place(folder, f"{FOLDER}/setup.json") if label.database else None
    if path and path.exists():
        setup = json.loads(path.read_bytes()) | {"runs": str(folder / label.store)}
        write_whole(path, json.dumps(setup, indent=1) + "\n")


def _empty(folder: Path) -> None:
    for path in folder.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


def restore(file: Path, folder: Path) -> Label:
    folder = folder.resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SharedTaskError(f"{folder} is not empty, and nothing is overwritten. Name a new folder.")
    label = _checked_label(file)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        try:
            _unpack(file, folder)
        except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise SharedTaskError(f"{file} is damaged ({error}), so nothing was restored.") from None
        _point_at_store(folder, label)
        if label.database == POSTGRESQL:
            databases.load_postgresql(folder / POSTGRESQL_DUMP)
            (folder / POSTGRESQL_DUMP).unlink()
    except BaseException:
        _empty(folder)
        raise
    return label
