"""What the tests share."""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

from sharedtask.environment import open_campaign

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
# Chromium's flags that keep it off the network.
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
COMMAND = [sys.executable, "-m", "sharedtask"]


def lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def tool(name):
    return shutil.which(name) or lacking(f"{name} is not installed")


def write(path, content):
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def cli(*arguments, code=0, **environment):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, env=os.environ | environment
    )
    assert (done.returncode, "Traceback" in done.stderr and code != 1) == (code, False), (
        done.stdout + done.stderr
    )
    return done


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.S | re.M)


def shell(script, folder=".", programs=Path(sys.executable).parent, **environment):
    path = f"{programs}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=folder,
        capture_output=True,
        text=True,
        env=os.environ | {"PATH": path} | environment,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def start(*arguments):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def descendants(pid, command):
    """Those of a process that run this command."""
    with suppress(psutil.NoSuchProcess):
        return [child for child in psutil.Process(pid).children(recursive=True) if child.cmdline() == command]
    return []


def table_json(*arguments):
    return json.loads(cli("table", *arguments, "--format", "json").stdout)


def program(name, code, settings=""):
    write(f"{name}/program.toml", f'command = ["python", "main.py"]\n{settings}')
    header = "from sharedtask.participant import Case\ncase = Case()\n"
    return write(f"{name}/main.py", header + textwrap.dedent(code)).parent


def spec(kind, measures, dataset, top="", tables="", name="t"):
    """A spec with one dataset, d."""
    head = f'id = "{name}"\nkind = "{kind}"\nmeasures = {json.dumps(measures)}\n{top}\n'
    return write(f"tasks/{name}.toml", f"{head}{tables}\n[datasets.d]\n{dataset}\n")


def quick_spec(budget="", top="", tables=""):
    """Task 1A on the embedded data, with a ranker of five trees."""
    tables = f"[budget]\ncores = 1\n{budget}\n[protocol]\nmax_trees = 5\n{tables}"
    return spec("ranking-features", ["nDCG@10"], 'embedded = "digits"\nfeatures = 40', top, tables)


def trec_spec(qrels, measures=("AP",), top="", tables=""):
    write("tasks/qrels.txt", qrels)
    return spec("trec-run", list(measures), 'qrels = "qrels.txt"', top, tables)


ECHO_KIND = """
from sharedtask.kinds import Answer, Kind, Measure

class Echo(Kind):
    def load(self, source, files):
        return None

    def manifest(self, data, case, variant):
        return {}

    def inputs(self, data, case):
        return {}

    def measure(self, name):
        return Measure(name=name, higher_is_better=name != "loss")

    def parse(self, text, manifest, problems):
        if "unparsable" in text:
            raise KeyError("the secret truth")
        return Answer(text.strip())

    def score(self, data, case, answer, measures):
        with open("scored.log", "a") as log:
            print(answer, file=log)
        if answer == "exit":
            raise SystemExit("the secret truth")
        return {name: {"1": float(answer), "2": float(answer)} for name in measures}
"""


def echo_spec(measure="gain", top=""):
    """A task whose answer is its own score. Its kind logs what it scores, and raises on other text."""
    write("tasks/echo.py", ECHO_KIND)
    return spec("echo.py:Echo", [measure], "", top)


def track(task, dataset="d", variant=None, data=None):
    campaign = open_campaign(data=data)
    return campaign.track(campaign.task(task), dataset, variant)


def by_run(frame):
    return frame.set_index("run").to_dict("index")


def messages(files, severity=None):
    """Every problem of the files that `validate` or `add` returned, as `line: message`."""
    found = [problem for problems in files["problems"] for problem in problems]
    return "\n".join(f"{p['line']}: {p['message']}" for p in found if severity in (None, p["severity"]))


def stored_run(pattern):
    (path,) = Path("runs").glob(f"*/*/{pattern}/run.json")
    return json.loads(path.read_text())


def snapshot(folder):
    return {
        path: path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file() and path.suffix != ".lock" and path.name not in (".lock", ".revision")
    }


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return found


@contextmanager
def serving(handler):
    """A loopback HTTP server, and its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def serving_folder(folder):
    return serving(partial(SimpleHTTPRequestHandler, directory=folder))


def local_cluster(workers=1, **settings):
    """Even with no dashboard, Dask's scheduler would take the port 8787 unless it is given another."""
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=workers,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        **settings,
    )
