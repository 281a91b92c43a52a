"""Programs are kept, and run again."""

import hashlib
import json
import shutil
import zipfile
from pathlib import Path

import pytest

from built_images import Buildah, image_program, need_images, saved
from live_site import TRUTH, Site, answer, answering, toy_campaign
from sharedtask import Campaign, SharedTaskError
from support import FIXTURES, by_run, cli, program, quick_spec, serving_folder, snapshot, stored_run, write

RIGHT = answering(answer())


@pytest.fixture
def task(tmp_path):
    """The datasets dev and test, whose truths have the first 5 of 20 words in common."""
    toy_campaign(tmp_path, {"dev": "", "test": ""})
    Path("campaign.toml").unlink()
    write("tasks/test.txt", "\n".join([*TRUTH[:5], *["other"] * 15]))
    return "toy"


def shell(name, script):
    write(f"{name}/program.toml", 'command = ["./main.sh"]')
    write(f"{name}/main.sh", f"#!/bin/sh\n{script}").chmod(0o755)
    return Path(name)


def results(rows):
    return dict(zip(rows["run"], rows["result"], strict=True))


def test_a_deleted_program_gives_the_same_answer_and_the_store_does_not_change(campaign, task):
    folder = shell("p", f"echo > empty/file && test -L link && {RIGHT}")
    (folder / "empty").mkdir()
    (folder / "link").symlink_to("main.sh")
    campaign.run(task, folder, dataset="dev")
    shutil.rmtree(folder)
    before = snapshot("runs")
    assert cli("rerun", task, "local_p").stdout == (
        "local_p on dev: same. The answer is the same as the stored one, byte for byte.\n"
    )
    assert snapshot("runs") == before


def test_an_answer_that_varies_is_different(campaign, task):
    code = "import uuid\ncase.answer([uuid.uuid4().hex] * 20)"
    campaign.run(task, program("p", code), dataset="dev")
    assert "different. The answer differs" in cli("rerun", task, "local_p", code=1).stdout


def test_on_another_dataset_it_makes_a_run_that_keeps_its_team_and_tags(campaign, task):
    campaign.run(task, shell("p", RIGHT), dataset="dev", team="Red", tags={"training": "closed"})
    assert results(campaign.rerun(task, "red_P", dataset="test")) == {"Red_p": "stored"}
    row = by_run(campaign.table(task, dataset="test", where={"training": "closed"}))["Red_p"]
    assert (row["team"], row["right"]) == ("Red", 0.25)
    assert json.loads(Path("runs/toy/test/Red_p/run.json").read_text())["rerun_of"] == "dev/Red_p"
    assert results(campaign.rerun(task, "Red_p", dataset="test")) == {"Red_p": "same"}
    with pytest.raises(SharedTaskError, match=r"several datasets: dev, test.*--from"):
        campaign.rerun(task, "Red_p")


def test_a_whole_table_goes_to_a_new_test_set_and_a_bad_run_stops_no_other(campaign, task):
    scripts = {"good": RIGHT, "crash": "exit 3", "lost": f"{RIGHT}# lost", "gone": f"{RIGHT}# gone"}
    for name, script in scripts.items():
        campaign.run(task, shell(name, script), dataset="dev")
    campaign.add(task, write("file.txt", answer()), dataset="dev")
    campaign.withdraw(task, "local_gone")
    write(f"runs/.private/programs/files/{hashlib.sha256(Path('lost/main.sh').read_bytes()).hexdigest()}", "")
    wanted = {"file": "no-program", "local_crash": "failed", "local_good": "stored", "local_lost": "refused"}
    rows = campaign.rerun(task, dataset="test")
    assert results(rows) == wanted
    assert "'main.sh' is missing or has changed" in by_run(rows)["local_lost"]["message"]
    said = cli("rerun", task, "--all", "--from", "dev", "--dataset", "test", code=1).stdout
    assert "local_good on test: stored." in said and "0.2500" in said
    assert [path.name for path in Path("runs/toy/test").glob("local_good*")] == ["local_good"]
    assert results(campaign.rerun(task, source="dev")) == wanted | {
        "local_crash": "same",
        "local_good": "same",
    }


def test_an_old_baseline_does_not_displace_a_newer_one_unasked(campaign, task):
    write("tasks/toy.toml", 'baselines = ["own"]\n' + Path("tasks/toy.toml").read_text())
    for dataset, right in (("dev", 1), ("test", 2)):
        shell("tasks/own", answering(answer(right)))
        campaign.baseline(task, dataset=dataset)
    with pytest.raises(SharedTaskError, match=r"from a different program.*--replace"):
        campaign.rerun(task, "own", source="dev", dataset="test")
    campaign.rerun(task, "own", source="dev", dataset="test", replace=True)
    assert list(campaign.table(task, dataset="test")["right"]) == [0.05]


def test_a_program_is_kept_once_and_is_in_no_report(campaign, task):
    for name in ("p", "q"):
        campaign.run(task, shell(name, f"{RIGHT}# our secret method"), dataset="all")
    campaign.report("site")
    holding = [path for path, content in snapshot(".").items() if b"our secret method" in content]
    assert sorted(path.parts[:2] for path in holding) == [
        ("p", "main.sh"),
        ("q", "main.sh"),
        ("runs", ".private"),
    ]


def test_a_program_that_was_mended_by_chmod_is_kept_as_mended(campaign, task):
    (shell("p", RIGHT) / "main.sh").chmod(0o644)
    assert campaign.run(task, "p", dataset="dev")["outcome"][0] == "crashed"
    campaign.run(task, shell("p", RIGHT), dataset="dev")
    assert results(campaign.rerun(task, "local_p")) == {"local_p": "same"}


def test_baselines_that_anneal_repeat_their_answers_seed_by_seed(campaign):
    code = """
        import dimod
        from sharedtask.participant.annealer import Annealer
        model = dimod.generators.ran_r(1, 30, seed=0)
        best = Annealer().sample(model, num_reads=1, num_sweeps=2).first.sample
        case.answer(1 + variable for variable, spin in best.items() if spin > 0)
    """
    program("tasks/anneals", code)
    task = quick_spec(top='baselines = ["anneals"]')
    campaign.baseline(task, repeats=2)
    assert results(campaign.rerun(task)) == {"anneals": "same", "anneals+seed1": "same"}


def test_runs_of_the_first_release_say_that_they_have_no_stored_program():
    shutil.copytree(FIXTURES / "format-1", ".", dirs_exist_ok=True)
    records = (json.loads(path.read_text()) for path in sorted(Path("runs").glob("*/*/*/run.json")))
    run = next(record for record in records if record["origin"] != "file")
    with pytest.raises(SharedTaskError, match="has no stored program, since the release that made it"):
        Campaign().rerun(run["task"], run["name"], dataset=run["dataset"])


def wheel(version, number):
    with zipfile.ZipFile(path := write(f"index/chosen-{version}-py3-none-any.whl", b""), "w") as archive:
        about = f"chosen-{version}.dist-info"
        archive.writestr("chosen.py", f"NUMBER = {number}")
        archive.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: chosen\nVersion: {version}\n")
        archive.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{about}/RECORD", "")
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_the_recorded_wheels_are_installed_again_and_no_others(campaign, task, monkeypatch, tmp_path):
    sha256 = wheel("1.0", 1)
    needy = program("p", "import chosen\ncase.answer([chosen.NUMBER] * 20)", 'requirements = ["chosen"]')
    with serving_folder(Path("index").resolve()) as address:
        for name, value in {"NO_INDEX": "1", "NO_CACHE_DIR": "1", "FIND_LINKS": f"{address}/"}.items():
            monkeypatch.setenv(f"PIP_{name}", value)
        campaign.run(task, needy, dataset="dev", install=True)
        recorded = stored_run("local_p")["cases"]["all"]["packages"]
        assert recorded == [{"name": "chosen", "version": "1.0", "sha256": sha256}]
        assert results(campaign.rerun(task, "local_p")) == {"local_p": "same"}
        wheel("2.0", 2)
        monkeypatch.setenv("SHAREDTASK_CACHE", str(tmp_path / "a year later"))
        with pytest.raises(SharedTaskError, match=r"chosen==1.0\. Pass --install"):
            campaign.rerun(task, "local_p")
        assert results(campaign.rerun(task, "local_p", install=True)) == {"local_p": "same"}
        wheel("1.0", 3)
        monkeypatch.setenv("SHAREDTASK_CACHE", str(tmp_path / "later still"))
        with pytest.raises(SharedTaskError, match="DO NOT MATCH THE HASHES"):
            campaign.rerun(task, "local_p", install=True)


def test_an_image_without_python_is_scored_by_the_server_and_outlives_its_upload(tmp_path):
    need_images()
    buildah = Buildah(tmp_path / "buildah")
    buildah.build("mine", 'COPY main.sh /\nCMD ["sh", "/main.sh"]', {"main.sh": answering(answer(15))})
    folder = image_program("mine", buildah.save("mine"))
    with Site(toy_campaign(tmp_path / "lab", {"dev": 'accepts = ["program"]'})) as site:
        (team,) = site.teams("Red")
        said = site.command(
            "submit", "toy", folder, "--id", "box", SHAREDTASK_SERVER=site.url, SHAREDTASK_TOKEN=team.token
        )
        assert site.ranking("dev") == [("Red_box", 0.75)], said.stdout
        foreign = {"program.toml": 'image = "image.tar"', "image.tar": saved(architecture="s390x")}
        refused = team.submit("dev", foreign)
        assert refused["state"] == "invalid" and "another architecture" in refused["message"]
    for gone in (folder, site.root / "server"):
        shutil.rmtree(gone)
    said = site.command("rerun", "toy", "Red_box", SHAREDTASK_CACHE=str(tmp_path / "new cache"))
    assert said.stdout.startswith("Red_box on dev: same.")
