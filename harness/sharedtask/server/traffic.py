"""Keeps one slow sender from holding up the others, and a broken upload from passing for a whole one."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from email.message import Message
from typing import Any

from django.db import connection

# Each request at work has a database connection, and PostgreSQL allows 100 by default.
_places = threading.BoundedSemaphore(48)
_thread = threading.local()
SILENT_SECONDS = 60
TAIL_BYTES = 1024
Application = Callable[[dict[str, Any], Any], Iterable[bytes]]


@contextmanager
def stepping_aside() -> Iterator[None]:
    """Around a wait for a sender or a worker, during which another request has this one's place."""
    if not getattr(_thread, "has_place", False) or connection.in_atomic_block:
        yield
        return
    connection.close()
    _places.release()
    try:
        yield
    finally:
        _places.acquire()


class _WholeBody:
    """gunicorn gives a body that broke off as if it had ended, and Django would keep the files before it."""

    def __init__(self, environ: dict[str, Any]) -> None:
        self._stream = environ["wsgi.input"]
        self._left = int(environ.get("CONTENT_LENGTH") or 0)
        header = Message()
        header["Content-Type"] = environ.get("CONTENT_TYPE", "")
        boundary = header.get_boundary() if header.get_content_maintype() == "multipart" else None
        self._closing = f"--{boundary}--".encode(errors="replace") if boundary else b""
        self._tail = b""

    def _checked(self, read: Callable[[int], bytes], size: int) -> bytes:
        with stepping_aside():
            content = read(size)
        self._left -= len(content)
        self._tail = (self._tail + content[-TAIL_BYTES:])[-TAIL_BYTES:]
        return content

    def read(self, size: int) -> bytes:
        wanted = min(size, self._left)
        content = self._checked(self._stream.read, size)
        if len(content) < wanted or (content and self._left == 0 and self._closing not in self._tail):
            raise OSError("The request's body broke off.")
        return content

    def readline(self, size: int) -> bytes:
        return self._checked(self._stream.readline, size)


def taking_turns(application: Application) -> Application:
    def respond(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        if socket := environ.get("gunicorn.socket"):
            socket.settimeout(SILENT_SECONDS)
        environ["wsgi.input"] = _WholeBody(environ)
        with _places:
            _thread.has_place = True
            try:
                return application(environ, start_response)
            finally:
                _thread.has_place = False
                connection.close()

    return respond
