"""Specs, tables and lists, as organisers save them."""

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sharedtask import SharedTaskError
from sharedtask.actions.schema import spec_schema
from sharedtask.environment import open_campaign
from sharedtask.intake.teams import read_teams
from sharedtask.model.spec import Budget, TomlFile
from sharedtask.model.task import Task
from sharedtask.quantumclef.annealing.declared import read_problems
from sharedtask.quantumclef.kinds.clustering import readers as clustering
from sharedtask.quantumclef.kinds.instance_selection import texts
from sharedtask.quantumclef.kinds.ranking_features import letor, ranking_tables
from sharedtask.quantumclef.kinds.recommendation_features import readers as recommendation
from sharedtask.retrieval.qrels import read_qrels
from support import cli, write

SPEC = """id = "t"
kind = "trec-run"
measures = ["AP"]
[budget]
memory = "1.5 GiB"
[datasets.d]
qrels = "q"
"""
READERS = {
    "spec": (SPEC, Task.load),
    "teams": ("team,name\nA,Team A\n", read_teams),
    "problems": ("problem_id,type,time_us\nSA-1,S,12\n", read_problems),
    "qrels": ("1 0 a 1\n2 0 b 0\n", read_qrels),
    "letor": ("1 qid:1 1:0.5 2:1 #a\n0 qid:2 2:3\n", lambda path: list(letor.read_letor(path, range(1, 3)))),
    "features": (
        "relevance,query_id,1,2\n1,7,0.5,1\n",
        lambda path: list(ranking_tables.read_csv(path, None)),
    ),
    "urm": ("UserID,ItemID\n1,2\n", lambda path: recommendation._pairs(path, "UserID", "ItemID")),
    "icm": ("ItemID,FeatureID,Value\n5,17,1.0\n", lambda path: recommendation._content(path, None)),
    "documents": ('doc_id,doc_embeddings\n1_0,"[0.1, 2]"\n', clustering._documents_from_csv),
    "queries": (
        'query_id,query_embeddings,doc_id,relevance\n7,"[0.1, 2]",1_0,3\n',
        lambda path: clustering._queries_from_csv(path, 2),
    ),
    "texts": ("text,label\nfine,1\n", lambda path: texts._from_csv(path, texts.TextSource(csv="x"), 5)),
    "ratings": ("1_1\t-1.5\tpoor\n", texts._from_ratings),
}
PIECES = [*"\n\r\t ,;\"'#:[]{}=-.\\\0\ufeff²", "", "nan", "1e999", "9" * 30, "qid:", "true"]


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("memory", "memroy", r":5: unknown key 'budget.memroy'. The nearest known key is 'memory'"),
        ("qrels =", "qrel =", r":7: unknown key 'datasets.d.qrel'. The nearest known key is 'qrels'"),
        ('"1.5 GiB"', '"1,5 GB"', r":5: budget.memory: '1,5 GB' is not a size"),
        ('memory = "1.5 GiB"', "cores = true", r":5: budget.cores"),
        ("trec-run", "trek", r":2: There is no kind 'trek'"),
        ('"AP"', '"nDGC@10"', r":3: There is no measure 'nDGC@10'. Write a name as"),
        ('"AP"]', '"AP]', r":3: not valid TOML"),
        ('id = "t"', 'id = "../t"', r":1: id: a name has"),
        ('id = "t"', "", r"the key 'id' is missing"),
        ('"q"', "[" * 5000, r"nested too deeply"),
        ('"q"', '"q"' + " " * 1_000_000, r"larger than the limit"),
    ],
    ids=range(11),
)
def test_a_wrong_spec_is_an_error_with_its_line(before, after, message):
    with pytest.raises(SharedTaskError, match=message):
        Task.load(write("t.toml", SPEC.replace(before, after)))


def test_a_wrong_spec_exits_2_and_one_saved_on_windows_loads():
    assert "t.toml:5: unknown key" in cli("baseline", write("t.toml", SPEC.replace("mem", "")), code=2).stderr
    assert Task.load(write("t.toml", "\ufeff" + SPEC.replace("\n", "\r\n"))).spec.budget == Budget(
        memory=3 * 2**29
    )


def test_the_schema_takes_the_bundled_specs_and_refuses_an_unknown_key():
    validator = jsonschema.Draft202012Validator(spec_schema())
    assert [
        error
        for task in map(Task.load, open_campaign().specs().values())
        for error in validator.iter_errors(task.file.values)
    ] == []
    for key in ("memory", "qrels"):
        assert not validator.is_valid(TomlFile(write("t.toml", SPEC.replace(key, "other"))).values)


@pytest.mark.parametrize(
    "text",
    [
        "team,name\nNA,Équipe 1\n007,\n",
        "\ufeffOur teams\r\n\r\nName;TEAM;\r\nÉquipe 1;NA;\r\n;;\r\n;007;",
        'team\tcity\tdisplay name\n"NA"\tx\t"Équipe 1"\nteam\tcity\tdisplay name\n 007 \ty\t\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    assert read_teams(write("teams.csv", text)) == {"NA": "Équipe 1", "007": "007"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("SA-1;S;1,5", ":2: column time_us: '1,5' has a comma"),
        ("SA-1;S;1\nSA-1;S;2", ":3: problem 'SA-1' is listed twice"),
        ("SA-1;X;1", ":2: the type 'X'"),
        ("SA-1;S;1;2", ":2: the row has 4 cells"),
        ('SA-1;S;"1;2', ":2: the row's quotes"),
    ],
)
def test_an_ambiguous_row_is_an_error_with_its_line(rows, message):
    with pytest.raises(SharedTaskError, match=message):
        read_problems(write("problems.csv", f"problem_id;type;time_us\n{rows}"))


@pytest.mark.parametrize("name", READERS)
@given(
    st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 3), st.sampled_from(PIECES) | st.text(max_size=3)),
        max_size=3,
    )
)
def test_every_reader_accepts_a_damaged_file_or_says_which_it_is(name, edits):
    text, read = READERS[name]
    for share, length, piece in edits:
        place = int(share * len(text))
        text = text[:place] + piece + text[place + length :]
    try:
        read(write("damaged.txt", text))
    except SharedTaskError as error:
        assert edits and "damaged.txt" in str(error)
