"""The site's database as one file, and back."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote, urlsplit

from sharedtask.errors import SharedTaskError, printable

TABLES = "SELECT count(*) FROM pg_tables WHERE schemaname = current_schema()"


def copy_sqlite(database: Path, copy: Path) -> None:
    try:
        source = sqlite3.connect(f"{database.as_uri()}?mode=rw", uri=True, timeout=30)
        with closing(source), closing(sqlite3.connect(copy)) as target:
            source.backup(target)
    except sqlite3.Error as error:
        raise SharedTaskError(f"The database {database} cannot be copied: {error}.") from None


def _client(tool: str, *arguments: str | Path) -> str:
    """What one of PostgreSQL's programs prints, for the database that DATABASE_URL names."""
    if not shutil.which(tool):
        raise SharedTaskError(f"PostgreSQL's {tool} is not installed (`apt install postgresql-client`).")
    url = os.environ["DATABASE_URL"]
    if not url.startswith(("postgres://", "postgresql://")):
        raise SharedTaskError("DATABASE_URL must look like postgres://USER:PASSWORD@HOST/NAME.")
    variables = {"PGCONNECT_TIMEOUT": "10", **os.environ}
    if password := urlsplit(url).password:
        # Other accounts can read a command's arguments.
        url = url.replace(f":{password}@", "@", 1)
        variables["PGPASSWORD"] = unquote(password)
    command = [tool, "--no-password", f"--dbname={url}", *arguments]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SharedTaskError(f"{tool} failed: {printable(' '.join(done.stderr.split())[-500:])}")
    return done.stdout


def dump_postgresql(dump: Path) -> None:
    _client("pg_dump", "--format=custom", "--lock-wait-timeout=30s", "--file", dump)


def require_empty_postgresql() -> None:
    if int(_client("psql", "--no-psqlrc", "--tuples-only", "--command", TABLES)):
        raise SharedTaskError(
            "The database that DATABASE_URL names has tables already. Make an empty one, and name that."
        )


def load_postgresql(dump: Path) -> None:
    _client("pg_restore", "--single-transaction", "--no-owner", "--no-privileges", dump)
