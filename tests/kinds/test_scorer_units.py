"""`units`: the truth and an answer are cut alike, so that an unchanged scorer gets tests."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bundles import SCORER, SCORING_PROGRAM, folder, labels, parity_task
from sharedtask.errors import AnswerRefusedError
from sharedtask.evaluation.pieces import CONSTANT, NO_SCORE, SCALED_DOWN, jackknives
from sharedtask.kinds.scorer.sheets import read_sheet
from sharedtask.kinds.scorer.units import Cutter
from sharedtask.model.pieces import Pieces
from support import cli, write


def cutter(kind, truth):
    return Cutter(kind, {name: write(f"truth/{name}", text) for name, text in truth.items()}, "a")


def pieces(kind, truth, answer, kept):
    """Both sides with only the units at these places."""
    cutting = cutter(kind, truth)
    units = [cutting.units[place] for place in kept]
    sides = cutting.truth, cutting.divide({name: text.encode() for name, text in answer.items()})
    return [side.piece(units, shuffled=False) for side in sides]


@pytest.mark.parametrize(
    ("kind", "truth", "answer", "expected"),
    [
        ("lines", "a\nb\nc\n", "x\r\n\r\nz\r\n", ("a\nc\n", "x\r\nz\r\n")),
        ("rows", "id,y\n7,a\n8,a\n9,b\n", "id,y\n9,z\n7,x\n8,y\n", ("id,y\n7,a\n9,b\n", "id,y\n9,z\n7,x\n")),
        ("rows", 'y\n1\n"2\n2"\n3\n', "y\n4\n5\n6\n", ("y\n1\n3\n", "y\n4\n6\n")),
        ("rows", "7,a\n8,a\n9,b\n", "7,rare\n8,a\n9,a\n", ("7,a\n9,b\n", "7,rare\n9,a\n")),
        ("blocks", "a\nb\n\nc\n\nd\n", "1\n2\n\n3\n\n4\n", ("a\nb\n\nd\n", "1\n2\n\n4\n")),
        ("keys", '{"p": 1, "q": 2, "r": 3}', '{"r":6,"q":5,"p":4}', ('{"p": 1, "r": 3}', '{"r": 6, "p": 4}')),
    ],
)
def test_both_sides_lose_the_same_unit(kind, truth, answer, expected):
    found = pieces(kind, {"t": truth}, {"a": answer}, kept=[0, 2])
    assert (found[0]["t"].decode(), found[1]["a"].decode()) == expected


@pytest.mark.parametrize(
    ("kind", "truth", "answer"),
    [
        ("rows", "item,y\n0,a\n1,a\n2,b\n", ",item,y\n0,2,z\n1,0,WANTED\n2,1,z\n"),
        ("rows", ",key,y\n0,p,a\n1,q,a\n2,r,b\n", ",key,y\n0,r,z\n1,p,WANTED\n2,q,z\n"),
        ("rows", "text,y,key\nt,a,p\nu,a,q\nv,b,r\n", "key,y\nr,z\np,WANTED\nq,z\n"),
        ("rows", "id,y\n007,a\n008,a\n009,b\n", "id,y\n9.0,z\n7.0,WANTED\n8.0,z\n"),
        ("rows", "file,y\na.png,a\nb.png,a\nc.png,b\n", "file,y\nC,z\nA,WANTED\nB,z\n"),
        ("rows", "item,rank,y\n1,2,a\n2,3,a\n3,1,b\n", "rank,item,y\n1,3,z\n2,1,WANTED\n3,2,z\n"),
        (
            "lines",
            '{"id": "é"}\n{"id": "ü"}\n',
            '{"id": "\\u00fc", "y": 1}\n{"id": "\\u00e9", "WANTED": 1}\n',
        ),
        ("blocks", "# p\na\n\n# q\nb\n", "# q\nz\n\n# p\nWANTED\n"),
    ],
)
def test_an_answer_in_another_order_is_cut_by_its_ids_wherever_and_however_it_has_them(kind, truth, answer):
    assert b"WANTED" in pieces(kind, {"t": truth}, {"a": answer}, kept=[0])[1]["a"]


def test_each_of_two_truths_of_one_length_has_its_own_ids():
    truth = {"de": "id,y\np,1\nq,1\n", "en": "id,y\nr,1\ns,1\n"}
    found = pieces("rows", truth, {"de": "id,y\np,2\nq,3\n", "en": "id,y\ns,4\nr,5\n"}, kept=[0])
    assert found[1] == {"de": b"id,y\np,2\n", "en": b"id,y\nr,5\n"}


def test_a_scorer_that_divides_by_a_fixed_number_gives_a_share_no_score():
    def score(units, shuffled):
        right = len(set(units) - {"a", "j"})
        return {"fixed": right / 10, "mean": right / len(units), "count": right}

    units = "abcdefghij"
    found = jackknives(Pieces(dict.fromkeys(units, 0), score), score(units, False), "abcd", quick=True)
    assert {name: each.value for name, each in found.items()} == {"fixed": None, "mean": 0.75, "count": 3}
    assert found["fixed"].fault == SCALED_DOWN


def test_a_scorer_that_answers_every_part_with_0_gives_a_share_no_score():
    def score(units, shuffled):
        return {"fussy": 0.8 * (len(units) == 4), "recall": float("d" in units) / len(units)}

    found = jackknives(Pieces(dict.fromkeys("abcd", 0), score), score("abcd", False), "ab", quick=True)
    assert (found["fussy"].value, found["fussy"].fault, found["recall"].value) == (None, NO_SCORE, 0)


def test_no_part_of_an_answer_is_left_whole_in_a_piece():
    cutting = cutter("lines", {"long": "x\n" * 30, "short": "x\ny\n"})
    assert cutting.divide({"long": b"y\n" * 30, "short": b"y\ny\n"}) is None
    with pytest.raises(AnswerRefusedError, match="has 29 lines"):
        cutting.divide({"a": b"y\n" * 29, "input": b"z\n" * 30})


def test_files_belong_together_by_their_names():
    truth = {"1.ann": "a", "2.ann": "b", "README": "about"}
    found = pieces("files", truth, {"out/2.txt": "y", "out/1.txt": "x"}, kept=[1])
    assert (list(found[0]), list(found[1])) == (["2.ann", "README"], ["out/2.txt"])


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        ("id,y\n7,a\n8,a\n", "has 2 rows below its header, and the task has 3"),
        ("id,y\n7,a\n8,a\n8,b\n", "lacks 1"),
    ],
)
def test_an_answer_with_other_units_than_the_truth_is_refused(answer, fault):
    with pytest.raises(AnswerRefusedError, match=fault):
        cutter("rows", {"t": "id,y\n7,a\n8,a\n9,b\n"}).divide({"a": answer.encode()})


@given(st.binary(max_size=40) | st.text("a,\r\n\ufeff é", max_size=40).map(str.encode))
def test_all_lines_together_are_the_file_as_it_was(content):
    if sheet := read_sheet(content, "lines"):
        assert sheet.joined(range(len(sheet.records))) == content


def test_a_score_that_is_rounded_too_coarsely_gets_no_tests():
    values = {str(number): float(number % 3 == 0) for number in range(4000)}

    def score(units, shuffled):
        mean = sum(map(values.get, units)) / len(units)
        return {"exact": mean, "rounded": round(mean + 0.008, 2)}

    found = jackknives(Pieces(dict.fromkeys(values, 0), score), score(values, False), None, quick=False)
    assert (len(found["exact"].without), found["exact"].fault, found["rounded"].fault) == (40, None, CONSTANT)


def two_runs(campaign, scorer):
    numbers = range(7)
    parity_task(Path(), 'units = "lines"', numbers, SCORING_PROGRAM | {"score.py": scorer}, ingestion=None)
    runs = folder(Path("sent"), {"good.txt": labels(numbers), "poor.txt": labels(numbers, wrong=range(6))})
    campaign.add("toy", runs, dataset="dev")


@pytest.mark.usefixtures("bubblewrap")
def test_an_unchanged_scorer_gets_the_exact_sign_test(campaign):
    two_runs(campaign, SCORER)
    table = campaign.table("toy", dataset="dev", reference="poor")
    # Six items differ, and all go one way.
    assert table["p"][0] == pytest.approx(2 * 0.5**6)


@pytest.mark.usefixtures("bubblewrap")
def test_units_are_not_trusted_where_a_shuffle_changes_the_score(campaign):
    two_runs(campaign, SCORER.replace("sum(right) /", "sum(n * r for n, r in enumerate(right)) /"))
    shown = " ".join(cli("table", "toy", "--dataset", "dev").stdout.split())
    assert "no tests of accuracy, because the score changes when the units are shuffled" in shown
