"""One set of odd files, through the reader, the kinds, `judgments` and `--teams`."""

import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from odd_files import TABLES, TEXTS
from sharedtask.intake.teams import read_teams
from sharedtask.quantumclef.annealing.declared import read_problems
from sharedtask.quantumclef.kinds.clustering import readers as clustering
from sharedtask.quantumclef.kinds.instance_selection import texts
from sharedtask.quantumclef.kinds.ranking_features import ranking_tables
from sharedtask.quantumclef.kinds.recommendation_features import readers as recommendation
from sharedtask.reading.cells import Expected
from sharedtask.reading.problems import Problems, UnreadableError
from sharedtask.reading.tables import TableFile, read_table
from sharedtask.reading.text import normal
from sharedtask.retrieval.assessments import read_assessments
from support import by_run, messages, spec, write

GOLD = [["é1", 'Good, "they" said', "bon"], ["007", "bad;\nreally", "raté"], ["7", "fine", "bon"]]
RUN = [["7", "raté"], ["é1", "bon"], ["007", "raté"]]
# Each reader of the organiser's tables, with a header, rows and what it must make of them.
READERS = {
    "teams": (
        ["team", "name"],
        [["NA", "Équipe, 1"], ["007", "B"]],
        read_teams,
        {"NA": "Équipe, 1", "007": "B"},
    ),
    "judgments": (
        ["topic", "document", "label"],
        [["1", "Genève", 2], ["1", "007", 0]],
        lambda path: [(row.topic, row.document, row.label) for row in read_assessments(path, Problems())],
        [("1", "Genève", 2), ("1", "007", 0)],
    ),
    "problems": (
        ["problem_id", "type", "time_us"],
        [["a", "S", 1.5], ["b", "Q", 2.5]],
        lambda path: {name: time for name, (_, time) in read_problems(path).items()},
        {"a": 1.5, "b": 2.5},
    ),
    "interactions": (
        ["UserID", "ItemID"],
        [[0, 2], [3, 4]],
        lambda path: recommendation._pairs(path, "UserID", "ItemID"),
        {(0, 2), (3, 4)},
    ),
    "features": (
        ["relevance", "query_id", "1", "2"],
        [[1, "7", 0.5, 2], [0, "7", 0.25, 3]],
        lambda path: [rows.features.tolist() for rows in ranking_tables.read_csv(path, None)],
        [[[0.5, 2], [0.25, 3]]],
    ),
    "documents": (
        ["doc_id", "doc_embeddings"],
        [["1_0", "[0.1, 2]"], ["2_0", "[3, 4]"]],
        lambda path: clustering._documents_from_csv(path).ids,
        ["1_0", "2_0"],
    ),
    "texts": (
        ["text", "label"],
        [["fine, really", 1], ["bad", 0]],
        lambda path: texts._from_csv(path, texts.TextSource(csv="x"), 5)[0],
        [("fine, really", "1"), ("bad", "0")],
    ),
}


@pytest.mark.parametrize("form", TABLES)
def test_every_reader_of_tables_takes_every_form(form):
    for name, (names, rows, read, expected) in READERS.items():
        assert read(write(f"{name}.data", TABLES[form](names, rows))) == expected, name


@pytest.mark.parametrize("form", TABLES)
def test_a_gold_and_a_run_are_the_same_in_every_form(campaign, form):
    write("tasks/gold.data", TABLES[form](["id", "text", "label"], GOLD))
    spec("classification", ["accuracy"], 'gold = "gold.data"')
    runs = [
        write("odd.txt", TABLES[form](["key", "guess"] if "json" not in form else ["id", "guess"], RUN)),
        write("plain.txt", json.dumps(dict(RUN))),
    ]
    added = campaign.add("t", runs)
    assert not messages(added)
    assert list(campaign.table("t")["accuracy"]) == [2 / 3] * 2


LINES = {
    "tagging": (
        "span-F1",
        'gold = "gold.txt"',
        "Zoé B-LIÉ\nlit O\n\nMa B-LIÉ\n",
        "Zoé B-LIÉ\nlit O\n\nMa O\n",
        2 / 3,
    ),
    "generation": ("TER", 'references = ["gold.txt"]', "un été\nà Nîmes\n", "un été\nà Paris\n", 25),
    "trec-run": ("AP", 'qrels = "gold.txt"', "é 0 à 1\n", "é Q0 b 1 2 x\né Q0 à 2 1 x\n", 0.5),
}


@pytest.mark.parametrize("form", TEXTS)
@pytest.mark.parametrize("kind", LINES)
def test_a_truth_and_a_run_of_lines_are_the_same_in_every_form(campaign, kind, form):
    measure, dataset, gold, run, score = LINES[kind]
    write("tasks/gold.txt", TEXTS[form](gold))
    spec(kind, [measure], dataset)
    assert not messages(campaign.add("t", [write("odd.txt", TEXTS[form](run)), write("plain.txt", run)]))
    assert list(campaign.table("t")[measure]) == pytest.approx([score] * 2)


@pytest.mark.parametrize("kind", LINES)
def test_a_file_with_far_more_rows_than_the_task_needs_is_refused(campaign, kind):
    measure, dataset, gold, _, _ = LINES[kind]
    write("tasks/gold.txt", gold)
    spec(kind, [measure], dataset)
    found = campaign.validate("t", write("run.txt.gz", gzip.compress(b"O\n" * 100_001)))
    assert "limit of 100,000 rows" in messages(found)


def test_a_team_is_the_same_however_its_accent_is_written(campaign):
    write("tasks/gold.txt", "a\nb\n")
    spec("classification", ["accuracy"], 'gold = "gold.txt"')
    runs = [write("t_Zoe\u0301_x_1.txt", "a\na\n"), write("t_Zoé_x_2.txt", "b\nb\n")]
    campaign.add("t", runs, teams=write("teams.csv", "team\nZoe\u0301_x\n"))
    assert {row["team"] for row in by_run(campaign.table("t")).values()} == {"Zoé_x"}


CELLS = st.text(st.sampled_from([*"ab1 ,;|\"'\né.-[]{}#\\"]), max_size=8).map(str.strip)


@pytest.mark.parametrize("form", TABLES)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=2, max_size=5))
def test_any_cells_come_back_as_they_were_written(form, pairs):
    rows = [[f"r{number}", *pair] for number, pair in enumerate(pairs)]
    problems = Problems()
    table = TableFile(
        write("table.data", TABLES[form](["id", "one", "other"], rows)), ["id", "one"], problems
    )
    assert [list(map(normal, cells)) for _, cells in table.rows("id", "one", "other")] == rows
    assert not problems.failed


@pytest.mark.parametrize("form", ["csv", "tsv", "json lines", "json list", "pandas json", "parquet", "xlsx"])
@given(st.floats(0, 1), st.integers(0, 9), st.sampled_from([b"", b'"', b"\n", b",", b"{", b"[", b"]", b"\0"]))
def test_a_damaged_table_is_read_or_refused_with_a_message(form, share, lost, added):
    content = Path(write("table.data", TABLES[form](["id", "text", "label"], GOLD))).read_bytes()
    place = int(share * len(content))
    try:
        damaged = content[:place] + added + content[place + lost :]
        table = read_table(damaged, Expected(lambda names: "id" in names), Problems())
    except UnreadableError as error:
        assert str(error)
    else:
        assert {len(column) for column in table.columns} == {len(table.lines)}


def test_a_quoted_cell_may_span_the_parts_of_a_large_file():
    rows = [[str(number), "x" * 50_000 + "\n" + "y" * 50_000] for number in range(90)]
    table = TableFile(write("large.csv", TABLES["csv"](["id", "text"], rows)), ["id", "text"], Problems())
    assert [cells for _, cells in table.rows("id", "text")] == rows
