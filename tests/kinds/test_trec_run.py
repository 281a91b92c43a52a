"""Ordinary TREC runs."""

import io
from collections import Counter
from math import log2

import ir_measures
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sharedtask import SharedTaskError
from sharedtask.reading.problems import Problems
from sharedtask.reading.text import number, stream_blocks
from sharedtask.retrieval import columns
from sharedtask.retrieval.measures.ranking import score_rankings
from sharedtask.retrieval.trec_runs import read_run
from support import messages, spec, trec_spec, write


def added(campaign, qrels, run, measures=("AP",)):
    return campaign.add(
        trec_spec(qrels.replace(" / ", "\n"), measures), write("run", run.replace(" / ", "\n"))
    )


@pytest.mark.parametrize(
    ("qrels", "run", "expected", "warnings"),
    [
        ("1 0 a 1", "1 Q0 a 1 5 r / 1 Q0 b 2 5 r", 0.5, ["ties changed the order"]),
        ("1 0 a 1", "1 Q0 a 1 5.00000001 r / 1 Q0 b 2 5 r", 0.5, ["ties changed the order"]),
        ("1 0 a 1", "1 Q0 b 1 5 r / 1 Q0 a 2 5 r", 0.5, []),
        ("1 0 p#2 1", "1 Q0 p#1 1 2 r / 1 Q0 p#2 2 1 r", 0.5, []),
        ("1 0 a 1 / 2 0 b 1", "1 Q0 a 1 2 r / 9 Q0 a 1 2 r", 0.5, ["count 0: 2", "left out: 9"]),
        ("1 0 a 1", "1 Q0 a 1 1 r / 1 Q0 b 2 2 r", 0.5, ["ranks contradict"]),
        ("007 0 NA 1 / 7 0 null 1", "007 Q0 NA 1 1 r / 7 Q0 NA 1 2 r / 7 Q0 null 2 1 r", 0.75, []),
        ('"1";"0";"a";"1"', '1 "Q0" "b" 1 2 "r" / 1 "Q0" "a" 2 1 "r"', 0.5, []),
        ("0,1,2,3 / 1,0,a,1", "1 Q0 a 1 2 r", 1, []),
        ("1 0 A 1", "1 Q0 a 1 2 r", 0, ["every score is 0"]),
        ("1 0 007 1", '1 Q0 "7 1 2 r / 1 Q0 007 2 1 r', 0.5, []),
        (
            "1 0 a 1 / 2 0 b 0 / 3 0 c -1 / 4 0 d -2",
            "1 Q0 a 1 1 r / 2 Q0 b 1 1 r / 3 Q0 c 1 1 r / 4 Q0 d 1 1 r",
            0.25,
            [],
        ),
        ("qid,iter,doc,label / 1,0,a,1.0", "# made by us / 1;Q0;a;1;+.5e1;r / ;;;;;", 1, ["heading"]),
    ],
)
def test_awkward_runs_get_the_right_score_and_warnings(campaign, qrels, run, expected, warnings):
    said = messages(added(campaign, qrels, run)).splitlines()
    assert all(part in line for part, line in zip(warnings, said, strict=True))
    assert campaign.table("t")["AP"][0] == expected


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        ("1 Q0 a 1 3 r / 1 Q0 b 2 2 r / 1 Q0 a 3 1 r", "on line 1 and on line 3"),
        ("1.1 Q0 a 1 2 r", "the run has '1.1', and the qrels have '1'"),
        ("1 Q0 a 1 NaN r", "1: the score 'NaN' is not a finite number"),
        ("1 Q0 a 1 -inf r", "not a finite number"),
        ("1 Q0 a 9.5 1 r / 1 Q0 b 8.5 2 r", "rank and score swapped"),
        ("1 Q0 a 1 1e39 r", "too large"),
        ("1 Q0 a 1 0,5 r", "decimal point"),
        ("1 Q0 a 1 1_0 r", "not a finite number"),
        ("1 Q0 a 1 2 r / 1 Q0 b 2", "2: '1 Q0 b 2' has 4 columns"),
        ("1 Q0 a rank score r / 1 Q0 b 2 1 r", "1: the score"),
        ("1 0 a 1", "has 4 columns"),
    ],
)
def test_what_would_change_a_score_is_an_error(campaign, run, cause):
    assert cause in messages(added(campaign, "1 0 a 1", run), "error")


def test_rbp_follows_release_10_with_graded_gains(campaign):
    trec_spec("1 0 a 2\n1 0 b 0\n1 0 c 1\n", ["rbp", "RBP(p=0.8)"], tables="[protocol]\ntrec_eval = 10")
    campaign.add("t", write("run.txt", "1 Q0 a 1 3 x\n1 Q0 b 2 2 x\n1 Q0 c 3 1 x\n"))
    row = campaign.table("t").iloc[0]
    assert [row["rbp"], row["RBP(p=0.8)"]] == pytest.approx([0.1 * (1 + 0.81 / 2), 0.2 * (1 + 0.64)])


def test_a_repeated_judgment_counts_once_with_a_warning(campaign, caplog):
    added(campaign, "1 0 a 1 / 1 0 a 1", "1 Q0 a 1 3 r", ["nDCG@10"])
    assert campaign.table("t")["nDCG@10"][0] == 1
    assert "qrels.txt:2: warning" in caplog.text


@pytest.mark.parametrize(
    ("qrels", "cause"),
    [
        ("1 0 a 1 / 1 0 a 2", ":2: .* line 1 too"),
        ("1 0 a 0.5", ":1: labels must be whole numbers"),
        ("", "no judgments"),
    ],
)
def test_bad_qrels_are_an_error(campaign, qrels, cause):
    with pytest.raises(SharedTaskError, match=cause):
        added(campaign, qrels, "1 Q0 a 1 3 r")


def test_a_judgment_that_may_be_commented_out_is_an_error(campaign):
    with pytest.raises(SharedTaskError, match=":2: '#2' may be a topic or a comment"):
        added(campaign, "1 0 a 1 / #2 0 b 1", "1 Q0 a 1 2 r")


def test_measures_equal_values_worked_out_by_hand(campaign):
    expected = {
        "SetP": 2 / 4,
        "SetR": 2 / 3,
        "SetF": 4 / 7,
        "P@2": 1 / 2,
        "R@3": 1 / 3,
        "Rprec": 1 / 3,
        "AP": (1 / 2 + 2 / 4) / 3,
        "RBP(p=0.5)": 0.5 * (0.5 + 0.125),
        "nDCG": (2 / log2(3) + 1 / log2(5)) / (2 + 1 / log2(3) + 1 / 2),
        "DCG(b=2)": 2 + 1 / 2,
        "DCG(b=10)": 3,
        "ERR@4": 3 / 16 / 2 + 13 / 16 / 16 / 4,
        "Judged@10": 3 / 4,
    }
    run = " / ".join(f"q-1 Q0 {document} {rank} {-rank} r" for rank, document in enumerate("nbxa"))
    added(campaign, "q-1 0 a 1 / q-1 0 b 2 / q-1 0 c 1 / q-1 0 n 0", run, expected)
    assert dict(campaign.table("t").iloc[0][list(expected)]) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", ["nDGC@10", "P", "alpha_nDCG@10", "P(rel=open('x'))@5", "DCG(b=1)"])
def test_a_measure_that_cannot_be_computed_is_refused_when_the_spec_loads(campaign, name):
    with pytest.raises(SharedTaskError, match=r"t\.toml:3: .*measure"):
        campaign.table(trec_spec("1 0 a 1", [name]))


def test_robust03_topics_equal_ir_measures(real_campaign, real_data):
    names = ["nDCG@10", "AP", "P@10", "Rprec", "SetF", "R@100", "nDCG", "Bpref"]
    task = spec("trec-run", names, 'qrels = "robust03/qrels.txt"')
    assert real_campaign.add(task, real_data / "robust03/runs")["valid"].sum() == 8
    ours = real_campaign.scores(task, measures=names).set_index(["run", "measure", "unit"])["value"].to_dict()
    judge = ir_measures.evaluator(
        list(map(ir_measures.parse_measure, names)),
        ir_measures.read_trec_qrels(str(real_data / "robust03/qrels.txt")),
    )
    theirs = {
        (path.stem, str(metric.measure), metric.query_id): metric.value
        for path in (real_data / "robust03/runs").iterdir()
        for metric in judge.iter_calc(ir_measures.read_trec_run(str(path)))
    }
    assert len(theirs) == 8 * 8 * 100 and ours == pytest.approx(theirs, abs=1e-9)


DOCUMENTS = st.sampled_from(["a", "B", "b", "10", "9", "é", "a#"])


@given(
    st.dictionaries(DOCUMENTS, st.sampled_from([0.0, -0.0, 1, 1 + 1e-9, 2, -1e-50]), min_size=1),
    st.dictionaries(DOCUMENTS, st.integers(0, 2), min_size=1),
)
def test_ties_in_small_blocks_fall_as_in_trec_eval(scores, labels):
    text = "".join(f"1 Q0 {document} 0 {score} r\n" for document, score in scores.items())
    ranking = read_run(stream_blocks(io.BytesIO(text.encode()), 20), ["1"], Problems()).of("1")
    expected = ir_measures.pytrec_eval.calc_aggregate([ir_measures.nDCG], {"1": labels}, {"1": scores})
    assert score_rankings({"1": ranking}, {"1": labels}, ["nDCG"])["nDCG"]["1"] == pytest.approx(
        expected[ir_measures.nDCG]
    )


@given(
    st.dictionaries(st.tuples(st.sampled_from("12"), DOCUMENTS), st.integers(0, 3), min_size=1), st.booleans()
)
def test_the_order_of_the_lines_does_not_matter(scores, best_first):
    rows = sorted(scores, key=lambda row: (row[0], -scores[row])) if best_first else scores
    text = "".join(f"{topic} Q0 {document} 0 {scores[topic, document]} r\n" for topic, document in rows)
    rankings = read_run(stream_blocks(io.BytesIO(text.encode())), ["1", "2"], Problems())
    for topic in "12":
        expected = sorted(((score, row[1]) for row, score in scores.items() if row[0] == topic), reverse=True)
        assert rankings.of(topic) == [document for _, document in expected]


@given(
    st.lists(st.tuples(st.sampled_from("1234"), DOCUMENTS, st.integers(0, 3), st.integers(0, 3)), min_size=1),
    st.integers(1, 60),
    st.integers(1, 6),
)
def test_a_run_read_in_small_parts_is_the_run_read_whole(rows, block_bytes, rows_at_once):
    def read(block_bytes):
        text = "".join(f"{topic} Q0 {document} {rank} {score} r\n" for topic, document, rank, score in rows)
        problems = Problems()
        run = read_run(stream_blocks(io.BytesIO(text.encode()), block_bytes), list("123"), problems)
        if problems.failed:
            return Counter(problem.severity for problem in problems.listed())
        lines = {topic: run.lines[span].to_pylist() for topic, span in run.spans.items()}
        found = {problem.message for problem in problems.listed()}
        return lines, {topic: run.of(topic) for topic in "1234"}, run.digest(), found

    whole = read(10**6)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sharedtask.retrieval.run_order.ROWS_AT_ONCE", rows_at_once)
        patch.setattr("sharedtask.retrieval.trec_runs.TOPICS_HASHED_AT_ONCE", 2)
        assert read(block_bytes) == whole


@given(
    st.text("019+-.eExd_,٣", min_size=1, max_size=6) | st.sampled_from(["nan", "Infinity", "1e999", "0x1p3"]),
    st.sampled_from(["1", "word"]),
)
def test_a_column_reads_a_number_as_the_other_readers_do(written, neighbour):
    problems = Problems()
    (block,) = columns.read_columns([(2, f"{written}\n{neighbour}")], [columns.Form("SCORE")], problems)
    assert block.numbers("SCORE")[0] == (number(written) or 0)
    assert any(problem.line == 2 for problem in problems.listed()) == (number(written) is None)


def test_qrels_from_ir_datasets_come_only_by_fetch(campaign):
    import ir_datasets

    local = {"qrels_trec": str(write("q", "1 0 a 1\n")), "queries_tsv": str(write("t", "1\tsome words\n"))}
    ir_datasets.registry.register("local-test", ir_datasets.create_dataset(**local))
    task, run = spec("trec-run", ["AP"], 'ir_datasets = "local-test"'), write("run", "1 Q0 a 1 1 r")
    with pytest.raises(SharedTaskError, match="sharedtask fetch t"):
        campaign.add(task, run)
    campaign.fetch(task)
    campaign.add(task, run)
    assert campaign.table(task)["AP"][0] == 1


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_huge_ranks_of_both_signs_do_not_overflow():
    text = f"1 Q0 a {-(2**127)} 2 r\n1 Q0 b {2**127} 1 r\n"
    problems = Problems()
    assert read_run(stream_blocks(io.BytesIO(text.encode())), ["1"], problems).of("1") == ["a", "b"]
    assert not problems.listed()
