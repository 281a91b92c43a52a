"""Pools, and the test of their reusability."""

import csv
import io
import json
from pathlib import Path

import pytest

from retrieval_track import DOCUMENTS, run_file, track
from sharedtask import SharedTaskError
from support import by_run, cli, echo_spec, write

QRELS = "1 0 a 1\n1 0 b 1\n1 0 c 0\n1 0 e 1\n2 0 h 1\n"


def pooled(campaign, **options):
    """Each topic's documents, sorted and joined."""
    found = campaign.pool("t", **options)
    return {topic: "".join(sorted(documents)) for topic, documents in found.groupby("topic")["document"]}


@pytest.fixture
def teams(campaign):
    task = track(qrels=QRELS)
    for name, rankings in {
        "Red_z": ("a b f", "g"),
        "Red_a": ("b c d", "g"),
        "Blue_1": ("e a g", "h"),
    }.items():
        campaign.add(task, run_file(name, *rankings))
    return campaign


def test_a_pool_is_the_union_of_each_runs_top_in_the_scorers_tie_order(campaign):
    tied = write("t_Red_1.txt", "1 Q0 a 1 5.00000001 x\n1 Q0 b 2 5 x\n1 Q0 c 3 5 x\n9 Q0 h 1 1 x\n")
    campaign.add(track(), [tied, run_file("Blue_1", "d c e", "a")])
    assert pooled(campaign, depth=2) == {"1": "bcd", "2": "a"}


def test_a_pool_can_keep_to_each_teams_first_or_primary_runs(teams, caplog):
    teams.add("t", run_file("Red_z", "a b", "g"), replace=True)
    assert pooled(teams, depth=1, per_team=1)["1"] == "ae"
    assert pooled(teams, depth=1, per_team=2)["1"] == "abe"
    assert pooled(teams, depth=1, per_team="primary")["1"] == "ae" and "its latest is used" in caplog.text
    teams.primary("t", "t_Red_a")
    assert pooled(teams, depth=1, per_team="primary")["1"] == "be"


def test_withdrawn_and_damaged_runs_stay_out(teams, caplog):
    teams.withdraw("t", "t_Blue_1")
    next(Path("runs/t/d/t_Red_a").rglob("answer.txt")).write_text("changed")
    assert pooled(teams, depth=2) == {"1": "ab", "2": "g"} and "damaged: t_Red_a" in caplog.text


def test_a_fixed_size_is_filled_by_best_rank_and_may_skip_what_is_judged(teams):
    assert pooled(teams, size=3) == {"1": "abe", "2": "gh"}
    assert pooled(teams, size=4)["1"] == "abce"
    assert pooled(teams, size=2)["1"] == "ab"
    assert pooled(teams, size=4, depth=1)["1"] == "abe"
    assert pooled(teams, depth=3, unjudged=True) == {"1": "dfg", "2": "g"}
    assert len(pooled(teams, size=2, unjudged=True)["1"]) == 2


def test_sizes_are_given_by_topic_and_depth(teams):
    sizes = teams.pool("t", depth=3, sizes=True).pivot(index="topic", columns="depth", values="pairs")
    assert sizes.to_numpy().tolist() == [[3, 4, 7], [2, 2, 2], [0, 0, 0]]
    done = cli("pool", "t", "--depth", 3, "--sizes")
    assert ["all", "topics", "5", "6", "9"] in [line.split() for line in done.stdout.splitlines()]
    assert "By depth: 5 at 1; 6 at 2; 9 at 3." in done.stderr


def test_the_order_depends_on_the_seed_and_on_no_rank_or_team(campaign):
    documents = [f"d{number}" for number in range(30)]
    campaign.add(track(), run_file("Red_1", " ".join(documents)))
    order = list(campaign.pool("t", depth=30)["document"])
    campaign.withdraw("t", "t_Red_1")
    campaign.add("t", run_file("Blue_1", " ".join(reversed(documents))))
    assert list(campaign.pool("t", depth=30)["document"]) == order != documents
    assert list(campaign.pool("t", depth=30, seed=1)["document"]) != order


def test_texts_stay_text_in_a_spreadsheet_and_whole_in_json_lines(campaign):
    texts = {"a": '=HYPERLINK("x"), é', "b": "long " * 9000 + "end", "-c": "\x1b[31m\x9b"}
    documents = "".join(json.dumps({"id": id_, "text": text}) + "\n" for id_, text in texts.items())
    campaign.add(track(documents=("d.jsonl", documents)), run_file("Red_1", "a b -c"))
    written = cli("pool", "t", "--depth", 3, "--format", "excel").stdout
    assert written.startswith("\ufefftopic,document,label,topic_text,text\n") and "\x1b" not in written
    rows = {row["document"]: row["text"] for row in csv.DictReader(io.StringIO(written))}
    assert rows["a"] == "'" + texts["a"] and rows["b"].endswith("[cut here]") and "'-c" in rows
    lines = cli("pool", "t", "--depth", 3, "--format", "jsonl").stdout
    assert {row["document"]: row["text"] for row in map(json.loads, lines.splitlines())} == texts
    assert "\x9b" not in lines

    sheet = write("ann.csv", written.replace(",,first topic", ",1,first topic"))
    assert set(campaign.judgments(sheet, pool=write("pool.csv", written))["document"]) == set(texts)
    assert list(campaign.pool("t", depth=1, no_text=True)) == ["topic", "document"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "--depth K"),
        ({"depth": 0}, "starts at 1"),
        ({"size": 0}, "starts at 1"),
        ({"depth": 1, "per_team": "best"}, "neither"),
    ],
)
def test_a_wrong_option_is_refused(teams, options, cause):
    with pytest.raises(SharedTaskError, match=cause):
        teams.pool("t", **options)


def test_a_task_without_rankings_has_no_pool(campaign):
    campaign.add(echo_spec(), write("t_Red_1.txt", "1"))
    with pytest.raises(SharedTaskError, match="rank no documents"):
        campaign.pool("t", depth=1)


def test_reusability_equals_values_worked_out_on_paper(teams):
    # At depth 2, only Red brings b, c and g. Only Blue brings e, and h, which is topic 2's one judgment.
    found = teams.reusability("t", depth=2)
    columns = ["unique", "unique_relevant", "score", "score_without"]
    assert {name: [row[column] for column in columns] for name, row in by_run(found).items()} == {
        "t_Blue_1": pytest.approx([2, 2, (2 / 3 + 1) / 2, 1 / 4 / 2]),
        "t_Red_z": pytest.approx([3, 1, 2 / 3 / 2, 1 / 2 / 2]),
        "t_Red_a": pytest.approx([3, 1, 1 / 3 / 2, 0]),
    }
    assert found.attrs["kendall_tau"] == pytest.approx((2 - 1) / 3)
    first_runs = by_run(teams.reusability("t", depth=2, per_team=1, measure="P@1"))
    assert [first_runs["t_Red_a"][column] for column in columns] == [2, 1, 0.5, 0]


def test_reusability_needs_judgments_and_tau_needs_two_runs(campaign):
    campaign.add(track(documents=DOCUMENTS), run_file("Red_1", "a"))
    with pytest.raises(SharedTaskError, match="no judgments"):
        campaign.reusability("t", depth=1)
    track(documents=DOCUMENTS, qrels=QRELS)
    assert campaign.reusability("t", depth=1, plot="one.pdf").attrs["kendall_tau"] is None
    assert Path("one.pdf").read_bytes().startswith(b"%PDF")


def test_a_report_includes_the_plot_of_its_own_runs_and_judgments(teams):
    teams.freeze("official")
    teams.add("t", run_file("Late_1", "a"))
    teams.report("site", reusability=2, at="official")
    (plot,) = Path("site").glob("*/*-reusability.svg")
    assert "t_Blue_1" in plot.read_text() and "Late" not in plot.read_text()
    assert "own judgments is 0.333" in plot.with_name("index.html").read_text()
    teams.report("site", reusability=2, anonymous=True)
    assert "Blue" not in plot.read_text()
    with pytest.raises(SharedTaskError, match="all teams"):
        teams.report("site", reusability=2, team="Red")
    track(qrels="1 0 a 1\n")
    with pytest.raises(SharedTaskError, match="not the one that its table was scored on"):
        teams.report("site", reusability=2, at="official")
