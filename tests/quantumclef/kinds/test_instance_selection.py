"""Instance selection."""

from collections import Counter

import pytest

from sharedtask import SharedTaskError
from support import messages, program, spec, track, write


def test_vader_has_the_rows_with_a_rating_in_stratified_folds(real_data):
    data = track("instances", "Vader", data=real_data).data
    assert Counter(label for _, label in data.rows) == {"negative": 2742, "positive": 2204}
    assert set(Counter(zip(data.folds, (label for _, label in data.rows), strict=True)).values()) == {
        548,
        549,
        440,
        441,
    }


@pytest.fixture
def task():
    rows = [
        ("good", "Yes"),
        ("bad", "no"),
        ("good", "yes"),
        ("bad", "no"),
        ("good", "YES"),
        ("good", "no"),
        ("bad", "no"),
    ]
    write(
        "tasks/t.csv",
        "Label;Text;Fold\n" + "".join(f"{label};{text};{n > 3:d}\n" for n, (text, label) in enumerate(rows)),
    )
    return spec(
        "instance-selection",
        ["macro-F1", "reduction"],
        'csv = "t.csv"\nfold_column = "fold"',
        tables="[protocol]\nfolds = 2",
    )


def test_files_for_single_folds_merge_into_a_run_with_the_scores_worked_out_by_hand(campaign, task):
    campaign.add(task, write("d_0_SA_A_x.txt", "0\n"))
    assert campaign.table(task)["status"][0] == "incomplete"
    campaign.add(task, write("D_1_SA_A_x.txt", "1\n0\n"))
    values = campaign.scores(task).set_index(["measure", "unit"])["value"]
    # Fold 0 keeps one class, which has F1 2/3, and the other 0. Fold 1 misses one row of three.
    assert list(values["macro-F1"]) == pytest.approx([1 / 3, 2 / 3])
    assert list(values["reduction"]) == pytest.approx([2 / 3, 1 / 2])
    assert "saw-labels" in campaign.table(task)["flags"][0]


def test_a_row_past_the_fold_hints_at_counting_from_one(campaign, task):
    assert "subtract 1 if you counted from 1" in messages(
        campaign.validate(task, write("d_0_SA_A_x.txt", "3\n"))
    )


def test_programs_are_marked_only_after_an_export(campaign, task, caplog):
    keeps = program("p", "case.answer([0])")
    assert campaign.run(task, keeps, id="before")["flags"][0] == ""
    campaign.export(task, "public")
    assert "reveals them" in caplog.text
    assert campaign.run(task, keeps, id="after")["flags"][0] == "saw-labels"


def test_a_row_without_a_label_is_named_by_line(task):
    write("tasks/t.csv", 'text,label,fold\n"two\nlines",a,0\nnone,,1\n')
    with pytest.raises(SharedTaskError, match=r"t\.csv:4: the row has no label"):
        _ = track(task).data
