"""The user's cache folder. Everything in it can be deleted or damaged, and is made again."""

import json
import os
import re
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sharedtask.files import digest, file_digest, whole_folder, write_whole
from sharedtask.machine import this_machine

# A file changed this recently could change again within one tick of its clock.
SETTLED_SECONDS = 2
QUICK_TO_HASH_BYTES = 1_000_000


def cache_folder() -> Path:
    return this_machine().cache


def _stamp(path: Path) -> list[int]:
    stat = path.lstat()
    return [stat.st_size, stat.st_mtime_ns]


def _is_as_built(folder: Path) -> bool:
    try:
        stamps = json.loads(folder.with_suffix(".files").read_bytes())
        return folder.is_dir() and all(_stamp(folder / name) == stamp for name, stamp in stamps.items())
    except (OSError, ValueError, AttributeError):
        return False


def cached_bytes(folder: Path) -> int:
    """The size of a folder that `cached_folder` built."""
    try:
        return sum(size for size, _ in json.loads(folder.with_suffix(".files").read_bytes()).values())
    except (OSError, ValueError, AttributeError, TypeError):
        return 0


def place_in_cache(section: str, key: str) -> Path:
    return cache_folder() / section / key[:32]


def cached_folder(section: str, key: str, build: Callable[[Path], object]) -> Path:
    """The folder that `build` fills, built once however many ask, and again if a file in it has changed."""
    folder = place_in_cache(section, key)
    if _is_as_built(folder):
        return folder
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not _is_as_built(folder):
            shutil.rmtree(folder, ignore_errors=True)
            with whole_folder(folder) as draft:
                build(draft)
            files = (path for path in folder.rglob("*") if path.is_symlink() or path.is_file())
            stamps = {path.relative_to(folder).as_posix(): _stamp(path) for path in files}
            write_whole(folder.with_suffix(".files"), json.dumps(stamps))
    return folder


def _memo(path: Path, stat: os.stat_result) -> Path:
    identity = digest(str(path.resolve()), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    return cache_folder() / "digests" / identity[:32]


def remembered_digest(path: Path) -> str:
    """A file's sha256. A large file is read again only after it has changed."""
    stat = path.stat()
    if stat.st_size < QUICK_TO_HASH_BYTES:
        return file_digest(path)
    memo = _memo(path, stat)
    # The hash is written twice, so that a damaged memo is never believed.
    if memo.is_file() and (kept := re.fullmatch(rb"([0-9a-f]{64}) \1", memo.read_bytes())):
        return kept[1].decode()
    settled = time.time() - stat.st_ctime > SETTLED_SECONDS
    found = file_digest(path)
    if settled:
        write_whole(memo, f"{found} {found}")
    return found


def remember_digest(path: Path, known: str) -> None:
    """For a file that we wrote where nobody else could change it, and have only now put in its place."""
    with suppress(OSError):
        stat = path.stat()
        if stat.st_size >= QUICK_TO_HASH_BYTES:
            write_whole(_memo(path, stat), f"{known} {known}")
