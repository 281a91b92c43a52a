"""Names what the sandbox lacks, where a program's last words show that it crashed on that."""

import re

from sharedtask.errors import some
from sharedtask.model.shared import Shared
from sharedtask.sandbox.backends import LANDLOCK, NONE

LAST_BYTES = 8000
NO_MODEL = rb"LocalEntryNotFoundError|OfflineModeIsEnabled|couldn't connect to .https://huggingface"
NO_SHARED_MEMORY = rb"/dev/shm|shared memory object|Permission denied: '/psm_"
NO_NETWORK = rb"APIConnectionError|failure in name resolution|Network is unreachable"


def hint(stderr: bytes, backend: str, shared: Shared) -> str:
    """It quotes nothing that the program wrote."""
    last = stderr[-LAST_BYTES:]
    if re.search(NO_MODEL, last):
        listed = f"lists only {some(shared.commits, 30)}" if shared.models else "lists none"
        return (
            "It asked Hugging Face for a model or a file that is not here, and the sandbox has no network. "
            f"The key models in the task's [environment] {listed}."
        )
    if backend == LANDLOCK and re.search(NO_SHARED_MEMORY, last):
        return "It needs /dev/shm, which Landlock keeps closed. Bubblewrap gives each case one of its own."
    if backend != NONE and re.search(NO_NETWORK, last):
        return "It tried the network, which the sandbox does not have."
    return ""
