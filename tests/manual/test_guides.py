"""The guides' commands, as they are written. The tests of hosting and of clusters run those pages' own."""

import csv
import random
import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

from live_site import Site
from sharedtask.cli.app import app
from support import ROOT, blocks, cli, shell, tool, write

TOPICS = {"1": "red apples", "2": "green pears", "3": "ripe plums"}
WORDS = ["red", "apples", "green", "pears", "ripe", "plums"]


def commands(page, containing):
    """The one shell block of a page that has these words."""
    (block,) = (block for block in blocks(f"docs/{page}", "sh") if containing in block)
    return block


def declare_a_collection(spec, table):
    folder = spec.parent
    write(folder / "topics.tsv", "".join(f"{topic}\t{text}\n" for topic, text in TOPICS.items()))
    texts = [f"{first} {second}" for first in WORDS for second in WORDS]
    write(folder / "documents.tsv", "".join(f"d{number}\t{text}\n" for number, text in enumerate(texts)))
    write(spec, spec.read_text().partition("[datasets.synthetic]")[0] + table)


def ranking(first):
    return "".join(f"{t} Q0 d{first + n} {n + 1} {-n} tag\n" for t in TOPICS for n in range(12))


def judge(pool, path):
    with pool.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        for row in rows:
            writer.writerow(row | {"label": len(set(row["text"].split()) & set(row["topic_text"].split()))})


def test_the_organisers_guide_leads_from_a_labelled_test_set_to_released_results():
    declare, baseline, serve, take, publish = blocks("docs/organisers.md", "sh")
    dataset, settings = blocks("docs/organisers.md", "toml")
    shell(declare)
    folder = Path("campaign").absolute()
    spec = folder / "tasks/my-track.toml"
    write(spec, spec.read_text().partition("[datasets.synthetic]")[0] + dataset)
    draw = random.Random(0)
    for part in ("test", "train"):
        rows = [
            f"{part}{n},{label} {part} {n},{label}\n" for n, label in enumerate(draw.choices(WORDS, k=100))
        ]
        write(folder / f"tasks/{part}.csv", "id,text,label\n" + "".join(rows))
    assert "Task my-track on test" in shell(baseline, folder)

    write(folder / "campaign.toml", settings)
    assert serve.strip() == "sharedtask serve"
    with Site(folder) as site:
        variables = {"SHAREDTASK_SERVER": site.url, "SHAREDTASK_TOKEN": site.teams("Green")[0].token}
        assert "1.0000" in shell("sharedtask submit my-track tasks/test.csv --id all", folder, **variables)
    write(folder / "inbox/my-track_Blue_first.csv", "red\n" * 100)
    shutil.copytree(folder / "baselines/classification/naive-bayes", folder / "their-program")
    shell(take, folder)
    assert len(list(folder.glob("feedback/*"))) == 1

    shell(publish.replace("release test", "release test --yes"), folder)
    assert all(team in (folder / "results.tex").read_text() for team in ("Red", "Green", "Blue"))
    assert (folder / "site/index.html").is_file() and Path("campaign.tar.gz").is_file()
    assert "same" in shell(blocks("docs/rerun.md", "sh")[0], folder)
    shell(commands("tables.md", "for-red"), folder)
    assert (folder / "for-red/index.html").is_file()


@pytest.mark.slow
def test_the_guide_to_pooling_leads_from_an_empty_folder_to_verified_results():
    declare, take, pool, judgments, publish, _ = blocks("docs/judging.md", "sh")
    collection, qrels = blocks("docs/judging.md", "toml")
    shell(declare)
    folder = Path("campaign")
    spec = folder / "tasks/my-track.toml"
    declare_a_collection(spec, collection)
    write(folder / "inbox/my-track_Blue_first.txt", ranking(0))
    write(folder / "inbox/my-track_Green_later.txt", ranking(14))
    shell(f"{take}{pool}sharedtask export my-track public", folder)

    write(folder / "my-track_Red_bm25.txt", ranking(3))
    shell(commands("participants.md", "validate"), folder)
    for assessor in ("ann", "bo"):
        judge(folder / "pool.csv", folder / f"{assessor}.csv")
    shell(judgments, folder)
    write(spec, spec.read_text() + qrels)
    assert "unscored" not in shell(publish, folder)
    assert r"Blue\_first" in (folder / "results.tex").read_text()
    assert (folder / "site/index.html").is_file()


def test_the_participants_guide_gives_practice_scores():
    cli("export", "1A", "public")
    assert "nDCG@10" in shell(commands("participants.md", "init mine"))
    write("mine/main.py", blocks("docs/participants.md", "python")[0])
    assert "nDCG@10" in cli("try", "public", "mine").stdout


def test_the_guide_to_submitting_works_on_a_site(tmp_path):
    tool("curl")
    cli("init", folder := tmp_path / "campaign")
    write(
        folder / "campaign.toml",
        '[[phases]]\nname = "open"\ntasks = ["my-track"]\naccepts = ["file", "program"]\n',
    )
    shutil.copytree(folder / "baselines/trec/bm25", "my-program")
    shell("sharedtask baseline my-track", folder)
    shutil.copy(next(folder.glob("runs/my-track/*/bm25/**/answer.txt")), "run.txt")

    # The first line sets the variables, which here name the test's own site.
    terminal = commands("participants.md", "sharedtask submit").partition("\n")[2]
    with Site(folder) as site:
        variables = {"SHAREDTASK_SERVER": site.url, "SHAREDTASK_TOKEN": site.teams("Red")[0].token}
        assert "dense" in shell(terminal, **variables)
        assert '"sha256"' in shell(commands("participants.md", "curl"), **variables)


def test_the_notebook_example_runs():
    names = {}
    exec(blocks("docs/api.md", "python")[0], names)
    assert set(names["table"]["run"]) == {"bm25", "word-overlap"} and not names["by_topic"].empty


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "dataset"),
    [
        ("trec", "robust03"),
        ("classification", "dsl2015"),
        ("tagging", "wnut17"),
        ("generation", "wmt22-de-en"),
    ],
)
def test_a_tasks_page_gives_the_scores_that_it_shows(real_data, task, dataset):
    script = commands(f"tasks/{task}.md", "RUNS").replace("RUNS", f"'{real_data / dataset / 'runs'}'")
    printed = shell(script, SHAREDTASK_DATA=str(real_data))
    shown = re.findall(r"\b\d+\.\d{4}\b", (ROOT / f"docs/tasks/{task}.md").read_text(encoding="utf-8"))
    assert f"on {dataset}" in printed
    assert [score for score in shown if score not in printed] == []


@pytest.mark.slow
def test_the_examples_of_a_table_and_of_reusability_give_the_figures_that_they_show(real_data):
    data = {"SHAREDTASK_DATA": str(real_data)}
    shell(f"sharedtask add trec '{real_data / 'robust03/runs'}' --dataset robust03", **data)
    for page in ("tables.md", "judging.md"):
        printed = shell(commands(page, "robust03"), **data)
        shown = re.findall(r"\b0\.\d{3,4}\b", (ROOT / "docs" / page).read_text(encoding="utf-8"))
        assert shown and [figure for figure in shown if figure not in printed] == []


def test_every_command_in_the_manual_exists_with_its_flags():
    """This also covers the examples that need data, a cluster or a quantum annealer."""
    unknown = []
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        script = "".join(blocks(page, "sh")).replace("\\\n", " ")
        for line in re.findall(r"^sharedtask (.*)", script, re.M):
            words = shlex.split(re.split(r" -- | && | \| ", line)[0], comments=True)
            command = get_command(app)
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            known = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
            unknown += [(page.name, word) for word in words if word.startswith("--") and word not in known]
    assert not unknown
