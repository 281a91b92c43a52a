"""Lets multiprocessing and joblib work under Landlock, where /dev/shm is the machine's and so is closed.

Their locks are POSIX semaphores, which the C library keeps in /dev/shm. These live in the scratch folder.
"""

import _multiprocessing  # type: ignore[import-not-found]
import ctypes
import mmap
import os
from typing import Any

SEMAPHORE_BYTES = 64
SCRATCH = os.environ.get("TMPDIR", "")
_native: Any = _multiprocessing.SemLock


def _path(name: str) -> str:
    return os.path.join(SCRATCH, f".semaphore-{name.lstrip('/')}")


def _unlink(name: str) -> None:
    os.unlink(_path(name))


class SemLock(_native):  # type: ignore[misc]
    name: str | None = None

    def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Any:
        lock = cls._open(name, os.O_CREAT | os.O_EXCL, kind, maxvalue)
        if ctypes.CDLL(None).sem_init(ctypes.c_void_p(lock.handle), 1, value):
            raise ValueError(f"a semaphore cannot start at {value}")
        if unlink:
            _unlink(name)
            lock.name = None
        return lock

    @classmethod
    def _rebuild(cls, handle: int, kind: int, maxvalue: int, name: str) -> Any:
        return cls._open(name, 0, kind, maxvalue)

    @classmethod
    def _open(cls, name: str, flags: int, kind: int, maxvalue: int) -> Any:
        descriptor = os.open(_path(name), os.O_RDWR | flags, 0o600)
        try:
            os.ftruncate(descriptor, SEMAPHORE_BYTES)
            memory = mmap.mmap(descriptor, SEMAPHORE_BYTES)
        finally:
            os.close(descriptor)
        # Given no name, CPython takes the address as that of a ready semaphore.
        lock = super()._rebuild(ctypes.addressof(ctypes.c_char.from_buffer(memory)), kind, maxvalue, None)
        lock.memory, lock.name = memory, name
        return lock


def install() -> None:
    vars(_multiprocessing).update(SemLock=SemLock, sem_unlink=_unlink)
