"""The kind `regression`, against scipy and scikit-learn."""

import math

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from sharedtask import SharedTaskError
from sharedtask.stats import predictions
from tables_of_items import csv_text, json_lines, refusal, scored, task

PEERS = {
    "RMSE": metrics.root_mean_squared_error,
    "MAE": metrics.mean_absolute_error,
    "MSE": metrics.mean_squared_error,
    "R2": metrics.r2_score,
    "Pearson": lambda *both: stats.pearsonr(*both)[0],
    "Spearman": lambda *both: stats.spearmanr(*both)[0],
    "Kendall": lambda *both: stats.kendalltau(*both)[0],
}
DRAW = np.random.RandomState(0)
IDS = [f"m{number}" for number in range(60)]
TRUTH = DRAW.normal(size=60).round(1)
NEAR, FAR = ((TRUTH + DRAW.normal(size=60) * noise).round(1) for noise in (0.2, 2))
GOLD = csv_text(id=IDS, value=TRUTH)


def test_every_measure_equals_its_library_and_the_better_run_is_shown_to_be(campaign):
    spec = task("regression", list(PEERS), "", gold=GOLD)
    rows = scored(
        campaign,
        spec,
        near=csv_text(id=IDS[::-1], prediction=NEAR[::-1]),
        far=json_lines(id=IDS, value=[[value] for value in FAR]),
        bare="\n".join(map(str, FAR + 1)),
    )
    for run, given in (("near", NEAR), ("far", FAR), ("bare", FAR + 1)):
        for name, peer in PEERS.items():
            assert rows[run][name] == pytest.approx(peer(TRUTH, given), abs=1e-12), (run, name)
    assert (rows["near"]["rank"], rows["near"]["rank_worst"]) == (1, 1)


@pytest.mark.parametrize("name", ["RMSE", "R2", "Pearson", "Spearman", "Kendall"])
def test_a_measure_on_some_rows_is_the_measure_of_those_rows(name):
    on_rows = getattr(predictions, name.lower())(TRUTH, FAR)
    for kept in np.random.RandomState(1).rand(10, 60) < 0.5:
        assert on_rows(kept) == pytest.approx(PEERS[name](TRUTH[kept], FAR[kept]), abs=1e-12)


def test_a_constant_has_no_correlation(campaign):
    spec = task("regression", ["RMSE", "Pearson", "Spearman", "Kendall"], "", gold=GOLD)
    row = scored(campaign, spec, flat=csv_text(id=IDS, value=[0.1] * 60))["flat"]
    assert row["rank"] == 1 and all(
        math.isnan(row[name] or math.nan) for name in ("Pearson", "Spearman", "Kendall")
    )


@pytest.mark.parametrize("cell", ["nan", "inf", "1e200", "high", "", "[1, 2]"])
def test_what_is_no_usable_number_is_refused(campaign, cell):
    spec = task("regression", ["MSE"], "", gold=GOLD)
    assert refusal(campaign, spec, csv_text(id=IDS, value=[cell, *NEAR[1:]]))


def test_a_gold_that_is_sorted_by_its_values_is_not_given_out(campaign):
    spec = task("regression", ["RMSE"], "", gold=csv_text(id=IDS, value=np.sort(TRUTH)))
    with pytest.raises(SharedTaskError, match="order"):
        campaign.export(spec, "public")
