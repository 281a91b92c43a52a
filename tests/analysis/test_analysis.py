"""From stored runs to ranks, tests and freezes."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from statsmodels.stats.multitest import multipletests

from sharedtask import SharedTaskError
from shown import shown
from support import by_run, program, quick_spec, spec, write


def test_each_measure_is_a_family_of_all_pairs_or_of_those_with_the_reference(campaign, places):
    table = campaign.table("t", reference="MIDDLE", test="t")
    planned = campaign.table("t", reference="middle", test="t", family="reference")
    assert list(table["run"]) == sorted(places, key=lambda name: -np.mean(1 / places[name]))
    others = [name for name in table["run"] if name != "middle"]
    pairs = [*((name, "middle") for name in others), *itertools.combinations(others, 2)]
    for prefix, score in (("", lambda at: 1 / at), ("P@5 ", lambda at: (at <= 5) / 5)):
        tests = [stats.ttest_rel(score(places[one]), score(places[other])) for one, other in pairs]
        p = np.nan_to_num([test.pvalue for test in tests], nan=1)
        for found, family in ((table, p), (planned, p[:7])):
            expected = multipletests(family, method="holm")[1][:7]
            assert list(found[f"{prefix}p_adjusted"].dropna()) == approx(list(expected))
    best, gaps = by_run(table)["best"], places["middle"] - places["best"]
    assert [best["wins"], best["ties"], best["losses"]] == [sum(gaps > 0), sum(gaps == 0), sum(gaps < 0)]
    assert (best["low"], best["high"]) == approx(
        stats.ttest_rel(1 / places["best"], 1 / places["middle"]).confidence_interval()
    )


def test_flags_choose_the_measure_the_test_and_the_correction(campaign, places):
    row = by_run(
        campaign.table("t", reference="best", measures="RR@3", test="Wilcoxon", correction="bonferroni")
    )["poor"]
    gaps = ((places["poor"] <= 3) / places["poor"] - 1).round(9)
    assert row["p"] == approx(stats.wilcoxon(gaps[gaps != 0]).pvalue)
    assert row["p_adjusted"] == approx(28 * row["p"])


def test_runs_share_a_letter_unless_tukeys_test_tells_them_apart(places):
    table = shown(test="tukey")
    letters = {row["run"]: set(row["groups"]["AP"]) for row in table["rows"]}
    pairs = [pair for pair in table["all_pairs"]["pairs"] if pair["measure"] == "AP"]
    assert (
        table["all_pairs"]["test"] == "tukey" and len(pairs) == 28 and not letters["best"] & letters["poor"]
    )
    assert all(
        (pair["p_adjusted"] > 0.05) == bool(letters[pair["first"]] & letters[pair["second"]])
        for pair in pairs
    )


def test_no_worse_needs_evidence_and_the_footer_gives_the_detectable_difference(add_runs):
    add_runs(
        {"ref": [2] * 40, "close": [2] * 39 + [3], "noisy": [1, 9] * 20, "far": [4, 5] * 20},
        "[table]\nmargin = 0.05",
    )
    table = shown(reference="ref")
    found = {row["run"]: row["comparisons"]["AP"] for row in table["rows"] if row["run"] != "ref"}
    assert [name for name, test in found.items() if test["non_inferiority_p_adjusted"] <= 0.05] == ["close"]
    assert not found["noisy"]["significant"]
    assert any("smallest difference in AP" in note for note in table["notes"])


@pytest.mark.parametrize(
    "runs",
    [{"a": [1, 2]}, {"a": [1], "b": [2]}, {"a": [1, 2], "b": [1, 2]}],
    ids=["one run", "one topic", "identical"],
)
@pytest.mark.parametrize("test", ["t", "randomised-tukey"])
def test_the_smallest_tables_make_sense(add_runs, runs, test):
    add_runs(runs)
    rows = shown(reference="a", test=test, all_pairs=True)["rows"]
    identical = runs["a"] == runs.get("b")
    assert [(row["rank"], row["p"]) for row in rows] == [(1, None), (1, 1) if identical else (2, None)][
        : len(runs)
    ]
    for form in ("terminal", "md", "tex", "csv"):
        assert "nan" not in shown(form, reference="a", test=test, all_pairs=True).lower()


def test_a_table_of_failed_runs_alone_makes_sense(campaign):
    campaign.run(quick_spec(), program("broken", "1 / 0"))
    for form in ("terminal", "md", "tex", "csv"):
        assert "crashed" in shown(form, all_pairs=True)
    assert "crashed" in (campaign.report("site").parent / "t.d" / "run-local_broken.html").read_text()


def test_a_lower_is_better_measure_for_the_whole_run_sorts_upward_and_gets_no_test(campaign):
    campaign.baseline("2", variant=10, only=["k-medoids", "random"])
    rows = shown(task="2", measure="DBI")["rows"][:2]
    assert rows[0]["scores"]["DBI"] < rows[1]["scores"]["DBI"] and [row["p"] for row in rows] == [None, None]
    assert f"**{rows[0]['scores']['DBI']:.4f}**" in shown("md", "2")


def test_folds_get_the_corrected_test_and_tukey_is_refused(campaign):
    task = spec("instance-selection", ["macro-F1"], 'embedded = "synthetic"')
    for name, rows in (("few", 20), ("many", 400)):
        campaign.add(
            task, [write(f"t_{fold}_A_{name}", "\n".join(map(str, range(rows)))) for fold in range(5)]
        )
    folds = campaign.scores(task).pivot_table("value", "unit", ["measure", "run"])["macro-F1"]
    gaps = folds["t_A_few"] - folds["t_A_many"]
    expected = 2 * stats.t.sf(abs(gaps.mean()) / (gaps.var() * (1 / 5 + 1 / 4)) ** 0.5, 4)
    assert shown(reference="t_A_many")["rows"][1]["p"] == approx(expected)
    with pytest.raises(SharedTaskError, match="Tukey's test needs independent units"):
        campaign.table(task, test="tukey")


def test_size_matched_and_random_runs_are_compared_and_stay_out_of_the_family(campaign):
    matching = '[matching]\nbaseline = "1A/top-mi"\nrandom = "1A/random"\ndraws = 3'
    task = quick_spec(top='baselines = ["1A/all-features"]', tables=matching)
    campaign.add(task, write("t_A_x", "1\n2\n3"))
    campaign.baseline(task, match_sizes=True)
    table = shown()
    row = next(row for row in table["rows"] if row["run"] == "t_A_x")
    peers = {peer["run"]: peer["scores"]["nDCG@10"] for peer in table["auxiliary_rows"] if peer["size"] == 3}
    own, matched, found = row["scores"]["nDCG@10"], peers.pop("top-mi+size3"), row["same_size"]
    assert len(table["rows"]) == 2 and row["p_adjusted"] == row["p"] and len(set(peers.values())) == 3
    assert found["comparison"]["difference"] == approx(own - matched)
    assert [peer["status"] for peer in table["auxiliary_rows"] if peer["size"] == 40] == ["matched"]
    assert found["chance"]["mean"] == approx(np.mean(list(peers.values())))
    assert found["chance_as_good"] == sum(score >= own for score in peers.values())


def test_a_freeze_outlasts_late_replaced_and_withdrawn_runs_and_new_judgments(campaign, add_runs):
    add_runs({"a": [1, 2, 3, 1], "b": [2, 3, 3, 4], "c": [4, 4, 1, 2]})
    before = shown(reference="a")["rows"]
    campaign.freeze("final")
    frozen = shown("tex", reference="a", at="final")
    add_runs({"late": [9, 9, 9, 9]})
    campaign.add("t", write("b", "0 Q0 hit 1 1 r"), replace=True)
    campaign.withdraw("t", "c")
    write("tasks/qrels.txt", "".join(f"{topic} 0 1 1\n" for topic in range(4)))
    assert {row["run"]: row["flags"] for row in shown()["rows"]} == {
        "a": [],
        "b": ["unofficial"],
        "late": ["unofficial"],
    }
    assert (
        shown(reference="a", at="FINAL")["rows"] == before
        and shown("tex", reference="a", at="final") == frozen
    )
    assert "late" not in (campaign.report("site", at="final").parent / "t.d" / "t-d.csv").read_text()
    with pytest.raises(SharedTaskError, match="never changes"):
        campaign.freeze("final")


def test_a_frozen_table_needs_no_spec(campaign, add_runs):
    add_runs({"a": [1, 2], "b": [2, 3]})
    campaign.freeze("final")
    before = shown(at="final")
    Path("tasks/t.toml").unlink()
    assert shown(at="final") == before


def test_a_dataset_that_the_spec_dropped_stays_out_of_freezes(campaign, add_runs):
    add_runs({"trial": [1]})
    write("tasks/t.toml", Path("tasks/t.toml").read_text().replace("datasets.d", "datasets.real"))
    campaign.add("t", "in")
    campaign.freeze("final")
    assert [list(campaign.verify(at=at)["dataset"]) for at in ("final", None)] == [["real"]] * 2


def test_a_pseudonym_is_the_same_on_every_dataset_and_after_later_runs(campaign, add_runs):
    add_runs({"first": [1], "second": [2]}, team="A")
    before = {row["scores"]["AP"]: row["run"] for row in shown(anonymous=True)["rows"]}
    write("tasks/t.toml", Path("tasks/t.toml").read_text() + '[datasets.e]\nqrels = "qrels.txt"')
    campaign.add("t", "in/second", dataset="e", team="A")
    campaign.add("t", "in/first", dataset="e", team="B")
    rows = by_run(campaign.table("t", dataset="e", anonymous=True))
    assert rows[before[0.5]]["AP"] == 0.5 and before[1] not in rows


def test_wilcoxons_arrow_follows_the_ranks_and_not_the_mean(add_runs):
    add_runs({"ref": [10] * 43 + [1] * 7, "x": [9] * 43 + [10] * 7})
    text = shown("md", reference="ref", test="wilcoxon")
    assert "| 0.1096↑ |" in text and "but it is not shown to beat 1 other run" in text
    assert "The test favours x over ref, which the scores do not." in text


def test_runs_whose_pair_has_no_test_get_no_letters(add_runs):
    add_runs({"high": [1] * 5, "low": [9] * 5})
    assert [row["groups"] for row in shown(test="t", all_pairs=True)["rows"]] == [None, None]


def test_too_few_permutations_for_the_family_are_refused(add_runs):
    add_runs(dict.fromkeys("abcd", (1, 2)), "[table]\npermutations = 100")
    with pytest.raises(SharedTaskError, match="none of 6 corrected tests"):
        shown(test="randomisation", all_pairs=True)


def test_the_default_number_of_permutations_grows_with_the_family(add_runs):
    add_runs({"top": [1] * 25, **{f"r{n}": [2, 3, 4, 5, 6] * 5 for n in range(33)}})
    table = shown(test="randomisation", measure="AP")
    assert table["rows"][0]["rank_range"] == [1, 1] and "(22,440 permutations)" in table["caption"]
