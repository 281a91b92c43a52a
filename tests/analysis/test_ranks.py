"""Ranks, their ranges and the opening sentence, also for chosen runs, units and datasets."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from sharedtask import SharedTaskError
from shown import rows, shown
from support import by_run, cli, echo_spec, spec, write
from table_runs import ranked_at

GOOD, ALSO_GOOD, POOR = [1, 2] * 14 + [1, 1], [2, 1] * 15, [8, 9, 7] * 10


def ranges(**options):
    return {name: (row["rank"], row["rank_range"]) for name, row in rows(**options).items()}


def test_a_table_says_who_is_first_and_whether_it_is_real_without_a_reference(add_runs):
    add_runs({"a": GOOD, "b": ALSO_GOOD, "c": POOR})
    sentence = "a is first (AP 0.7667), but 1 other run cannot be told from it."
    assert ranges() == {"a": (1, [1, 2]), "b": (2, [1, 2]), "c": (3, [3, 3])}
    assert shown()["verdict"] == sentence
    assert all(sentence in shown(form) for form in ("terminal", "md", "tex", "csv"))
    assert "| 2 | 1–2 | b | b |" in shown("md") and "| 3 | 3 | c | c |" in shown("md")


@pytest.mark.parametrize(
    ("runs", "sentence"),
    [
        ({"a": GOOD, "c": POOR}, "a is first (AP 0.7667), and is significantly better than every other run."),
        ({"a": GOOD}, "a is the only ranked run (AP 0.7667)."),
        (
            {"a": GOOD, "b": GOOD, "c": POOR},
            "a shares first place (AP 0.7667) with b, and is significantly better",
        ),
        ({"a": [1], "b": [2]}, "whether that is chance, because there is only 1 topic."),
    ],
)
def test_the_sentence_fits_the_table(add_runs, runs, sentence):
    add_runs(runs)
    assert sentence in shown()["verdict"]


def test_the_sentence_counts_the_ranges_that_start_at_1(places):
    table = shown(measure="P@5")
    at_the_top = sum(row["rank_range"][0] == 1 for row in table["rows"])
    assert table["rows"][0]["rank_range"] == [1, at_the_top]
    assert all(row["rank_range"][0] <= row["rank"] <= row["rank_range"][1] for row in table["rows"])


def test_where_lower_is_better_the_lowest_is_ahead(campaign):
    task = echo_spec("loss")
    kind = Path("tasks/echo.py")
    by_unit = "{str(n): float(answer) * (1 + n % 2) for n in range(30)}"
    write(kind, kind.read_text().replace('{"1": float(answer), "2": float(answer)}', by_unit))
    campaign.add(task, [write("t_A_low", "1"), write("t_B_high", "3")])
    assert ranges() == {"t_A_low": (1, [1, 1]), "t_B_high": (2, [2, 2])}


def test_a_measure_of_the_whole_run_has_no_ranges_and_the_table_says_why(campaign):
    campaign.baseline("2", variant=10, only=["k-medoids", "random"])
    table = shown(task="2", measure="DBI")
    assert [row["rank_range"] for row in table["rows"][:2]] == [None, None]
    assert "DBI has one value for a whole run" in table["verdict"]
    with pytest.raises(SharedTaskError, match="one value for a whole run"):
        campaign.table("2", measures="DBI", units=campaign.scores("2", measures="nDCG@10")["unit"][:5])


def test_legends_explain_only_the_marks_that_appear(add_runs):
    add_runs({"a": GOOD, "b": ALSO_GOOD, "c": POOR}, "[table]\nmargin = 0.01")
    text = shown("md", reference="a")
    assert "↓ Worse than a" in text and "↑" not in text and "is bold" in text
    assert "inconclusive" in text and "not shown" not in text
    assert "↓" not in shown("md")


def test_the_terminal_keeps_the_further_tables_behind_a_flag(places):
    short, long = shown("terminal", reference="middle"), shown("terminal", reference="middle", details=True)
    assert len(short.splitlines()) < len(places) + 20 and "--details" in short
    assert "W/T/L" not in short and "W/T/L" in long and "could detect" in long


def test_tags_and_descriptions_are_stored_changed_frozen_and_filter_a_table(campaign, add_runs):
    add_runs({"a": GOOD, "b": ALSO_GOOD, "c": POOR})
    cli(
        "add",
        "t",
        "in/a",
        "in/c",
        "--tag",
        "Training=closed",
        "--tag",
        "how=manual",
        "--describe",
        "By\nhand",
    )
    campaign.add("t", "in/b", tags={"training": "open"})
    assert (rows()["a"]["tags"], rows()["a"]["description"]) == (
        {"how": "manual", "training": "closed"},
        "By hand",
    )
    assert ranges(where="TRAINING=Closed") == {"a": (1, [1, 1]), "c": (2, [2, 2])}
    assert len(rows(where=["training=open", "training=closed"])) == 3
    campaign.freeze("final")
    campaign.add("t", "in/c", tags={"training": "open", "how": ""})
    assert list(campaign.table("t", where={"training": "open"})["run"]) == ["b", "c"]
    assert list(rows(where="training=open", at="final")) == ["b"]
    assert [row["flags"] for row in rows().values()] == [[], [], []]
    assert "By hand" not in shown("md", anonymous=True) and "By hand" in shown("md")


def test_a_filter_finds_a_tag_however_its_spaces_and_accents_were_typed(campaign, add_runs):
    add_runs({"a": GOOD, "b": ALSO_GOOD, "c": POOR})
    spellings = {"a": "caf\u00e9 corpus", "b": "cafe\u0301\u00a0corpus"}
    for run, value in spellings.items():
        campaign.add("t", f"in/{run}", tags={"data": value})
    for value in spellings.values():
        assert rows(where=f"data={value}").keys() == {"a", "b"}


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("colour=red", "no tag 'colour'. Choose from: how, training"),
        ("training=opne", "'opne'. Choose from: closed, open"),
        ("training", "Write KEY=VALUE"),
        (["training=open", "how=manual"], "No run has these values"),
    ],
)
def test_a_filter_that_matches_nothing_is_refused(campaign, add_runs, where, message):
    add_runs({"a": GOOD, "b": POOR})
    campaign.add("t", "in/a", tags={"training": "closed", "how": "manual"})
    campaign.add("t", "in/b", tags={"training": "open"})
    with pytest.raises(SharedTaskError, match=message):
        shown(where=where)


def test_a_damaged_description_harms_no_score(campaign, add_runs, caplog):
    add_runs({"a": GOOD})
    campaign.add("t", "in/a", describe="Words")
    write("runs/t/d/.about/a.json", "{")
    assert rows()["a"]["rank"] == 1 and "Give them again" in caplog.text


def test_a_team_is_shown_by_its_primary_run_or_else_its_latest(campaign, add_runs):
    add_runs({"A_1": GOOD, "A_2": ALSO_GOOD, "A_3": POOR}, team="A")
    add_runs({"B_1": [3] * 30}, team="B")
    assert list(rows(per_team="primary")) == ["B_1", "A_3"]
    campaign.primary("t", "A_1")
    assert "primary run of team A" in cli("primary", "t", "a_2").stdout
    assert {name: row["primary"] for name, row in rows(per_team="primary").items()} == {
        "A_2": True,
        "B_1": False,
    }
    assert list(rows(per_team="best")) == ["A_1", "B_1"]
    campaign.withdraw("t", "A_2")
    with pytest.raises(SharedTaskError, match="withdrawn"):
        campaign.primary("t", "A_2")


def test_a_team_table_says_which_runs_have_no_team(campaign, add_runs):
    add_runs({"A_1": GOOD}, team="A")
    campaign.add("t", write("nameless", ranked_at(POOR)))
    assert "each has a row of its own: nameless." in shown("md", per_team="best")


def test_more_runs_buy_no_significance(add_runs):
    add_runs({"B_1": [2] * 30}, team="B")
    add_runs({"A_1": [1] * 14 + [4] * 13 + [2] * 3}, team="A")
    before = rows(per_team="best", reference="B_1")["A_1"]
    assert before["p_adjusted"] == before["p"] and before["p"] > 0.05
    add_runs({"A_1b": [1] * 15 + [4] * 12 + [2] * 3}, team="A")
    assert ranges(per_team="primary") == {"A_1b": (1, [1, 1]), "B_1": (2, [2, 2])}
    random = np.random.default_rng(0)
    add_runs({f"A_x{n}": random.choice([1, 4, 5], 30) for n in range(8)}, team="A")
    assert ranges(per_team="best") == {"A_1b": (1, [1, 2]), "B_1": (2, [1, 2])}
    everyone, best = rows(reference="B_1"), rows(per_team="best", reference="B_1")
    assert best["A_1b"]["p_adjusted"] == everyone["A_1b"]["p_adjusted"] > 0.05


@pytest.mark.parametrize(
    "content",
    [
        "0\n1\n5\n",
        "\ufeff0\r\n\r\n1\r\n5",
        "topic\n0\n1\n5\n5",
        "0, 1;5",
        "Hard ones, 2027\n,Topic ID,relevant\n2,0,3\n3,1.0,4\n4,5,2",
        '# hard\n"0",\n"1",\n"5",',
        "0\t1 5",
    ],
)
def test_a_subset_of_units_however_it_is_saved(add_runs, content):
    add_runs({"a": [1, 2, 9, 9, 9, 4], "b": [5, 5, 1, 1, 1, 5]})
    table = shown(units=write("hard.txt", content))
    assert [(row["run"], row["scores"]["AP"]) for row in table["rows"]] == [
        ("a", approx(7 / 12)),
        ("b", approx(0.2)),
    ]
    assert table["units"] == 3 and "The scores cover only 3 of the 6 topics." in table["notes"]


@pytest.mark.parametrize(
    ("content", "message"), [("0\n77", ":2: no run is scored on '77'"), ("\n", "no unit")]
)
def test_a_list_with_an_unknown_unit_is_refused(campaign, add_runs, content, message):
    add_runs({"a": [1, 2]})
    with pytest.raises(SharedTaskError, match=message):
        campaign.table("t", units=write("hard.txt", content))


@pytest.fixture
def two_datasets(campaign):
    """A is far ahead on d and just behind on e. C is last on both, and D has no run on e."""
    write("tasks/qrels.txt", "".join(f"{topic} 0 hit 1\n" for topic in range(30)))
    task = spec("trec-run", ["AP"], 'qrels = "qrels.txt"\n[datasets.e]\nqrels = "qrels.txt"')
    runs = {"d_A": [1] * 30, "d_B": [3, 4] * 15, "d_C": POOR, "d_D": [1] * 30}
    runs |= {"e_A": ALSO_GOOD, "e_B": GOOD, "e_C": POOR}
    campaign.add(task, [write(f"in/t_{name}_x", ranked_at(at)) for name, at in runs.items()])


@pytest.mark.parametrize("anonymous", [None, True])
def test_runs_join_across_datasets_by_team_and_id(two_datasets, anonymous):
    found = shown(dataset="all", anonymous=anonymous)["rows"]
    assert len(found) == 4 and sum(None in row["scores"].values() for row in found) == 1
    if not anonymous:
        assert "| t\\_A\\_x | **1.0000** | 0.7500 | 1 (1–2) | 2 (1–2) |" in shown("md", dataset="all")
        assert (found[0]["run"], found[0]["runs"]) == ("t_A_x", {"d": "t_d_A_x", "e": "t_e_A_x"})


def test_overall_by_mean_score_and_by_mean_rank(campaign, two_datasets):
    table = shown(dataset="all", overall="mean")
    found = [(row["team"], row["rank"], row["rank_range"]) for row in table["rows"]]
    assert found == [("A", 1, [1, 1]), ("B", 2, [2, 2]), ("C", 3, [3, 3]), ("D", None, None)]
    assert table["verdict"].startswith("t_A_x is first (mean AP 0.8750)") and "missing" in " ".join(
        table["notes"]
    )
    by_rank = by_run(campaign.table("t", dataset="all", overall="rank"))
    assert [by_rank[f"t_{team}_x"]["overall"] for team in "ABC"] == [1.5, 1.5, 3]
    assert [by_rank[f"t_{team}_x"]["rank_worst"] for team in "ABC"] == [2, 2, 3]
    assert "A is first" in shown("terminal", dataset="all", overall="mean", per_team="best")
    with pytest.raises(SharedTaskError, match="Pass --dataset all"):
        campaign.table("t", overall="mean")


def test_a_matrix_too_large_to_read_goes_to_a_file(add_runs):
    random = np.random.default_rng(0)
    add_runs({f"r{n}": random.integers(1, 2 + n, 8) for n in range(32)})
    done = cli("table", "t", "--all-pairs", "--measure", "AP")
    assert max(map(len, done.stdout.splitlines())) <= 100 and "t-d-pairs.csv" in done.stdout
    assert "Warning" not in done.stderr
    matrix = {row["run"]: row for row in csv.DictReader(io.StringIO(Path("t-d-pairs.csv").read_text()))}
    for pair in shown(all_pairs=True, measure="AP")["all_pairs"]["pairs"]:
        assert float(matrix[pair["first"]][pair["second"]]) == approx(pair["p_adjusted"], rel=1e-5)


@pytest.mark.slow
def test_dsl2015_gives_the_tasks_own_team_table_for_closed_runs(real_campaign, real_data):
    files = sorted((real_data / "dsl2015" / "runs").iterdir())
    teams = write("teams.csv", "\n".join(["team", *{file.name.partition("_")[0] for file in files}]))
    for training in ("closed", "open"):
        chosen = [file for file in files if training in file.name]
        real_campaign.add(
            "classification", chosen, dataset="dsl2015", teams=teams, tags={"training": training}
        )
    for measure in ("macro-F1", "accuracy"):
        table = real_campaign.table(
            "classification", measures=measure, where={"training": "closed"}, per_team="best"
        )
        assert list(table["rank_best"][:3]) == [1, 1, 1] and table["rank_worst"][0] == 3
    found = list(zip(table["team"], (100 * table["accuracy"]).round(2), table["rank"], strict=True))
    assert found[:4] == [("mac", 95.54, 1), ("mms", 95.24, 2), ("nrc", 95.24, 2), ("suki", 94.67, 4)]
    assert len(found) == 9
