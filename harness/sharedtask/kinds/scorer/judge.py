"""The language models that a scorer may call."""

import pkgutil
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from sharedtask.errors import SetupError
from sharedtask.sandbox.provisions import Provisions

# By name, as with every service, since no layer below the gateway imports it.
JUDGING = "sharedtask.gateway.judge:judging"


@dataclass(frozen=True)
class Judge:
    models: Sequence[str]
    tokens: int
    store: Path | None

    def way_in(self, stop: threading.Event) -> AbstractContextManager[Provisions]:
        """Around one run of the scorer."""
        if not self.models:
            return nullcontext(Provisions())
        if self.store is None:
            raise SetupError("A scorer with a judge runs only where the store is, which keeps the replies.")
        judging: Callable[..., AbstractContextManager[Provisions]] = pkgutil.resolve_name(JUDGING)
        return judging(self.models, self.tokens, self.store, stop)
