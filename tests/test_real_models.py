"""Real models, with PyTorch's CPU build. These tests download about 1.5 GB, and install what they need."""

import json
import os
import socket
import subprocess
import sys
import venv
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file

from live_site import Site
from sharedtask.sandbox import backends
from support import ROOT, blocks, cli, lacking, program, shell, spec, stored_run, wait_until, write

pytestmark = pytest.mark.slow
TORCH, INDEX = "torch==2.13.0+cpu", "https://download.pytorch.org/whl/cpu"
CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SENTENCES = {
    "A wonderful, moving film.": "POSITIVE",
    "Dull, and far too long.": "NEGATIVE",
    "I hated every minute.": "NEGATIVE",
    "The best meal of my life.": "POSITIVE",
}
STREAMS = """
model = os.environ["OPENAI_MODEL"]
chunks = client.chat.completions.create(model=model, messages=messages, max_tokens=20, stream=True)
assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks).strip()
"""
LOADS_IN_WORKERS = """
import torch
from torch.utils.data import DataLoader, TensorDataset
rows = TensorDataset(torch.arange(40.0).reshape(20, 2), torch.arange(20))
batches = list(DataLoader(rows, batch_size=4, num_workers=2))
assert all(map(torch.equal, map(torch.cat, zip(*batches)), rows.tensors))
import openai
openai.OpenAI(api_key="none")
print("loaded")
torch.ones(1).share_memory_()
"""


@pytest.fixture(scope="module")
def indexes():
    """None where pip's own settings lead to the CPU build, as on a machine that reaches only a mirror."""
    command = [sys.executable, "-m", "pip", "install", "--dry-run", "--no-deps", TORCH]
    return [INDEX] if subprocess.run(command, capture_output=True).returncode else []


@pytest.fixture(scope="module")
def recipe(tmp_path_factory, indexes):
    """The programs of an environment made as docs/install.md says."""
    home = tmp_path_factory.mktemp("recipe")
    venv.create(home, with_pip=True)
    (script,) = (block for block in blocks("docs/install.md", "sh") if "[embed]" in block)
    script = script if indexes else script.replace(f"--extra-index-url {INDEX}", "")
    shell(script.replace("PATH/TO/CHECKOUT", str(ROOT)), home, programs=home / "bin")
    return home / "bin"


def sentiment_task(indexes):
    rows = "".join(f"{text}\t{label}\n" for text, label in SENTENCES.items())
    write("tasks/gold.tsv", f"text\tlabel\n{rows}")
    environment = blocks("docs/models.md", "toml")[0].replace('"transformers"', '"transformers", "openai"')
    environment = environment.replace(json.dumps([INDEX]), json.dumps(indexes))
    write("tasks/resources/wordnet/words.txt", "")
    return spec(
        "classification", ["accuracy"], 'gold = "gold.tsv"', tables=f"[budget]\ncores = 1\n{environment}"
    )


def from_the_manual(number):
    write("p/program.toml", 'command = ["python", "main.py"]')
    return write("p/main.py", blocks("docs/models.md", "python")[number]).parent


def test_the_recipe_keeps_the_cpu_build_and_embeds_texts(recipe):
    installed = shell("pip freeze", programs=recipe)
    assert TORCH in installed and "nvidia" not in installed
    texts = ["cats purr", "a kitten sleeps", "my cat eats", "stocks fell", "the bank lends", "shares rose"]
    write("tasks/documents.tsv", "".join(f"d{number}\t{text}\n" for number, text in enumerate(texts)))
    write("tasks/queries.tsv", "q1\tfeline pets\nq2\tmoney and markets\n")
    write("tasks/qrels.txt", "".join(f"q{1 + number // 3} 0 d{number} 2\n" for number in range(6)))
    keys = 'documents = "documents.tsv"\nqueries = "queries.tsv"\nqrels = "qrels.txt"\nvectors = "v.npz"\n'
    keys += f'model = "{ENCODER}"\ntraining_queries = 0'
    spec("clustering", ["nDCG@10"], keys, tables="[protocol]\nclusters = [2]")
    shell("sharedtask fetch t --data data", programs=recipe)
    vectors = np.load("data/v.npz")
    assert list((vectors["docs"] @ vectors["queries"].T).argmax(axis=1)) == [0, 0, 0, 1, 1, 1]

    reviews = "".join(f'"{text}",{label},{fold}\n' for fold in range(5) for text, label in SENTENCES.items())
    write("tasks/texts.csv", f"text,label,fold\n{reviews}")
    spec("instance-selection", ["macro-F1"], f'csv = "texts.csv"\nmodel = "{ENCODER}"', name="s")
    shell("sharedtask fetch s --data data && sharedtask export s public --data data", programs=recipe)
    assert load_svmlight_file("public/1/train1.gz", zero_based=True)[0].shape == (16, 384)


def test_a_program_with_no_weights_classifies_through_a_site(tmp_path, indexes, monkeypatch):
    settings = '[[phases]]\nname = "test"\ntasks = ["t"]\naccepts = ["program"]'
    monkeypatch.chdir(write("lab/campaign.toml", settings).parent)
    sentiment_task(indexes)
    cli("fetch", "t")
    with Site(tmp_path / "lab", "--install") as site:
        team = site.team()
        account = {"SHAREDTASK_SERVER": site.url, "SHAREDTASK_TOKEN": team.token}
        site.command("submit", "t", from_the_manual(0), "--id", "p", **account)
        (sent,) = team.get("submissions").json()
    assert sent["scores"] == {"accuracy": 1}
    assert len(*stored_run("*_p")["models"].values()) == 40

    unlisted = program(
        "q", "from transformers import AutoModel\nAutoModel.from_pretrained('openai-community/gpt2')"
    )
    assert "lists only distilbert/distilbert-base" in cli("run", "t", unlisted, code=1).stderr


def test_under_landlock_a_loader_has_workers_and_what_cannot_work_is_named(indexes):
    if reason := backends.obstacle("landlock"):
        lacking(reason)
    cli("fetch", task := sentiment_task(indexes))
    folder = program("p", LOADS_IN_WORKERS)
    said = cli("run", task, folder, "--install", code=1, SHAREDTASK_SANDBOX="landlock").stderr
    assert "| loaded" in said and "It needs /dev/shm" in said


@contextmanager
def real_provider(programs):
    shell("pip install -q 'transformers[serving]' requests", programs=programs)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [programs / "transformers", "serve", CHAT_MODEL, "--host", "127.0.0.1", "--port", str(port)]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    with (
        Path("provider.log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log, env=environment) as server,
    ):

        def is_up():
            assert server.poll() is None, Path("provider.log").read_text()
            with suppress(httpx.HTTPError):
                return httpx.get(f"http://127.0.0.1:{port}/health").is_success

        try:
            wait_until(is_up, 600)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def test_a_real_model_answers_questions_and_rerun_needs_it_no_more(recipe):
    write(
        "tasks/gold.tsv",
        "text\tlabel\nWhat is the capital of France?\tParis\nWhat is the capital of Japan?\tTokyo\n",
    )
    task = spec("question-answering", ["F1"], 'gold = "gold.tsv"', tables=blocks("docs/models.md", "toml")[1])
    folder = from_the_manual(1)
    write(folder / "main.py", (folder / "main.py").read_text() + STREAMS)
    with real_provider(recipe) as address:
        cli("run", task, folder, SHAREDTASK_LLM_URL=address)
    (case,) = stored_run("local_p")["cases"].values()
    assert case["language_model"]["calls"] == 3 and case["language_model"]["input_tokens"] > 60
    assert "Paris" in next(Path("runs").rglob("answer.txt")).read_text()
    assert ": same." in cli("rerun", task, "local_p", SHAREDTASK_LLM_URL=address).stdout
