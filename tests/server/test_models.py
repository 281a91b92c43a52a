"""Programs that use models, on a site."""

import io
import os
import stat
import tarfile
import zipfile
from functools import partial
from pathlib import Path
from unittest import mock

import httpx
import pytest

from built_images import entry, link, tar
from live_site import answer, toy_campaign
from quick_site import URL, QuickSite
from sharedtask import machine
from sharedtask.cli.client import Client
from sharedtask.errors import SharedTaskError
from sharedtask.sandbox import backends
from stand_in_model import KEY, PLAIN, stand_in
from support import lacking, write

MANIFEST = 'command = ["sh", "main.sh"]\n'
PROGRAMS = {"dev": 'accepts = ["program"]\ntotal = 9\nper_day = 9'}


def site_with(root, environment="", budget=""):
    spec = toy_campaign(root, PROGRAMS) / "tasks/toy.toml"
    text = spec.read_text().replace("[budget]\n", f"[budget]\n{budget}\n")
    spec.write_text(f"{text}[environment]\n{environment}")
    return QuickSite(root)


@pytest.fixture
def site(tmp_path):
    with site_with(tmp_path / "campaign") as site:
        yield site


def sent_by_client(site, team, folder):
    with mock.patch("httpx.Client", partial(httpx.Client, transport=site.transport)):
        client = Client(URL, team.token)
    with client:
        return team.ended(client.send([folder], {"task": "toy", "id": "x"}, check=False)["id"])


def test_links_that_stay_in_a_programs_folder_are_ordinary(site):
    write("p/program.toml", MANIFEST)
    write("p/main.sh", 'cp latest/weights "$SHAREDTASK_OUTPUT/answer.txt"')
    write("p/hub/blobs/abc", answer(5))
    Path("p/hub/snapshots/1").mkdir(parents=True)
    Path("p/hub/snapshots/1/weights").symlink_to("../../blobs/abc")
    Path("p/latest").symlink_to(Path("p/hub/snapshots/1").absolute())
    team = site.team()
    assert sent_by_client(site, team, Path("p"))["scores"] == {"right": 0.25}

    Path("p/latest").unlink()
    Path("p/latest").symlink_to("hub/snapshots/1")
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.add("p")
    assert team.submit("dev", {"p.tar": packed.getvalue()})["scores"] == {"right": 0.25}

    Path("p/stray").symlink_to(write("outside", "").absolute())
    with pytest.raises(SharedTaskError, match="stray is a link to something that is not in"):
        sent_by_client(site, team, Path("p"))


def test_no_link_leads_out_of_a_programs_folder_and_nothing_is_written_through_one(site, tmp_path):
    team, outside = site.team(), write(tmp_path / "outside/file", "mine").parent
    manifest = entry("program.toml", MANIFEST.encode())
    for entries in (
        [link("a", outside / "file")],
        [link("a", "../files")],
        [link("a", "missing")],
        [link("a", "b"), link("b", "a")],
        [link("here", "."), link("a", "here/..")],
        [link("a", outside), entry("a/file", b"theirs")],
        [link("a", outside), link("a/new", "file")],
        [link("a", "program.toml"), entry("a", b"theirs")],
        [link("a", "x" * 5000)],
    ):
        found = team.submit("dev", {"p.tar": tar(manifest, *entries)})
        assert found["state"] == "invalid" and str(site.root) not in str(found), entries
    packed, member = io.BytesIO(), zipfile.ZipInfo("a")
    member.external_attr = stat.S_IFLNK << 16
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("program.toml", MANIFEST)
        archive.writestr(member, "program.toml\0")
    assert "is a link to something" in str(team.submit("dev", {"p.zip": packed.getvalue()}))
    assert [path.read_text() for path in outside.iterdir()] == ["mine"]


def test_a_site_that_installs_nothing_says_so_before_the_upload(site):
    team = site.team()
    for page in ("/tasks/toy", "/submit/dev/toy/dev"):
        assert "This site installs no packages" in team.member().read(page)
    write("p/program.toml", f'{MANIFEST}requirements = ["six"]')
    with pytest.raises(SharedTaskError, match=r"installs no packages.*Nothing was sent"):
        sent_by_client(site, team, Path("p"))
    assert team.get("submissions").json() == []


def test_the_page_lists_the_models_and_the_organiser_learns_what_is_lacking(tmp_path, monkeypatch):
    monkeypatch.setenv("SHAREDTASK_CDI", str(tmp_path))
    machine.settle(os.environ)
    environment = 'models = ["lab/tiny"]\nrequirements = ["six==1.0"]\nlanguage_models = ["small"]'
    with site_with(tmp_path / "campaign", environment, "tokens = 5\ngpus = 1") as site:
        page = site.organiser.read("/tasks/toy")
        assert all(words in page for words in ("lab/tiny", "small", "5 tokens", "1 GPU"))
        said = site.organiser.read("/organiser")
        lacks = ("`sharedtask fetch toy` gets it", "--install", "SHAREDTASK_LLM_URL is not set", "has none")
        assert [lack for lack in lacks if lack not in said] == []


def test_a_failure_that_used_tokens_counts_and_a_providers_fault_does_not(tmp_path, monkeypatch):
    if reason := backends.obstacle("bubblewrap"):
        lacking(reason)

    def program(code):
        return {"program.toml": 'command = ["python", "main.py"]', "main.py": PLAIN + code}

    with stand_in() as provider:
        monkeypatch.setenv("SHAREDTASK_LLM_URL", provider.url)
        monkeypatch.setenv("SHAREDTASK_LLM_KEY", KEY)
        machine.settle(os.environ)
        with site_with(tmp_path / "campaign", 'language_models = ["small"]', "tokens = 5") as site:
            team = site.team()
            assert team.submit("dev", program("1 / 0"))["state"] == "failed"
            provider.statuses = [401]
            assert team.submit("dev", program("say('a')"))["state"] == "error"
            assert team.limit("dev")["left_total"] == 9
            spent = team.submit("dev", program("say('a b c')"))
            assert "over-budget" in spent["message"] and team.limit("dev")["left_total"] == 8
            page = team.member().read(f"/submissions/{spent['id']}")
            assert "so it counts against" in page and "does not count" not in page
            site.organiser.do(f"/organiser/submissions/{spent['id']}", act="retry")
            assert team.limit("dev")["left_total"] == 8
