"""`add`: which files enter the store, and what a second file of a name does."""

from pathlib import Path

import pytest

from sharedtask import SharedTaskError
from support import by_run, cli, messages, quick_spec, snapshot, stored_run, trec_spec, write

FIRST, SECOND = "1 Q0 a 1 2 r\n1 Q0 b 2 1 r\n", "1 Q0 b 1 2 r\n1 Q0 a 2 1 r\n"


def scores(campaign):
    return {name: row["AP"] for name, row in by_run(campaign.table("t")).items()}


def test_a_mixed_folder_stores_the_good_lists_the_bad_and_gives_each_team_its_report(campaign):
    trec_spec("1 0 a 1")
    write("in/t_Red_good.txt", FIRST)
    write("in/instances_synthetic_0_SA_Red_x.txt", "0\n1\n['SA-1']")
    write("in/1A_digits_SA_Blue_bad.txt", "0\n")
    write("in/1A_MQ2007_SA_Blue_far.txt", "1\n")
    write("in/readme.md", "Our runs")
    said = cli("add", "all", "in", "--feedback", "notes", code=2)
    assert said.stdout.endswith("4 files: 2 valid, 2 rejected.\n")
    assert "MQ2007 is missing" in said.stderr and "Not checked: 1A_MQ2007_SA_Blue_far.txt" in said.stderr
    assert {path.parts[1] for path in Path("runs").glob("*/*/*/run.json")} == {"t", "instances"}
    assert {path.name for path in Path("notes").iterdir()} == {"Red.txt", "Blue.txt", "@no-team.txt"}
    report = Path("notes/Blue.txt").read_text()
    assert "\n1A_digits_SA_Blue_bad.txt:1: feature 0 does not exist" in report
    assert "Red" not in report and str(Path.cwd()) not in report


def test_the_same_file_twice_is_one_run_and_another_needs_replace(campaign):
    task = trec_spec("1 0 a 1")
    campaign.add(task, write("t_A_x", FIRST))
    before = snapshot("runs")
    assert campaign.add(task, write("again/T_a_X.txt", FIRST))["valid"].all()
    assert "--replace" in messages(campaign.add(task, write("t_A_x", SECOND)), "error")
    assert snapshot("runs") == before
    campaign.add(task, "t_A_x", replace=True)
    assert scores(campaign) == {"t_A_x": 0.5} and before.items() <= snapshot("runs").items()


def test_two_different_files_of_one_name_are_both_refused(campaign):
    files = campaign.add(trec_spec("1 0 a 1"), [write("a/t_A_x", FIRST), write("b/t_A_x", SECOND)])
    assert messages(files, "error").count("two different files") == 2


def test_identical_answers_are_pointed_out_however_they_are_written(campaign, caplog):
    files = [write("t_A_x", "3\n9"), write("t_A_y", "4"), write("t_B_x", "9.0\r\n3\r\n"), write("t_A_z", "4")]
    campaign.add(quick_spec(), files)
    assert [m for m in caplog.messages if "identical" in m] == [
        "Different teams gave identical answers: t_A_x, t_B_x."
    ]


def test_a_warning_is_stored_with_the_run(campaign):
    campaign.add(trec_spec("1 0 a 1\n2 0 a 1"), write("t_A_x", FIRST))
    assert "lacks 1 judged topic" in stored_run("t_A_x")["cases"]["all"]["problems"][0]["message"]


def test_a_withdrawn_run_is_kept_and_frees_its_place_under_the_cap(campaign):
    task = trec_spec("1 0 a 1", top="max_runs_per_team = 1")
    files = campaign.add(task, [write("t_A_x", FIRST), write("t_a_y", SECOND), write("t_B_x", SECOND)])
    assert list(files["valid"]) == [True, False, True] and "the cap is 1" in messages(files)
    campaign.withdraw(task, "t_A_x")
    campaign.add(task, "t_a_y")
    assert set(scores(campaign)) == {"t_a_y", "t_B_x"}
    with pytest.raises(SharedTaskError, match="cannot return"):
        campaign.withdraw(task, "t_A_x", undo=True)
    campaign.withdraw(task, "t_a_y")
    campaign.withdraw(task, "t_A_x", undo=True)
    assert scores(campaign) == {"t_A_x": 1, "t_B_x": 0.5}


def test_files_for_single_folds_merge_into_a_run_that_is_unranked_until_complete(campaign):
    def add(*folds):
        rows = "\n".join(map(str, range(50)))
        campaign.add("instances", [write(f"instances_synthetic_{fold}_A_x.txt", rows) for fold in folds])
        (row,) = campaign.table("instances").to_dict("records")
        return row["run"], row["status"], row["size"], row["flags"]

    assert add(0, 1, 4) == ("instances_synthetic_A_x", "incomplete", None, "saw-labels")
    assert add(2, 3) == ("instances_synthetic_A_x", "ranked", 50, "saw-labels")


def test_a_withdrawn_run_stays_withdrawn_when_it_is_replaced(campaign):
    campaign.add(task := trec_spec("1 0 a 1"), [write("t_A_x", FIRST), write("t_B_x", FIRST)])
    campaign.withdraw(task, "t_A_x")
    assert "still withdrawn" in cli("add", task, write("t_A_x", SECOND), "--replace").stdout
    assert scores(campaign) == {"t_B_x": 1}


def test_an_export_refuses_a_file_named_for_another_dataset(campaign):
    campaign.export("1A", "public")
    assert "this export is of digits" in messages(
        campaign.validate("public", write("1A_ISTELLA_A_x", "1")), "error"
    )
