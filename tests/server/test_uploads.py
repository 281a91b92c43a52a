"""What teams really upload, and settings that would give something away."""

import bz2
import io
import lzma
import sys
import tarfile

import pytest

from live_site import answer, answering, toy_campaign
from quick_site import QuickSite
from support import write

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PHASES = {
    "free": 'accepts = ["file", "program"]',
    "given": "",
    "sealed": 'tasks = ["toy/given"]\ninput = "hidden"',
    "renamed": "",
    "lab": 'tasks = ["1B/synthetic"]',
    "dev": 'tasks = ["errors/mean"]\npublic_share = 0.5',
    "final": 'tasks = ["errors/mean"]\npublic_share = 0.5\nscores = "blind"',
    "largest": 'tasks = ["errors/largest"]\npublic_share = 0.5',
}
MANIFEST = 'command = ["./main.sh"]\n'
SCORER_TASK = """id = "errors"
kind = "scorer"
measures = ["error"]
[protocol]
scorer = "scorer"
scorer_sandbox = false
lower_is_better = ["error"]
[datasets.mean]
truth = "mean/way.txt"
[datasets.largest]
truth = "largest/way.txt"
"""
SCORER = """import json, os, pathlib
given, output = (pathlib.Path(os.environ[f"SHAREDTASK_{name}"]) for name in ("INPUT", "OUTPUT"))
errors = [float(word) for word in (given / "res/answer.txt").read_text().split()]
score = max(errors) if (given / "ref/way.txt").read_text() == "largest" else sum(errors) / len(errors)
(output / "scores.json").write_text(json.dumps({"error": score}))
(output / "scores_by_unit.json").write_text(json.dumps({"error": dict(enumerate(errors))}))
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = toy_campaign(tmp_path_factory.mktemp("campaign"), PHASES)
    write(root / "tasks/errors.toml", SCORER_TASK)
    write(root / "tasks/scorer/program.toml", 'command = ["python", "score.py"]')
    write(root / "tasks/scorer/score.py", SCORER)
    for way in ("mean", "largest"):
        write(root / f"tasks/{way}/way.txt", way)
    with QuickSite(root) as site:
        yield site


@pytest.fixture
def team(site):
    return site.team()


def tarred(files, packing="gz"):
    """None for a file's text makes it a link."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{packing}") as archive:
        for name, text in files.items():
            member, content = tarfile.TarInfo(name), (text or "").encode()
            member.size, member.mode = len(content), 0o755
            if text is None:
                member.type, member.linkname = tarfile.SYMTYPE, "program.toml"
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt.bz2", bz2.compress(answer(5).encode())),
        ("a.txt.xz", lzma.compress(answer(5).encode())),
        ("a.txt.zst", zstd.compress(answer(5).encode())),
        ("a.tar", tarred({"out/a.txt": answer(5)}, "")),
        ("a.tgz", tarred({"./a.txt": answer(5), "./._a.txt": "macOS"})),
        ("a.tar.zst", zstd.compress(tarred({"a.txt": answer(5)}, ""))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_run_in_any_container_scores_as_a_plain_one(team, name, content):
    found = team.submit("free", {name: content})
    assert (found["scores"], found["problems"]) == ({"right": 0.25}, [])


def test_a_program_may_come_as_a_tar(team):
    script = "#!/bin/sh\n" + answering(answer(8))
    files = {"._mine": "macOS", "mine/main.sh": script, "mine/program.toml": MANIFEST}
    assert team.submit("free", {"mine.tar.xz": tarred(files, "xz")})["scores"] == {"right": 0.4}


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (tarred({"program.toml": MANIFEST, "bin/main.sh": None}), "link"),
        (tarred({"program.toml": MANIFEST, "../main.sh": ""}), "outside the program's folder"),
        (tarred({"program.toml": MANIFEST, "./program.toml": ""}), "twice"),
        (tarred({"run.txt": answer(), "README.md": "Ours"}), "holds: README.md, run.txt"),
        (tarred({"run.txt": answer()})[:60], "cannot be opened"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_tar_is_invalid_and_says_why(site, team, content, reason):
    found = team.submit("free", {"mine.tar.gz": content})
    assert found["state"] == "invalid" and reason in str(found) and str(site.root) not in str(found)


def test_a_file_that_is_named_for_another_task_gets_a_warning(team):
    def warnings(name, **fields):
        found = team.submit(files={name: fields.pop("text", "1\n2\n3\n")}, route="checks", **fields)
        assert found["state"] == "accepted"
        return " ".join(problem["message"] for problem in found["problems"])

    said = warnings("1A_MQ2007_SA_us_1.txt", phase="lab", task="1B")
    assert "the name says task 1A, but the file was sent for 1B" in said and "method is not read" in said
    assert "the name" not in warnings("1B_synthetic_SA_us_1.txt", phase="lab", task="1B")
    assert warnings("2_try.txt", phase="free", text=answer()) == ""


def test_a_scorers_public_share_uses_the_public_units_and_its_release_the_rest(site, team):
    # Each unit's error is one bit, so a mean says which units it is over.
    found = team.submit("dev", "1 2 4 8 16 32", task="errors")
    public = round(found["scores"]["error"] * 3)
    assert public.bit_count() == 3
    assert site.leaderboard("dev", "errors").json()["rows"][0]["scores"] == found["scores"]
    assert "units that the phase 'final' hides" in site.organiser.read("/organiser/release/dev")
    with site.edited('name = "final"', 'name = "final"\ncloses = 2001-01-01T00:00:00Z'):
        site.release("dev", task="errors")
    rest = {"error": pytest.approx((63 - public) / 3)}
    assert site.leaderboard("dev", "errors").json()["rows"][0]["scores"] == rest
    assert team.read(found["id"])["scores"] == rest


def test_a_scorers_measure_that_is_no_mean_has_no_public_share_even_beside_a_perfect_run(site, team):
    team.submit("largest", "0 0 0 0", task="errors")
    found = team.submit("largest", "1 2 3 77", task="errors")
    assert (found["state"], found["scores"]) == ("accepted", None)
    assert site.leaderboard("largest", "errors").status_code == 503
    assert "is not the mean of its scores by unit" in site.organiser.read("/organiser")
    assert site.organiser.post("/organiser/release/largest", sure="on").status_code == 409
    with site.edited('largest"]\npublic_share = 0.5', 'largest"]\npublic_share = 1'):
        site.command("confirm", "--yes")
        assert team.read(found["id"])["scores"] == {"error": 77}


def test_no_phase_gives_the_input_that_another_hides(site, team):
    assert "does not give out the input of toy on given" in site.organiser.read("/organiser")
    assert team.member().get("/input/given/toy/given").status_code == 403


def test_the_organiser_is_told_of_the_runs_that_a_renamed_phase_leaves_behind(site, team):
    found, warning = team.submit("renamed"), "no longer has renamed/toy/renamed, which has 1 accepted"
    with site.edited('name = "renamed"', 'name = "other"'):
        site.command("confirm", "--yes")
        assert warning in site.organiser.read("/organiser")
    assert warning not in site.organiser.read("/organiser")
    assert site.ranking("renamed") == [(found["run"], 1.0)]
