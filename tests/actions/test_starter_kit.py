"""Every export has a README, a valid sample run and a working program."""

import re
from pathlib import Path

import pytest

from labelled import Labelled
from sharedtask import Campaign, SharedTaskError
from support import ROOT, messages, write

BUNDLED = sorted(path.stem for path in (ROOT / "tasks").glob("*.toml"))


@pytest.mark.parametrize("task", BUNDLED)
def test_the_sample_of_every_bundled_task_is_valid(campaign, task):
    campaign.export(task, "public")
    (sample,) = Path("public").glob("sample-run*")
    checked = campaign.validate("public", sample)
    assert checked["valid"].all(), messages(checked)
    readme = Path("public/README.md").read_text()
    assert f"sharedtask validate . {sample.name}" in readme and re.search(
        r"## What to send\n\n.*\n\n.*", readme
    )
    assert not re.search(r"\*\* (Higher|Lower)", readme), "a measure has no sentence"


def test_the_program_is_rehearsed_without_training_data_and_scores_as_the_sample():
    Labelled.make("lab")
    organiser = Campaign("organisers-runs")
    organiser.export("lab/tasks/toy.toml", "public")
    (row,) = Campaign("own-runs").run("public", "public/program").to_dict("records")
    assert row["status"] == "unscored"
    organiser.add("lab/tasks/toy.toml", "public/sample-run.csv")
    organiser.run("lab/tasks/toy.toml", "public/program")
    assert organiser.table("lab/tasks/toy.toml")["accuracy"].nunique() == 1


def test_a_scorers_sample_is_the_organisers_and_never_the_truth(campaign, caplog):
    write("tasks/scorer/program.toml", 'command = ["true"]')
    write("tasks/truth.txt", "1\n2\n")
    write("tasks/zeros.txt", "0\n0\n")
    spec = 'id = "t"\nkind = "scorer"\nmeasures = ["m"]\n[protocol]\nscorer = "scorer"\n'
    spec += '[datasets.d]\ntruth = "truth.txt"\n'
    campaign.export(write("tasks/t.toml", spec), "without")
    assert "no sample run" in caplog.text
    with pytest.raises(SharedTaskError, match="is the truth"):
        campaign.export(write("tasks/t.toml", spec + 'sample = "truth.txt"'), "leaking")
    campaign.export(write("tasks/t.toml", spec + 'sample = "zeros.txt"'), "with")
    assert Path("with/sample-run.txt").read_text() == Path("with/program/sample").read_text() == "0\n0\n"
