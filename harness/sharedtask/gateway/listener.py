"""The HTTP server at which a sandboxed program reaches the gateway."""

import secrets
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from typing import Any

from sharedtask.gateway.records import Reply
from sharedtask.participant._wire import Message
from sharedtask.sandbox.provisions import Port, Provisions

BASE_URL, ADDRESS = "OPENAI_BASE_URL", "http://127.0.0.1:{port}/v1"
MOST_BODY_BYTES = 20_000_000
# Further ones wait to be accepted, so that a program cannot fill our memory.
MOST_CONNECTIONS = 32
POLL_SECONDS = 0.1
Handler = Callable[[dict[str, Any], bytes], Message]


class _Exchange(BaseHTTPRequestHandler):
    """One request and its reply. A stream too is sent whole, once it is counted."""

    protocol_version = "HTTP/1.1"
    timeout = 30
    disable_nagle_algorithm = True
    door: "_Door"

    def __init__(self, connection: socket.socket, door: "_Door") -> None:
        self.door = door
        super().__init__(connection, ("", 0), None)  # type: ignore[arg-type]

    def log_message(self, *details: object) -> None:
        pass

    def _send(self, reply: Reply) -> None:
        self.send_response_only(reply.status)
        body = reply.text.encode()
        self.send_header("Content-Type", reply.media_type)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if "Transfer-Encoding" in self.headers or not (length.isdecimal() and len(length) < 20):
            return self._send(Reply.error(411, "The request needs a Content-Length."))
        if int(length) > MOST_BODY_BYTES:
            # A client reads no reply until it has sent all.
            for start in range(0, min(int(length), 10 * MOST_BODY_BYTES), 2**20):
                self.rfile.read(min(2**20, int(length) - start))
            return self._send(Reply.error(413, f"A request has at most {MOST_BODY_BYTES // 10**6} MB."))
        body = self.rfile.read(int(length))
        if not secrets.compare_digest(
            self.headers.get("Authorization", "").encode(), f"Bearer {self.door.key}".encode()
        ):
            return self._send(Reply.error(401, "Use the key in OPENAI_API_KEY."))
        return self._send(self.door.ask(self.path if self.command == "POST" else "", body))

    do_GET = do_DELETE = do_POST


class _Door:
    def __init__(self, handle: Handler, stop_program: threading.Event) -> None:
        # Without a sandbox, the port is open to the machine's other users.
        self.key = f"case-{secrets.token_hex(16)}"
        self.failures: list[Exception] = []
        self.done = threading.Event()
        self._handle = handle
        self._stop_program = stop_program
        self._room = threading.Semaphore(MOST_CONNECTIONS)

    def ask(self, path: str, body: bytes) -> Reply:
        try:
            header, text = self._handle({"path": path}, body)
        except Exception as error:
            self.failures.append(error)
            header, text = {}, b""
        if header.get("final", True):
            self._stop_program.set()
        if "status" not in header:
            return Reply.error(403, "The case has ended.")
        return Reply(status=header["status"], media_type=header["media_type"], text=text.decode())

    def serve(self, listener: socket.socket) -> None:
        threading.Thread(target=self._accept, args=(listener,), daemon=True).start()

    def _accept(self, listener: socket.socket) -> None:
        listener.settimeout(POLL_SECONDS)
        with listener:
            while not self.done.is_set():
                if self._room.acquire(timeout=POLL_SECONDS):
                    try:
                        connection = listener.accept()[0]
                    except OSError:
                        self._room.release()
                    else:
                        threading.Thread(target=self._converse, args=(connection,), daemon=True).start()

    def _converse(self, connection: socket.socket) -> None:
        try:
            with connection, suppress(OSError):
                _Exchange(connection, self)
        finally:
            self._room.release()


@contextmanager
def listening(handle: Handler, first_model: str, stop_program: threading.Event) -> Iterator[Provisions]:
    """A failure of ours, such as a full disk, stops the program, and is raised when the block ends."""
    door = _Door(handle, stop_program)
    try:
        yield Provisions(
            variables={"OPENAI_API_KEY": door.key, "OPENAI_MODEL": first_model},
            ports={BASE_URL: Port(ADDRESS, door.serve)},
        )
    finally:
        door.done.set()
    if door.failures:
        raise door.failures[0]
