"""The web process: Django under gunicorn, which hands over a request's body as it arrives."""

import gc
import resource
import socket
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import reverse
from gunicorn.app.base import BaseApplication
from gunicorn.workers.gthread import ThreadWorker

from sharedtask.server.traffic import taking_turns

# A thread waits for each sender. Only a few of them work at once.
THREADS = 1000
CROWDED = 900
LINGER_SECONDS = 10


class FairWorker(ThreadWorker):  # type: ignore[misc]
    """When threads run short, the address that holds the most gives up the one that it has held longest."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._holding: dict[Any, str] = {}
        self._counting = threading.Lock()

    def handle(self, connection: Any) -> Any:
        with self._counting:
            if len(self._holding) >= CROWDED:
                greediest = Counter(self._holding.values()).most_common(1)[0][0]
                oldest = next(each for each, address in self._holding.items() if address == greediest)
                del self._holding[oldest]
                with suppress(OSError):
                    oldest.sock.shutdown(socket.SHUT_RDWR)
            self._holding[connection] = connection.client[0]
        try:
            return super().handle(connection)
        finally:
            with self._counting:
                self._holding.pop(connection, None)


def _clear_broken_uploads(arbiter: object, worker: object) -> None:
    for path in (settings.SETUP.folder / "incoming").iterdir():
        path.unlink()


def _close_after_upload(worker: object, request: Any) -> None:
    """An upload may be refused unread, and its sender must then know not to use the connection again."""
    if any(name == "CONTENT-LENGTH" and len(value) > 4 for name, value in request.headers):
        request.force_close()


def _let_sender_finish(worker: object, request: Any, environ: object, response: object) -> None:
    """Many clients read no refusal until they have sent everything. What they send is thrown away."""
    deadline = time.monotonic() + LINGER_SECONDS
    with suppress(OSError):
        if request.must_close:
            request.unreader.sock.settimeout(LINGER_SECONDS)
            while time.monotonic() < deadline and request.body.read(2**16):
                pass


class Web(BaseApplication):  # type: ignore[misc]
    def __init__(self, listener: int) -> None:
        self.listener = listener
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self.listener}",
            # One process, so that the throttles and the leaderboards in its memory are the only ones.
            "workers": 1,
            "worker_class": f"{__name__}.FairWorker",
            "worker_connections": 2 * THREADS,
            "threads": THREADS,
            "limit_request_line": 8190,
            "keepalive": 10,
            "timeout": 120,
            "graceful_timeout": 1,
            "preload_app": True,
            "loglevel": "warning",
            "pre_fork": _clear_broken_uploads,
            "pre_request": _close_after_upload,
            "post_request": _let_sender_finish,
            "control_socket_disable": True,
        }
        for name, value in options.items():
            if name in self.cfg.settings:
                self.cfg.set(name, value)

    def load(self) -> Callable[..., Any]:
        # Whoever holds the database's lock must not wait long for its next turn at the interpreter.
        sys.setswitchinterval(0.001)
        # A long leaderboard is very many small objects, which the usual threshold would sweep over and over.
        gc.set_threshold(50_000)
        # Each upload has a socket and a file.
        with suppress(ValueError, OSError):
            most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(most % 2**63, 8 * THREADS), most))
        application = get_wsgi_application()
        # Imports every view now, and not during the first request.
        reverse("home")
        # No later sweep needs to look at the code.
        gc.freeze()
        return taking_turns(application)
