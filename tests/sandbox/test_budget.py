"""Each limit has a program that breaks it, and that ends well without the limit."""

import re
import subprocess

import pytest

from sharedtask.sandbox import cgroup
from sharedtask.sandbox.job import Limits
from sharedtask.sandbox.verdict import verdict
from support import tool, write

BURN = "end = time.process_time() + {}\nwhile time.process_time() < end: pass\n"
CHILDREN = "for _ in range({}):\n    if not os.fork():\n        exec({!r}); os._exit(0)\n"
WAIT = "try:\n    while True: os.wait()\nexcept ChildProcessError: pass\n"
BREACHES = {
    "wall time": ("time.sleep(0.6)", {"wall_seconds": 0.3}, "timeout"),
    "CPU time of children": (CHILDREN.format(3, BURN.format(0.15)) + WAIT, {"cpu_seconds": 0.25}, "timeout"),
    "memory": ("x = b'1' * 150_000_000", {"memory": 10**8}, "out-of-memory"),
    "memory of children together": (
        CHILDREN.format(3, "x = b'1' * 45_000_000; time.sleep(1)") + WAIT,
        {"memory": 10**8},
        "out-of-memory",
    ),
    "processes": (CHILDREN.format(20, "time.sleep(0.6)") + WAIT, {"processes": 10}, "over-budget"),
    "output in many files": (
        "for n in range(30): open(f'{OUT}/{n}', 'wb').write(bytes(10**5))",
        {"output": 10**6},
        "output-too-large",
    ),
    "scratch": ("open(TMP + '/x', 'wb').write(bytes(3 * 10**6))", {"scratch": 10**6}, "output-too-large"),
    "scratch in a deleted file": (
        "f = open(TMP + '/x', 'wb'); os.unlink(f.name); f.write(bytes(3 * 10**6)); time.sleep(0.6)",
        {"scratch": 10**6},
        "output-too-large",
    ),
    "logs": ("print('x' * 10**6)", {"logs": 10**5}, "output-too-large"),
}


@pytest.mark.parametrize("name", BREACHES)
def test_a_breach_ends_in_its_outcome_with_the_limit_and_the_use(box, name):
    code, limits, expected = BREACHES[name]
    outcome, message = verdict(box.run(code, **limits), box.limits)
    assert outcome == expected
    assert re.fullmatch(r"The limit on .* is [\d.]+.*, and the program reached [\d.]+.*", message)
    assert verdict(box.run(code, backend="none"), box.limits) == ("ok", "")


@pytest.mark.parametrize("opened", ["os.memfd_create('x')", "os.open('/dev/shm', os.O_TMPFILE | os.O_RDWR)"])
def test_memory_cannot_hide_in_shared_files(box, opened):
    code = f"f = {opened}\nfor _ in range(90): os.write(f, bytes(10**6))\ntime.sleep(0.5)"
    assert verdict(box.run(code, memory=5 * 10**7), box.limits)[0] in ("out-of-memory", "crashed")
    assert box.run(code, backend="none").exit_code == 0


def test_cpu_time_and_peak_memory_are_within_a_tenth_of_gnu_times(box):
    code = "x = b'1' * 200_000_000\n" + BURN.format(1)
    command = [tool("time"), "-f", "%U %S %M", "python3", "-S", "main.py"]
    ending = box.run(code, command=command)
    user, system, kilobytes = map(float, ending.stderr.split())
    assert ending.cpu_seconds == pytest.approx(user + system, rel=0.1)
    assert ending.peak_memory == pytest.approx(kilobytes * 1024, rel=0.1)


def test_orphans_count_in_cpu_time_and_memory(box):
    orphan = "x = b'1' * 60_000_000\n" + BURN.format(0.3) + "os.write(w, b'.'); time.sleep(50)"
    ending = box.run(
        "r, w = os.pipe()\n" + CHILDREN.format(2, orphan) + "os.read(r, 1); os.read(r, 1); time.sleep(0.3)"
    )
    assert ending.cpu_seconds >= 0.6
    assert ending.peak_memory >= 120_000_000


def test_a_delegated_cgroup_gets_the_limits_and_names_the_breach(tmp_path, monkeypatch):
    """A folder stands in for the cgroup, so this checks what we write and read, and not the kernel."""
    write("group/cgroup.subtree_control", "memory pids")
    monkeypatch.setattr(cgroup, "delegated", lambda: tmp_path / "group")
    with cgroup.limited(Limits(1, 1, 10**8, 7, 1, 1, 1)) as group:
        assert int((group.folder / "memory.max").read_text()) == 10**8 + cgroup.OUR_MEMORY
        assert int((group.folder / "pids.max").read_text()) == 7 + cgroup.OUR_PROCESSES
        member = subprocess.Popen([*group.prefix(), "true"])
        assert (member.wait(), int((group.folder / "cgroup.procs").read_text())) == (0, member.pid)
        assert group.breach() is None
        write(group.folder / "memory.events", "oom 1\noom_kill 1\n")
        assert group.breach() == "memory"


def test_a_subprocess_that_is_starting_does_not_double_the_memory(box):
    code = "held = b'x' * 60_000_000\nfor _ in range(200): subprocess.run(['true'])"
    assert box.run(code).peak_memory < 100_000_000
