"""Lets PyTorch's DataLoader have workers under Landlock, where /dev/shm is closed.

A tensor goes to another process through shared memory. Here it goes as a copy, through the pipe.
"""

from multiprocessing.reduction import ForkingPickler
from typing import Any

import torch


def _from_bytes(content: bytes) -> Any:
    if not content:
        return torch.UntypedStorage()
    return torch.frombuffer(bytearray(content), dtype=torch.uint8).untyped_storage()


def _as_bytes(storage: Any) -> Any:
    return _from_bytes, (torch.empty(0, dtype=torch.uint8).set_(storage).numpy().tobytes(),)


def _unshared(cls: Any, size: int, *, device: Any = "cpu") -> Any:
    return cls(size, device=device)


def install() -> None:
    ForkingPickler.register(torch.UntypedStorage, _as_bytes)
    torch.UntypedStorage._new_shared = classmethod(_unshared)
