"""A leaderboard of very many runs, with the limits set so low that a few runs are many."""

import json
import random
import threading
import time

import numpy as np
import pytest
from scipy.stats import ttest_rel
from statsmodels.stats.multitest import multipletests

from labelled import SPEC, Labelled
from live_site import text_of
from quick_site import QuickSite
from sharedtask.analysis import inference
from sharedtask.stats import pairs
from sharedtask.stats.samples import Sample
from support import write

BOARD = "/leaderboards/main/toy/d"


@pytest.fixture
def lab(tmp_path):
    return Labelled.make(tmp_path / "campaign", 'per_day = "unlimited"\n', size=200)


@pytest.fixture
def site(lab):
    with QuickSite(lab.root) as site:
        yield site


def names(site):
    return [row["run"] for row in site.leaderboard("main").json()["rows"]]


def soon(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def send_runs(site, lab):
    """Four teams of differing skill, with three runs each."""
    draw = random.Random(0)
    for team, skill in zip(site.teams("A", "B", "C", "D"), (0.1, 0.4, 0.7, 0.9), strict=True):
        for number in range(3):
            right = [item for item in lab.labels if draw.random() < skill]
            team.submit("main", lab.answer(right), id=f"r{number}")


def test_no_request_waits_for_a_long_leaderboard_and_it_follows_unasked(site, lab, monkeypatch):
    from sharedtask.server.leaderboards import boards

    monkeypatch.setattr(boards, "MOST_RUNS_WAITED_FOR", 0)
    red, blue = site.teams("Red", "Blue")
    red.submit("main", lab.answer([]), id="a")
    assert names(site) == ["Red_a"]
    started, may_go_on, model_of = threading.Event(), threading.Event(), boards.model_of

    def held_up(*arguments):
        started.set()
        assert may_go_on.wait(60)
        return model_of(*arguments)

    monkeypatch.setattr(boards, "model_of", held_up)
    blue.submit("main", lab.answer(), id="b")
    assert started.wait(60) and names(site) == ["Red_a"]
    may_go_on.set()
    soon(lambda: names(site) == ["Blue_b", "Red_a"])
    # Nothing that was built under the earlier settings is served.
    lab.settings('[[phases]]\nname = "main"\ntasks = ["toy"]\nscores = "own"\n')
    assert site.http.get(BOARD).status_code == 403


def test_only_the_runs_that_changed_are_read_again(site, lab, monkeypatch):
    from sharedtask.server.leaderboards import entries

    red, blue = site.teams("Red", "Blue")
    red.submit("main", lab.answer([]), id="a")
    assert names(site) == ["Red_a"]
    read, read_entry = [], entries.read_entry

    def noted(store, stored, scoring):
        read.append(stored.run.name)
        return read_entry(store, stored, scoring)

    monkeypatch.setattr(entries, "read_entry", noted)
    blue.submit("main", lab.answer(), id="b")
    assert names(site) == ["Blue_b", "Red_a"] and read == ["Blue_b"]
    write(next(lab.root.glob("runs/toy/d/Red_a/cases/*/answer.txt")), "damaged")
    blue.submit("main", lab.answer(), id="c")
    assert names(site) == ["Blue_b"]


@pytest.mark.parametrize("most_flipped", [pairs.MOST_FLIPPED, 1000])
def test_pairs_that_are_not_shown_count_as_a_p_of_one(site, lab, monkeypatch, most_flipped):
    from sharedtask.server.leaderboards import boards
    from sharedtask.server.live import table_at

    send_runs(site, lab)
    monkeypatch.setattr(pairs, "MOST_FLIPPED", most_flipped)
    results = boards._live_results(table_at("main/toy/d"))
    whole = boards.model_of(results)
    monkeypatch.setattr(inference, "MOST_RUNS_ALL_TESTED", 5)
    part = boards.model_of(results)
    assert (whole.family_runs, part.family_runs) == (0, 12) and part.tests == whole.tests
    assert [(r.name, r.rank, r.totals, r.interval) for r in part.rows] == [
        (r.name, r.rank, r.totals, r.interval) for r in whole.rows
    ]
    shown = np.triu_indices(4, 1)
    ours, exact = part.matrices["accuracy"], whole.matrices["accuracy"]
    assert ours.p[shown] == pytest.approx(exact.p[shown], rel=1e-9, abs=0)
    holm = multipletests([*exact.p[shown], *[1] * (66 - 6)], method="holm")[1][:6]
    assert ours.adjusted[shown] == pytest.approx(holm, rel=1e-9, abs=0)
    assert (ours.adjusted[shown] >= exact.adjusted[shown] * (1 - 1e-9)).all() and holm.min() < 0.05


def test_the_list_of_all_runs_goes_without_ranges_and_any_two_are_compared(site, lab, monkeypatch):
    monkeypatch.setattr(inference, "MOST_RUNS_ALL_TESTED", 5)
    write(lab.root / "tasks/toy.toml", f'reference = "A_r0"\n{SPEC}')
    send_runs(site, lab)
    assert "the pairs of all 12 runs" in text_of(site.http.get(BOARD))
    listed = text_of(site.http.get(f"{BOARD}?runs=all"))
    assert "no rank ranges, because this list has more than 5 runs" in listed and "C_r2" in listed
    for form in ("csv", "tex", "md"):
        assert site.http.get(f"/downloads/{form}/main/toy/d?runs=all").status_code == 200
    hidden = next(name for name in ("D_r0", "D_r1") if name not in names(site))
    compared = text_of(site.http.get(f"/compare/main/toy/d?first={hidden}&second=A_r1"))
    assert f"{hidden} is significantly better" in compared


def test_t_tests_of_many_pairs_are_made_in_parts_with_the_same_result(monkeypatch):
    monkeypatch.setattr(pairs, "GAPS_AT_ONCE", 7)
    values, every = np.random.default_rng(0).random((9, 20)), pairs.all_pairs(9)
    expected = ttest_rel(values[every[:, 0]], values[every[:, 1]], axis=1).pvalue
    assert pairs.t_tests([Sample(values)], every)[1] == pytest.approx(expected)


def test_a_function_on_the_public_share_is_the_same_from_kept_runs(site, lab):
    write(
        lab.root / "tasks/toy.toml",
        SPEC.replace('"accuracy", "macro-F1"]', '"AUC"]\n[protocol]\npositive_label = "a"'),
    )
    draw = random.Random(0)
    for team in site.teams("A", "B", "C"):
        team.submit("main", "id,label\n" + "".join(f"{item},{draw.random()}\n" for item in lab.labels))
        rows = site.leaderboard("main").json()["rows"]
    afresh = json.loads(site.command("table", "toy", "--per-team", "chosen", "--format", "json").stdout)[
        "rows"
    ]
    assert len(rows) == 3
    for ours, theirs in zip(rows, afresh, strict=True):
        assert (ours["run"], ours["rank_range"]) == (theirs["run"], theirs["rank_range"])
        assert ours["scores"] == pytest.approx(theirs["scores"], abs=1e-4)
