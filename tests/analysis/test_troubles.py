"""Runs that are not ranked, and what must stay out of a published report."""

import json
import shutil
import signal
from pathlib import Path

import pytest

from shown import holding, rows, shown
from support import echo_spec, program, quick_spec, spec, start, wait_until, write

ANSWER = "case.answer([1, 2])\n"


def test_damaged_and_scorer_failed_runs_are_listed_unranked_and_explained(campaign):
    files = {"A_good": "0.5", "B_cut": "0.7", "C_raises": "words"}
    campaign.add(echo_spec(), [write(f"t_{name}", answer) for name, answer in files.items()])
    write("runs/t/d/t_B_cut/run.json", "{")
    found = {name: (row["outcome"], row["rank"]) for name, row in rows().items()}
    assert found == {
        "t_A_good": ("ok", 1),
        "t_B_cut": ("damaged", None),
        "t_C_raises": ("scorer-failed", None),
    }
    assert {"damaged", "scorer-failed"} <= {note.partition(":")[0] for note in shown()["notes"]}
    campaign.report("site", anonymous=True)
    assert holding("site", "damaged") and not holding("site", "B_cut") + holding("site", "secret")


def test_a_stale_row_names_the_changed_input_and_an_accepted_one_is_marked(campaign):
    write("tasks/qrels.txt", "1 0 a 1")
    write("tasks/topics.tsv", "1\tkats\n")
    write("tasks/docs.tsv", "a\tcats\n")
    task = spec("trec-run", ["AP"], 'qrels = "qrels.txt"\ntopics = "topics.tsv"\ndocuments = "docs.tsv"')
    campaign.add(task, write("t_A_x", "1 Q0 a 1 1 r"))
    write("tasks/topics.tsv", "1\tcats\n")
    (note,) = [note for note in shown()["notes"] if note.startswith("stale")]
    assert "(topics.tsv)" in note and "`sharedtask accept`" in note
    campaign.accept(task)
    assert (rows()["t_A_x"]["rank"], rows()["t_A_x"]["flags"]) == (1, ["earlier-input"])
    assert "t_A_x°" in shown("terminal") and "° Answered an earlier version of the input" in shown("terminal")


def test_a_run_with_no_scores_for_want_of_data_is_unscored(campaign, add_runs):
    add_runs({"a": [1, 2], "b": [2, 3]})
    shutil.rmtree("runs/t/d/b/scores")
    Path("tasks/t.toml").unlink()
    campaign.report("site")
    assert holding("site", '"outcome": "unscored"')


def test_the_warning_about_zeros_follows_the_current_scores(add_runs):
    add_runs({"a": [1, 2]})
    assert rows()["a"]["warnings"] == []
    write("tasks/qrels.txt", "0 0 other 1\n1 0 other 1\n")
    assert rows()["a"]["warnings"][0].startswith("every score is 0")


def test_zero_is_no_cause_for_a_warning_where_lower_is_better(campaign):
    campaign.add(echo_spec("loss"), write("t_A_x", "0"))
    assert rows()["t_A_x"]["warnings"] == []


def test_the_warning_about_zeros_that_format_1_stored_is_dropped(add_runs):
    add_runs({"a": [1, 2]})
    path = Path("runs/t/d/a/run.json")
    record = json.loads(path.read_text())
    del record["checksum"]
    message = "every score is 0. Check that the file writes its ids as the task's data does."
    record["cases"]["all"]["problems"] = [{"severity": "warning", "line": None, "message": message}]
    write(path, json.dumps({**record, "format": 1}))
    assert (rows()["a"]["outcome"], rows()["a"]["warnings"]) == ("ok", [])


@pytest.mark.parametrize("fate", ["withdrawn", "replaced", "damaged"])
def test_repeats_go_with_their_run(campaign, fate):
    task = quick_spec()
    campaign.run(task, program("p", ANSWER), repeats=2, no_sandbox=True)
    assert [row["run"] for row in shown()["auxiliary_rows"]] == ["local_p+seed1"]
    if fate == "withdrawn":
        campaign.withdraw(task, "local_p")
    elif fate == "replaced":
        campaign.run(task, program("p", ANSWER + "# another"), replace=True, no_sandbox=True)
    else:
        write("runs/t/d/local_p/run.json", "")
    campaign.report("site")
    assert not holding("site", "seed1") and "local_p+seed1" not in set(campaign.scores(task).get("run", ()))


def test_a_report_shows_what_a_program_wrote_only_on_request(campaign):
    leaking = """
    import dimod, os
    from sharedtask.participant.annealer import Annealer
    Annealer().sample(dimod.BQM({0: 1}, {}, 0, "BINARY"), label="hidden-label", hidden_parameter=1)
    open(os.environ["SHAREDTASK_OUTPUT"] + "/hidden-file", "w")
    case.answer([1, 2])
    """
    campaign.run(quick_spec(), program("leaking", leaking))
    campaign.run("t", program("invalid", "case.answer(['hidden-answer'])"))
    campaign.freeze("final")
    for at in (None, "final"):
        campaign.report("site", at=at)
        assert not holding("site", "hidden-") + holding("site", "hidden_")
    campaign.report("site", program_output=True)
    assert holding("site", "hidden_parameter") and holding("site", "hidden-answer")


def test_a_killed_report_leaves_no_draft_in_its_folder(campaign, places, tmp_path, monkeypatch):
    campaign.report("site", anonymous=True)
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    with start("report", "site") as process:
        wait_until(lambda: list(Path("scratch").glob("sharedtask-report-*/*")))
        process.send_signal(signal.SIGKILL)
    assert not holding("site", "poor") and [path.name for path in Path("site").glob(".*")] == [
        ".sharedtask-report"
    ]
