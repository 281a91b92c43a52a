"""A task with many datasets: their declaration, their files' names, and the overall ranking."""

import shutil
import tarfile
import tomllib
from pathlib import Path

import jsonschema
import pytest

from quick_site import QuickSite
from sharedtask import SharedTaskError
from sharedtask.actions.schema import spec_schema
from sharedtask.cli.live import _result
from support import by_run, messages, write
from tables_of_items import zipped

SPEC = """\
id = "t"
kind = "classification"
measures = ["accuracy"]

[datasets."{language}"]
gold = "gold/{language}.sentence.gold.txt"

[datasets.en-de]
measures = ["macro-R"]
macro_labels = ["b"]
"""
GOLD = "a\nb\nb\na\n"
# Its accuracy is 0.75, and its recall of b is 0.5.
RUN = "a\nb\na\na\n"
LANGUAGES = ("ces", "en", "en-de")


def lay_out(folder=".", text=SPEC):
    for language in LANGUAGES:
        write(f"{folder}/gold/{language}.sentence.gold.txt", GOLD)
    return write(f"{folder}/t.toml", text)


def stored(campaign):
    table = campaign.table("t.toml", dataset="all")
    return set(zip(table["dataset"], table["run"], strict=True))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["BERT/ces.sentence.test.predictions", "BERT/EN.txt"], {("ces", "BERT"), ("en", "BERT")}),
        (["ces/one.txt", "en-de/one.txt"], {("ces", "one"), ("en-de", "one")}),
        (["one.en_de.txt", "two-ces.txt"], {("en-de", "one"), ("ces", "two")}),
        (["ces_Red_1.txt"], {("ces", "ces_Red_1")}),
    ],
)
def test_a_name_or_a_folder_finds_the_dataset_and_the_run(campaign, files, expected):
    for name in files:
        write(f"sent/{name}", RUN)
    added = campaign.add(lay_out(), "sent")
    assert added["valid"].all(), messages(added)
    assert stored(campaign) == expected


def test_a_zips_runs_take_its_id_and_two_runs_in_one_stay_apart(campaign):
    one = write("mine.zip", zipped({"out/ces.txt": RUN, "out/en/predictions.txt": RUN}))
    two = write("both.zip", zipped({"A/ces.txt": RUN, "B/ces.txt": GOLD}))
    assert campaign.add(lay_out(), [one, two])["valid"].all()
    assert stored(campaign) == {("ces", "mine"), ("en", "mine"), ("ces", "both_A"), ("ces", "both_B")}


@pytest.mark.parametrize(
    ("name", "cause"), [("ces/en.txt", "fit the datasets"), ("x/tokens.txt", "no dataset")]
)
def test_a_dataset_is_never_guessed(campaign, name, cause):
    assert cause in messages(campaign.add(lay_out(), write(name, RUN)), "error")


def test_a_pattern_is_also_looked_for_in_the_data_folder_and_must_fit_a_file(campaign):
    spec = write("elsewhere/t.toml", SPEC)
    with pytest.raises(SharedTaskError, match=r"t.toml:5: no file fits"):
        campaign.table(spec)
    lay_out("data")
    assert campaign.add(spec, write("sent/ces.txt", RUN))["valid"].all()


def test_the_schema_takes_a_pattern_and_a_datasets_own_protocol():
    jsonschema.validate(tomllib.loads(SPEC), spec_schema())


def test_the_overall_ranking_takes_each_datasets_own_measure(campaign):
    spec = lay_out()
    campaign.add(
        spec,
        [
            write(f"{run}.zip", zipped({f"{name}.txt": text for name in LANGUAGES}))
            for run, text in (("some", RUN), ("right", GOLD))
        ],
    )
    rows = by_run(campaign.table(spec, dataset="all", overall="mean"))
    assert (rows["some"]["overall"], rows["some"]["rank"]) == (pytest.approx(2 / 3), 2)
    campaign.export(spec, "public", dataset="en-de")
    assert "macro-R" in Path("public/task.toml").read_text()

    lay_out(text=SPEC.replace('["macro-R"]', '["Brier"]\npositive_label = "b"'))
    with pytest.raises(SharedTaskError, match="would mislead"):
        campaign.table(spec, dataset="all", overall="mean")
    rows = by_run(campaign.table(spec, dataset="all", overall="rank"))
    assert (rows["right"]["overall"], rows["some"]["overall"]) == (1, 2)


@pytest.fixture
def site(tmp_path):
    lay_out("site/tasks")
    write("site/campaign.toml", '[[phases]]\nname = "main"\ntasks = ["t"]\npublic_share = 1\ntotal = 2\n')
    with QuickSite(tmp_path / "site") as site:
        yield site


def left(team):
    return {limit["dataset"]: limit["left_total"] for limit in team.get("me").json()["limits"]}


def test_one_submission_has_one_receipt_and_counts_once_in_each_table_that_it_enters(site):
    red, blue = site.teams("Red", "Blue")
    files = {"ces.txt": RUN, "en/answers.txt": "a\n", "en-de.txt": RUN, "README.md": "Hello"}
    found = red.submit("main", {"x.zip": zipped(files)}, task="t", id="v1", key="k")
    assert {part["dataset"]: (part["state"], part["scores"]) for part in found["parts"]} == {
        "ces": ("accepted", {"accuracy": 0.75}),
        "en": ("invalid", None),
        "en-de": ("accepted", {"macro-R": 0.5}),
    }
    assert (found["state"], found["run"]) == ("accepted", "Red_v1") and "Not accepted: en." in found[
        "message"
    ]
    assert [problem["file"] for problem in found["problems"]] == ["x.zip/README.md", "en/answers.txt"]
    assert red.send("main", {"x.zip": zipped(files)}, task="t", id="v1", key="k") == found["id"]
    assert [each["id"] for each in red.get("submissions").json()] == [found["id"]]
    assert left(red) == {"ces": 1, "en": 2, "en-de": 1}
    assert blue.get(f"submissions/{found['id']}").status_code == 404
    assert "Not accepted: en." in site.organiser.read(f"/submissions/{found['id']}")

    assert red.submit("main", {"ces.txt": GOLD}, task="t")["dataset"] == "ces"
    past_the_limit = red.submit("main", {"ces.txt": GOLD, "en.txt": GOLD}, task="t")
    assert [part["state"] for part in past_the_limit["parts"]] == ["invalid", "accepted"]
    assert red.post("main", {"ces.txt": GOLD}, task="t").status_code == 429
    assert red.post("main", {"run.txt": GOLD}, task="t").status_code == 422


def test_the_form_and_the_terminal_take_a_tar_of_several_datasets(site):
    write("sent/ces.txt", RUN)
    write("sent/en/out.txt", GOLD)
    packed = Path(shutil.make_archive("run", "gztar", "sent")).read_bytes()
    team = site.team()
    member = team.member()
    assert "en-de" in member.read("/submit/main/t/all")
    page = member.do("/submit/main/t/all", files={"file": ("run.tar.gz", packed)}, id="v1").headers[
        "location"
    ]
    assert "accuracy 0.7500" in member.read(page)
    with tarfile.open(write("back.tar", member.get(f"{page}/files/0").content)) as back:
        assert {each.name: back.extractfile(each).read().decode() for each in back} == {
            "ces/ces.txt": RUN,
            "en/out.txt": GOLD,
        }
    lines = _result(team.read(page.rpartition("/")[2]))
    assert lines[1:] == ["  ces: accepted. accuracy 0.7500", "  en: accepted. accuracy 1.0000"]


def test_a_program_runs_on_every_dataset(tmp_path):
    lay_out("site/tasks")
    write(
        "site/campaign.toml", '[[phases]]\nname = "main"\ntasks = ["t/ces", "t/en"]\naccepts = ["program"]\n'
    )
    files = {
        "program.toml": 'command = ["python", "main.py"]',
        "main.py": f"from sharedtask.participant import Case\nCase().answer({RUN.split()})",
    }
    with QuickSite(tmp_path / "site") as site:
        found = site.team().submit("main", {"program.zip": zipped(files)}, task="t", dataset="all")
    assert [part["scores"] for part in found["parts"]] == [{"accuracy": 0.75}] * 2, found


def test_a_check_of_several_files_is_free_and_leaves_nothing(site):
    team = site.team()
    found = team.submit("main", {"ces.txt": RUN, "en.txt": RUN}, task="t", route="checks")
    assert [part["state"] for part in found["parts"]] == ["accepted"] * 2 and set(left(team).values()) == {2}
    assert not list(site.root.glob("server/uploads/*/files"))


def test_the_site_shows_the_overall_leaderboard_when_it_shows_the_others(site):
    for team, text in zip(site.teams("Red", "Blue"), (RUN, GOLD), strict=True):
        team.submit("main", {f"{name}.txt": text for name in LANGUAGES}, task="t", id="v1")
    rows = site.leaderboard("main", "t/all").json()["rows"]
    assert [(row["run"], row["overall"]) for row in rows] == [("Blue_v1", 1), ("Red_v1", 0.6667)]
    assert "0.6667" in site.http.get("/leaderboards/main/t/all").text
    assert "/leaderboards/main/t/all" in site.http.get("/").text
    for form in ("csv", "tex", "md"):
        assert f"/downloads/{form}/main/t/all" in site.http.get("/leaderboards/main/t/all").text
        text = site.http.get(f"/downloads/{form}/main/t/all").text
        assert "0.6667" in text and "0.6666" not in text
    assert site.http.get("/downloads/units/main/t/all").status_code == 404
    site.release("main", task="t")
    assert site.leaderboard("main", "t/all").json()["rows"][1]["overall"] == pytest.approx(2 / 3)


def test_a_blind_phase_has_no_overall_leaderboard(site):
    with site.edited("total = 2", 'total = 2\nscores = "blind"'):
        found = site.team().submit("main", {f"{name}.txt": RUN for name in LANGUAGES}, task="t")
        assert [part["scores"] for part in found["parts"]] == [None] * 3
        assert site.http.get("/leaderboards/main/t/all").status_code == 403
        assert site.leaderboard("main", "t/all").status_code == 403
        assert site.http.get("/downloads/csv/main/t/all").status_code == 403


def test_a_broken_zip_is_refused_for_what_it_is(site):
    refused = site.team().post("main", {"x.zip": zipped({"ces.txt": RUN, "en.txt": RUN})[:60]}, task="t")
    assert refused.status_code == 422 and "cannot be listed" in refused.text
