"""The user's cache folder. Everything in it can be deleted and is made again."""

import os
import time
from collections.abc import Callable
from pathlib import Path

import platformdirs

from sharedtask.files import digest, file_digest, whole_folder, write_whole

# A file changed this recently could change again within one tick of its clock.
SETTLED_SECONDS = 2


def cache_folder() -> Path:
    return Path(os.environ.get("SHAREDTASK_CACHE") or platformdirs.user_cache_dir("sharedtask")).resolve()


def cached_folder(section: str, key: str, build: Callable[[Path], object]) -> Path:
    """The folder that `build` fills, built once however many threads and processes ask."""
    folder = cache_folder() / section / key[:32]
    if not folder.is_dir():
        from filelock import FileLock

        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.is_dir():
                with whole_folder(folder) as draft:
                    build(draft)
    return folder


def remembered_digest(path: Path) -> str:
    """A file's sha256. A large file is read again only after it has changed."""
    stat = path.stat()
    if stat.st_size < 1_000_000:
        return file_digest(path)
    identity = digest(str(path.resolve()), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    memo = cache_folder() / "digests" / identity[:32]
    if memo.is_file():
        return memo.read_text()
    settled = time.time() - stat.st_ctime > SETTLED_SECONDS
    found = file_digest(path)
    if settled:
        write_whole(memo, found)
    return found
