"""Runs as Python starts in a program's process, and adapts a few libraries as they are imported."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _ocean(module: "Any") -> None:
    from sharedtask.participant import _ocean

    _ocean.install()


def _embedding_cache(module: "Any") -> None:
    # Clique embeddings are otherwise cached inside the virtual environment, which is read-only here.
    import tempfile

    module.user_data_dir = lambda *names, **_: os.path.join(tempfile.gettempdir(), "embeddings")


def _shared_memory_is_closed() -> bool:
    try:
        os.listdir("/dev/shm")
    except OSError as error:
        return isinstance(error, PermissionError)
    return False


def _semaphores(module: "Any") -> None:
    if _shared_memory_is_closed():
        from sharedtask.participant import _semaphores

        _semaphores.install()


def _shared_arrays(module: "Any") -> None:
    if _shared_memory_is_closed():
        module.Arena._dir_candidates = []


def _tensors(module: "Any") -> None:
    if _shared_memory_is_closed():
        from sharedtask.participant import _tensors

        _tensors.install()


class _AfterImport:
    def __init__(self) -> None:
        self.waiting = {
            "dwave.system": _ocean,
            "homebase": _embedding_cache,
            "multiprocessing": _semaphores,
            "multiprocessing.heap": _shared_arrays,
            "torch": _tensors,
        }

    def find_spec(self, name: str, path: "Any", target: "Any" = None) -> "Any":
        if name not in self.waiting:
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, path)
        if spec:
            load = spec.loader.exec_module

            def load_and_adapt(module: "Any") -> None:
                load(module)
                self.waiting[name](module)

            spec.loader.exec_module = load_and_adapt
        return spec


sys.meta_path.insert(0, _AfterImport())
# Under `try`, a whole sharedtask that is installed comes before our copy of the participant package.
_LAST_RESORT = os.path.join(os.path.dirname(__file__), "last-resort")
if os.path.isdir(_LAST_RESORT):
    sys.path.append(_LAST_RESORT)
