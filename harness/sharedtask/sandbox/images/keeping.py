"""How long an unpacked image stays in the cache. One that is in use always does."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sharedtask.cache import cache_folder, cached_bytes
from sharedtask.sandbox.staging import remove_folder

SECTION = "images"
# Of the images that are not in use, those that were used last stay.
MOST_IDLE_BYTES = 10 * 10**9


def _mark_of(folder: Path) -> Path:
    """Its time is that of the image's last use, and each user shares a lock on it."""
    return folder.with_suffix(".use")


def use(folder: Path) -> int:
    """A file descriptor. The folder is not trimmed until that is closed."""
    import fcntl

    folder.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(_mark_of(folder), os.O_RDWR | os.O_CREAT, 0o666)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    os.utime(descriptor)
    return descriptor


def _idle() -> Iterator[Path]:
    """The latest first. Nobody can start to use one until the next is asked for."""
    import fcntl

    folders = [path for path in (cache_folder() / SECTION).glob("[!.]*") if path.is_dir()]
    last_used = {path: _mark_of(path).stat().st_mtime for path in folders if _mark_of(path).exists()}
    for folder in sorted(folders, key=lambda path: last_used.get(path, 0), reverse=True):
        with _mark_of(folder).open("a") as mark, suppress(BlockingIOError):
            fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
            yield folder


def idle_bytes() -> int:
    return sum(map(cached_bytes, _idle()))


def trim(most_bytes: int) -> int:
    """Gives the bytes that were freed. An image is unpacked again when it is next needed."""
    seen = freed = 0
    for folder in _idle():
        size = cached_bytes(folder)
        seen += size
        if seen > most_bytes:
            folder.with_suffix(".files").unlink(missing_ok=True)
            remove_folder(folder)
            freed += size
    return freed
