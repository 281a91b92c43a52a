"""The measures that are computed from arrays equal those of ir_measures."""

import ir_measures
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sharedtask.retrieval.measures import at_once, names
from support import trec_spec, write

MEASURES = (
    "AP AP@3 AP(rel=2) P@1 P@5 P(rel=2)@20 R@2 R(rel=3)@9 RR RR@2 RR(rel=2) "
    "nDCG nDCG@1 nDCG@4 Judged Judged@3"
)
TOPICS, DOCUMENTS = st.sampled_from("1234"), st.sampled_from("abcdefgh")
# trec_eval crashes on a topic whose labels are all negative.
LABELS = st.dictionaries(DOCUMENTS, st.integers(-2, 4)).map(lambda labels: {**labels, "z": 0})


@settings(max_examples=150)
@given(
    st.dictionaries(TOPICS, LABELS, min_size=1),
    st.dictionaries(TOPICS, st.lists(DOCUMENTS, min_size=1, unique=True)),
)
def test_each_topic_has_the_value_that_ir_measures_gives(qrels, rankings):
    documents, spans = [], {}
    for topic, ranking in rankings.items():
        spans[topic] = slice(len(documents), len(documents) + len(ranking))
        documents += ranking
    measures = {name: names.parse(name) for name in MEASURES.split()}
    assert all(map(at_once.computes, measures.values()))
    ours = at_once.score_at_once(
        pa.chunked_array([documents[:3], documents[3:]], pa.string()),
        spans,
        at_once.QrelsIndex(qrels),
        measures,
    )
    run = {topic: {doc: -float(n) for n, doc in enumerate(docs)} for topic, docs in rankings.items()}
    for name, measure in measures.items():
        theirs = {found.query_id: found.value for found in ir_measures.iter_calc([measure], qrels, run)}
        assert ours[name] == pytest.approx({topic: theirs.get(topic, 0) for topic in qrels}, abs=1e-12), name


@pytest.mark.parametrize(
    "name", ["nDCG(gains={1:3})@5", "P(judged_only=True)@5", "Bpref", "nDCG(dcg='exp-log2')"]
)
def test_other_measures_and_settings_are_left_to_ir_measures(name):
    assert not at_once.computes(names.parse(name))


@pytest.mark.parametrize("qrels", [{}, {"1": {}}, {"1": {}, "2": {"a": -1}}])
def test_judgments_without_a_relevant_document_give_zeros(qrels):
    measures = {name: names.parse(name) for name in MEASURES.split()}
    found = at_once.score_at_once(
        pa.chunked_array([["a"]]), {"1": slice(0, 1)}, at_once.QrelsIndex(qrels), measures
    )
    assert found == {name: dict.fromkeys(qrels, 0) for name in measures}


def test_cut_topics_large_labels_and_long_whole_scores_are_scored_as_on_paper(campaign):
    limit = '[protocol]\nmax_documents = 2\n[protocol.checks]\ntoo-many-documents = "warning"'
    task = trec_spec("2 0 b 100000\n2 0 c 1\n1 0 c 1\n1 0 a 1", ["AP", "nDCG", "R@9"], tables=limit)
    rows = [f"{t} Q0 {doc} {n} {10 ** (22 - n)} r\n" for t in "123" for n, doc in enumerate("abc", 1)]
    campaign.add(task, write("r", "".join(rows)))
    row, second = campaign.table(task).iloc[0], 0.6309297535714574
    gains = (1 / (1 + second), 100000 * second / (100000 + second))
    assert (row["AP"], row["R@9"], row["nDCG"]) == pytest.approx((0.375, 0.5, sum(gains) / 2))
