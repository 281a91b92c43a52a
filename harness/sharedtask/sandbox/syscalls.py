"""The seccomp filters."""

import errno
import os
import socket
import struct
from contextlib import suppress
from functools import cache

from seccompy import Action, ArgCmp, CmpOp, Filter
from seccompy.syscalls import syscall_nr

# ENOSYS, since programs take that as a cue to fall back on older calls that the filter can inspect.
ABSENT = (
    "io_uring_setup clone3 openat2 memfd_create memfd_secret userfaultfd bpf perf_event_open ptrace "
    "process_vm_readv process_vm_writev process_madvise pidfd_getfd keyctl add_key request_key shmget shmat "
    "shmctl msgget msgsnd msgrcv msgctl semget semop semtimedop semctl mq_open mq_unlink "
    "unshare setns syslog "
    "fanotify_init open_by_handle_at"
)
# With no namespace to hold a program's processes, they must stay in the one group that we meter and kill.
GROUPS = "setsid setpgid"
# Landlock does not guard a file's metadata, so no program may change any.
METADATA = (
    "chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat utime utimes futimesat utimensat setxattr "
    "lsetxattr fsetxattr setxattrat removexattr lremovexattr fremovexattr removexattrat file_setattr"
)
ONLY_ON_ITSELF = "prlimit64 sched_setscheduler sched_setparam sched_setattr migrate_pages move_pages"
SIGNALS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"
CLONE_NEWUSER, PR_SET_DUMPABLE, F_SETOWN, F_SETOWN_EX = 0x10000000, 4, 8, 15
FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR, FIOSETOWN, SIOCSPGRP = 0x40086602, 0x401C5820, 0x8901, 0x8902


def numbers(names: str) -> list[int]:
    """The calls that this architecture has."""
    found = []
    for name in names.split():
        with suppress(ValueError, KeyError):
            found.append(syscall_nr(name))
    return found


def _has(argument: int, value: int, mask: int = 0xFFFFFFFF) -> list[ArgCmp]:
    # The kernel reads only the low half of an int argument, so the filter must ignore the high half too.
    return [ArgCmp(argument, CmpOp.MASKED_EQ, value, mask=mask)]


def _compiled(rules: Filter) -> bytes:
    # The x32 ABI offers every call again, numbered from 2^30: load the number, and refuse those.
    guard = [(0x20, 0, 0, 0), (0x35, 0, 1, 1 << 30), (0x06, 0, 0, Action.ERRNO | errno.ENOSYS)]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in guard) + rules.program


@cache
def common_filter() -> bytes:
    rules = Filter(default=Action.ALLOW)
    for call in numbers(ABSENT):
        rules.errno(call, errno.ENOSYS)
    # This succeeds and does nothing, so the program stays on its CPUs.
    rules.errno("sched_setaffinity", 0)
    rules.errno("clone", errno.EPERM, args=_has(0, CLONE_NEWUSER, CLONE_NEWUSER))
    # A process that is not dumpable hides its memory and open files from the meter.
    rules.errno("prctl", errno.EPERM, args=_has(0, PR_SET_DUMPABLE))
    # A network namespace does not cover every family: vsock reaches a virtual machine's host.
    rules.errno("socket", errno.EACCES, args=_has(0, socket.AF_VSOCK))
    return _compiled(rules)


@cache
def landlock_filter(ask_about_signals: bool) -> bytes:
    """What Landlock leaves open and namespaces would close."""
    rules = Filter(default=Action.ALLOW)
    for name in ("socket", "socketpair"):
        rules.allow(name, args=_has(0, socket.AF_UNIX) + _has(1, socket.SOCK_STREAM, 0xF))
        rules.errno(name, errno.EACCES)
    rules.notify("connect")
    for call in numbers(f"{METADATA} {GROUPS}"):
        rules.errno(call, 0)
    for call in numbers(ONLY_ON_ITSELF):
        rules.errno(call, errno.EPERM, args=[ArgCmp(0, CmpOp.NE, 0)])
    for call in numbers("setpriority ioprio_set truncate inotify_add_watch"):
        rules.errno(call, errno.EPERM)
    # Before ABI 3, Landlock lets a file be emptied by opening it for reading with O_TRUNC.
    for name, flags in (("open", 1), ("openat", 2)):
        for call in numbers(name):
            for mode in (os.O_RDONLY, os.O_ACCMODE):
                rules.errno(
                    call, errno.EACCES, args=_has(flags, mode | os.O_TRUNC, os.O_ACCMODE | os.O_TRUNC)
                )
    for request in (FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR, FIOSETOWN, SIOCSPGRP):
        rules.errno("ioctl", errno.EPERM, args=_has(1, request))
    if ask_about_signals:
        for call in numbers(SIGNALS):
            rules.notify(call)
        rules.errno("pidfd_send_signal", errno.ENOSYS)
        for request in (F_SETOWN, F_SETOWN_EX):
            rules.errno("fcntl", errno.EPERM, args=_has(1, request))
    return _compiled(rules)
