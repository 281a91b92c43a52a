"""Task 1A: its scores, and its data in every layout."""

import hashlib
import io
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_svmlight_file

from sharedtask import SharedTaskError
from sharedtask.quantumclef.kinds.ranking_features.queries import read_queries
from support import ROOT, by_run, cli, serving_folder, spec, track, write

ALL = range(1, 47)


def mean(found, features):
    return np.mean(
        list(found.kind.score(found.data, "all", tuple(features), ["nDCG@10"])["nDCG@10"].values())
    )


@pytest.mark.parametrize(
    ("features", "expected"),
    [
        (ALL, 0.4841),
        ([5, 11, 12, 13, 19, 20, 23, 33, 38, 41, 43, 45], 0.4766),
        ([39], 0.4588),
        (range(16, 21), 0.3567),
    ],
)
def test_mq2008_scores_agree_with_an_independent_script(real_campaign, features, expected):
    real_campaign.add("1A", write("1A_MQ2008_SA_A_0.txt", "\n".join(map(str, reversed(features)))))
    assert real_campaign.table("1A")["nDCG@10"][0] == pytest.approx(expected, abs=0.002)


def test_the_mean_over_mq2008s_folds_agrees_too(real_data):
    folds = [
        track(spec("ranking-features", ["nDCG@10"], f'folder = "mq2008"\nfold = {n}'), data=real_data)
        for n in range(1, 6)
    ]
    assert np.mean([mean(fold, ALL) for fold in folds]) == pytest.approx(0.5002, abs=0.002)


def test_every_baseline_runs_on_mq2008_and_says_what_it_passed_over(real_data):
    done = cli("baseline", "1a", "--data", real_data)
    assert "MQ2007 is missing" in done.stderr and "Running rfe" in done.stderr
    assert done.stdout.startswith("Task 1A on MQ2008") and done.stdout.count("  baseline  ") == 6
    assert "team run nDCG@10 time (µs) type features p p" in " ".join(done.stdout.split())


def letor(first, queries=12):
    random = np.random.default_rng(first)
    rows = [(query, random.integers(3)) for query in range(first, first + queries) for _ in range(8)]
    return "".join(
        f"{label} qid:{query} 1:{label + random.normal():.3f} 2:0 3:{random.random():.3f}\n"
        for query, label in rows
    )


@pytest.mark.parametrize(
    ("protocol", "expected"),
    [
        ("", (3 / np.log2(3) + 1 / 2) / (3 + 1 / np.log2(3)) / 2),
        ('gain = "linear"\nno_relevant = "skip"', (2 / np.log2(3) + 1 / 2) / (2 + 1 / np.log2(3))),
        (
            'ties = "worst-first"\nno_relevant = "one"',
            ((1 / np.log2(3) + 3 / 2) / (3 + 1 / np.log2(3)) + 1) / 2,
        ),
    ],
)
def test_conventions_on_a_ranking_of_ties_worked_out_by_hand(protocol, expected):
    write("tasks/train.txt", letor(10))
    write("tasks/test.txt", "0 qid:1 2:0\n2 qid:1 2:0\n1 qid:1 2:0\n0 qid:2 2:0\n")
    task = spec(
        "ranking-features",
        ["nDCG@10"],
        'train = "train.txt"\ntest = "test.txt"',
        tables=f"[protocol]\n{protocol}",
    )
    assert mean(track(task), [2]) == pytest.approx(expected)


def test_parts_and_fold_folders_are_the_same_dataset():
    parts = {n: letor(100 * n) for n in range(1, 6)}
    for n, text in parts.items():
        write(f"a/MQ2007/S{n}.txt", text)
    for name, text in {"train": parts[5] + parts[1] + parts[2], "vali": parts[3], "test": parts[4]}.items():
        write(f"b/mq2007/MQ2007/Fold5/{name}.txt", text)
    first, second = (track("1A", "MQ2007", data=folder) for folder in "ab")
    assert first.input_hashes == second.input_hashes
    assert first.data.test.ids == second.data.test.ids == [str(query) for query in range(400, 412)]


@pytest.mark.parametrize(("dataset", "width", "suffix"), [("MQ2007", 46, "csv"), ("ISTELLA", 220, "parquet")])
def test_the_labs_tables_are_tested_on_dev_and_the_table_says_so(campaign, dataset, width, suffix):
    random = np.random.default_rng(0)
    Path("data").mkdir()
    for part, first in (("train", 0), ("dev", 100)):
        frame = pd.DataFrame(random.random((80, width)), columns=[str(n + 1) for n in range(width)])
        frame = frame.assign(relevance=(frame["2"] * 3).astype(int), query_id=first + np.arange(80) // 8)
        getattr(frame, f"to_{suffix}")(f"data/{dataset}_{part}.{suffix}", index=False)
    campaign.add("1A", write(f"1A_{dataset}_SA_A_0.txt", "2"))
    assert by_run(campaign.table("1A"))[f"1A_{dataset}_SA_A_0"]["nDCG@10"] > 0.95
    assert "scores are on the dev part" in cli("table", "1A", "--data", "data").stdout.replace("\n", " ")


def test_istella_is_fetched_checked_and_read_with_its_missing_values(campaign):
    with tarfile.open(write("site/istella-s-letor.tar.gz", b""), "w:gz") as archive:
        for n, part in enumerate(("train", "vali", "test")):
            content = letor(100 * n).replace("2:0 ", "2:1.79769313486e+308 ").encode()
            member = tarfile.TarInfo(f"sample/{part}.txt")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    digest = hashlib.sha256(Path(archive.name).read_bytes()).hexdigest()
    with serving_folder(Path("site").resolve()) as address:
        text = (ROOT / "tasks/1A.toml").read_text().replace("http://library.istella.it/dataset", address)
        with pytest.raises(SharedTaskError, match="is not the expected file"):
            campaign.fetch(write("1A.toml", text))
        assert not list(Path("data").iterdir())
        campaign.fetch(
            write(
                "1A.toml",
                text.replace("41b21116a3650cc043dbe16f02ee39f4467f9405b37fdbcc9a6a05e230a38981", digest),
            )
        )
    assert np.isnan(track("1A", "ISTELLA", data="data").data.train.features[:, 1]).all()
    assert set(campaign.baseline("1A", only=["rfe", "top-mi"])["status"]) == {"ranked"}


ROW = st.tuples(
    st.integers(0, 4),
    st.integers(1, 4),
    st.lists(st.sampled_from([0, 0.5, -2, 1e-7]), min_size=3, max_size=3),
)


@given(
    st.lists(ROW, min_size=1, max_size=12), st.booleans(), st.sampled_from(["\n", " #doc 9:9\r\n", " \n\n"])
)
def test_letor_rows_read_as_scikit_learn_reads_them(rows, sparse, ending):
    text = "".join(
        f"{label} qid:{query}"
        + "".join(f" {n}:{v}" for n, v in enumerate(values, 1) if v or not sparse)
        + ending
        for label, query, values in rows
    )
    found = read_queries([write("rows.txt", text)], 3, range(1, 4), groups={})
    features, labels, queries = load_svmlight_file("rows.txt", n_features=3, zero_based=False, query_id=True)
    order = sorted(range(len(rows)), key=lambda row: list(queries).index(queries[row]))
    assert np.array_equal(found.features, features.toarray().astype(np.float32)[order])
    assert list(found.labels) == list(labels[order])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1 qid:1 1:0,5", "comma"),
        ("0.5 qid:1 1:1", "whole number"),
        ("1 qid:1 0:1", "first_feature = 0"),
        ("1 1:1", "not a LETOR row"),
    ],
)
def test_a_bad_letor_row_is_named_by_file_and_line(row, cause):
    with pytest.raises(SharedTaskError, match=f"rows.txt:2: .*{cause}"):
        read_queries([write("rows.txt", f"1 qid:1 1:1\n{row}\n")], 1, range(1, 2), groups={})


def test_a_hash_in_a_query_id_a_threshold_and_a_fold_that_does_not_apply():
    write("tasks/train.txt", letor(10))
    write("tasks/test.txt", "2 qid:a#1 1:1#doc\n1 qid:a#2 1:1 # doc\n")
    dataset = 'train = "train.txt"\ntest = "test.txt"\nfold = 3'
    found = track(spec("ranking-features", ["AP"], dataset, tables='[protocol]\nno_relevant = "skip"'))
    assert (
        found.data.test.features[:, 0].tolist() == [1, 1] and "fold = 3 does not apply" in found.data.notes[0]
    )
    assert found.kind.score(found.data, "all", (1,), ["AP", "AP(rel=2)"]) == {
        "AP": {"a#1": 1, "a#2": 1},
        "AP(rel=2)": {"a#1": 1},
    }
