"""Task 1B."""

import numpy as np
import pytest

from sharedtask import SharedTaskError
from support import track, write

URM, ICM = "data/1B/feature_selection_dataset_URM_train.csv", "data/1B/feature_selection_dataset_100_ICM.csv"


def scores(found, features):
    return list(found.kind.score(found.data, "all", tuple(features), ["nDCG@10"])["nDCG@10"].values())


@pytest.mark.parametrize(
    ("n", "expected"), [(150, [0.15668, 0.13199, 0.12126]), (500, [0.17972, 0.16560, 0.13285])]
)
def test_lastfm_scores_agree_with_an_independent_script(real_data, n, expected):
    found = track("1B", f"lastfm-{n}", data=real_data)
    values = [scores(found, features) for features in (range(n), range(n // 2), range(n // 2, n))]
    assert (found.data.train.nnz, len(values[0])) == (74_249, 1884)
    assert np.mean(values, axis=1) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("features", [range(60), [3], [0, 25]])
def test_the_blocked_recommender_equals_a_dense_one(features):
    found = track("1B", "synthetic")
    content, train, test = (
        found.data.icm[:, list(features)].toarray(),
        found.data.train.toarray(),
        found.data.test.toarray(),
    )
    squares = (content**2).sum(axis=1)
    weights = content @ content.T / (np.outer(squares, squares) ** 0.5 + 5)
    np.fill_diagonal(weights, 0)
    np.put_along_axis(weights, np.argsort(-weights, axis=0, kind="stable")[100:], 0, axis=0)
    top = np.argsort(-np.where(train, -1, (train @ weights).round(12)), axis=1, kind="stable")[:, :10]
    discounts = 1 / np.log2(np.arange(2, 12))
    expected = [
        hidden[row] @ discounts / discounts[: int(hidden.sum())].sum()
        for hidden, row in zip(test, top, strict=True)
    ]
    assert scores(found, features) == pytest.approx(expected)


def test_planted_features_beat_the_useless_ones():
    found = track("1B", "synthetic")
    assert np.mean(scores(found, range(20))) > 3 * np.mean(scores(found, range(20, 60)))


def test_the_labs_csvs_load_with_a_part_held_out():
    write(
        URM,
        "Interactions\r\nuserid;itemid\r\n"
        + "".join(f"{user};{item}\r\n" for user in range(3) for item in range(5)),
    )
    write(ICM, "ItemID,FeatureID,Value\n0,17,2.0000\n4,99,1.0000\n")
    found = track("1B", "100_ICM", data="data")
    assert (found.data.train.nnz, found.data.test.nnz, found.data.icm[0, 17]) == (12, 3, 2)
    assert "not the official scores" in " ".join(found.scoring.notes)


@pytest.mark.parametrize(
    ("row", "cause"),
    [("0,100,1", "outside 0 to 99"), ("0,1,x", "not a finite number"), ("0,17,1", "another value")],
)
def test_a_bad_icm_row_is_named_by_line(row, cause):
    write(URM, "UserID,ItemID\n0,0\n0,1\n")
    write(ICM, f"ItemID,FeatureID,Value\n0,17,2\n{row}\n")
    with pytest.raises(SharedTaskError, match=f"ICM.csv:3: .*{cause}"):
        _ = track("1B", "100_ICM", data="data").data


@pytest.mark.parametrize(
    ("urm", "cause"),
    [
        ("UserID,ItemID,Value\n0,0,1\n0,1,0\n", ":3: .*Value is 0"),
        ("UserID,ItemID\n0,7\n0,8\n", "No item of"),
    ],
)
def test_interactions_that_would_give_a_meaningless_score_are_refused(urm, cause):
    write(URM, urm)
    write(ICM, "ItemID,FeatureID,Value\n0,17,2\n")
    with pytest.raises(SharedTaskError, match=cause):
        _ = track("1B", "100_ICM", data="data").data
