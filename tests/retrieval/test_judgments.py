"""From assessors' files to qrels."""

import csv
from pathlib import Path

import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from sharedtask import SharedTaskError
from support import cli, write


def sheet(name, *rows, header="topic,document,label"):
    return write(f"{name}.csv", "\n".join([header, *rows]) + "\n")


def labels(judged):
    return dict(judged.dropna(subset="label")[["document", "label"]].to_numpy().tolist())


def assessors(*given):
    """A file for each list of labels, in which None is an empty cell."""
    return [
        sheet(
            f"assessor{number}",
            *(f"1,d{unit},{'' if label is None else label}" for unit, label in enumerate(own)),
        )
        for number, own in enumerate(given)
    ]


@pytest.mark.parametrize(
    ("rule", "expected"), [("majority", [2, 0, 1, 0]), ("highest", [2, 1, 1, 2]), ("lowest", [0, 0, 1, 0])]
)
def test_each_rule_settles_disputes_and_a_tied_vote_goes_to_the_lower_label(campaign, rule, expected):
    files = assessors([2, 1, 1, 0, None], [2, 0, 1, 1, None], [0, None, None, 2, None])
    judged = campaign.judgments([*files, files[2]], rule=rule)
    assert list(labels(judged).values()) == expected
    assert list(judged["status"]) == ["disputed", "disputed", "agreed", "disputed", "unjudged"]


def test_the_command_prints_qrels_and_lists_what_needs_another_look():
    pool = sheet("pool", "1,d0", "1,d1", "1,d2", header="topic,document")
    done = cli("judgments", *assessors([1, 2], [1, 0]), "--pool", pool, "--review", "review.csv")
    assert done.stdout == "1 0 d0 1\n1 0 d1 0\n"
    assert "1 unjudged pair, left out: 1 d2." in done.stderr and "majority label: 1 d1." in done.stderr
    assert "α, over 2 pairs with several labels: 0.4000 (nominal)" in done.stderr
    rows = list(csv.DictReader(Path("review.csv").read_text().splitlines()))
    assert [(row["status"], row["by assessor0"]) for row in rows] == [("disputed", "2"), ("unjudged", "")]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffTopic;Document;Label\r\n1;a;1,0\r\n;;\r\n1;b;0\r\n",
        'Round one\n\nRelevance\ttext\tDOCUMENT\ttopic\n1.0\t"two\nlines"\t a \t1\n0\t\tb\t1',
        "topic,document,label,text,label\n1,a,,x,YES\ntopic,document,label,text,label\n1,b,,y,FALSE\n",
        '{"topic": 1, "document": "a", "label": ["1"]}\n{"topic": "1", "document": "b", "label": 0}\n'
        '{"topic": "1", "document": "c", "label": []}',
        "1 0 a 1\n1 0 b 0\n",
    ],
)
def test_files_as_they_are_really_saved_give_the_same_labels(campaign, content):
    assert labels(campaign.judgments(write("ann.txt", content))) == {"a": 1, "b": 0}


def test_one_file_may_name_several_assessors(campaign):
    rows = ("1,a,1,Ann", "1,a,0,Bo", "1,a,1,Cy", "1,a,1,Cy")
    judged = campaign.judgments(sheet("all", *rows, header="topic,document,label,Assessor"))
    assert judged["labels"][0] == {"Ann": 1, "Bo": 0, "Cy": 1}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("topic,document,label\n1,a,maybe", ":2: the label 'maybe'"),
        ("topic,document,label\n1,a,0.5", ":2: the label '0.5'"),
        ("topic,document,label\n1,a,1\n1,a,0", ":3: 'ann' has already given"),
        ("topic,document,label\n,a,1", ":2: the row lacks its topic"),
        ("topic,document,label,grade\n1,a,1,2", ":2: the row has two labels"),
        ("topic,document,label\n1,1.23E+17,1", ":2: '1.23E.17' looks like an id that a spreadsheet"),
        ("topic,document,label\n1,01-Mar,1", ":2: '01-Mar' looks like"),
        ("topic,document,label\n301.0,a,1", ":2: '301.0' looks like"),
        ("topic,document\n1,a", "no column 'label'"),
        ("topic,document,label\n1,a,", "No pair has a label"),
        ('{"topic": 1}', "no header with the columns topic, document"),
        ("", "the file is empty"),
    ],
)
def test_what_would_change_a_label_is_an_error_and_nothing_is_written(campaign, content, cause):
    with pytest.raises(SharedTaskError, match=cause):
        campaign.judgments(write("ann.csv", content), output="qrels.txt")
    assert not Path("qrels.txt").exists()


@pytest.mark.parametrize(
    ("original", "saved"),
    [
        ("007", "7"),
        ("12.10", "12.1"),
        ("12.10", "12,1"),
        ("1234567", "1,234,567"),
        ("123456789012345678", "1.23457E+17"),
        ("123456789012345678", "1,23E+17"),
        ("123456789012345678", "123456789012345000"),
        ("12E3", "1.20E+04"),
        ("12e3", "12000"),
        ("3-1", "01-Mar"),
        ("3-1", "03/01/26"),
        ("MARCH1", "1-Mar"),
        ("2003-01-05", "1/5/2003"),
        ("2003-01-05", "05.01.2003"),
        ("2003-01-05", "2003-01-05 00:00:00"),
        ("2003-01-05", "37626"),
    ],
)
def test_an_id_that_a_spreadsheet_altered_is_found_in_the_pool(campaign, caplog, original, saved):
    pool = sheet("pool", f"051,{original},", "051,other,", "051,4-9,", "051,99,")
    judged = campaign.judgments(sheet("ann", f'51,"{saved}",1'), pool=pool, output="qrels.txt")
    assert Path("qrels.txt").read_text() == f"051 0 {original} 1\n"
    assert list(judged["saved_as"].dropna()) == [f"51 {saved}"]
    assert f"ann.csv:2: warning: a spreadsheet has altered topic '051', document '{original}'" in caplog.text


@pytest.mark.parametrize(
    ("pooled", "rows", "cause"),
    [
        (["123456789012345678", "123456789012345679"], ["1.23457E+17,1"], "could be any of"),
        (["007", "7"], ["7,1", "7,"], "could be any of"),
        (["007"], ["8,1"], "is not in the pool"),
    ],
)
def test_an_id_with_no_one_original_is_an_error(campaign, pooled, rows, cause):
    pool = sheet("pool", *(f"1,{document}," for document in pooled))
    with pytest.raises(SharedTaskError, match=f"ann.csv:2: .*{cause}"):
        campaign.judgments(sheet("ann", *(f"1,{row}" for row in rows)), pool=pool)


def test_a_second_round_joins_the_first_rounds_qrels(campaign):
    first, pool = write("round1.txt", "1 0 a 1\n"), sheet("pool", "1,b,")
    assert labels(campaign.judgments([first, sheet("ann", "1,b,0")], pool=pool)) == {"a": 1, "b": 0}
    with pytest.raises(SharedTaskError, match="one of the files to read"):
        campaign.judgments(first, output=first)


def test_alpha_equals_krippendorffs_own_worked_example(campaign):
    # From "Computing Krippendorff's Alpha-Reliability" (2011): four observers and twelve units.
    given = ("123321412...", "1233224125.3", ".3332342251.", "12332441251.")
    files = assessors(*([None if label == "." else label for label in own] for own in given))
    expected = {"nominal": 0.743, "ordinal": 0.815, "interval": 0.849}
    assert campaign.judgments(files).attrs["alpha"] == pytest.approx(expected, abs=5e-4)


@given(st.lists(st.tuples(*[st.sampled_from([None, 0, 1, 3, 4])] * 3), min_size=2, max_size=24))
def test_alpha_equals_an_independent_implementation(campaign, units):
    assume(len({label for unit in units if unit.count(None) < 2 for label in unit} - {None}) > 1)
    by_assessor = list(zip(*units, strict=True))
    expected = {
        level: krippendorff.alpha(np.array(by_assessor, dtype=float), level_of_measurement=level)
        for level in ("nominal", "ordinal", "interval")
    }
    assert campaign.judgments(assessors(*by_assessor)).attrs["alpha"] == pytest.approx(expected, abs=1e-9)


@given(st.lists(st.tuples(*[st.sampled_from([None, 0, 1])] * 3), min_size=1, max_size=12))
def test_with_two_labels_every_level_gives_one_alpha_which_is_1_only_without_disputes(campaign, units):
    assume(len({label for unit in units if unit.count(None) < 2 for label in unit} - {None}) == 2)
    judged = campaign.judgments(assessors(*zip(*units, strict=True)))
    nominal, ordinal, interval = judged.attrs["alpha"].values()
    assert [ordinal, interval] == pytest.approx([nominal, nominal])
    assert (nominal == 1) == ("disputed" not in set(judged["status"]))
