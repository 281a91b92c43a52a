"""The store under reruns, edits, kills, rivals and a full disk."""

import errno
import json
import os
import shutil
from pathlib import Path

import pytest

from sharedtask import SharedTaskError
from sharedtask.files import digest
from sharedtask.progress import Progress
from support import (
    FIXTURES,
    by_run,
    cli,
    descendants,
    echo_spec,
    program,
    quick_spec,
    snapshot,
    spec,
    start,
    table_json,
    trec_spec,
    wait_until,
    write,
)

BASELINES = 'baselines = ["1A/all-features", "mine"]'


def test_files_programs_and_baselines_share_a_table_and_a_second_baseline_computes_nothing(campaign):
    program("tasks/mine", "case.answer([1, 2])")
    task = quick_spec(top=BASELINES)
    campaign.add(task, write("t_A_file.txt", "2\n1"))
    row = json.loads(cli("run", task, "tasks/mine", "--team", "B", "--id", "x", "--json").stdout)
    first, before = campaign.baseline(task), snapshot("runs")
    scores = {name: found["nDCG@10"] for name, found in by_run(first).items()}
    assert (
        scores["all-features"]
        > scores["mine"]
        == scores["t_A_file"]
        == scores["B_x"]
        == row["scores"]["nDCG@10"]
    )
    written = {path: path.stat().st_mtime_ns for path in before}
    assert campaign.baseline(task).equals(first)
    assert {path: path.stat().st_mtime_ns for path in snapshot("runs")} == written


def test_one_more_run_is_the_only_one_scored(campaign):
    task = echo_spec()
    campaign.add(task, [write(f"in/{n}", f"0.{n}") for n in range(1, 4)])
    campaign.add(task, write("in/new", "0.9").parent)
    assert len(campaign.table(task)) == 4
    assert sorted(Path("scored.log").read_text().split()) == ["0.1", "0.2", "0.3", "0.9"]


def test_an_edited_baseline_is_a_new_revision_and_an_edited_program_needs_replace(campaign):
    task, folder = quick_spec(top=BASELINES), program("tasks/mine", "case.answer([1])")
    campaign.baseline(task, only="mine")
    campaign.run(task, folder)
    before = snapshot("runs")
    program("tasks/mine", "case.answer([1, 2])")
    assert by_run(campaign.baseline(task, only="mine"))["mine"]["size"] == 2
    with pytest.raises(SharedTaskError, match="--replace"):
        campaign.run(task, folder)
    assert campaign.run(task, folder, replace=True)["size"][0] == 2
    assert before.items() <= snapshot("runs").items() and Path("runs/t/d/mine@2").is_dir()


def test_a_new_protocol_scores_again_and_a_new_public_input_leaves_the_run_stale(campaign):
    def row(trees, seed):
        spec(
            "ranking-features",
            ["nDCG@10"],
            f'embedded = "digits"\nseed = {seed}',
            tables=f"[protocol]\nmax_trees = {trees}",
        )
        return campaign.table("t").to_dict("records")[0]

    campaign.add(quick_spec(), write("t_A_x", "1\n2\n3"))
    first = row(5, 0)
    assert row(1, 0)["nDCG@10"] != first["nDCG@10"]
    assert (row(5, 1)["status"], row(5, 1)["nDCG@10"]) == ("stale", None)
    assert row(5, 0) == first


def test_a_run_killed_half_way_leaves_the_store_as_it_was(campaign):
    task = spec("instance-selection", ["macro-F1"], 'embedded = "synthetic"')
    campaign.add(task, write("t_0_A_x", "1"))
    before = snapshot("runs")
    code = "import os\ncase.answer([1])\nif case.name == '2': os.execvp('sleep', ['sleep', '600'])"
    process = start("run", task, program("slow", code))
    try:
        wait_until(lambda: descendants(process.pid, ["sleep", "600"]))
    finally:
        process.kill()
        process.wait()
    # The program's files are kept before it starts, and no run refers to them.
    assert {path: held for path, held in snapshot("runs").items() if ".private" not in path.parts} == before


def test_two_commands_writing_at_once_store_each_run_once(campaign):
    task = trec_spec("1 0 a 1")
    for number in range(40):
        write(f"in/{number}", f"1 Q0 a 1 {number} r")
    rivals = [start("add", task, "in", "--jobs", jobs) for jobs in (1, 2)]
    assert [rival.wait() for rival in rivals] == [0, 0]
    assert sorted(int(path.parent.name) for path in Path("runs").rglob("run.json")) == list(range(40))
    assert list(campaign.verify(task)["result"]) == ["same"] * 40


def test_a_disk_that_fills_at_any_write_leaves_the_store_whole(campaign, monkeypatch):
    task = trec_spec("1 0 a 1")
    campaign.add(task, write("first", "1 Q0 a 1 1 r"))
    for room in range(3):
        before, left = snapshot("runs"), iter(range(room))

        def sync(descriptor, left=left):
            if next(left, None) is None:
                os.ftruncate(descriptor, 3)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
            patch.setattr(os, "fsync", sync)
            campaign.add(task, write(f"run{room}", "1 Q0 a 1 1 r"))
        assert before.items() <= snapshot("runs").items() and not list(Path("runs").rglob(".draft*"))
        assert campaign.add(task, f"run{room}")["valid"].all()
        assert list(campaign.table(task)["AP"]) == [1] * (room + 2)


def test_verify_reports_an_edited_score_an_edited_answer_and_new_judgments(campaign):
    task = trec_spec("1 0 a 1")
    campaign.add(task, [write(name, "1 Q0 b 1 2 r\n1 Q0 a 2 1 r") for name in ("answer", "honest", "score")])
    (stored,) = Path("runs/t/d/score/scores").iterdir()
    write(stored, stored.read_text().replace("0.5", "0.6"))
    write("runs/t/d/answer/cases/all/answer.txt", "1 Q0 a 1 1 r")
    said = cli("verify", code=1).stdout
    assert "has changed since it was stored" in said and "'1' was 0.6 and is now 0.5" in said
    assert said.endswith("3 runs: 1 same, 2 different, 0 not checked.\n")
    write("tasks/qrels.txt", "1 0 b 1")
    assert "Changed since: data" in by_run(campaign.verify(task))["honest"]["detail"]


def test_a_store_of_format_1_opens_whole(campaign):
    shutil.copytree(FIXTURES / "format-1", ".", dirs_exist_ok=True)
    before = {path: content for path, content in snapshot("runs").items() if path.name != ".scoring.json"}
    rows = by_run(campaign.table("old"))
    assert {name: (row["outcome"], row["flags"]) for name, row in rows.items()} == {
        "old_A_file": ("ok", ""),
        "B_annealed": ("ok", ""),
        "B_broken": ("crashed", "unofficial"),
    }
    assert (rows["B_annealed"]["AP"], rows["B_annealed"]["type"], rows["old_A_file"]["AP"]) == (1, "S", 0.25)
    assert list(campaign.verify("old", at="final")["result"]) == ["same"] * 2
    assert campaign.report("site").is_file() and before.items() <= snapshot("runs").items()


def test_the_cap_counts_the_runs_of_one_command_and_of_earlier_ones(campaign):
    path = Path(trec_spec("1 0 a 1"))
    write(path, "max_runs_per_team = 3\n" + path.read_text())
    campaign.add(path, write("t_A_0", "1 Q0 a 1 1 r"))
    names = [f"t_{team}_{number}" for team in "aB" for number in range(1, 5)]
    campaign.add(path, [write(name, "1 Q0 a 1 1 r") for name in names])
    assert set(campaign.table(path)["run"]) == {"t_A_0", "t_a_1", "t_a_2", "t_B_1", "t_B_2", "t_B_3"}


def test_a_large_answer_changed_just_after_it_was_added_is_damaged(campaign):
    spec = trec_spec("1 0 a 1")
    campaign.add(spec, write("x", "".join(f"1 Q0 d{n} {n} {-n} r\n" for n in range(60_000))))
    assert list(campaign.table(spec)["outcome"]) == ["ok"]
    campaign.add(spec, write("y", "".join(f"1 Q0 e{n} {n} {-n} r\n" for n in range(60_000))))
    with Path("runs/t/d/y/cases/all/answer.txt").open("r+b") as answer:
        answer.write(b"2")
    assert list(campaign.table(spec)["outcome"]) == ["ok", "damaged"]


def test_a_garbled_format_number_damages_only_its_run(campaign):
    spec = trec_spec("1 0 a 1")
    campaign.add(spec, [write("x", "1 Q0 a 1 1 r"), write("y", "1 Q0 a 1 2 r")])
    write(path := Path("runs/t/d/x/run.json"), path.read_text().replace('"format": 3', '"format": 7'))
    table = campaign.table(spec)
    assert dict(zip(table["run"], table["outcome"], strict=True)) == {"y": "ok", "x": "damaged"}


def test_stray_folders_in_the_store_are_no_tables(campaign):
    campaign.add(trec_spec("1 0 a 1"), write("x", "1 Q0 a 1 1 r"))
    write("runs/notes/2026/june/minutes.txt", "text")
    Path("runs/t/old/x").mkdir(parents=True)
    campaign.freeze("final")
    assert campaign.report("site").is_file() and list(campaign.verify()["result"]) == ["same"]


def test_a_store_of_a_later_format_is_refused(campaign):
    campaign.add(trec_spec("1 0 a 1"), write("x", "1 Q0 a 1 1 r"))
    path = Path("runs/t/d/x/run.json")
    record = {key: value for key, value in json.loads(path.read_text()).items() if key != "checksum"}
    record["format"] = 99
    write(path, json.dumps({**record, "checksum": digest(record)}))
    with pytest.raises(SharedTaskError, match="later sharedtask"):
        campaign.table("t")


def test_a_table_says_when_budgets_differ_and_the_same_command_runs_again(campaign):
    folder = program("p", "case.answer([1])")
    campaign.run(quick_spec(), folder, team="A")
    campaign.run(task := quick_spec("wall_seconds = 60"), folder, team="B")
    assert "different budgets: A_p; B_p" in str(table_json(task)["notes"])
    campaign.run(task, folder, team="A")
    assert "different budgets" not in str(table_json(task)["notes"])
    campaign.run(task, folder, team="A", replace=True)
    assert Path("runs/t/d/A_p@3").is_dir()


def test_a_long_add_sees_a_run_that_another_command_stores_meanwhile(campaign, monkeypatch):
    task = trec_spec("1 0 a 1")
    advance = Progress.advance

    def store_another(self, *arguments):
        monkeypatch.setattr(Progress, "advance", advance)
        campaign.add(task, write("other/SECOND", "1 Q0 b 1 1 r"))

    monkeypatch.setattr(Progress, "advance", store_another)
    added = campaign.add(task, [write(name, "1 Q0 a 1 1 r") for name in ("first", "second")])
    assert list(added["valid"]) == [True, False]
    assert sorted(campaign.table(task)["run"]) == ["SECOND", "first"]
