"""Task 2."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import davies_bouldin_score

from sharedtask import SharedTaskError
from sharedtask.quantumclef.kinds.clustering.retrieval import davies_bouldin
from support import ROOT, by_run, messages, spec, track, write

GOOD = [{"centroid": [1, 0], "docs": ["11_0", "007"]}, {"centroid": [0.0, 1.0], "docs": ["NA", "7"]}]


@pytest.mark.parametrize(("gain", "expected"), [("label-1", 0.5085), ("label", 0.5545)])
def test_antique_scores_agree_with_an_independent_script(real_campaign, real_data, gain, expected):
    with np.load(real_data / "antique/all-mpnet-base-v2.npz") as arrays:
        ids, documents = arrays["doc_ids"], arrays["docs"]
    centroids = documents[0:6000:600]
    members = (documents @ centroids.T).argmax(axis=1)
    clusters = [
        {"centroid": centroid.tolist(), "docs": ids[members == n].tolist()}
        for n, centroid in enumerate(centroids)
    ]
    task = write("2.toml", (ROOT / "tasks/2.toml").read_text().replace('"label-1"', f'"{gain}"'))
    real_campaign.add(task, write("10_SA_A_0.txt", json.dumps(clusters) + "\n['SA-16']"), dataset="antique")
    rows = by_run(real_campaign.table(task))
    assert (rows["10_SA_A_0"]["nDCG@10"], rows["10_SA_A_0"]["DBI"]) == pytest.approx(
        (expected, 6.9227), abs=1e-4
    )
    if gain == "label-1":
        assert rows["exhaustive search"]["nDCG@10"] == pytest.approx(0.7266, abs=1e-4)


@given(st.integers(0, 1000), st.integers(2, 6))
def test_davies_bouldin_equals_scikit_learns(seed, clusters):
    points, members = np.random.default_rng(seed).normal(size=(30, 3)), np.arange(30) % clusters
    assert davies_bouldin(points, members) == pytest.approx(davies_bouldin_score(points, members))


def small(more="", qrels="t 0 7 4\nq 0 007 4\nq 0 NA 2\nq 0 far 2\n"):
    write("tasks/qrels.txt", qrels)
    documents = {"doc_ids": ["11_0", "007", "NA", "7"], "docs": [[1, 0], [1, 0.5], [0, 1], [0.1, 1]]}
    np.savez("tasks/v.npz", **documents, query_ids=["t", "q"], queries=[[0, 1], [1, 0.1]])
    dataset = f'vectors = "v.npz"\nqrels = "qrels.txt"\ntraining_queries = 1\n{more}'
    return spec("clustering", ["nDCG@10", "DBI"], dataset, tables="[protocol]\nclusters = [2]")


IDEAL = 3 + 1 / np.log2(3) + 1 / 2


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(GOOD),
        json.dumps(GOOD[::-1], indent=2) + '\n["SA-1"]\n',
        json.dumps(GOOD) + "['SA-1']",
        "\n".join(map(str, GOOD)) + "\n['SA-1']",
        str(GOOD).replace("1.0", "np.float32(1.0)").replace("'NA'", "np.str_('NA')").replace("'7'", "7"),
    ],
)
def test_each_way_of_writing_clusters_gives_the_score_worked_out_by_hand(campaign, text):
    assert campaign.add(small(), write("2_SA_A_0.txt", text))["valid"][0]
    row = by_run(campaign.table("t"))["2_SA_A_0"]
    assert (row["nDCG@10"], row["searched"]) == pytest.approx((3 / np.log2(3) / IDEAL, 0.5))
    assert row["DBI"] == pytest.approx((0.25 + 0.05) / np.hypot(0.95, 0.75))


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (None, "has 1 cluster, and this variant needs 2"),
        ({"centroid": [0, 1, 2]}, "3 values, not 2"),
        ({"centroid": [0, float("nan")]}, "not finite"),
        ({"centroid": [0, 0]}, "no cosine"),
        ({"centroid": ["0", "1"]}, "list of numbers"),
        ({"docs": []}, "is empty"),
        ({"docs": ["NA", "7", "110"]}, "unknown document '110'"),
        ({"docs": ["NA"]}, "no cluster has 7"),
        ({"docs": ["NA", "7", "007"]}, "in cluster 1 and in cluster 2"),
    ],
)
def test_bad_clusters_are_refused(campaign, second, cause):
    lines = [GOOD[0], *([GOOD[1] | second] if second else [])]
    assert cause in messages(
        campaign.validate(small(), write("2_SA_A_0.txt", "\n".join(map(str, lines)))), "error"
    )


def test_nothing_in_a_run_file_is_evaluated(campaign):
    run = write("2_SA_A_0.txt", "[{'centroid': open('evaluated', 'w'), 'docs': []}]")
    assert not campaign.validate(small(), run)["valid"][0] and not Path("evaluated").exists()


def test_a_separate_test_collection_goes_to_its_nearest_centroids(campaign):
    write("tasks/test.csv", 'doc_id,doc_embeddings\nfar,"[1, 0.9]"\nother,"[0, 1]"\nthird,"[0, 2]"\n')
    campaign.add(small('test_documents = "test.csv"'), write("2_SA_A_0.txt", json.dumps(GOOD)))
    row = by_run(campaign.table("t"))["2_SA_A_0"]
    assert (row["nDCG@10"], row["searched"]) == pytest.approx((1 / IDEAL, 1 / 3))


def test_labels_that_all_have_no_gain_are_refused():
    with pytest.raises(SharedTaskError, match='gain = "label"'):
        _ = track(small(qrels="t 0 7 1\nq 0 007 1\n"), variant="2").data


def test_the_labs_csvs_load_with_queries_held_out(campaign):
    campaign.export("2", "public", variant=10)
    for name in ("doc_embeddings", "train_queries"):
        shutil.copy(f"public/10/all/{name}.csv", write(f"data/antique_{name}.csv", ""))
    lab, digits = track("2", "ANTIQUE", "10", "data"), track("2", "digits", "10")
    assert np.array_equal(lab.data.documents.vectors, digits.data.documents.vectors)
    assert sorted(lab.data.hidden.ids + lab.data.training.ids) == sorted(digits.data.training.ids)
    assert "25 of the 50 are held out" in " ".join(lab.scoring.notes)
