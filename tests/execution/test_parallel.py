"""--jobs and --scheduler give what a serial run gives."""

import os
import signal
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

import psutil
import pytest

from sharedtask import Campaign, SharedTaskError
from support import descendants, local_cluster, program, quick_spec, spec, start, wait_until, write

ANNEALS = """
import dimod
from sharedtask.participant.annealer import Annealer
model = dimod.generators.ran_r(1, 30, seed=case.seed)
best = Annealer().sample(model, num_reads=1, num_sweeps=2).first.sample
case.answer(1 + variable for variable, spin in best.items() if spin > 0)
"""


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2, threads_per_worker=1) as cluster:
        yield cluster


def slow_task(*names):
    """Baselines that take a second, each with an answer of its own."""
    for size, name in enumerate(names, 1):
        program(f"tasks/{name}", f"import time\ntime.sleep(1)\ncase.answer(range(1, {size + 1}))")
        write(f"tasks/{name}/program.toml", f'command = ["python", "main.py", "{name}"]')
    return quick_spec(top=f"baselines = {list(names)}")


def running(cluster, name):
    """The workers that are now running this baseline."""
    pids = [nanny.pid for nanny in cluster.workers.values() if nanny.pid]
    return [psutil.Process(pid) for pid in pids if descendants(pid, [sys.executable, "main.py", name])]


def stored():
    return Counter(path.parent.name for path in Path("runs").glob("t/d/*/run.json"))


def test_jobs_and_a_cluster_give_the_serial_scores_and_the_client_keeps_the_quota(cluster):
    program("tasks/anneals", ANNEALS)
    task, file = (
        quick_spec(top='baselines = ["1A/all-features", "1A/random", "anneals"]'),
        write("t_A_x", "3"),
    )
    found = {}
    for name, where in {
        "serial": {},
        "jobs": {"jobs": 2},
        "dask": {"scheduler": cluster.scheduler_address},
    }.items():
        campaign = Campaign(name, **where)
        campaign.add(task, file)
        assert list(campaign.baseline(task)["type"].dropna()) == ["S"]
        found[name] = campaign.scores(task)
    assert found["serial"].equals(found["jobs"]) and found["serial"].equals(found["dask"])
    assert "anneals" in Path("dask/t/.annealing.jsonl").read_text()


def test_sandboxes_side_by_side_have_cpus_of_their_own():
    code = """
        import os, time
        print(*os.sched_getaffinity(0), time.time())
        time.sleep(0.3)
        print(time.time())
        case.answer([0])
    """
    task = spec("instance-selection", ["macro-F1"], 'embedded = "synthetic"', tables="[budget]\ncores = 1")
    mine = os.sched_getaffinity(0)
    os.sched_setaffinity(0, os.sched_getaffinity(os.getppid()))
    try:
        Campaign(jobs=2).run(task, program("p", code))
    finally:
        os.sched_setaffinity(0, mine)
    spans = sorted(tuple(map(float, log.read_text().split())) for log in Path("runs").rglob("stdout.log"))
    assert len(spans) == 5
    assert all(cpu != other or end <= begin for (cpu, _, end), (other, begin, _) in pairwise(spans))


def test_an_interrupted_client_stops_its_programs_and_the_next_call_resumes(cluster):
    task = slow_task("a", "b", "c")
    client = start("baseline", task, "--scheduler", cluster.scheduler_address, "--jobs", 1)
    try:
        wait_until(lambda: running(cluster, "b"))
    finally:
        client.send_signal(signal.SIGINT)
    assert client.wait() != 0 and stored() == {"a": 1}
    wait_until(lambda: not running(cluster, "b"))
    Campaign(scheduler=cluster.scheduler_address).baseline(task)
    assert stored() == {"a": 1, "b": 1, "c": 1}


def test_a_worker_killed_half_way_loses_and_doubles_nothing(cluster, campaign):
    task = slow_task("a", "b", "c")
    client = start("baseline", task, "--scheduler", cluster.scheduler_address)
    try:
        wait_until(lambda: running(cluster, "b"))[0].kill()
        assert client.wait(120) == 0
    finally:
        client.kill()
    assert stored() == {"a": 1, "b": 1, "c": 1}
    assert sorted(campaign.table(task)["size"]) == [1, 2, 3] and set(campaign.verify(task)["result"]) == {
        "same"
    }


def test_a_wrong_address_is_a_clear_error():
    with pytest.raises(SharedTaskError, match="No Dask scheduler answers"):
        Campaign(scheduler="nonsense://127.0.0.1").baseline("1A")
