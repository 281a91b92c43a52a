"""The kind `classification`."""

import csv
import json
import random
from pathlib import Path

import pandas as pd
import pytest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

from sharedtask import SharedTaskError
from support import by_run, messages, spec, write

IDS = ["a1", "a2", "a3", "a4", "a5", "a6"]
GOLD = ["pos", "neg", "so-so", "pos", "neg", "pos"]
GIVEN = ["pos", "pos", "so-so", "pos", "neg", "neg"]
TEXTS = ['"Good, they said', "bad; really", 'so-so"', "fine", "no, label, no", "yes\u2028yes"]
ROWS = list(zip(IDS, TEXTS, GIVEN, strict=True))
SHUFFLED = [ROWS[place] for place in (3, 0, 5, 1, 4, 2)]


def lines(rows):
    return "".join(f"{row}\n" for row in rows)


def quoted(text):
    return '"' + text.replace('"', '""') + '"'


def task(gold, measures=("accuracy",), keys="", protocol=""):
    write("tasks/gold.txt", gold)
    return spec(
        "classification", list(measures), f'gold = "gold.txt"\n{keys}', tables=f"[protocol]\n{protocol}"
    )


def with_ids(**options):
    rows = zip(IDS, TEXTS, GOLD, strict=True)
    return task("id,text,label\n" + lines(f"{i},{quoted(t)},{label}" for i, t, label in rows), **options)


def scores(campaign, answer, name="run.txt"):
    added = campaign.add("t", write(name, answer))
    assert added["valid"].all(), messages(added)
    return by_run(campaign.table("t"))["run"]


FORMS = {
    "one a line": lines(GIVEN),
    "blank lines and CRLF": "\ufeff\r\n" + "\r\n\r\n".join(GIVEN),
    "one named column": "Label\n" + lines(GIVEN),
    "tabs": lines("\t".join(row) for row in SHUFFLED),
    "spaces": lines(f"{i} {label}" for i, _, label in SHUFFLED),
    "commas": lines(f"{i},{quoted(text)},{label}" for i, text, label in SHUFFLED),
    "empty columns": lines(f"{i};{label};;" for i, _, label in SHUFFLED),
    "csv": "label,text,ID\n" + lines(f"{label},{quoted(text)},{i}" for i, text, label in SHUFFLED),
    "csv under a title": "My run;\n\nid;prediction\n" + lines(f"{i};{label}" for i, _, label in SHUFFLED),
    "tsv with bare quotes": "id\ttext\tlabel\n" + lines("\t".join(row) for row in ROWS),
    "pandas": ",id,label\n" + lines(f"{n},{i},{label}" for n, (i, _, label) in enumerate(SHUFFLED)),
    "json lines": lines(json.dumps({"id": i, "label": label}) for i, _, label in SHUFFLED),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_an_answer_scores_the_same(campaign, form):
    with_ids()
    assert scores(campaign, FORMS[form], "run.csv")["accuracy"] == 4 / 6


@pytest.mark.parametrize("form", [name for name in FORMS if "prediction" not in FORMS[name]])
def test_every_form_of_the_gold_is_read_the_same(campaign, form):
    task(FORMS[form])
    has_ids = "a1" in FORMS[form]
    answer = lines(f"{i}\t{label}" for i, label in zip(IDS, GOLD, strict=True)) if has_ids else lines(GOLD)
    assert scores(campaign, answer)["accuracy"] == 4 / 6


def test_every_measure_agrees_with_scikit_learn(campaign):
    draw = random.Random(0)
    gold = draw.choices("abcd", [10, 5, 2, 1], k=200)
    given = [label if draw.random() < 0.6 else draw.choice("abe") for label in gold]
    given = [label.replace("d", "a") for label in given]
    of_gold = {"labels": list("abcd"), "average": "macro", "zero_division": 0}
    expected = {
        "accuracy": metrics.accuracy_score(gold, given),
        "macro-F1": metrics.f1_score(gold, given, **of_gold),
        "macro-P": metrics.precision_score(gold, given, **of_gold),
        "macro-R": metrics.recall_score(gold, given, **of_gold),
        "micro-F1": metrics.f1_score(gold, given, average="micro"),
        "weighted-F1": metrics.f1_score(gold, given, average="weighted"),
        "MCC": metrics.matthews_corrcoef(gold, given),
        "F1(label=b)": metrics.f1_score(gold, given, labels=["b"], average="macro"),
    }
    task(lines(gold), expected, protocol='labels = ["a", "b", "c", "d", "e"]')
    found = scores(campaign, lines(given))
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-12)


def test_a_macro_average_covers_the_labels_that_the_spec_names(campaign):
    with_ids(measures=["macro-F1"], protocol='macro_labels = ["pos", "neg"]')
    assert scores(campaign, lines(GIVEN))["macro-F1"] == pytest.approx((2 / 3 + 1 / 2) / 2)


@pytest.mark.parametrize(
    "options", [{"protocol": 'macro_labels = ["good"]'}, {"measures": ["F1(label=good)"]}]
)
def test_a_label_in_the_spec_that_the_data_lacks_is_the_organisers_fault(campaign, options):
    with_ids(**options)
    with pytest.raises(SharedTaskError, match=r"'good', which the data lacks\. It has: neg, pos, so-so"):
        campaign.add("t", write("run.txt", lines(GIVEN)))


@pytest.mark.parametrize("form", ["lines", "csv", "json"])
def test_several_labels_an_item_agree_with_scikit_learn(campaign, form):
    draw = random.Random(1)
    gold, given = ([draw.sample("abcd", draw.randrange(3)) for _ in range(40)] for _ in range(2))
    binary = [MultiLabelBinarizer(classes=list("abcd")).fit_transform(sets) for sets in (gold, given)]
    expected = {
        f"{mean}-F1": metrics.f1_score(*binary, average=mean) for mean in ("macro", "micro", "weighted")
    }
    expected["accuracy"] = metrics.accuracy_score(*binary)
    task(
        lines(f"i{n}\t{','.join(sets)}" for n, sets in enumerate(gold)),
        expected,
        protocol="multi_label = true",
    )
    answer = {
        "lines": lines(", ".join(labels) for labels in given),
        "csv": "id,labels\n" + lines(f'i{n},"{",".join(labels)}"' for n, labels in enumerate(given)),
        "json": lines(json.dumps({"id": f"i{n}", "label": labels}) for n, labels in enumerate(given)),
    }
    found = scores(campaign, answer[form])
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_missing_repeated_and_unknown_ids_are_errors_with_their_lines(campaign):
    with_ids()
    answer = "id,label\na1,pos\na2,pos\na2,neg\nb7,pos\na4,pos\na5,pos\na6,pos\n"
    found = messages(campaign.validate("t", write("run.csv", answer)), "error")
    assert "4: the id 'a2' is on line 3 too" in found
    assert "5: no item has the id 'b7'" in found
    assert "the id 'a3' is missing. It is on line 3 of the input" in found


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lines(GIVEN[:5]), "5 rows, and there are 6 items"),
        (lines([*GIVEN, "pos"]), "7: the file has 7 rows"),
        (lines(["pos", "good", *GIVEN[2:]]), "2: 'good' is not a label. The labels are: neg, pos, so-so."),
        ("id,one,other\n" + lines(f"{i},{label},pos" for i, _, label in ROWS), "could each hold the answer"),
        ("id,label,prediction\na1,pos,neg\n", "could each hold the answer"),
        (lines(f"{n},{label}" for n, label in enumerate(GIVEN)), "1: '0' is not an item's id"),
        ('{"id": "a1", "label": "pos"}\n{"id": \n', "2: '{\"id\":' is not one JSON object"),
        ('[{"id": "a1", "label": "pos"},\n', "not valid JSON"),
        ("id,label\n", "the id 'a1' is missing"),
    ],
)
def test_a_faulty_answer_is_told_what_is_wrong(campaign, answer, message):
    with_ids()
    assert message in messages(campaign.validate("t", write("run.txt", answer)), "error")


def test_a_label_in_another_case_or_with_an_underscore_is_that_label_with_a_warning(campaign):
    task(lines(GOLD))
    answer = lines(GIVEN).replace("so-so", "SO_SO")
    assert (
        messages(campaign.validate("t", write("run.txt", answer)))
        == "3: 'SO_SO' is read as the label 'so-so'."
    )
    assert scores(campaign, answer)["accuracy"] == 4 / 6


def test_a_label_that_could_be_two_is_an_error(campaign):
    task("Pos\npos\npos\nPos\n", protocol='labels = ["Pos", "pos"]')
    assert "1: 'POS' is not a label" in messages(
        campaign.validate("t", write("run.txt", "POS\npos\npos\nPos"))
    )


def test_a_whole_number_is_one_label_however_it_is_written(campaign):
    task("1\n0.0\n-1\n1\n")
    answer = write("run.txt", "1.0\n0\n-1.000000000000000000e+00\n0\n")
    assert not messages(campaign.validate("t", answer))
    assert scores(campaign, answer.read_text())["accuracy"] == 0.75


def test_items_without_ids_are_known_by_their_numbers(campaign):
    task(lines(GOLD))
    answer = lines(f"{number}\t{GIVEN[number - 1]}" for number in (6, 2, 3, 1, 5, 4))
    assert scores(campaign, answer)["accuracy"] == 4 / 6


def test_texts_without_ids_in_another_order_are_an_error(campaign):
    task(lines(f"{text}\t{label}" for text, label in zip(TEXTS, GOLD, strict=True)))
    answer = write("shuffled.txt", lines(f"{text}\t{label}" for _, text, label in SHUFFLED))
    assert "in another order" in messages(campaign.validate("t", answer), "error")
    assert scores(campaign, lines(f"{text}\t{label}" for _, text, label in ROWS))["accuracy"] == 4 / 6


@pytest.mark.parametrize("header", ["", "row\tsentence\tlabel\n"])
def test_texts_in_another_order_are_found_in_any_column(campaign, header):
    task(lines(f"{text}\t{label}" for text, label in zip(TEXTS, GOLD, strict=True)))

    def numbered(rows):
        return header + lines(f"{n}\t{text}\t{label}" for n, (_, text, label) in enumerate(rows))

    assert "in another order" in messages(campaign.validate("t", write("a.txt", numbered(SHUFFLED))), "error")
    assert scores(campaign, numbered(ROWS))["accuracy"] == 4 / 6


def test_row_numbers_that_could_be_the_ids_are_an_error(campaign):
    task("id,label\n2,a\n0,b\n1,c\n")
    answer = write("frame.csv", pd.DataFrame({"label": list("abc")}).to_csv())
    assert "ids or the rows' numbers" in messages(campaign.validate("t", answer), "error")
    assert scores(campaign, "id,label\n0,b\n1,c\n2,a\n")["accuracy"] == 1


@pytest.mark.parametrize("name", ["docid", "PhraseId", "guid"])
def test_a_first_column_whose_name_ends_in_id_holds_the_ids(campaign, name):
    task(f"{name},label\n" + lines(map(",".join, zip(IDS, GOLD, strict=True))))
    answer = f"{name},label\n" + lines(f"{i},{label}" for i, _, label in SHUFFLED)
    assert scores(campaign, answer)["accuracy"] == 4 / 6


def test_ids_that_the_input_lacks_are_not_ignored_silently(campaign):
    task(lines(GOLD))
    found = campaign.validate("t", write("a.txt", FORMS["spaces"]))
    assert "ids that the input lacks" in messages(found, "error")


@pytest.mark.parametrize("flags", [[0, 1, 0], [1.0, 0.0, 1.0], [False, False, True], "0,0,1"])
def test_a_yes_or_no_for_every_label_is_not_read_as_a_list_of_labels(campaign, flags):
    listed, flagged = (lines(json.dumps({"label": row}) for row in ([0, 1], last)) for last in ([2], flags))
    task(listed, protocol="multi_label = true")
    assert "2: the row seems to have a yes or no" in messages(campaign.validate("t", write("a.txt", flagged)))
    task(flagged, protocol="multi_label = true")
    with pytest.raises(SharedTaskError, match="a yes or no for every label"):
        campaign.validate("t", write("a.txt", listed))


def test_a_table_of_one_run_names_no_test(campaign):
    task(lines(GOLD), ["macro-F1"])
    scores(campaign, lines(GIVEN))
    campaign.report("site")
    caption = next(Path("site").glob("*/*.md")).read_text()
    assert "needs no test" in caption
    assert "t-test" not in caption


def test_the_spec_names_the_columns(campaign):
    rows = lines(f"{label},{i},words" for i, label in zip(IDS, GOLD, strict=True))
    task(
        "stance,key,tweet\n" + rows, keys='id_column = "key"\ntext_column = "tweet"\nlabel_column = "stance"'
    )
    assert (
        scores(campaign, "stance,key\n" + lines(f"{label},{i}" for i, _, label in SHUFFLED))["accuracy"]
        == 4 / 6
    )


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        ("sentence,feeling\ngood film,pos\nbad film,neg\n", r"gold.txt:1: this line looks like a header"),
        ("id,label\na,pos\na,neg\n", r"gold.txt:3: the id 'a' is on line 2 too"),
        (lines(f"item{n}/pos" for n in range(60)), "columns were not told apart"),
        ("id,label\na,pos\nb,\n", r"gold.txt:3: the row has no label"),
        ('{"id": 1, "label": ["a", "b"]}\n', r"gold.txt:1: .* multi_label = true"),
    ],
)
def test_a_faulty_gold_is_refused_with_its_line(campaign, gold, message):
    task(gold)
    with pytest.raises(SharedTaskError, match=message):
        campaign.add("t", write("run.txt", "pos\nneg\n"))


def test_an_export_is_the_same_whichever_item_has_which_label(campaign):
    exports = []
    for folder, labels in (("one", GOLD), ("other", sorted(GIVEN))):
        task(lines(f"{i}\tsome text\t{label}\t{label}" for i, label in zip(IDS, labels, strict=True)))
        campaign.export("t", folder)
        exports.append({path.name: path.read_text() for path in Path(folder).rglob("*.*")})
    assert exports[0] == exports[1] and "some text" in exports[0]["test.jsonl"]


def test_a_runs_page_has_its_confusion_matrix_and_scores_by_class(campaign):
    with_ids()
    scores(campaign, lines(GIVEN))
    site = campaign.report("site").parent
    (page,) = [path for path in site.rglob("*.html") if "Confusion matrix" in path.read_text()]
    *_, by_class, matrix, _ = pd.read_html(page, flavor="lxml")
    assert matrix.iloc[:, 1:].to_numpy().tolist() == metrics.confusion_matrix(GOLD, GIVEN).tolist()
    assert list(by_class["F1"]) == pytest.approx(metrics.f1_score(GOLD, GIVEN, average=None), abs=1e-4)


def test_dsl2015_comes_out_as_published(real_campaign, real_data):
    folder, where = real_data / "dsl2015", {"dataset": "dsl2015"}
    assert real_campaign.add("classification", folder / "runs", **where)["valid"].all()
    for name in ("mac_closed3", "nrc_closed2"):
        copy = write(f"whole_{name}.txt.gz", (folder / "as-submitted" / f"{name}.txt.gz").read_bytes())
        assert real_campaign.add("classification", copy, **where)["valid"].all()
    rows = by_run(real_campaign.table("classification", reference="mac_closed3", **where))
    with (folder / "published.tsv").open() as file:
        published = {row["run"]: float(row["accuracy"]) for row in csv.DictReader(file, delimiter="\t")}
    assert len(published) == 26
    published |= {f"whole_{name}": published[name] for name in ("mac_closed3", "nrc_closed2")}
    assert {name: row["accuracy"] for name, row in rows.items()} == pytest.approx(published, abs=1e-9)
    best = [rows[name] for name in ("mac_closed3", "mms_closed2", "nrc_closed2")]
    assert [row["macro-F1"] for row in best] == pytest.approx([0.955238, 0.952327, 0.952311], abs=5e-7)
    assert [row["p"] for row in best[1:]] == pytest.approx([0.032, 0.045], abs=0.006)
