"""A run that is damaged, or on which the scorer fails, harms only itself."""

import errno
import json
import os
import random
import shutil
from pathlib import Path

import pytest

from sharedtask import SharedTaskError
from support import by_run, cli, echo_spec, messages, program, spec, trec_spec, write

FIRST, SECOND = "1 Q0 a 1 2 r\n1 Q0 b 2 1 r\n", "1 Q0 b 1 2 r\n1 Q0 a 2 1 r\n"
ANNEALS = """
import dimod
from sharedtask.participant.annealer import Annealer
Annealer().sample(dimod.generators.ran_r(1, 20), num_reads=5)
case.answer(["1 Q0 a 1 1 r"])
"""


def outcomes(campaign):
    return {name: row["outcome"] for name, row in by_run(campaign.table("t")).items()}


def cut_short(path):
    write(path, Path(path).read_bytes()[: Path(path).stat().st_size // 2])


@pytest.fixture
def two_runs(campaign):
    campaign.add(trec_spec("1 0 a 1"), [write("t_A_x", FIRST), write("t_B_x", SECOND)])


@pytest.mark.parametrize("answer", ["no number", "unparsable", "exit"])
def test_a_kind_that_raises_on_one_answer_fails_that_run_alone(campaign, answer):
    task = echo_spec()
    assert campaign.add(task, write("t_A_x", answer))["outcome"][0] == "scorer-failed"
    assert campaign.add(task, write("t_B_x", "0.5"))["valid"].all()
    assert outcomes(campaign) == {"t_B_x": "ok", "t_A_x": "scorer-failed"}
    campaign.freeze("final")
    assert by_run(campaign.table(task, at="final"))["t_B_x"]["gain"] == 0.5
    assert "Traceback" in Path("runs/.private/runs/t/d/t_A_x/scorer.log").read_text()
    shutil.rmtree("runs/.private")
    assert not any(b"secret truth" in path.read_bytes() for path in Path("runs").rglob("*.json"))
    assert outcomes(campaign)["t_A_x"] == "scorer-failed"


def test_the_terminal_names_the_run_and_the_log_and_a_mended_kind_scores_it(campaign):
    task = echo_spec()
    said = cli("add", task, write("t_A_x", "one"), code=1).stderr
    assert "t_A_x" in said and "scorer.log" in said and "Traceback" not in said
    assert "own check fails" in messages(campaign.validate(task, write("t_B_x", "unparsable")), "error")
    write("tasks/echo.py", Path("tasks/echo.py").read_text().replace("float(answer)", "len(answer)"))
    assert campaign.table(task)["gain"][0] == 3


@pytest.mark.parametrize(("answer", "outcome"), [("1e100", "ok"), ("-1.7e308", "scorer-failed")])
def test_an_enormous_score_stops_no_table(campaign, answer, outcome):
    campaign.add(echo_spec(), [write("t_A_x", answer), write("t_B_x", "0.5")])
    rows = by_run(campaign.table("t", reference="t_B_x", all_pairs=True))
    assert (rows["t_A_x"]["outcome"], rows["t_B_x"]["gain"]) == (outcome, 0.5)


def test_a_program_on_whose_answer_the_scorer_fails_exits_1(campaign):
    done = cli("run", echo_spec(), program("p", "case.answer(['unparsable'])"), "--json", code=1)
    assert json.loads(done.stdout)["outcome"] == "scorer-failed"


def test_a_kind_that_fails_on_its_data_is_the_organisers_fault(campaign):
    task = echo_spec()
    write("tasks/echo.py", Path("tasks/echo.py").read_text().replace("return None", "return 1 / 0"))
    with pytest.raises(SharedTaskError, match="fails on the data of task t on d: ZeroDivisionError"):
        campaign.add(task, write("t_A_x", "1"))


@pytest.mark.parametrize(
    "harm",
    [
        lambda run: cut_short(run / "run.json"),
        lambda run: (run / "run.json").unlink(),
        lambda run: write(run / "run.json", (run / "run.json").read_text().replace('"A"', '"B"')),
        lambda run: shutil.copy(run.with_name("t_B_x") / "run.json", run),
        lambda run: write(run / "cases/all/answer.txt", SECOND),
        lambda run: (run / "cases/all/answer.txt").unlink(),
    ],
)
@pytest.mark.parametrize("way_out", ["withdraw", "replace"])
def test_a_damaged_run_is_listed_reported_and_bars_a_freeze(campaign, two_runs, harm, way_out):
    harm(Path("runs/t/d/t_A_x"))
    assert campaign.add("t", write("t_C_x", FIRST))["valid"].all()
    assert outcomes(campaign) == {"t_C_x": "ok", "t_B_x": "ok", "t_A_x": "damaged"}
    found = by_run(campaign.verify())["t_A_x"]
    assert found["result"] == "different" and "damaged" in found["detail"]
    with pytest.raises(SharedTaskError, match=r"1 damaged run.\nt_A_x"):
        campaign.freeze("final")
    if way_out == "withdraw":
        campaign.withdraw("t", "t_A_x")
    else:
        assert campaign.add("t", "t_A_x", replace=True)["valid"].all()
    campaign.freeze("final")
    assert by_run(campaign.table("t", at="final")).get("t_A_x", {"AP": 1})["AP"] == 1
    assert set(campaign.verify()["result"]) == {"same"}


def test_a_damaged_baseline_is_run_again(campaign):
    program("tasks/mine", "case.answer([0.5])")
    task = echo_spec(top='baselines = ["mine"]')
    campaign.baseline(task)
    cut_short("runs/t/d/mine/run.json")
    assert list(campaign.baseline(task)["gain"]) == [0.5]


def test_verify_names_a_run_whose_scores_are_gone(campaign, two_runs):
    shutil.rmtree("runs/t/d/t_A_x/scores")
    Path("runs/t/d/.scoring.json").unlink()
    said = cli("verify", code=2).stdout
    assert "t_A_x: not checked" in said and said.endswith("2 runs: 1 same, 0 different, 1 not checked.\n")
    campaign.table("t")
    assert list(campaign.verify()["result"]) == ["same", "same"]


def test_a_changed_digit_in_cached_scores_is_reported_and_reaches_no_table_or_freeze(campaign, two_runs):
    (path,) = Path("runs/t/d/t_B_x/scores").iterdir()
    write(path, path.read_text().replace("0.5", "0.9"))
    assert "was 0.9 and is now 0.5" in by_run(campaign.verify())["t_B_x"]["detail"]
    campaign.freeze("final")
    assert list(campaign.table("t", at="final")["AP"]) == list(campaign.table("t")["AP"]) == [1, 0.5]
    assert list(campaign.verify()["result"]) == ["same", "same"]


def test_an_answer_that_the_disk_cannot_read_is_a_damaged_run(campaign, two_runs, monkeypatch):
    really_open = Path.open

    def failing_open(path, *arguments, **keywords):
        if path.match("t_A_x/cases/all/answer.txt"):
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        return really_open(path, *arguments, **keywords)

    monkeypatch.setattr(Path, "open", failing_open)
    assert outcomes(campaign) == {"t_B_x": "ok", "t_A_x": "damaged"}


@pytest.mark.parametrize("at", [None, "final"])
def test_a_broken_spec_keeps_verify_from_its_own_runs_alone(campaign, two_runs, caplog, at):
    campaign.add(spec("trec-run", ["AP"], 'qrels = "qrels.txt"', name="u"), write("u_A_x", FIRST))
    campaign.freeze("final")
    write("tasks/u.toml", 'id = "u"\nkind =')
    assert list(campaign.verify(at=at)["result"]) == ["same", "same", "not checked"]
    assert "u.toml: not valid TOML" in caplog.text


def test_verify_says_that_it_leaves_out_a_dataset_which_the_spec_dropped(campaign, two_runs, caplog):
    write("tasks/t.toml", Path("tasks/t.toml").read_text().replace("datasets.d", "datasets.e"))
    campaign.add("t", "t_A_x")
    assert list(campaign.verify()["dataset"]) == ["e"]
    assert "Left out: task t on d" in caplog.text


def test_a_damaged_freeze_stops_only_what_asks_for_it(campaign, two_runs):
    campaign.freeze("early")
    campaign.freeze("final")
    cut_short("runs/.frozen/final/freeze.json")
    assert list(campaign.table("t")["AP"]) == list(campaign.table("t", at="early")["AP"]) == [1, 0.5]
    assert by_run(campaign.verify())["freeze final"]["result"] == "different"
    with pytest.raises(SharedTaskError, match="freeze 'final' is damaged"):
        campaign.table("t", at="final")


@pytest.mark.parametrize(
    "harm",
    [
        lambda: write("tasks/bad.txt", "1 0 a"),
        lambda: Path("tasks/bad.txt").unlink(),
        lambda: write("tasks/u.toml", 'id = "u"\nkind ='),
    ],
)
def test_a_fault_in_one_task_is_the_organisers_and_stops_no_other(campaign, harm):
    trec_spec("1 0 a 1")
    spec("trec-run", ["AP"], 'qrels = "bad.txt"', name="u")
    write("tasks/bad.txt", "1 0 a 1")
    harm()
    for name in ("t_A_x", "u_A_x"):
        write(f"in/{name}", FIRST)
    said = cli("add", "all", "in", code=2)
    assert "Not checked: u_A_x" in said.stderr and "rejected" not in said.stdout
    assert outcomes(campaign) == {"t_A_x": "ok"}
    for command in (campaign.validate, campaign.add):
        with pytest.raises(SharedTaskError, match=r"bad\.txt|u\.toml"):
            command("u", "in/u_A_x")


def damaged(content, draw):
    """Each way in which a file is lost, cut or garbled. None stands for its removal."""
    place = draw.randrange(len(content) or 1)
    garbled = content[:place] + b"\xff\x00" + content[place + 2 :]
    return [None, b"", content[:place], garbled, b"{}", b"[1]"]


def test_damage_to_any_file_of_a_store_changes_no_other_runs_score(campaign, two_runs):
    campaign.run("t", program("p", ANNEALS), team="C")
    campaign.add("t", write("t_D_x", FIRST))
    campaign.withdraw("t", "t_D_x")
    campaign.freeze("final")
    before = {name: row["AP"] for name, row in by_run(campaign.table("t")).items()}
    shutil.copytree("runs", "whole")
    draw = random.Random(0)
    files = sorted(path for path in Path("runs").rglob("*") if path.is_file() and "t_B_x" not in path.parts)
    assert {".spec", ".scoring.json", "freeze.json", ".annealing.jsonl"} < {path.name for path in files}
    for path in files:
        for content in damaged(path.read_bytes(), draw):
            path.unlink()
            if content is not None:
                write(path, content)
            rows = by_run(campaign.table("t"))
            record_or_answer = path.name in ("run.json", "answer.txt")
            others = [name for name in before if not (record_or_answer and name in path.parts)]
            assert [rows[name]["AP"] for name in others] == [before[name] for name in others], path
            campaign.verify()
            shutil.rmtree("runs")
            shutil.copytree("whole", "runs")


def test_every_damaged_file_of_the_cache_is_made_again(campaign, monkeypatch, tmp_path):
    monkeypatch.setenv("SHAREDTASK_CACHE", str(tmp_path / "cache"))
    task = spec("ranking-features", ["nDCG@10"], 'embedded = "digits"', tables="[protocol]\nmax_trees = 2")
    campaign.add(task, write("t_A_x", "1\n2"))
    campaign.export(task, "before")
    for path in Path("cache").rglob("*"):
        if path.is_file() and path.suffix != ".files":
            os.truncate(path, path.stat().st_size // 2)
    assert list(campaign.verify(task)["result"]) == ["same"]
    campaign.export(task, "after")
    sizes = [
        {path.name: path.stat().st_size for path in Path(f, "all").iterdir()} for f in ("before", "after")
    ]
    assert sizes[0] == sizes[1]
