"""Models and folders that the organiser lists once."""

import json
import shutil
import tomllib
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from zipfile import ZipFile

import pytest

from sharedtask import SharedTaskError
from sharedtask.actions.fetch_models import wanted_files
from sharedtask.render.guide import program_contract
from sharedtask.sandbox import backends
from support import (
    cli,
    echo_spec,
    lacking,
    program,
    serving,
    serving_folder,
    stored_run,
    track,
    trec_spec,
    write,
)

FIRST, SECOND = "1" * 40, "2" * 40
LOADS = """
from huggingface_hub import hf_hub_download
case.answer([open(hf_hub_download("lab/tiny", "weights.txt")).read()])
"""
READS = """
import os
path = os.environ["SHAREDTASK_SHARED"] + "/words/number.txt"
case.answer([open(path).read()])
"""
NEVER_WRITES = """
try:
    open(path, "a")
except OSError:
    raise SystemExit(0)
raise SystemExit(1)
"""


def task(environment):
    return echo_spec(top=f"[budget]\ncores = 1\n[environment]\n{environment}")


def fetched(name, commit):
    """As `fetch` leaves it."""
    folder = Path("data/models", name.replace("/", "--"))
    write(folder / commit / "weights.txt", commit[0])
    write(folder / "pins/main", commit)


def only_case():
    (case,) = stored_run("local_p")["cases"].values()
    return case


class Hub(BaseHTTPRequestHandler):
    """Has lab/tiny, whose one file holds the first digit of its commit."""

    def log_message(self, *details):
        pass

    def do_GET(self):
        commit = FIRST if FIRST in self.path else SECOND
        listing = {"id": "lab/tiny", "sha": commit, "siblings": [{"rfilename": "weights.txt"}]}
        content = (json.dumps(listing) if "/api/" in self.path else commit[0]).encode()
        self.send_response(200 if "lab/tiny" in self.path else 404)
        for name, value in {"Content-Length": len(content), "ETag": commit, "X-Repo-Commit": commit}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content if self.command == "GET" else b"")

    do_HEAD = do_GET


@pytest.mark.parametrize("backend", backends.BACKENDS)
def test_a_program_reads_them_and_its_run_records_them(campaign, monkeypatch, backend):
    if reason := backends.obstacle(backend):
        lacking(reason)
    monkeypatch.setenv("SHAREDTASK_SANDBOX", backend)
    fetched("lab/tiny", FIRST)
    write("tasks/lists/number.txt", "7")
    code = LOADS + READS + (NEVER_WRITES if backend != "none" else "")
    spec = task('models = ["lab/tiny"]\nfolders = { words = "lists" }')
    assert campaign.run(spec, program("p", code), no_sandbox=backend == "none")["gain"].tolist() == [7]
    run = stored_run("local_p")
    assert (run["models"], list(run["folders"])) == ({"lab/tiny": FIRST}, ["words"])
    assert (
        only_case()["isolation"] == backend and Path("data/models/lab--tiny", FIRST, "weights.txt").exists()
    )


def test_a_model_that_is_not_listed_fails_with_the_list_though_the_machine_has_it(campaign):
    fetched("lab/tiny", FIRST)
    fetched("lab/other", FIRST)
    campaign.run(task('models = ["lab/other"]'), program("p", LOADS))
    assert only_case()["message"].endswith("[environment] lists only lab/other.")


def test_a_programs_own_cache_works_beside_the_list(campaign):
    fetched("lab/other", FIRST)
    folder = program("p", "import os\nos.environ['HF_HOME'] = 'hf'" + LOADS)
    write(folder / "hf/hub/models--lab--tiny/refs/main", SECOND)
    write(folder / "hf/hub/models--lab--tiny/snapshots" / SECOND / "weights.txt", "2")
    assert campaign.run(task('models = ["lab/other"]'), folder)["gain"].tolist() == [2]


def test_rerun_keeps_the_revision_and_run_takes_the_new_one(campaign):
    spec, folder = task('models = ["lab/tiny"]'), program("p", LOADS)
    with pytest.raises(SharedTaskError, match="`sharedtask fetch t` gets it"):
        campaign.run(spec, folder)
    fetched("lab/tiny", FIRST)
    campaign.run(spec, folder)
    fetched("lab/tiny", SECOND)
    assert campaign.rerun(spec, "local_p")["result"].tolist() == ["same"]
    assert campaign.run(spec, folder)["gain"].tolist() == [2]


def test_fetch_on_an_export_gets_the_organisers_revision(campaign):
    fetched("lab/tiny", FIRST)
    spec = task('models = ["lab/tiny"]\nfolders = { words = "/home/me/lists" }')
    campaign.export(spec, "public")
    public = tomllib.loads(Path("public/task.toml").read_text())["environment"]
    assert public == {"models": [f"lab/tiny@{FIRST}"], "folders": {"words": "shared/words"}}
    assert f"`lab/tiny@{FIRST}`" in program_contract(track(spec, data="data"))
    with serving(Hub) as address:
        hub = {"HF_ENDPOINT": address, "HF_HOME": str(Path("hf").absolute()), "SHAREDTASK_DATA": "theirs"}
        assert cli("fetch", "public/task.toml", **hub).stdout == f"lab/tiny@{FIRST} is present.\n"
        assert cli("fetch", spec, **hub).stdout == f"lab/tiny@{SECOND} is present.\n"
        assert (
            "lab/absent@main cannot be" in cli("fetch", task('models = ["lab/absent"]'), code=2, **hub).stderr
        )
    assert Path("theirs/models/lab--tiny", FIRST, "weights.txt").read_text() == "1"


def test_a_folder_with_the_truth_or_a_copy_of_it_is_refused(campaign):
    def run(path):
        spec = trec_spec("1 0 a 1\n", tables=f'[environment]\nfolders = {{ all = "{path}" }}')
        campaign.run(spec, program("p", ""))

    with pytest.raises(SharedTaskError, match="which a program must not see"):
        run(".")
    shutil.copy("tasks/qrels.txt", write("tasks/lists/copy.txt", ""))
    with pytest.raises(SharedTaskError, match=r"copy\.txt is the dataset's file"):
        run("lists")


@pytest.mark.parametrize(
    "line",
    [
        'models = ["../up"]',
        'models = ["a/b@../up"]',
        'models = ["a/b", "a/B@v1"]',
        'indexes = ["https://me:secret@a.org"]',
    ],
)
def test_a_bad_list_is_refused_with_its_line(campaign, line):
    with pytest.raises(SharedTaskError, match=r"t\.toml:7: environment"):
        campaign.table(task(line))


def test_weights_are_fetched_once():
    others = ["tf_model.h5", "onnx/model.onnx", "pytorch_model.bin"]
    wanted = ["config.json", "model.safetensors", "2_Dense/pytorch_model.bin"]
    assert wanted_files([*wanted, *others]) == wanted
    assert wanted_files(["onnx/model.onnx"]) == ["onnx/model.onnx"]


def test_a_cpu_build_comes_only_from_an_index_that_the_spec_allows(campaign, monkeypatch):
    with ZipFile(write("index/toy/toy-1.0+cpu-py3-none-any.whl", ""), "w") as wheel:
        wheel.writestr("toy.py", "NUMBER = 3")
        wheel.writestr("toy-1.0+cpu.dist-info/METADATA", "Metadata-Version: 2.1\nName: toy\nVersion: 1.0+cpu")
        wheel.writestr("toy-1.0+cpu.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("toy-1.0+cpu.dist-info/RECORD", "")
    folder = program("p", "import toy\ncase.answer([toy.NUMBER])", 'requirements = ["toy==1.0+cpu"]')
    with serving_folder("index") as address:
        monkeypatch.setenv("PIP_INDEX_URL", f"{address}/empty")
        with pytest.raises(SharedTaskError, match="The organiser allows them with indexes"):
            campaign.run(task(""), folder, install=True)
        assert campaign.run(task(f'indexes = ["{address}"]'), folder, install=True)["gain"].tolist() == [3]
