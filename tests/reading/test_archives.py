"""Folders, zips and gzip, and the limits on them."""

import gzip
import io
import os
import tracemalloc
import zipfile
from pathlib import Path

import pytest

from sharedtask import SharedTaskError
from sharedtask.intake import inbox
from support import messages, snapshot, trec_spec, write

NAME, GOOD = "1A_MQ2007_SA_A_x.txt", b"3\n['SA-1']\n"


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def test_zips_are_searched_without_their_clutter(campaign):
    inner = zipped({f"runs\\{NAME}.gz": gzip.compress(GOOD)})
    members = {
        f"a/{NAME}": GOOD,
        f"__MACOSX/a/._{NAME}": b"\0",
        "a/.DS_Store": b"\0",
        "a/": "",
        "b.ZIP": inner,
    }
    files = campaign.validate("all", write("in/all.zip", zipped(members)).parent)
    assert (list(files["run"]), messages(files)) == ([NAME.removesuffix(".txt")] * 2, "")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.zip", b"PK no zip", "cannot be opened"),
        ("a.zip", zipped({}), "no run files"),
        (
            "a.zip",
            zipped({"b.zip": zipped({"c.zip": zipped({"d.zip": zipped({NAME: GOOD})})})}),
            "nested past",
        ),
        (f"{NAME}.gz", gzip.compress(GOOD)[:-9], "cannot be read or unpacked"),
        (NAME, GOOD.decode().encode("utf-16-le"), "1: the file is not UTF-8"),
        (NAME, b"3\n\xe9", 'Excel calls "CSV UTF-8"'),
        (NAME, b"3\n\xe9", "2: the file is not UTF-8"),
        (f"{NAME}.tar.gz", b"", "cannot be opened"),
        (f"{NAME}.7z", b"", "Send a zip or a tar"),
        ("a.zip", zipped({str(n): "" for n in range(10_001)}), "the archive holds more than"),
        (NAME, b" \r\n", "the file is empty"),
        (NAME, b"3\n" + b"7" * 1_000_001, "2: the line is longer than"),
        (NAME, b"x\n" * 100_000, "checking stopped after 10,000 errors"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_rejected_with_its_cause(campaign, name, content, cause):
    assert cause in messages(campaign.validate("1A", write(name, content)), "error")


def test_a_file_that_unpacks_past_the_limit_is_refused_in_bounded_memory(campaign):
    campaign.validate("1A", write(NAME, GOOD))
    bomb = write(f"{NAME}.gz", gzip.compress((b"1" + b" " * 998 + b"\n") * 1000) * 2000)
    tracemalloc.start()
    said = messages(campaign.validate("1A", bomb))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "limit of 10,000,000 bytes" in said and peak < 40_000_000


def test_too_many_files_are_refused(campaign, monkeypatch):
    monkeypatch.setattr(inbox, "MOST_FILES", 3)
    with pytest.raises(SharedTaskError, match="more than the limit of 3 files"):
        campaign.validate("1A", [write(f"{n}/{NAME}", GOOD) for n in range(4)])


def test_links_and_pipes_in_a_folder_are_not_opened(campaign):
    Path("in").mkdir()
    Path("in", NAME).symlink_to(write("elsewhere", GOOD))
    os.mkfifo("in/1A_MQ2007_SA_A_y.txt")
    said = messages(campaign.validate("1A", "in"))
    assert "symbolic link" in said and "pipe or a device" in said


def test_no_name_of_a_member_team_or_run_leaves_its_folder(campaign, tmp_path):
    task, run = trec_spec("1 0 a 1"), "1 Q0 a 1 1 r"
    archive = write("a.zip", zipped({"../../up": run, "/tmp/root": run, "t_.._..": run, "t_A_x@2": run}))
    before = snapshot(tmp_path)
    assert campaign.add(task, archive, team="../../out", feedback="notes")["valid"].all()
    made = {path.relative_to(tmp_path).parts[0] for path in snapshot(tmp_path).keys() - before.keys()}
    assert made == {"runs", "notes"}
    assert set(campaign.table(task)["run"]) == {"up", "root", "t_.._..", "t_A_x@2"}
