"""Tables at the edges: pairs with no test, groups of items, and very small errors."""

import json
from pathlib import Path

import numpy as np
import pytest

from sharedtask.actions.table import table as tables_of
from sharedtask.actions.tabulating import TableOptions
from sharedtask.actions.workers import open_workers
from sharedtask.analysis.head_to_head import head_to_head
from sharedtask.campaign import Scope
from sharedtask.render import formats
from sharedtask.render.verdict import verdict


@pytest.fixture
def table_of(campaign):
    def write(name, header, rows):
        Path(name).write_text(header + "".join(f"i{item},{row}\n" for item, row in enumerate(rows)))
        return name

    def made(kind, measure, truth, runs, group_size=None, **options):
        grouped = 'group_column = "g"\n' if group_size else ""
        Path("t.toml").write_text(
            f'id = "t"\nkind = "{kind}"\nmeasures = ["{measure}"]\n[datasets.d]\ngold = "gold.csv"\n{grouped}'
        )
        rows = (f"{true},g{item // (group_size or 1)}" for item, true in enumerate(truth))
        write("gold.csv", "id,label,g\n", rows)
        campaign.add("t.toml", [write(f"{name}.csv", "id,label\n", given) for name, given in runs.items()])
        with campaign._opened() as folders, open_workers(1) as workers:
            (table,) = tables_of(folders, workers, Scope("t.toml"), TableOptions(**options))
        return table

    return made


def test_a_run_without_tests_is_named_and_costs_the_others_no_letters(table_of):
    truth, noise = np.random.default_rng(0).normal(size=(2, 150))
    runs = {"good": truth + noise / 5, "poor": truth + noise, "flat": np.eye(150)[3]}
    table = table_of("regression", "Pearson", truth, runs, all_pairs=True)
    assert verdict(table).endswith("but it is not shown to beat 1 other run.")
    assert "There is no test between good and flat; poor and flat." in formats.render([table], "md")
    assert [row.groups for row in table.ranked] == [{"Pearson": ["a"]}, {"Pearson": ["b"]}, {}]


def test_a_difference_that_never_varies_is_not_passed_off_as_tested(table_of):
    truth = np.arange(30)
    table = table_of("regression", "MAE", truth, {"a": truth + 1, "b": truth + 2}, test="t")
    assert "cannot be told" not in verdict(table)
    assert "There is no test between a and b." in formats.render([table], "md")


@pytest.mark.parametrize("measure", ["MCC", "QWK", "accuracy"])
def test_intervals_stay_within_bounds_where_items_are_grouped(table_of, measure):
    truth = np.arange(60) % 3
    table = table_of("classification", measure, truth, {"a": [1, *truth[1:]], "b": truth // 2}, group_size=10)
    assert json.loads(formats.render([table], "json"))["rows"][0]["interval"][1] == 1


def test_resampling_tests_a_run_that_has_no_pseudo_values(table_of):
    """Without its one rare item, the perfect run's kappa is undefined."""
    truth = [0] * 29 + [1]
    runs = {"perfect": truth, "wrong": [1] * 29 + [0]}
    table = table_of("classification", "kappa", truth, runs, test="bootstrap")
    assert head_to_head(table, "perfect", "wrong").comparison.direction == 1


def test_under_qwk_a_run_wins_the_items_that_it_alone_has_right(table_of):
    truth = np.arange(30) % 3
    table = table_of("classification", "QWK", truth, {"a": [2, *truth[1:]], "b": [*truth[:-2], 0, 0]})
    found = head_to_head(table, "a", "b")
    assert [[gap.unit for gap in gaps] for gaps in (found.won, found.lost)] == [["i28", "i29"], ["i0"]]


def test_small_errors_keep_their_digits_and_only_the_best_is_bold(table_of):
    truth = np.arange(30) / 1000
    table = table_of("regression", "MSE", truth, {"a": truth + 0.001, "b": truth + 0.003}, reference="b")
    shown = formats.render([table], "md")
    assert "a is first (MSE 1.00e-06)" in shown
    assert "**1.00e-06**↑" in shown and "| 9.00e-06 |" in shown and "| -8.0e-06 |" in shown
    assert "0.0000" not in shown
