"""A backup is a gzipped tar. Its label comes first, and the rest has the paths of a campaign's folder."""

import tarfile
import zlib
from pathlib import Path

from pydantic import BaseModel

from sharedtask.server.setup import FOLDER

LABEL = "sharedtask-backup.json"
FORMAT = 1
SQLITE_FILE = f"{FOLDER}/database.sqlite3"
POSTGRESQL_DUMP = f"{FOLDER}/postgresql.dump"
UNREADABLE = (tarfile.TarError, zlib.error, EOFError, OSError, ValueError)


class Label(BaseModel):
    format: int = FORMAT
    made: str
    store: str
    """The store's path in the backup."""
    database: str | None
    """None for a campaign that has no site."""


def label_of(path: Path) -> Label | None:
    """None for any file that is not a backup."""
    try:
        with tarfile.open(path, "r|gz") as archive:
            first = archive.next()
            content = archive.extractfile(first) if first and first.name == LABEL else None
            return Label.model_validate_json(content.read(10_000)) if content else None
    except (*UNREADABLE, TypeError):
        return None
