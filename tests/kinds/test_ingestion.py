"""The organiser's ingestion program runs a team's code, before the scorer or beside it."""

from pathlib import Path

import pytest

from built_images import entry, need_images, saved, tar
from bundles import ALWAYS_ODD, MODEL, NUMBERS, SCORER, SCORING_PROGRAM, folder, labels, parity_task
from live_site import zipped
from support import by_run, cli, stored_run, write

pytestmark = pytest.mark.usefixtures("bubblewrap")
# Says which files of the truth's name it can find, in all that a task's programs are given.
LOOKING = """
import os
roots = ["/app", "/sandbox", "/tmp", os.getcwd() + "/.."]
print("found:", [n for root in roots for _, _, names in os.walk(root) for n in names if n == "labels.txt"])
"""
ASKING = """
import json, os, time
truth = open("/app/input/ref/labels.txt").read().split()
open("/app/shared/start", "w").close()
while not os.path.exists("/app/shared/reply"):
    time.sleep(0.01)
answer = open("/app/shared/reply").read().split()
right = sum(a == b for a, b in zip(answer, truth, strict=True))
json.dump({"accuracy": right / len(truth)}, open("/app/output/scores.json", "w"))
"""
REPLYING = """
import os, sys, time
sys.path.insert(0, "/app/ingested_program")
while not os.path.exists("/app/shared/start"):
    time.sleep(0.01)
from model import predict
numbers = map(int, open("/app/input_data/numbers.txt").read().split())
with open("/app/shared/draft", "w") as draft:
    draft.write(" ".join(map(predict, numbers)))
os.rename("/app/shared/draft", "/app/shared/reply")
"""


def code(name, text):
    return folder(Path(name), {"model.py": text})


def test_code_with_no_manifest_is_run_and_timed_and_never_sees_the_truth(campaign):
    spec = parity_task(Path()) / "tasks/toy.toml"
    write(spec, spec.read_text().replace('["accuracy"]', '["accuracy", "seconds"]'))
    campaign.run("toy", code("looker", LOOKING + MODEL), dataset="dev", team="a")
    row = by_run(campaign.table("toy", dataset="dev"))["a_looker"]
    wall_seconds = stored_run("a_looker")["cases"]["all"]["usage"]["wall_seconds"]
    assert (row["accuracy"], row["seconds"]) == (1, pytest.approx(wall_seconds, abs=1e-5))
    assert next(Path("runs").glob("toy/dev/a_looker/cases/*/stdout.log")).read_text() == "found: []\n"


def test_code_is_held_to_the_budget(campaign):
    spec = parity_task(Path()) / "tasks/toy.toml"
    write(spec, spec.read_text().replace("wall_seconds = 20", "wall_seconds = 0.5"))
    campaign.run("toy", code("sleeper", "import time\ntime.sleep(60)"), dataset="dev", team="a")
    assert stored_run("a_sleeper")["outcome"] == "timeout"


def test_during_scoring_the_two_talk_through_one_folder_and_share_nothing_else(campaign):
    scorer = {"metadata": "command: python score.py", "score.py": ASKING}
    ingestion = {"metadata": "command: python -u ingest.py", "ingest.py": REPLYING}
    parity_task(Path(), "ingestion_only_during_scoring = true", scorer=scorer, ingestion=ingestion)
    linking = 'import os\nos.symlink("/app/input/ref/labels.txt", "/app/shared/reply")\n'
    for name, text in {"looker": LOOKING + ALWAYS_ODD, "linker": linking + ALWAYS_ODD}.items():
        campaign.run("toy", code(name, text), dataset="dev", team="a")
    rows = by_run(campaign.table("toy", dataset="dev"))
    assert rows["a_looker"]["accuracy"] == pytest.approx(labels().count("odd") / len(NUMBERS))
    assert "found: []" in Path("runs/.private/runs/toy/dev/a_looker/scorer.log").read_text()
    assert rows["a_linker"]["outcome"] == "invalid"


def test_the_terminal_counts_no_file_as_valid_that_the_scorer_refuses_or_fails_on():
    parity_task(Path(), ingestion=None)
    files = folder(Path("sent"), {"good.txt": labels(), "unsure.txt": "maybe", "short.txt": "odd\nodd\n"})
    said = cli("add", "toy", files, "--dataset", "dev", code=1).stdout
    assert "Answer odd or even." in said and "(2 lines)" in said
    assert "3 files: 1 valid, 1 rejected, 1 on which the scorer failed." in said


def test_the_organisers_programs_get_the_packages_that_the_spec_names(campaign, monkeypatch):
    about = "oddness-1.dist-info"
    wheel = {
        "oddness.py": MODEL,
        f"{about}/METADATA": "Metadata-Version: 2.1\nName: oddness\nVersion: 1\n",
        f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{about}/RECORD": "",
    }
    monkeypatch.setenv("PIP_FIND_LINKS", str(write("index/oddness-1-py3-none-any.whl", zipped(wheel)).parent))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    scorer = SCORING_PROGRAM | {"score.py": f"import oddness\n{SCORER}"}
    parity_task(Path(), 'requirements = ["oddness"]', scorer=scorer)
    campaign.run("toy", code("needy", "from oddness import predict"), dataset="dev", team="a")
    assert list(campaign.table("toy", dataset="dev")["accuracy"]) == [1]


def test_both_run_in_the_image_that_the_spec_names(campaign):
    need_images()
    write("tasks/image.tar", saved(tar(entry("score", b"accuracy: 0.25\n"))))
    ingestion = {"metadata": "command: sh -c 'read line < /score; echo $line > /app/output/prediction.txt'"}
    copying = (
        "read line < /app/input/res/prediction.txt; test -f /score && echo $line > /app/output/scores.txt"
    )
    scorer = {"metadata": f"command: sh -c '{copying}'"}
    parity_task(Path(), 'image = "image.tar"', scorer=scorer, ingestion=ingestion)
    campaign.run("toy", code("any", MODEL), dataset="dev", team="a")
    assert list(campaign.table("toy", dataset="dev")["accuracy"]) == [0.25]


def test_a_teams_own_command_does_not_run_in_the_scorers_private_image(campaign):
    need_images()
    manifest = 'command = ["sh", "-c", "cat /score > /app/output/scores.txt"]\nimage = "image.tar"\n'
    scorer = {"program.toml": manifest, "image.tar": saved(tar(entry("score", b"accuracy: 0.25\n")))}
    parity_task(Path(), scorer=scorer, ingestion=None)
    looks = "command: sh -c 'test ! -e /score && echo odd > $output/prediction.txt'"
    table = campaign.run("toy", folder(Path("code"), {"metadata": looks}), dataset="dev")
    assert (table["outcome"][0], table["accuracy"][0]) == ("ok", 0.25)
