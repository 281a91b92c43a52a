"""GPUs, through a CDI spec that names harmless devices."""

import json
import os
import threading
from pathlib import Path

import pytest
import yaml

from sharedtask import SharedTaskError, machine
from sharedtask.sandbox import backends, gpus
from support import cli, echo_spec, lacking, local_cluster, program, stored_run, write

USES_ITS_DEVICE = """
import os, subprocess
assert open("/dev/toy0", "rb").read(3) == bytes(3) and not os.path.exists("/dev/toy1")
open("/dev/toyctl", "wb").close()
assert (os.environ["TOY"], os.environ["TOY_DEVICE"]) == ("a=b", "0")
assert open("/opt/toy/settings").read() == "settings"
assert open(os.environ["LD_LIBRARY_PATH"] + "/libtoy.so.1").read() == "library"
assert subprocess.check_output("toy-smi") == b"fine\\n"
case.answer(["1"])
"""


def device(name, number, source):
    node = {"path": f"/dev/toy{number}", "hostPath": source}
    return {"name": name, "containerEdits": {"deviceNodes": [node], "env": [f"TOY_DEVICE={number}"]}}


@pytest.fixture
def cdi(monkeypatch, tmp_path):
    if reason := backends.obstacle("bubblewrap"):
        lacking(f"bubblewrap does not work: {reason}")
    write("driver/toy-smi", "#!/bin/sh\necho fine").chmod(0o755)
    Path("driver/libtoy.so.1").symlink_to("libtoy.so.1.2")
    mounts = {
        "/usr/lib/libtoy.so.1.2": write("driver/libtoy.so.1.2", "library"),
        "/usr/bin/toy-smi": tmp_path / "driver/toy-smi",
        "/opt/toy/settings": write("driver/settings", "settings"),
    }
    common = {
        "env": ["TOY=a=b"],
        "deviceNodes": [{"path": "/dev/toyctl", "hostPath": "/dev/null"}],
        "mounts": [{"hostPath": str(source), "containerPath": place} for place, source in mounts.items()],
    }
    devices = [
        device(*each)
        for each in (
            (0, 0, "/dev/zero"),
            ("1", 1, "/dev/full"),
            ("GPU-1f", 1, "/dev/full"),
            ("all", 2, "/dev/random"),
        )
    ]
    spec = {"cdiVersion": "0.6.0", "kind": "example.org/gpu", "devices": devices, "containerEdits": common}
    write("cdi/toy.yaml", yaml.safe_dump(spec))
    write("cdi/net.json", json.dumps({**spec, "kind": "example.org/net"}))
    write("cdi/broken.json", "{")
    monkeypatch.setenv("SHAREDTASK_CDI", str(tmp_path / "cdi"))
    machine.settle(os.environ)


def task(number):
    return echo_spec(top=f"[budget]\ncores = 1\ngpus = {number}")


def test_a_case_gets_its_own_device_with_the_drivers_files(campaign, cdi):
    campaign.run(task(1), program("p", USES_ITS_DEVICE))
    (case,) = stored_run("local_p")["cases"].values()
    assert (case["outcome"], case["gpus"]) == ("ok", ["example.org/gpu=0"])


def test_a_task_with_no_gpus_gets_none(campaign, cdi):
    campaign.run(task(0), program("p", "import os\ncase.answer([int(os.path.exists('/dev/toy0'))])"))
    assert campaign.table("t")["gain"].tolist() == [0]


def test_doctor_lists_each_once_and_names_a_broken_spec(cdi):
    done = cli("doctor")
    assert "GPUs: 2\n  example.org/gpu=0\n  example.org/gpu=1\n" in done.stdout
    assert "broken.json cannot be read" in done.stderr


def test_a_case_waits_while_they_are_busy(cdi):
    stop = threading.Event()
    with (
        gpus.reserved(1, "bubblewrap", stop) as (first, _),
        gpus.reserved(1, "bubblewrap", stop) as (second, _),
    ):
        assert first != second
        threading.Timer(0.2, stop.set).start()
        with pytest.raises(InterruptedError), gpus.reserved(1, "bubblewrap", stop):
            pass
    with gpus.reserved(2, "bubblewrap", stop) as (both, _):
        assert both == first + second


def test_too_few_or_no_bubblewrap_is_refused(campaign, cdi):
    folder = program("p", "")
    with pytest.raises(SharedTaskError, match="has 3 GPUs, and this machine has 2"):
        campaign.run(task(3), folder)
    with pytest.raises(SharedTaskError, match="Only bubblewrap"):
        campaign.run(task(1), folder, no_sandbox=True)


def test_on_a_cluster_they_are_a_workers_resource(cdi):
    folder = program("p", USES_ITS_DEVICE)
    with local_cluster(resources={"GPU": 1}) as cluster:
        there = ("--scheduler", cluster.scheduler_address)
        assert "--resources GPU=2" in cli("run", task(2), folder, *there, code=2).stderr
        cli("run", task(1), folder, *there)
