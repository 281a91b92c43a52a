"""Agreement with trec_eval: its names, its counts and its releases."""

import json
import shutil
from collections import namedtuple
from math import log2

import ir_datasets
import pytest
import pytrec_eval

from sharedtask import Campaign, SharedTaskError
from support import FIXTURES, cli, messages, spec, trec_spec, write

QRELS, RUN = "1 0 a 1\n1 0 b 0\n2 0 c 1\n", "1 Q0 b 1 2.0 t\n1 Q0 a 2 1.0 t\n2 Q0 c 1 2.0 t\n"


def figures(campaign, qrels, run, measures, protocol=""):
    task = trec_spec(qrels, measures, tables=f"[protocol]\n{protocol}")
    assert campaign.add(task, write("run", run))["valid"].all()
    return campaign.table(task)[list(measures)].iloc[0].tolist()


def test_names_as_people_type_them(campaign):
    ndcg = (1 / log2(3) + 1) / 2
    expected = {
        "recip_rank": 0.75,
        "P_10": 0.1,
        "ndcg_cut.10": ndcg,
        "ndcg_cut_10": ndcg,
        "map_cut_10": 0.75,
        "num_rel_ret": 2,
        "gm_map": 0.5**0.5,
    }
    assert figures(campaign, QRELS, RUN, list(expected)) == pytest.approx(list(expected.values()))


def test_each_name_gives_what_trec_eval_gives_under_it(campaign):
    qrels = {"1": {"a": 2, "b": 0, "c": 1, "d": 1}, "2": {"a": 1, "e": 0, "f": 3}}
    run = {"1": {"b": 5.0, "a": 4.0, "x": 3.0, "c": 2.0}, "2": {"x": 3.0, "f": 2.0, "e": 1.0}}
    names = (
        "map Rprec bpref infAP ndcg recip_rank P_5 recall_5 map_cut_5 ndcg_cut_5 success_1 set_P set_recall "
        "set_F set_map set_relative_P iprec_at_recall_0.30 11pt_avg binG G ndcg_rel Rndcg utility "
        "relative_P_5 Rprec_mult_0.60 num_q num_ret num_rel num_rel_ret num_nonrel_judged_ret "
        "gm_map gm_bpref"
    )
    theirs = pytrec_eval.RelevanceEvaluator(qrels, pytrec_eval.supported_measures).evaluate(run).values()
    expected = [
        pytrec_eval.compute_aggregated_measure(name, [topic[name] for topic in theirs])
        for name in names.split()
    ]
    assert figures(campaign, json.dumps(qrels), json.dumps(run), names.split()) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["recip_rnk", "ndcg_cut", "yaap", "nDGC@10"])
def test_no_other_measure_is_suggested(campaign, name):
    with pytest.raises(SharedTaskError) as refusal:
        campaign.table(trec_spec(QRELS, [name]))
    assert name in str(refusal.value) and "nearest" not in str(refusal.value)


def test_counts_are_sums_and_cover_the_topics_that_a_run_lacks(campaign):
    run = "1 Q0 b 1 2.0 t\n1 Q0 a 2 1.0 t\n"
    assert figures(campaign, QRELS, run, ["NumQ", "NumRel", "NumRet", "NumRelRet"]) == [2, 2, 2, 1]


def test_a_freeze_keeps_a_count_that_was_a_mean_and_verify_names_the_correction():
    shutil.copytree(FIXTURES / "format-1-counts", ".", dirs_exist_ok=True)
    campaign = Campaign()
    assert (campaign.table("t", at="final")["NumQ"][0], campaign.table("t")["NumQ"][0]) == (1, 3)
    (finding,) = campaign.verify(at="final").to_dict("records")
    assert finding["result"] == "different" and "a count is a sum" in finding["detail"]


def test_gm_map_on_robust03(real_campaign, real_data):
    runs = [next(real_data.glob(f"robust03/**/input.{name}*")) for name in ("pircRBa1", "humR03dc")]
    task = spec("trec-run", ["gm_map"], 'qrels = "robust03/qrels.txt"')
    real_campaign.add(task, runs)
    found = real_campaign.table(task).set_index("run")["gm_map"].round(4).to_dict()
    assert found == {"input.pircRBa1": 0.1908, "input.humR03dc": 0.0508}


@pytest.mark.parametrize(("protocol", "release", "expected"), [("", 9, 0.75), ("trec_eval = 10", 10, 1)])
def test_release_10_compares_scores_as_doubles(campaign, protocol, release, expected):
    run = "1 Q0 a 1 0.700000002 t\n1 Q0 b 2 0.700000001 t\n2 Q0 c 1 2.0 t\n"
    assert figures(campaign, QRELS, run, ["AP"], protocol) == [expected]
    assert f"release {release}" in cli("table", "t", "--format", "md").stdout


@pytest.mark.parametrize(("release", "expected"), [(9, 2 / 3), (10, 1)])
def test_release_10_rounds_a_recall_level_to_the_nearest_document(campaign, release, expected):
    qrels, run = "1 0 a 1\n1 0 b 1\n1 0 c 1\n", "1 Q0 a 1 3 t\n1 Q0 x 2 2 t\n1 Q0 b 3 1 t\n"
    assert figures(campaign, qrels, run, ["IPrec@0.4"], f"trec_eval = {release}") == pytest.approx([expected])


def test_a_negative_label_counts_as_judged_and_the_table_says_so(campaign):
    assert figures(campaign, "1 0 a 1\n1 0 b -1", "1 Q0 b 1 2 t\n1 Q0 x 2 1 t", ["AP", "Judged@2"]) == [
        0,
        0.5,
    ]
    assert "negative label" in cli("table", "t", "--format", "md").stdout


@pytest.mark.parametrize(("key", "suggested"), [("deadline", False), ("baseline", True)])
def test_a_key_is_suggested_only_where_it_is_close(campaign, key, suggested):
    with pytest.raises(SharedTaskError) as refusal:
        campaign.table(trec_spec(QRELS, top=f'{key} = "x"'))
    assert ("nearest" in str(refusal.value)) == suggested


class NewsLinks:
    """A dataset whose queries have no default text."""

    Query = namedtuple("Query", "query_id doc_id url")

    def has_qrels(self):
        return True

    def has_queries(self):
        return True

    def has_docs(self):
        return False

    def queries_cls(self):
        return self.Query

    def queries_iter(self):
        return [self.Query("1", "a", "news/1")]

    def qrels_iter(self):
        return [ir_datasets.formats.TrecQrel("1", "a", 1, "0")]


def test_queries_without_a_default_text_are_settled_by_a_key(campaign, monkeypatch, tmp_path):
    monkeypatch.setattr(ir_datasets, "load", lambda name: NewsLinks())
    write("tasks/ids.txt", "a\n")
    dataset = 'ir_datasets = "news"\ndocument_ids = "ids.txt"'
    with pytest.raises(SharedTaskError, match="query_field to one of these: doc_id, url"):
        campaign.fetch(spec("trec-run", ["AP"], dataset))
    campaign.fetch(spec("trec-run", ["AP"], f'{dataset}\nquery_field = "url"'))
    assert next(tmp_path.glob("data/**/topics*")).read_text() == "1\tnews/1\n"
    assert messages(campaign.add("t", write("run", "1 Q0 a 1 1 t"))) == ""


def test_a_dataset_that_needs_a_further_package_says_so(campaign, monkeypatch):
    def lacking(self):
        raise ImportError("This dataset requires pyarrow.")

    monkeypatch.setattr(NewsLinks, "queries_cls", lacking)
    monkeypatch.setattr(ir_datasets, "load", lambda name: NewsLinks())
    with pytest.raises(SharedTaskError, match="needs a further package"):
        campaign.fetch(spec("trec-run", ["AP"], 'ir_datasets = "news"'))
