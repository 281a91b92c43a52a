"""Answers the calls that Landlock cannot judge: `connect`, and on older kernels, signals."""

import _socket
import errno
import fcntl
import os
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# From linux/seccomp.h.
RECEIVE, SEND, ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
CONTINUE = REPLACE = 1
REQUEST = struct.Struct("QIIiIQ6Q")


def receive(listener: int) -> list[bytes]:
    request = bytearray(REQUEST.size)
    try:
        fcntl.ioctl(listener, RECEIVE, request)
    except OSError:
        return []
    return [bytes(request)]


def answer(listener: int, request: bytes, group: int, settings: "dict[str, Any]") -> bool:
    """False if the call must wait, since the socket that it connects to is busy."""
    cookie, pid, _, call, _, _, *arguments = REQUEST.unpack(request)
    error = flags = 0
    try:
        if call == settings["connect_call"]:
            _connect_for(listener, cookie, pid, arguments, settings["sockets"])
        else:
            _check_signal(struct.unpack("i", struct.pack("I", arguments[0] & 0xFFFFFFFF))[0], group)
            flags = CONTINUE
    except BlockingIOError:
        return False
    except (OSError, OverflowError) as refusal:
        error = -(getattr(refusal, "errno", None) or errno.EACCES)
    try:  # noqa: SIM105 - contextlib is slow to import
        fcntl.ioctl(listener, SEND, struct.pack("QqiI", cookie, 0, error, flags))
    except OSError:
        pass
    return True


def _check_signal(target: int, group: int) -> None:
    if target not in (0, -group) and (target < 0 or os.getpgid(target) != group):
        raise OSError(errno.EPERM, "not one of the program's processes")


def _connect_for(listener: int, cookie: int, pid: int, arguments: list[int], allowed: list[str]) -> None:
    """Connect on the program's behalf. Letting its own call go on would let it swap the address meanwhile."""
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        address = os.pread(memory.fileno(), min(arguments[2], 110), arguments[1])
    path = os.path.join(f"/proc/{pid}/cwd", os.fsdecode(address[2:].partition(b"\0")[0]))
    pinned = os.open(path, os.O_PATH)
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        real = os.readlink(f"/proc/self/fd/{pinned}")
        if not any(f"{real}/".startswith(f"{place}/") for place in allowed):
            raise OSError(errno.EACCES, "neither a service nor a socket in the scratch folder")
        connection.setblocking(False)
        connection.connect(f"/proc/self/fd/{pinned}")
        connection.setblocking(True)
        handover = struct.pack(
            "QIIII", cookie, REPLACE, connection.fileno(), arguments[0] & 0xFFFFFFFF, os.O_CLOEXEC
        )
        fcntl.ioctl(listener, ADD_DESCRIPTOR, handover)
    finally:
        connection.close()
        os.close(pinned)
