"""The DSL Shared Task 2015, replayed with its teams through a development phase and a blind test phase."""

import csv
import gzip
import json

import pytest

from live_site import Site
from support import write

SPEC = """
id = "dsl"
title = "Discriminating between similar languages"
kind = "classification"
measures = ["accuracy", "macro-F1"]

[datasets.dev]
gold = "dev.txt"
note = "A stand-in: the teams' development runs were not kept, so this is the first tenth of the test set."

[datasets.test]
gold = "dsl2015/test-gold.txt.gz"
"""
SETTINGS = """
title = "DSL 2015"
registration = "closed"

[[phases]]
name = "development"
tasks = ["dsl/dev"]
per_day = 5

[[phases]]
name = "test"
tasks = ["dsl/test"]
total = 4
scores = "blind"
"""


def first_tenth(content):
    return b"\n".join(content.split(b"\n")[:1400]) + b"\n"


def comparable(rows):
    return [{key: value for key, value in row.items() if key not in ("message", "warnings")} for row in rows]


@pytest.mark.slow
def test_the_released_table_equals_the_terminals_and_the_published_one(tmp_path, real_data):
    data, root = real_data / "dsl2015", tmp_path / "campaign"
    write(root / "tasks/dsl.toml", SPEC)
    write(root / "tasks/dev.txt", first_tenth(gzip.decompress((data / "test-gold.txt.gz").read_bytes())))
    write(root / "campaign.toml", SETTINGS)
    runs = {tuple(path.stem.split("_")): path.read_bytes() for path in sorted(data.glob("runs/*.txt"))}
    with (data / "published.tsv").open() as file:
        published = {row["run"]: float(row["accuracy"]) for row in csv.DictReader(file, delimiter="\t")}

    with Site(root, SHAREDTASK_DATA=str(real_data)) as site:
        teams = {team.name: team for team in site.teams(*sorted({name for name, _ in runs}))}
        receipts = []
        for (name, run_id), content in runs.items():
            for phase, sent in (("development", first_tenth(content)), ("test", content)):
                receipts.append((teams[name], teams[name].send(phase, sent, task="dsl", id=run_id)))
        for team, receipt in receipts:
            found = team.ended(receipt)
            assert (found["state"], found["scores"] is None) == ("accepted", found["phase"] == "test")
        assert len(site.leaderboard("development", "dsl").json()["rows"]) == len(teams) == 10
        assert site.leaderboard("test", "dsl").status_code == 403
        assert teams["nrc"].post("test", task="dsl").status_code == 429
        for name in ("nrc", "mms"):
            teams[name].member().do("/team/runs/test/dsl/test", run=f"{name}_closed2", change="primary")

        site.release("test", task="dsl")
        rows = site.leaderboard("test", "dsl").json()["rows"]
        at = ["table", "dsl", "--at", "test", "--format"]
        assert rows == comparable(
            json.loads(site.command(*at, "json", "--per-team", "chosen").stdout)["rows"]
        )
        assert [(row["team"], row["rank"]) for row in rows[:3]] == [("mac", 1), ("mms", 2), ("nrc", 2)]
        served, printed = (
            [{**row, "notes": ""} for row in csv.DictReader(text.splitlines())]
            for text in (
                site.http.get("/downloads/csv/test/dsl/test?runs=all").text,
                site.command(*at, "csv").stdout,
            )
        )
        assert served == printed
        assert {row["run"]: float(row["accuracy"]) for row in served} == pytest.approx(published, abs=1e-9)
