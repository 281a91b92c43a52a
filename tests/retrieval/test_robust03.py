"""TREC 2003's Robust track, from its call for runs to its frozen table."""

import csv
import io
import json
from pathlib import Path

import pytest

from support import by_run, cli, messages, spec, write

MEASURES = ["AP", "P@10"]
CHECKS = '[protocol]\nmax_documents = 1000\n[protocol.checks]\nties = "silent"'


def pairs(frame):
    return set(zip(frame["topic"], frame["document"], strict=True))


def test_eight_runs_arrive_are_pooled_are_judged_and_reach_a_frozen_table(real_campaign, real_data):
    campaign, lines = real_campaign, (real_data / "robust03/qrels.txt").read_text().splitlines()
    nist = {(topic, document): int(label) for topic, _, document, label in map(str.split, lines)}
    write("tasks/topics.txt", "\n".join(sorted({topic for topic, _ in nist})))
    task = spec("trec-run", MEASURES, 'topics = "topics.txt"', tables=CHECKS)

    added = campaign.add(task, real_data / "robust03/runs")
    assert added["valid"].sum() == 8 and "ties" not in messages(added)
    assert list(campaign.table(task)["outcome"]) == ["unscored"] * 8

    written = cli("pool", task, "--depth", 10, "--runs", "runs").stdout
    pooled = [(row["topic"], row["document"]) for row in csv.DictReader(io.StringIO(written))]
    assert len(pooled) == len(set(pooled)) == 4438
    by_depth = campaign.pool(task, depth=25, sizes=True).groupby("depth")["pairs"].sum()
    assert (by_depth[10], by_depth[25]) == (4438, 9601)

    filled = "".join(
        f"{topic};{document};{nist.get((topic, document), '')}\r\n" for topic, document in pooled
    )
    sheet = write("nist.csv", f"\ufeffTopic;Document;Label\r\n{filled}")
    judged = campaign.judgments(sheet, pool=write("pool.csv", written), output="tasks/qrels.txt")
    assert ((judged["label"] >= 1).sum(), (judged["status"] == "unjudged").sum()) == (1044, 138)
    spec("trec-run", MEASURES, 'topics = "topics.txt"\nqrels = "qrels.txt"', tables=CHECKS)
    assert by_run(campaign.table(task))["input.pircRBa1"]["P@10"] == pytest.approx(0.4540)

    spec("trec-run", MEASURES, 'topics = "topics.txt"\nqrels = "robust03/qrels.txt"', tables=CHECKS)
    assert pairs(campaign.pool(task, depth=10, unjudged=True)) == set(pooled) - nist.keys()
    found = json.loads(
        cli("reusability", task, "--depth", 10, "--format", "json", "--data", real_data).stdout
    )
    rows = {
        row["run"]: (
            row["unique"],
            row["unique_relevant"],
            round(row["score"], 4),
            round(row["score_without"], 4),
        )
        for row in found["rows"]
    }
    assert rows["input.pircRBa1"] == (268, 63, 0.3101, 0.2960)
    assert rows["input.NLPR03vb10"] == (455, 104, 0.1055, 0.0856)
    assert found["kendall_tau"] == 1

    campaign.freeze("official")
    frozen = campaign.table(task, at="official")
    assert dict(zip(frozen["run"], frozen["AP"].round(4), strict=True)) == {
        n: row[2] for n, row in rows.items()
    }
    assert len(list(Path("runs").glob("t/d/*/run.json"))) == 8


def test_strict_takes_a_real_run_once_its_ties_are_silent(real_campaign, real_data):
    run = real_data / "robust03/runs/input.pircRBa1.gz"
    plain = spec("trec-run", ["AP"], 'qrels = "robust03/qrels.txt"')
    assert "[ties]" in messages(real_campaign.validate(plain, run, strict=True), "error")
    lenient = spec("trec-run", ["AP"], 'qrels = "robust03/qrels.txt"', tables=CHECKS)
    assert real_campaign.validate(lenient, run, strict=True)["valid"].all()
