"""`backup` and `restore`."""

import json
import os
import shutil
import threading
from contextlib import chdir

import pytest

from live_site import PASSWORD, Site, Visitor, answer, new_database, toy_campaign
from quick_site import QuickSite
from sharedtask.environment import open_campaign
from sharedtask.errors import SharedTaskError
from sharedtask.server.backups.making import back_up
from sharedtask.server.backups.restoring import restore
from support import wait_until, write


def backed_up(root, file, runs=None):
    with chdir(root):
        return back_up(open_campaign(runs), file)


@pytest.mark.parametrize("database", ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def test_no_receipt_is_lost_while_submissions_arrive(tmp_path, database):
    root = toy_campaign(tmp_path / "campaign", {"dev": "total = 500\nper_day = 500"})
    file, restored = tmp_path / "copy", tmp_path / "restored"
    receipts, enough = [], threading.Event()
    with new_database(database) as variables, Site(root, **variables) as site:
        team, busy = site.teams("Steady", "Busy")
        done = team.submit("dev", answer(4))

        def keep_sending():
            while len(receipts) < 200 and not enough.is_set():
                receipts.append(busy.submit("dev", answer(len(receipts) % 20))["id"])

        sender = threading.Thread(target=keep_sending)
        sender.start()
        try:
            wait_until(lambda: len(receipts) > 2)
            before = list(receipts)
            site.command("backup", file)
        finally:
            enough.set()
            sender.join()
        with site.held_up(team, "dev") as running:
            queued = team.send("dev", answer(8))
            site.command("backup", tmp_path / "with-queue")
        if variables:
            assert "has tables already" in site.command("restore", file, restored, code=2).stderr
            assert (
                "Set DATABASE_URL" in site.command("restore", file, restored, code=2, DATABASE_URL="").stderr
            )
            assert "Set DATABASE_URL" in site.command("backup", file, code=2, DATABASE_URL="").stderr
    with new_database(database) as variables:
        site.command("restore", file, restored, **variables)
        with Site(restored, **variables) as busy.site:
            listed = [each["id"] for each in busy.get("submissions").json()]
            assert set(before) <= set(listed)
            assert {busy.ended(receipt)["state"] for receipt in listed} == {"accepted"}
            assert len(list(restored.glob("runs/toy/dev/Busy*/run.json"))) == len(listed)
    with new_database(database) as variables:
        site.command("restore", tmp_path / "with-queue", tmp_path / "again", **variables)
        with Site(tmp_path / "again", **variables) as team.site:
            assert team.read(done["id"]) == done
            assert [team.ended(receipt)["scores"]["right"] for receipt in (running, queued)] == [1, 0.4]


@pytest.fixture
def root(tmp_path):
    return toy_campaign(tmp_path / "campaign", {"dev": ""})


def test_accounts_and_private_folders_come_back_without_the_original(root, tmp_path):
    write(root / ".venv/pyvenv.cfg", "")
    (root / "link").symlink_to("campaign.toml")
    with QuickSite(root) as site:
        team = site.team()
        done, person = team.submit("dev", answer(4)), team.member()
        backed_up(root, root / "monday")
        backed_up(root, root / "tuesday")
        backed_up(root, root / "tuesday")
    assert (root / "tuesday").stat().st_mode & 0o077 == 0
    restore(root / "tuesday", tmp_path / "new")
    shutil.rmtree(root)
    assert sorted(os.listdir(tmp_path / "new")) == ["campaign.toml", "link", "runs", "server", "tasks"]
    assert [(tmp_path / "new" / name).stat().st_mode & 0o077 for name in ("runs", "server")] == [0, 0]
    with QuickSite(tmp_path / "new") as team.site:
        assert team.read(done["id"]) == done
        Visitor(team.site).do("/login", login=person.email, password=PASSWORD)


def test_a_store_elsewhere_is_never_left_out(root, tmp_path):
    with QuickSite(root) as site:
        site.team().submit("dev")
    shutil.move(root / "runs", tmp_path / "store")
    write(root / "server/setup.json", json.dumps({"runs": str(tmp_path / "store")}))
    with pytest.raises(SharedTaskError, match="The site's store is"):
        backed_up(root, tmp_path / "copy")
    backed_up(root, tmp_path / "copy", runs=tmp_path / "store")
    restore(tmp_path / "copy", tmp_path / "new")
    assert list((tmp_path / "new").glob("runs/toy/dev/*/run.json"))
    assert json.loads((tmp_path / "new/server/setup.json").read_text())["runs"] == str(tmp_path / "new/runs")


def test_a_truth_outside_the_folder_is_named(root, tmp_path):
    (root / "tasks/dev.txt").rename(tmp_path / "truth.txt")
    (root / "tasks/dev.txt").symlink_to(tmp_path / "truth.txt")
    assert backed_up(root, tmp_path / "copy").outside == [tmp_path / "truth.txt"]


def test_slips_overwrite_nothing(root, tmp_path):
    with pytest.raises(SharedTaskError, match="is not a backup"):
        backed_up(root, root / "campaign.toml")
    with pytest.raises(SharedTaskError, match="holds no campaign"):
        backed_up(root / "tasks", tmp_path / "copy")
    backed_up(root, tmp_path / "copy")
    with pytest.raises(SharedTaskError, match="is not empty"):
        restore(tmp_path / "copy", root)
    with pytest.raises(SharedTaskError, match="is not a backup"):
        restore(root / "campaign.toml", tmp_path / "new")


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-5], lambda b: b[:200_000], lambda b: b[:99_999] + b"!!" + b[100_001:]]
)
def test_nothing_is_restored_from_a_damaged_backup(root, tmp_path, damage):
    write(root / "large", os.urandom(300_000))
    backed_up(root, tmp_path / "copy")
    write(tmp_path / "copy", damage((tmp_path / "copy").read_bytes()))
    with pytest.raises(SharedTaskError, match="is damaged"):
        restore(tmp_path / "copy", tmp_path / "new")
    assert not os.listdir(tmp_path / "new")
