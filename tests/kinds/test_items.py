"""The base of the kinds whose truth is a table: columns, ids, headers, labels and limits."""

import gzip
import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from odd_files import delimited
from sharedtask import SharedTaskError
from sharedtask.evaluation.parsing import parse, parse_stored
from sharedtask.kinds.classification import Classification
from sharedtask.reading.problems import Problems
from support import blocks, by_run, cli, messages, spec, track, write

LABELS = ["pos", "neg", "neg", "pos", "pos", "neg"]
GIVEN = ["pos", "neg", "pos", "pos", "pos", "neg"]
CODES = [f"img_{n}.jpg" for n in range(6)]
TEXTS = [f"the {word} text" for word in ["first", "second", "third", "fourth", "fifth", "sixth"]]
ORDER = [3, 0, 5, 1, 4, 2]


def table(order=range(6), **columns):
    return delimited(list(columns), [[cells[row] for cells in columns.values()] for row in order])


def task(gold, keys="", protocol="", measure="accuracy"):
    write("tasks/gold.csv", gold)
    spec("classification", [measure], f'gold = "gold.csv"\n{keys}', tables=f"[protocol]\n{protocol}")


def score(campaign, answer, measure="accuracy"):
    added = campaign.add("t", write("run.csv", answer), replace=True)
    assert added["valid"].all(), messages(added)
    return by_run(campaign.table("t"))["run"][measure]


def errors(campaign, answer):
    return messages(campaign.validate("t", write("bad.csv", answer)), "error")


def public_items():
    found = track("t")
    return [json.loads(line) for line in found.public_input("all", "test.jsonl").splitlines()]


@pytest.mark.parametrize("name", ["image", "tweet_id", "ImageID", "idx", "index", ""])
@pytest.mark.parametrize("theirs", ["same", "file", None])
def test_the_gold_decides_the_id_and_a_run_may_call_it_anything(campaign, name, theirs):
    task(table(**{"text": TEXTS, name: CODES, "label": LABELS}))
    answer = table(ORDER, **{"guess": GIVEN, name if theirs == "same" else str(theirs): CODES})
    assert score(campaign, answer if theirs else answer.partition("\n")[2]) == 5 / 6
    assert [item["id"] for item in public_items()] == CODES


def test_of_two_columns_that_could_be_the_id_the_spec_names_one(campaign):
    gold = table(image=CODES, url=[f"/{code}" for code in CODES], label=LABELS)
    task(gold)
    with pytest.raises(
        SharedTaskError, match=r"'image' and 'url' could each hold the items' ids\. Set id_column"
    ):
        errors(campaign, "pos\n")
    task(gold, 'id_column = "image"')
    assert score(campaign, table(ORDER, image=CODES, label=GIVEN)) == 5 / 6


def test_a_column_of_fractions_is_no_id_and_stays_hidden():
    task(table(text=TEXTS, agreement=[0.9, 0.1, 0.2, 0.8, 0.7, 0.3], label=LABELS))
    assert public_items() == [{"id": str(n), "text": text} for n, text in enumerate(TEXTS, 1)]


@pytest.mark.parametrize("keys", ["", 'input_columns = ["sentence"]'])
def test_texts_under_any_name_show_a_runs_order(campaign, keys):
    texts = [*TEXTS[:5], TEXTS[0]]
    task(table(sentence=texts, label=LABELS), keys)
    assert "another order" in errors(campaign, table(ORDER, sentence=texts, label=GIVEN))
    assert score(campaign, table(sentence=texts, label=GIVEN)) == 5 / 6


def test_a_label_with_a_comma_is_neither_two_cells_nor_a_header(campaign):
    task("Food, drink\nSport\nFood, drink\nArts, film\n")
    assert score(campaign, "Sport\nSport\nFood, drink\nArts, film\n") == 3 / 4


@pytest.mark.parametrize("nothing", ["{}", "[]", ",,\n,,\n", "id,label\n", "[{}]", '{"a": {}}'])
def test_a_table_with_no_rows_is_refused(campaign, nothing):
    task("a\nb\na\n")
    said = errors(campaign, nothing)
    assert said and "Tell the organiser" not in said
    task(nothing)
    with pytest.raises(SharedTaskError, match=r"gold\.csv"):
        errors(campaign, "a\n")


def test_ids_stay_text(campaign):
    ids = ["1", "01", "1.0", "1.1", "1.10", "1e1"]
    task(table(id=ids, label=LABELS))
    assert score(campaign, table(ORDER, id=ids, label=GIVEN)) == 5 / 6


@pytest.mark.parametrize("ids", [{}, {"id": range(1, 7)}, {"id": CODES}], ids=["none", "numbers", "codes"])
def test_rows_count_by_position_only_where_nothing_says_otherwise(campaign, ids):
    task(table(**ids, text=TEXTS, label=LABELS))
    for answer in (pd.Series(GIVEN).to_csv(), table(guess=GIVEN), table(sentence=TEXTS, guess=GIVEN)):
        assert score(campaign, answer) == 5 / 6
    assert errors(campaign, pd.Series(GIVEN).iloc[ORDER].to_csv())
    assert errors(campaign, table(ORDER, key=[f"k{n}" for n in range(6)], label=GIVEN))
    assert "another order" in errors(campaign, table(ORDER, text=[t.upper() for t in TEXTS], label=GIVEN))


@pytest.mark.parametrize(
    "gold",
    [
        "Survived\n1\n0\n0\n",
        "Passenger,Survived\n892,1\n893,0\n894,0\n",
        "image,species\nimg_1.jpg,1\nimage,species\nimg_2.jpg,0\nimg_3.jpg,0\n",
        "label\n1\nlabel\nlabel\n0\n0\n",
        "PassengerId,Survived,Usage\n892,1,Public\n893,0,Private\n894,0,Public\n",
    ],
)
def test_a_header_is_never_an_item(campaign, gold):
    task(gold)
    assert score(campaign, "mine\n1\nmine\n1\n0\n") == 2 / 3


@pytest.mark.parametrize("gold", ["none 1 2 none", "class a b a", "kind" + " a b" * 5])
def test_a_first_line_that_may_be_a_header_or_an_item_is_refused(campaign, gold):
    task(gold.replace(" ", "\n"))
    with pytest.raises(SharedTaskError, match=r"gold\.csv:1: this line looks like a header"):
        errors(campaign, "a\n")


def test_of_several_remaining_columns_the_spec_names_the_label(campaign):
    task(table(id=CODES, topic=GIVEN, polarity=LABELS))
    with pytest.raises(SharedTaskError, match="Set label_column"):
        errors(campaign, "pos\n")


@pytest.mark.parametrize(
    ("gold", "answer", "accuracy"),
    [("+1 -1 0.5", "1 -1.0 5e-1", 1), ("01 02 03", "1 2 2", 2 / 3), ("1.1 1.10 2", "1.10 1.10 2", 2 / 3)],
)
def test_labels_are_numbers_unless_two_would_become_one(campaign, gold, answer, accuracy):
    task(gold.replace(" ", "\n"))
    assert score(campaign, answer.replace(" ", "\n")) == accuracy


@pytest.mark.parametrize("slip", ["Not good", "not_good", "not  good"])
def test_labels_that_differ_only_in_spelling_make_no_classes_in_silence(campaign, slip):
    task(f"label\nnot good\nfine\n{slip}\n")
    with pytest.raises(SharedTaskError, match="differ only in spelling"):
        errors(campaign, "fine\n")


SETS = [["anger", "joy"], [], ["fear"], ["joy"], ["anger"], ["fear", "joy"]]
SEVERAL = {
    "python": {"label": list(map(str, SETS))},
    "json": {"label": list(map(json.dumps, SETS))},
    "numpy": {"label": [str(labels).replace(",", "") for labels in SETS]},
    "tuples": {"label": [str(tuple(labels)) for labels in SETS]},
    "commas": {"label": list(map(", ".join, SETS))},
    "columns": {name: [int(name in labels) for labels in SETS] for name in ("joy", "anger", "fear")},
}


@pytest.mark.parametrize("form", SEVERAL)
def test_several_labels_are_the_same_in_every_form(campaign, form):
    task(table(id=CODES, **SEVERAL[form]), protocol="multi_label = true")
    assert track("t").manifests["all"]["labels"] == ["anger", "fear", "joy"]
    for columns in SEVERAL.values():
        assert score(campaign, table(ORDER, id=CODES, **columns)) == 1
    assert "lacks a column for these labels: anger, fear" in errors(campaign, table(id=CODES, joy=[1] * 6))


@pytest.mark.parametrize("mark", ["|", ";", " "])
def test_another_separator_of_labels_is_asked_for(campaign, mark):
    task(table(id=CODES, label=list(map(mark.join, SETS))), protocol="multi_label = true")
    with pytest.raises(SharedTaskError, match="label_separator"):
        errors(campaign, "joy\n")


@pytest.mark.parametrize("form", ["csv", "json lines"])
def test_every_mistake_is_told_at_once_in_line_order(campaign, form):
    task(table(id=list("abcdef"), label=LABELS))
    rows = [["a", "good"], None, ["c", ""], ["z", "pos"], ["d", "pos"], ["d", "neg"], ["e", "bad"]]
    if form == "csv":
        answer = delimited(["id", "label"], [row or ["b", "pos", "neg"] for row in rows])
    else:
        lines = [json.dumps({"id": row[0], "label": row[1]}) if row else '{"id": "b", ' for row in rows]
        answer = "\n" + "\n".join(lines)
    (found,) = campaign.validate("t", write("run.txt", answer))["problems"]
    assert [problem["line"] for problem in found] == [None, 2, 3, 4, 5, 7, 8]
    assert "'f' is missing" in found[0]["message"]


def test_the_terminal_counts_further_mistakes_and_the_feedback_lists_them():
    task("pos\nneg\n" * 10)
    said = cli("validate", "t", write("run.txt", "bad\n" * 20), "--feedback", "told", code=1).stdout
    assert "(15 more like this.)" in said and "--feedback" in said
    told = next(Path("told").iterdir()).read_text()
    assert told.count("is not a label") == 20 and "more like this" not in told


@pytest.mark.parametrize("form", ["lines", "json", "one line", "parquet"])
def test_the_size_that_is_read_follows_the_task(campaign, form):
    task("1\n0\n" * 10)
    content = {
        "lines": lambda: b"1\n" * 19_000_000,
        "json": lambda: b"[" + b"1," * 200_000 + b"1]",
        "one line": lambda: b"[" + b"1," * 6_000_000 + b"1]",
        "parquet": lambda: pd.DataFrame({"label": [1] * 200_000}).to_parquet(),
    }[form]()
    assert "far more than an answer needs" in errors(campaign, gzip.compress(content, 1))


@pytest.mark.parametrize("ids", [{}, {"id": CODES}], ids=["numbered", "own ids"])
def test_a_shuffled_input_depends_on_neither_the_golds_order_nor_its_labels(campaign, ids):
    task(table(ORDER, **ids, text=TEXTS, label=GIVEN), 'order = "shuffle"')
    first = public_items()
    task(table(**ids, text=TEXTS, label=LABELS), 'order = "shuffle"')
    assert public_items() == first and [item["text"] for item in first] != TEXTS
    truth = [LABELS[TEXTS.index(item["text"])] for item in first]
    assert score(campaign, table(id=[item["id"] for item in first], label=truth)) == 1
    found = track("t")
    assert found.kind.ids_and_labels(found.data) == ([item["id"] for item in first], [(t,) for t in truth])


def test_only_a_stored_answer_may_have_items_that_were_dropped():
    task(table(range(5), id=CODES, label=LABELS))
    found, answer = track("t"), table(ORDER, id=CODES, label=GIVEN).encode()
    assert parse_stored(found, "all", answer).answer.value == [(label,) for label in GIVEN[:5]]
    assert parse(found, "all", found.manifests["all"], answer).answer is None
    task(table(range(1, 6), text=TEXTS, label=LABELS))
    assert parse_stored(track("t"), "all", table(id=range(1, 7), label=GIVEN).encode()).answer is None


def test_a_dataset_from_the_last_release_keeps_its_input_and_takes_both_sorts_of_ids(campaign):
    task(table(text=TEXTS, label=LABELS))
    score(campaign, table(label=GIVEN))
    (scoring,) = Path("runs").glob("*/*/.scoring.json")
    write(scoring, json.dumps(json.loads(scoring.read_text()) | {"format": 2}))
    task(table(text=TEXTS, image=CODES, label=LABELS))
    assert list(campaign.table("t")["status"]) == ["ranked"]
    assert [item["id"] for item in public_items()] == list("123456")
    assert "img_" not in json.dumps(track("t").manifests)
    assert score(campaign, table(ORDER, image=CODES, label=GIVEN)) == 5 / 6
    assert score(campaign, table(ORDER, id=range(1, 7), label=GIVEN)) == 5 / 6


def test_a_stored_run_that_is_refused_today_is_listed_as_invalid_with_the_reason(campaign, caplog):
    task(table(id=CODES, label=LABELS))
    score(campaign, table(id=CODES, label=GIVEN))
    task(table(id=CODES, label=[label.replace("neg", "bad") for label in LABELS]))
    assert list(campaign.table("t")["outcome"]) == ["invalid"]
    assert "run is invalid: 'neg' is not a label" in caplog.text


@given(st.data())
def test_an_answer_with_ids_is_matched_by_them(data):
    """Small numbers for both ids and labels are the easiest to confuse."""
    size, start = data.draw(st.integers(3, 7)), data.draw(st.integers(0, 2))
    ids = [str(start + n) for n in data.draw(st.permutations(range(size)))]
    gold = write("gold.csv", table(range(size), index=ids, label=[row % 2 for row in range(size)]))
    kind = Classification()
    manifest = kind.manifest(kind.load(kind.source(gold="gold.csv"), {"gold": gold}), "all", None)
    given = data.draw(st.lists(st.sampled_from("01"), min_size=size, max_size=size))
    names = data.draw(st.sampled_from([("index", "p"), ("ID", "label"), ("key", "guess"), ("key", "label")]))
    answer = table(data.draw(st.permutations(range(size))), **{names[0]: ids, names[1]: given})
    if data.draw(st.booleans()):
        answer = answer.partition("\n")[2]
    problems = Problems()
    assert kind.parse(answer, manifest, problems).value == [(label,) for label in given]
    assert not problems.listed()


def test_the_manuals_kind_reads_numbers_and_blames_the_file_for_what_is_none(campaign):
    write("tasks/regression.py", blocks("docs/new-kind.md", "python")[0])
    write("tasks/numbers.toml", blocks("docs/new-kind.md", "toml")[0])
    write("tasks/truth.csv", "molecule,logP\nm1,1\nm2,2\nm3,3.5\n")
    campaign.add("numbers", [write("a.csv", "name;mine\nm3;6.5\nm1;1\nm2;2\n"), write("b.txt", "1\n2\n.5\n")])
    assert list(campaign.table("numbers")["RMSE"]) == pytest.approx([3**0.5] * 2)
    for answer, message in [
        ("1\nnan\n3\n", "2: 'nan' is not a finite number"),
        ("1\n1,5\n3\n", "2: '1,5' has a comma"),
        ("1,5\n1,25\n3,5\n", "1: '1,5' has a comma"),
        ("id;value\nm1;1,5\nm2;2\nm3;3\n", "2: '1,5' has a comma"),
    ]:
        assert message in messages(campaign.validate("numbers", write("bad.txt", answer)), "error")
