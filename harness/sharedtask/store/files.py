"""Records as JSON files."""

import errno
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from sharedtask.errors import SharedTaskError, match
from sharedtask.files import digest, sha256, write_whole
from sharedtask.model.records import FORMAT, Record
from sharedtask.model.units import Shelf

Stored = TypeVar("Stored", bound=Record)
READ_ONLY = (errno.EROFS, errno.EACCES, errno.EPERM)
_HASH_LINE = re.compile(rb'\{"sha256": "([0-9a-f]{64})",\n')


class DamagedError(SharedTaskError):
    """A stored file is not as it was written. The message gives the cause, and no path."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def load(model: type[Stored], path: Path, shelf: Shelf | None = None) -> Stored:
    try:
        values = json.loads(path.read_bytes())
        checksum = values.pop("checksum", None)
        if checksum is not None and checksum != digest(values):
            raise DamagedError(f"{path.name} has changed since it was stored")
        # Every format seals alike, so a number that passes the seal is no accident.
        if values.get("format", FORMAT) > FORMAT:
            raise SharedTaskError(f"{path} was written by a later sharedtask. Upgrade to read it.")
        return model.model_validate(values, context=shelf)
    except ValidationError:
        raise DamagedError(f"{path.name} does not hold what it should") from None
    except (ValueError, AttributeError, TypeError, RecursionError):
        raise DamagedError(f"{path.name} is cut short or is not JSON") from None
    except OSError as error:
        raise DamagedError(f"{path.name} cannot be read ({error.strerror})") from None


def load_cached(model: type[Stored], path: Path, shelf: Shelf | None = None) -> Stored | None:
    """A record that can be made again, so that a damaged one is as good as none."""
    try:
        return load(model, path, shelf)
    except DamagedError:
        return None


def dump(record: Record, shelf: Shelf | None = None) -> str:
    return record.model_dump_json(indent=1, context=shelf) + "\n"


def dump_sealed(record: Record, indent: int | None = 1) -> str:
    """With a checksum, for a record that cannot be made again."""
    values = json.loads(record.model_dump_json())
    return json.dumps({**values, "checksum": digest(values)}, indent=indent) + "\n"


def dump_hashed(record: Record, shelf: Shelf | None = None) -> str:
    """With the hash of the other lines in the first. That is quicker to check than a seal."""
    rest = dump(record, shelf).removeprefix("{\n")
    return f'{{"sha256": "{sha256(rest.encode())}",\n{rest}'


def fails_its_hash(path: Path) -> bool:
    """Whether a file from `dump_hashed` has changed. Format 1 wrote no hash, so its files pass."""
    try:
        content = path.read_bytes()
    except OSError:
        return True
    first = _HASH_LINE.match(content)
    return first is not None and sha256(content[first.end() :]) != first[1].decode()


@contextmanager
def unless_read_only() -> Iterator[None]:
    """Around a write that only saves work, so that a store on a read-only disk still gives its tables."""
    try:
        yield
    except OSError as error:
        if error.errno not in READ_ONLY:
            raise


def make_private(store: Path) -> None:
    """Scores by unit give the truth away, so neither git nor another account may read a store."""
    store.mkdir(parents=True, exist_ok=True)
    mode, ignore = store.stat().st_mode, store / ".gitignore"
    # A group keeps the access that it is given afterwards.
    allowed = ~0o007 if ignore.exists() else ~0o077
    with unless_read_only():
        if mode & allowed != mode:
            store.chmod(mode & allowed)
        if not ignore.exists():
            write_whole(ignore, "*\n")


def child(folder: Path, name: str) -> Path:
    """Names match in any letter case, so that a store means the same on every file system."""
    present = (entry.name for entry in folder.iterdir()) if folder.is_dir() else ()
    return folder / (match(name, present) or name)
