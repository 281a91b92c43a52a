"""What happens to stored runs when the organiser corrects, moves or loses something."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from sharedtask import Campaign, SharedTaskError
from sharedtask.files import PACKAGE
from support import (
    COMMAND,
    ECHO_KIND,
    FIXTURES,
    by_run,
    cli,
    echo_spec,
    lacking,
    messages,
    program,
    snapshot,
    spec,
    table_json,
    tool,
    trec_spec,
    write,
)

RUN = "1 Q0 a 1 2 r\n1 Q0 b 2 1 r\n"
FORMAT_1 = FIXTURES / "format-1"


@pytest.fixture
def spec_elsewhere(campaign, monkeypatch, tmp_path):
    """A stored run of AP 1, whose spec is not in tasks/, and then no cache and qrels that give it 0.5."""
    trec_spec("1 0 a 1")
    Path("tasks").rename("elsewhere")
    campaign.add("elsewhere/t.toml", write("t_A_x", RUN))
    monkeypatch.setenv("SHAREDTASK_CACHE", str(tmp_path / "new-cache"))
    write("elsewhere/qrels.txt", "1 0 b 1")


def test_a_freeze_scores_against_the_corrected_truth_whatever_became_of_the_cache(campaign, spec_elsewhere):
    campaign.freeze("final")
    assert list(campaign.table("t", at="final")["AP"]) == [0.5]


@pytest.mark.parametrize("lost", ["elsewhere/t.toml", "elsewhere/qrels.txt", "runs/t/d/.spec"])
def test_a_freeze_that_cannot_confirm_its_scores_is_refused_or_says_so(campaign, spec_elsewhere, lost):
    Path(lost).unlink()
    with pytest.raises(SharedTaskError, match=r"may be out of date.*--last-scores"):
        campaign.freeze("final")
    campaign.freeze("final", last_scores=True)
    assert "the scores last stored" in str(table_json("t", "--at", "final")["notes"])


def test_a_campaign_keeps_its_tasks_after_a_change_of_folder(campaign, monkeypatch, tmp_path_factory):
    trec_spec("1 0 a 1")
    monkeypatch.chdir(tmp_path_factory.mktemp("other"))
    trec_spec("1 0 b 1")
    campaign.add("t", write("t_A_x", RUN))
    campaign.freeze("final")
    assert list(campaign.table("t", at="final")["AP"]) == [1]


def test_a_file_cannot_take_a_baselines_name(campaign):
    program("tasks/mine", "case.answer([0.5])")
    task = echo_spec(top='baselines = ["mine"]')
    for name in ("MINE.txt", "mine+E"):
        assert "belongs to a baseline" in messages(campaign.add(task, write(name, "1")), "error")


def test_a_file_that_had_the_name_first_is_not_the_reference_and_does_not_block_the_baseline(campaign):
    campaign.add(echo_spec(), [write("mine.txt", "1"), write("other.txt", "0.7")])
    program("tasks/mine", "case.answer([0.5])")
    task = echo_spec(top='baselines = ["mine"]')
    assert table_json(task)["reference"] is None
    rows = by_run(campaign.baseline(task))
    assert (rows["mine"]["gain"], rows["mine+baseline"]["gain"]) == (1, 0.5)
    assert table_json(task)["reference"] == "mine+baseline"


def test_all_zero_is_said_when_a_file_is_added_and_not_stored_nor_said_of_a_loss(campaign):
    assert "every score is 0" in messages(campaign.add(echo_spec(), write("t_A_x", "0")))
    assert "every score" not in Path("runs/t/d/t_A_x/run.json").read_text()
    assert not campaign.add("t", write("t_B_x", "0"), strict=True)["valid"].any()
    assert messages(campaign.add(echo_spec("loss"), "t_B_x")) == ""


def test_a_corrected_input_is_named_and_one_command_accepts_the_answers(campaign):
    write("tasks/qrels.txt", "1 0 a 1")
    write("tasks/documents.tsv", "a\tone\nb\ttwo")
    write("tasks/topics.tsv", "1\tspeling")
    task = spec("trec-run", ["AP"], 'qrels = "qrels.txt"\ntopics = "topics.tsv"\ndocuments = "documents.tsv"')
    campaign.add(task, write("t_A_x", RUN))
    write("tasks/topics.tsv", "1\tspelling")
    stale = table_json(task)
    assert stale["rows"][0]["status"] == "stale"
    assert "topics.tsv" in str(stale["notes"]) and "documents.tsv" not in str(stale["notes"])
    assert "topics.tsv.\nAccepted 1 run" in cli("accept", task).stdout
    accepted = table_json(task)
    assert accepted["rows"][0]["scores"]["AP"] == 1 and "earlier" in str(accepted["notes"])
    campaign.freeze("final")
    assert list(campaign.verify(at="final")["result"]) == ["same"]
    write("tasks/topics.tsv", "1\tanother question")
    assert campaign.table(task)["status"][0] == "stale"


def test_accept_reports_no_withdrawn_run_and_leaves_it_withdrawn(campaign):
    write("tasks/topics.tsv", "1\tspeling")
    write("tasks/qrels.txt", "1 0 a 1")
    task = spec("trec-run", ["AP"], 'qrels = "qrels.txt"\ntopics = "topics.tsv"')
    campaign.add(task, [write("kept", RUN), write("gone", RUN)])
    campaign.withdraw(task, "gone")
    write("tasks/topics.tsv", "1\tspelling")
    assert list(campaign.accept(task)["run"]) == ["kept"]
    assert [(row["run"], row["scores"]["AP"]) for row in table_json(task)["rows"]] == [("kept", 1)]


def test_a_misspelt_measure_of_an_own_kind_is_blamed_on_the_spec_and_not_on_the_run(campaign):
    task = echo_spec("gian")
    write("tasks/echo.py", ECHO_KIND.replace("for name in measures", 'for name in ["gain"]'))
    said = cli("add", task, write("t_A_x", "0.5"), code=2)
    assert "does not compute gian. It gives: gain." in said.stdout + said.stderr
    assert "scorer failed" not in said.stdout + said.stderr
    campaign.add(spec("echo.py:Echo", ["gain"], ""), "t_A_x")
    assert list(campaign.table(task)["gain"]) == [0.5]


def test_an_answer_that_does_not_fit_the_new_input_stays_stale(campaign):
    write("tasks/topics.tsv", "1\tone")
    write("tasks/qrels.txt", "1 0 a 1")
    campaign.add(
        task := spec("trec-run", ["AP"], 'qrels = "qrels.txt"\ntopics = "topics.tsv"'), write("x", RUN)
    )
    write("tasks/topics.tsv", "2\ttwo")
    write("tasks/qrels.txt", "2 0 a 1")
    assert campaign.accept(task)["refusal"][0] and campaign.table(task)["status"][0] == "stale"


@pytest.mark.parametrize("left", [[".draft-0123/all/x"], [".unfinished-export", "all/half"]])
def test_what_a_killed_export_left_does_not_block_the_next_or_survive_it(campaign, left):
    for name in left:
        write(f"public/{name}", "all\ntask.toml")
    campaign.export(trec_spec("1 0 a 1"), "public")
    campaign.export("t", "clean")
    found, clean = ({Path(path).relative_to(top) for path in snapshot(top)} for top in ("public", "clean"))
    assert found == clean and Path("all/case.json") in found
    with pytest.raises(SharedTaskError, match="not an empty folder"):
        campaign.export("t", "public")


ANNEALS = """
import dimod
from sharedtask.participant.annealer import Annealer
Annealer().sample(dimod.generators.ran_r(1, 30), num_reads=50)
case.answer([1])
"""


@pytest.mark.parametrize("lost", [[".annealing.jsonl"], [".annealing.jsonl", ".annealing.totals"]])
def test_a_ledger_that_is_cut_short_refunds_nothing(campaign, caplog, lost):
    folder = program("p", ANNEALS)
    spent = campaign.run(echo_spec(), folder, team="A")["annealing_us"][0] / 1e6
    for name in lost:
        write(f"runs/t/{name}", "")
    task = echo_spec(top=f"[budget]\nannealing_seconds = {spent / 2:.6f}")
    refused = campaign.run(task, folder, team="A", id="again")
    assert refused["outcome"][0] == "over-budget" and "is put back" in caplog.text
    entries = map(json.loads, Path("runs/t/.annealing.jsonl").read_text().splitlines())
    assert [entry["run"] for entry in entries] == ["restored"]


def test_a_store_of_format_1_gives_its_scores_on_a_read_only_disk(tmp_path):
    shutil.copytree(FORMAT_1, "old")
    mounted = [tool("bwrap"), "--dev-bind", "/", "/", "--ro-bind", tmp_path / "old", tmp_path / "old"]
    if subprocess.run([*mounted, "true"]).returncode:
        lacking("bubblewrap cannot mount a folder read-only here")

    def run(*arguments):
        return subprocess.run([*mounted, *COMMAND, *arguments], cwd="old", capture_output=True, check=True)

    rows = json.loads(run("table", "old", "--format", "json").stdout)["rows"]
    assert [row["scores"]["AP"] for row in rows] == [1, 0.25, None]
    assert b"2 same" in run("verify").stdout


def test_a_store_of_format_1_takes_new_runs_and_freezes():
    shutil.copytree(FORMAT_1, ".", dirs_exist_ok=True)
    campaign = Campaign()
    campaign.freeze("again")
    assert (
        "already stored"
        in cli(
            "add", "old", shutil.copy("runs/old/d/old_A_file@2/cases/all/answer.txt", "old_A_file.txt")
        ).stdout
    )
    campaign.add("old", write("old_C_new", RUN))
    assert list(campaign.table("old")["AP"].dropna()) == [1, 0.5, 0.25]
    assert list(campaign.table("old", at="again")["AP"].dropna()) == [1, 0.25]


def test_scores_are_made_again_after_an_edit_of_their_own_kind_and_not_of_another(tmp_path):
    shutil.copytree(PACKAGE, "copy/sharedtask", ignore=shutil.ignore_patterns("__pycache__"))
    environment = {"PYTHONPATH": os.fspath(tmp_path / "copy")}
    cli("add", trec_spec("1 0 a 1"), write("x", RUN), **environment)

    def scorings_after_editing(module):
        with Path("copy/sharedtask", module).open("a") as file:
            file.write("# edited\n")
        cli("table", "t", **environment)
        return len(list(Path("runs/t/d/x/scores").iterdir()))

    assert scorings_after_editing("quantumclef/kinds/clustering/retrieval.py") == 1
    assert scorings_after_editing("retrieval/measures/own.py") == 2
