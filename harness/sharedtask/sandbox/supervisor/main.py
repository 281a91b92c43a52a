"""Starts the program, watches its use, and leaves no process behind."""

import _socket
import marshal
import os
import select
import struct
import time

from . import confine, gate
from .meter import Meter

SIGKILL = 9


def _hand_over_port(line: int, variable: str, port: int) -> None:
    """Listen on the sandbox's loopback, and let the harness accept from outside."""
    listener = _socket.socket(_socket.AF_INET)
    listener.bind(("127.0.0.1", port))
    listener.listen(1024)
    harness = _socket.socket(fileno=os.dup(line))
    passed = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", listener.fileno()))
    harness.sendmsg([variable.encode()], [passed])
    harness.close()
    listener.close()


def main(line: int) -> None:
    os.set_inheritable(line, False)
    settings = marshal.loads(os.read(line, 1 << 20))
    confine.protect_supervisor()
    for variable, port in settings.get("ports", {}).items():
        _hand_over_port(line, variable, port)
    started = time.monotonic()
    child, listener = confine.start(settings)
    meter = Meter(child, settings, started)
    try:
        os.write(line, marshal.dumps({"group": child}))
        watched = [line, os.pidfd_open(child), *([] if listener is None else [listener])]
        asked: list[bytes] = []
        next_look = started + 0.02
        while not meter.breach and not meter.reap():
            ready = select.select(watched, [], [], max(0, next_look - time.monotonic()))[0]
            if line in ready:
                break
            if listener is not None and listener in ready:
                asked += gate.receive(listener)
            if listener is not None:
                asked = [request for request in asked if not gate.answer(listener, request, child, settings)]
            if (now := time.monotonic()) >= next_look:
                meter.look()
                # Looking takes at most a tenth of a CPU, and happens at least once a second.
                next_look = time.monotonic() + min(1, max(0.025, 10 * (time.monotonic() - now)))
    finally:
        meter.stop_clock()
        # One signal to our namespace, or to the group that none can leave, ends all however fast they fork.
        try:  # noqa: SIM105 - contextlib is slow to import
            os.kill(-1 if settings.get("own_namespace") and os.getpid() == 1 else -child, SIGKILL)
        except ProcessLookupError:
            pass
        meter.reap_all()
    os.write(line, marshal.dumps(meter.report()))
    os._exit(0)
