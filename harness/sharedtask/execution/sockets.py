"""The socket on which a sandboxed program reaches a service."""

import os
import secrets
import select
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from sharedtask.execution.sessions import Handler
from sharedtask.participant._wire import pack, receive

# A socket's path may have 107 bytes on Linux and 103 on macOS.
LONGEST_TEMPORARY_FOLDER = 70
SILENCE_SECONDS = 30


def _listen(stack: ExitStack) -> tuple[socket.socket, str, str]:
    """The listening socket, its address, and the key that callers must give."""
    if not hasattr(socket, "AF_UNIX"):
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        key = secrets.token_hex(16)
        return listener, f"{key}@{listener.getsockname()[1]}", key
    parent = None if len(os.fsencode(tempfile.gettempdir())) <= LONGEST_TEMPORARY_FOLDER else "/tmp"
    address = os.path.join(
        stack.enter_context(tempfile.TemporaryDirectory(prefix="service-", dir=parent)), "socket"
    )
    listener = stack.enter_context(socket.socket(socket.AF_UNIX))
    listener.bind(address)
    listener.listen(1024)
    return listener, address, ""


@contextmanager
def serving(handle: Handler, stop_program: threading.Event) -> Iterator[str]:
    """Serve one request at a time, and yield the address. A spent quota sets `stop_program`.

    A failure of ours, such as a full disk, also stops the program, and is raised when the block ends.
    """
    done = threading.Event()
    failures: list[Exception] = []

    def converse(connection: socket.socket, key: str) -> None:
        connection.settimeout(SILENCE_SECONDS)
        try:
            with connection.makefile("rb") as stream:
                header, body = receive(stream)
        except ValueError as error:
            header, body = {"unreadable": str(error)}, b""
        except (OSError, EOFError):
            return
        if header.get("key", "") == key:
            reply = handle(header, body)
            with suppress(OSError):
                connection.sendall(pack(*reply))
            if reply[0].get("final"):
                stop_program.set()

    def serve(listener: socket.socket, key: str) -> None:
        try:
            while listener in select.select([listener, woken], [], [])[0] and not done.is_set():
                with listener.accept()[0] as connection:
                    converse(connection, key)
        except Exception as error:
            if not done.is_set():
                failures.append(error)
                stop_program.set()

    with ExitStack() as stack:
        listener, address, key = _listen(stack)
        wake, woken = map(stack.enter_context, socket.socketpair())
        threading.Thread(target=serve, args=(listener, key), daemon=True).start()
        try:
            yield address
        finally:
            done.set()
            wake.send(b".")
    if failures:
        raise failures[0]
