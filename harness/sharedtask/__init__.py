"""A declarative benchmark harness for shared tasks. docs/api.md lists what is public."""

from typing import TYPE_CHECKING

from sharedtask.errors import SharedTaskError

if TYPE_CHECKING:
    from sharedtask.api import Campaign

__all__ = ["Campaign", "SharedTaskError"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `sharedtask --help` does not wait for pandas.
    if name == "Campaign":
        from sharedtask.api import Campaign

        return Campaign
    raise AttributeError(f"module 'sharedtask' has no attribute {name!r}")
