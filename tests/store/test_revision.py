"""The number that caches follow."""

import os
from pathlib import Path

from sharedtask.store.tracks import TrackStore
from support import trec_spec, write

QRELS = "1 0 a 1\n"


def answer(name, document="a"):
    return write(f"in/{name}", f"1 Q0 {document} 1 1 r\n")


def test_each_kind_of_write_raises_the_revision_and_reading_does_not(campaign):
    task = trec_spec(QRELS, ["AP"])
    table = TrackStore(Path("runs/t/d"))
    writes = [
        lambda: campaign.add(task, answer("t_Red_x")),
        lambda: campaign.add(task, answer("t_Red_x"), describe="Described later."),
        lambda: campaign.primary(task, "t_Red_x"),
        lambda: campaign.withdraw(task, "t_Red_x"),
        lambda: campaign.withdraw(task, "t_Red_x", undo=True),
        lambda: (write("tasks/qrels.txt", QRELS + "1 0 b 1\n"), campaign.table(task)),
    ]
    for change in writes:
        before = table.revision()
        change()
        after = table.revision()
        campaign.table(task)
        campaign.add(task, answer("t_Red_x"))
        assert before < after == table.revision()


def test_a_kept_listing_sees_a_run_that_another_stored(campaign):
    task = trec_spec(QRELS, ["AP"])
    campaign.add(task, answer("t_Red_x"))
    table = TrackStore(Path("runs/t/d").absolute())
    with table.locked():
        assert table.latest("t_Blue_x") is None
    campaign.add(task, answer("t_Blue_x"))
    assert table.latest("t_Blue_x").run.team == "Blue"


def test_adding_lists_the_table_as_often_for_many_files_as_for_few(campaign, monkeypatch):
    task = trec_spec(QRELS, ["AP"])
    campaign.add(task, answer("t_First_x"))
    listed, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda path=".": listed.append(Path(path).name) or listdir(path))
    counts = []
    for size in (2, 20):
        listed.clear()
        campaign.add(task, [answer(f"t_Team{n}_of{size}", f"d{n}") for n in range(size)])
        counts.append(listed.count("d"))
    assert counts[0] == counts[1] > 0


def test_a_damaged_revision_file_loses_nothing(campaign):
    task = trec_spec(QRELS, ["AP"])
    campaign.add(task, answer("t_Red_x"))
    write("runs/t/d/.revision", b"\xff")
    campaign.add(task, answer("t_Blue_x"))
    assert sorted(campaign.table(task)["run"]) == ["t_Blue_x", "t_Red_x"]
