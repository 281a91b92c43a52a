"""The system calls that a program may not make."""

import errno
import os
import socket
from functools import cache

from sharedtask.sandbox.seccomp import ASK_SUPERVISOR, Rule, compiled, fail_with, has, is_not

# ENOSYS, since programs take that as a cue to fall back on older calls that the filter can inspect.
ABSENT = (
    "io_uring_setup clone3 openat2 memfd_create memfd_secret userfaultfd bpf perf_event_open ptrace "
    "process_vm_readv process_vm_writev process_madvise pidfd_getfd keyctl add_key request_key shmget shmat "
    "shmctl msgget msgsnd msgrcv msgctl semget semop semtimedop semctl mq_open mq_unlink "
    "unshare setns syslog fanotify_init open_by_handle_at"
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
SOCKET_TYPE_MASK = 0xF
DO_NOTHING, NO_SUCH_CALL = fail_with(0), fail_with(errno.ENOSYS)
NOT_PERMITTED, DENIED = fail_with(errno.EPERM), fail_with(errno.EACCES)


@cache
def common_filter(may_link: bool = True) -> bytes:
    rules = [
        Rule(ABSENT, NO_SUCH_CALL),
        # So the program stays on its CPUs.
        Rule("sched_setaffinity", DO_NOTHING),
        Rule("clone", NOT_PERMITTED, has(0, CLONE_NEWUSER, CLONE_NEWUSER)),
        # A process that is not dumpable hides its memory and open files from the meter.
        Rule("prctl", NOT_PERMITTED, has(0, PR_SET_DUMPABLE)),
        # A network namespace does not cover every family: vsock reaches a virtual machine's host.
        Rule("socket", DENIED, has(0, socket.AF_VSOCK)),
    ]
    if not may_link:
        rules.append(Rule("symlink symlinkat", NOT_PERMITTED))
    return compiled(rules)


@cache
def landlock_filter(ask_about_signals: bool) -> bytes:
    """What Landlock leaves open and namespaces would close."""
    rules = [
        Rule("socket socketpair", DENIED, is_not(0, socket.AF_UNIX)),
        Rule("connect", ASK_SUPERVISOR),
        Rule(f"{METADATA} {GROUPS}", DO_NOTHING),
        Rule(ONLY_ON_ITSELF, NOT_PERMITTED, is_not(0, 0)),
        Rule("setpriority ioprio_set truncate inotify_add_watch", NOT_PERMITTED),
    ]
    for socket_type in range(SOCKET_TYPE_MASK + 1):
        if socket_type != socket.SOCK_STREAM:
            rules.append(Rule("socket socketpair", DENIED, has(1, socket_type, SOCKET_TYPE_MASK)))
    # Before ABI 3, Landlock lets a file be emptied by opening it for reading with O_TRUNC.
    for call, flags in (("open", 1), ("openat", 2)):
        for mode in (os.O_RDONLY, os.O_ACCMODE):
            rules.append(Rule(call, DENIED, has(flags, mode | os.O_TRUNC, os.O_ACCMODE | os.O_TRUNC)))
    for request in (FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR, FIOSETOWN, SIOCSPGRP):
        rules.append(Rule("ioctl", NOT_PERMITTED, has(1, request)))
    if ask_about_signals:
        rules += [Rule(SIGNALS, ASK_SUPERVISOR), Rule("pidfd_send_signal", NO_SUCH_CALL)]
        rules += [Rule("fcntl", NOT_PERMITTED, has(1, request)) for request in (F_SETOWN, F_SETOWN_EX)]
    return compiled(rules)
