"""A campaign on several hosts, each a network namespace. Nothing is added to the machine's own network."""

import ctypes
import json
import os
import shutil
import subprocess
import sys
import time
import uuid
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import yaml

from built_images import image_program, need_images, saved
from live_site import TRUTH, Site, answer, answering, toy_campaign
from sharedtask import Campaign, SharedTaskError
from support import ROOT, lacking, program, tool, wait_until

HUB = "10.77.0.1"
SCHEDULER = f"tls://{HUB}:8786"
DASK = [sys.executable, "-m", "dask"]
QUIET = ["--protocol", "tls", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# The first argument is the server's folder, which a worker then sees empty.
WITHOUT_FOLDER = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"']
ANNEALS = """
import dimod, time
from sharedtask.participant.annealer import Annealer
model = dimod.generators.ran_r(1, 20, seed={seed})
Annealer().sample(model, num_reads=1, num_sweeps=2)
time.sleep(2)
best = Annealer().sample(model, num_reads=1, num_sweeps=2).first.sample
case.answer(word if best[place] > 0 else "wrong" for place, word in enumerate({truth}))
"""


def ip(*arguments):
    subprocess.run([tool("ip"), *arguments], check=True)


@contextmanager
def namespace():
    ip("netns", "add", name := f"sharedtask-{uuid.uuid4().hex[:8]}")
    try:
        ip("-n", name, "link", "set", "lo", "up")
        yield name
    finally:
        ip("netns", "delete", name)


@contextmanager
def inside(name):
    """This thread, and whatever it starts."""
    libc = ctypes.CDLL(None)
    with open("/proc/thread-self/ns/net") as home, open(f"/run/netns/{name}") as away:
        assert libc.setns(away.fileno(), 0) == 0
        try:
            yield
        finally:
            libc.setns(home.fileno(), 0)


def certificates(folder):
    """Dask's settings as the manifests have them, and certificates as docs/cluster.md makes them."""
    folder.mkdir()
    commands = (ROOT / "docs/cluster.md").read_text().split("```")
    script = next(block for block in commands if "openssl req" in block).removeprefix("sh")
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True, capture_output=True)
    settings = next(yaml.safe_load_all((ROOT / "deploy/kubernetes/dask.yaml").read_text()))["data"]
    return {name: value.replace("/tls/", f"{folder}/") for name, value in settings.items()}


class Process:
    def __init__(self, command, folder, variables):
        self.command, self.folder, self.variables = command, folder, variables
        folder.mkdir(exist_ok=True)

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, env=os.environ | self.variables, stdout=log, stderr=log
            )

    def kill(self):
        self.process.kill()
        self.process.wait()

    def said(self, text):
        return (self.folder / "log").read_text().count(text)

    def is_running_a_program(self):
        with suppress(psutil.Error):
            family = psutil.Process(self.process.pid).children(recursive=True)
            return any(member.cmdline()[-1:] == ["main.py"] for member in family)


class Hosts(ExitStack):
    """A hub with the scheduler, in which the test then runs, and a namespace for each worker."""

    def __init__(self, folder, server_folder):
        super().__init__()
        self.folder, self.server_folder = folder, server_folder
        self.tls = certificates(folder / "tls")

    def started(self, command, name, **variables):
        process = Process(command, self.folder / name, self.tls | variables)
        process.start()
        self.callback(process.kill)
        return process

    def add_hub(self):
        self.enter_context(inside(self.enter_context(namespace())))
        ip("link", "add", "switch", "up", "type", "bridge")
        ip("address", "add", f"{HUB}/24", "dev", "switch")
        self.scheduler = self.started([*DASK, "scheduler", "--host", HUB, "--port", "8786", *QUIET], "hub")

    def add_worker(self, number):
        name, address, cable = self.enter_context(namespace()), f"10.77.0.{10 + number}", f"cable{number}"
        ip("link", "add", cable, "up", "master", "switch", "type", "veth", "peer", "eth0", "netns", name)
        ip("-n", name, "address", "add", f"{address}/24", "dev", "eth0")
        ip("-n", name, "link", "set", "eth0", "up")
        own = self.folder / f"worker{number}"
        (own / "data").mkdir(parents=True)
        shutil.copy(self.server_folder / "lab/tasks/dev.txt", own / "data")
        command = [
            "ip",
            "netns",
            "exec",
            name,
            *WITHOUT_FOLDER,
            self.server_folder,
            *DASK,
            "worker",
            SCHEDULER,
        ]
        command += ["--host", address, "--nthreads", "1", "--no-nanny", "--memory-limit", "0", *QUIET]
        worker = self.started(command, own.name, SHAREDTASK_DATA=own / "data", SHAREDTASK_CACHE=own / "cache")
        worker.cable = cable
        return worker


def stored(runs):
    """Each revision of each run, with its answer and the number of problems in its ledger."""
    records = {path.parent.name: json.loads(path.read_text()) for path in runs.glob("toy/dev/*/run.json")}
    cases = {name: record["cases"]["all"] for name, record in records.items()}
    return {name: (case["answer_hash"], len(case.get("ledger", []))) for name, case in cases.items()}


def as_upload(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_tls_address_without_certificates_is_a_clear_error():
    with pytest.raises(SharedTaskError, match="needs the certificates"):
        Campaign(scheduler="tls://127.0.0.1:9").baseline("1A")


@pytest.mark.slow
def test_a_killed_worker_and_a_cut_cable_change_no_result(tmp_path):
    need_images()
    if os.geteuid():
        lacking("network namespaces need root")
    root = toy_campaign(tmp_path / "server/lab", {"dev": 'accepts = ["program"]\nper_day = 10'})
    programs = [program(f"p{seed}", ANNEALS.format(seed=seed, truth=TRUTH)) for seed in range(7)]
    programs.insert(0, image_program("box", saved(script=answering(answer(3)))))
    serial = Campaign("serial")
    for folder in programs:
        serial.run(root / "tasks/toy.toml", folder, team="Red")

    with Hosts(tmp_path, root.parent) as hosts:
        hosts.add_hub()
        workers = [hosts.add_worker(number) for number in range(3)]
        wait_until(lambda: all(worker.said("Registered to") for worker in workers), 120)
        variables = hosts.tls | {"SHAREDTASK_CACHE": str(root.parent / "cache")}
        site = hosts.enter_context(Site(root, "--scheduler", SCHEDULER, **variables))
        (team,) = site.teams("Red")
        receipts = [team.send("dev", as_upload(folder), id=folder.name) for folder in programs[:-2]]

        def take_a_busy_worker():
            busy = wait_until(lambda: next(filter(Process.is_running_a_program, workers), None), 120)
            workers.remove(busy)
            return busy

        take_a_busy_worker().kill()
        cut_off = take_a_busy_worker()
        ip("link", "set", cut_off.cable, "down")
        (last,) = workers
        wait_until(last.is_running_a_program, 400)
        ip("link", "set", cut_off.cable, "up")
        # Dask ends a worker that it has given up on. Kubernetes or systemd would start it again.
        cut_off.process.wait(120)
        cut_off.start()
        wait_until(lambda: cut_off.said("Registered to") == 2, 120)
        last.kill()
        wait_until(lambda: team.read(receipts[-1])["state"] not in ("queued", "running"), 400)

        # The restored worker is the only one now, and a cut of a moment must not harm its case.
        receipts.append(team.send("dev", as_upload(programs[-2]), id=programs[-2].name))
        wait_until(cut_off.is_running_a_program)
        ip("link", "set", cut_off.cable, "down")
        time.sleep(4)
        ip("link", "set", cut_off.cable, "up")
        team.ended(receipts[-1])

        # The scheduler stays away for longer than Dask's client tries to reach it.
        hosts.scheduler.kill()
        cut_off.kill()
        time.sleep(30)
        hosts.scheduler.start()
        cut_off.start()
        receipts.append(team.send("dev", as_upload(programs[-1]), id=programs[-1].name))
        wait_until(lambda: team.read(receipts[-1])["state"] not in ("queued", "running"), 200)
        assert Counter(team.read(receipt)["state"] for receipt in receipts) == {"accepted": len(programs)}
        ranking = dict(site.ranking("dev"))

        strangers = certificates(tmp_path / "another authority")
        refused = site.command("baseline", "1A", "--scheduler", SCHEDULER, code=2, **strangers)
        assert "No Dask scheduler answers" in refused.stderr

    assert stored(root / "runs") == stored(Path("serial")) and len(stored(root / "runs")) == len(programs)
    task = root / "tasks/toy.toml"
    assert Campaign(root / "runs").scores(task).equals(serial.scores(task))
    assert list(ranking.values()) == [serial.table(task)["right"].max()]
