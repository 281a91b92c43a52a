"""Isolation by Landlock and seccomp, which need no namespaces and nothing installed."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from sharedtask.sandbox import seccomp, syscalls, visible
from sharedtask.sandbox.bubblewrap import SUPERVISOR
from sharedtask.sandbox.job import WRITABLE, Job, Launch, places
from sharedtask.sandbox.provisions import link_lent
from sharedtask.sandbox.ruleset import SCOPES_FROM_ABI, Access, Ruleset, abi

READ_FILE = Access.READ_FILE | Access.EXECUTE
READ = READ_FILE | Access.READ_DIR
WRITE = ~(Access.MAKE_CHAR | Access.MAKE_BLOCK)
DEVICES = ("null", "zero", "full", "random", "urandom")
# Landlock cannot hide that these exist, and joblib fails if it then cannot read them.
CPU_QUOTAS = ("cpu.max", "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
# Landlock cannot show other files in their place, so the user is looked up in the machine's own.
NAME_FILES = ("/etc/passwd", "/etc/group", "/etc/nsswitch.conf")


def _grants(path: Path, hidden: Sequence[Path]) -> Iterator[tuple[Path, Access]]:
    """Landlock can only grant, so a folder with something hidden in it is granted child by child."""
    if path in hidden:
        return
    if not any(secret.is_relative_to(path) for secret in hidden):
        yield path, READ if path.is_dir() else READ_FILE
        return
    if path in visible.import_folders():
        yield path, Access.READ_DIR
    for child in path.iterdir():
        if not child.is_symlink():
            yield from _grants(child, hidden)


@contextmanager
def launch(job: Job) -> Iterator[Launch]:
    link_lent(job.folder, job.provisions)
    version, hidden, given = abi(), visible.to_hide(job.hidden), places(job)
    with closing(Ruleset(version)) as rules:
        for root in visible.readable():
            for path, access in _grants(root.resolve(), hidden):
                rules.allow_path(path, access)
        rules.allow_path("/proc", Access.READ_FILE | Access.READ_DIR)
        for path in (*map(Path, NAME_FILES), *(Path("/sys/fs/cgroup", name) for name in CPU_QUOTAS)):
            if path.exists():
                rules.allow_path(path, Access.READ_FILE)
        for device in DEVICES:
            rules.allow_path(f"/dev/{device}", Access.READ_FILE | Access.WRITE_FILE | Access.TRUNCATE)
        for name, path in given.items():
            rules.allow_path(path, WRITE if name in WRITABLE else READ)
        for path in job.provisions.lent.values():
            rules.allow_path(path, READ if path.is_dir() else READ_FILE)
        settings = {
            "ruleset": rules.descriptor,
            "asking_filter": syscalls.landlock_filter(version < SCOPES_FROM_ABI),
            "connect_call": seccomp.number("connect"),
            "sockets": [
                str(given["scratch"].resolve()),
                *(str(Path(address).resolve()) for address in job.sockets.values()),
            ],
        }
        seen = {name: str(path) for name, path in {**given, "supervisor": SUPERVISOR}.items()}
        # Programs make sockets in TMPDIR, and a socket's path may have only 107 bytes.
        with tempfile.TemporaryDirectory(prefix="case-", dir="/tmp") as short:
            os.symlink(given["scratch"], f"{short}/tmp")
            yield Launch([], {**seen, "scratch": f"{short}/tmp"}, settings, [rules.descriptor])
