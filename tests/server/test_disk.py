"""Uploads stay only while they are needed."""

import gzip
import io
import tarfile
from unittest import mock

import pytest

from live_site import answer, answering, shell_program, text_of, toy_campaign, zipped
from quick_site import QuickSite
from support import write

PHASES = {"dev": 'accepts = ["file", "program"]', "both": 'tasks = ["toy/one", "toy/two"]'}


@pytest.fixture
def site(tmp_path):
    spec = toy_campaign(tmp_path / "campaign", PHASES) / "tasks/toy.toml"
    datasets = "".join(f'[datasets.{name}]\ntruth = "dev.txt"\n' for name in ("one", "two"))
    write(spec, spec.read_text() + datasets)
    with QuickSite(tmp_path / "campaign") as site:
        yield site


def uploads(site):
    return {path.parent.name for path in site.root.glob("server/uploads/*/files")}


def download(site, receipt, number=0):
    return site.organiser.get(f"/submissions/{receipt}/files/{number}")


def untarred(response):
    with tarfile.open(fileobj=io.BytesIO(response.content)) as archive:
        return {each.name: archive.extractfile(each).read().decode() for each in archive}


def act(site, name, **fields):
    site.organiser.do("/organiser/disk", act=name, **fields)
    return site.organiser.read("/organiser/disk")


def test_what_the_store_has_is_kept_once_and_can_be_downloaded(site):
    team, script = site.team(), answering(answer(3))
    replaced = team.submit("dev", answer(1), id="same")["id"]
    plain = team.submit("dev", answer(2), id="same")["id"]
    packed = team.submit("dev", {"ours.txt.gz": gzip.compress(answer(4).encode())})["id"]
    program = team.submit("dev", shell_program(script))["id"]
    joint = team.submit("both", {"all.zip": zipped({"one/a.txt": answer(5), "two/a.txt": answer(6)})})["id"]
    assert uploads(site) == set()
    assert [download(site, receipt).text for receipt in (replaced, plain)] == [answer(1), answer(2)]
    assert 'filename="run.txt"' in download(site, plain).headers["Content-Disposition"]
    assert untarred(download(site, packed)) == {"ours.txt": answer(4)}
    assert untarred(download(site, joint)) == {"one/a.txt": answer(5), "two/a.txt": answer(6)}
    again = {"again.tar": download(site, program).content}
    assert untarred(download(site, program))["main.sh"] == script
    assert team.submit("dev", again)["scores"] == {"right": 0.15}
    assert site.team().member().get(f"/submissions/{plain}/files/0").status_code == 404


def test_clearing_asks_first_and_spares_all_that_may_still_be_scored(site):
    team, fails = site.team(), answer(order=f"raise {site.root}/mended")
    invalid = team.submit("dev", "!")["id"]
    failed = team.submit("dev", shell_program("echo why; exit 1"))["id"]
    partly = team.submit("both", {"one.txt": answer(5), "two.txt": "!"})["id"]
    error = team.submit("dev", fails)["id"]
    joint_error = team.submit("both", {"one.txt": "!", "two.txt": fails})["id"]
    assert "This deletes 3 uploads" in text_of(site.organiser.post("/organiser/disk", act="clear"))
    assert uploads(site) == {invalid, failed, partly, error, joint_error}
    site.organiser.do(f"/organiser/teams/{team.number}", act="suspend", sure="on")
    other = site.team()
    with mock.patch.object(site, "work"):
        queued = other.send("dev")
        assert "Cleared what was not accepted: 3 uploads" in act(site, "clear", sure="on")
        assert "nothing to remove" in act(site, "clear", sure="on")
        assert uploads(site) == {error, joint_error, queued}
    assert site.organiser.read("/organiser/log").count("Cleared") == 1

    site.organiser.do(f"/organiser/teams/{team.number}", act="lift")
    page = site.organiser.read(f"/submissions/{failed}")
    assert "has cleared them" in page and "why" in page and "Retry" not in page
    assert download(site, invalid).status_code == 404 and download(site, partly).text == answer(5)
    assert "were cleared" in text_of(site.organiser.post(f"/organiser/submissions/{failed}", act="retry"))
    write(site.root / "mended", "")
    site.organiser.do("/organiser/retry")
    assert team.ended(error)["state"] == other.ended(queued)["state"] == "accepted"


def test_nothing_goes_during_a_backup_and_no_copy_goes_whose_original_is_damaged(site):
    from sharedtask.server.locks import BACKUP, holding

    team = site.team()
    with holding(BACKUP):
        sound, damaged = (team.submit("dev", answer(right), id=f"r{right}") for right in (1, 2))
        assert site.organiser.post("/organiser/disk", act="copies", sure="on").status_code == 409
    write(site.root / "runs/toy/dev" / damaged["run"] / "cases/all/answer.txt", "changed")
    assert "This deletes 2 uploads" in text_of(site.organiser.post("/organiser/disk", act="copies"))
    assert "what the store has: 1 upload," in act(site, "copies", sure="on")
    assert "nothing to remove" in act(site, "copies", sure="on")
    assert uploads(site) == {damaged["id"]}
    assert [download(site, each["id"]).text for each in (sound, damaged)] == [answer(1), answer(2)]


def test_a_deleted_team_leaves_no_upload(site):
    team = site.team()
    team.submit("both", {"one.txt": "!", "two.txt": "!"})
    site.organiser.do(f"/organiser/teams/{team.number}", act="delete", sure="on")
    assert not list(site.root.glob("server/uploads/*"))
