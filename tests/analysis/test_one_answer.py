"""No table contradicts itself, whatever its measure, its options and its format."""

import csv
import io
import itertools
import json
import re

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from sharedtask import SharedTaskError
from sharedtask.actions.tabulating import TableOptions, build_table
from sharedtask.analysis.head_to_head import head_to_head
from sharedtask.evaluation.functions import computed
from sharedtask.kinds import Counts, Measure, Predictions
from sharedtask.model.records import FUNCTION_UNITS, Entry, Run, Scores, Scoring, TrackResults
from sharedtask.model.spec import TableSettings
from sharedtask.render import formats, terminal
from sharedtask.render.grids import lay_out

MEASURES = {
    "mean": Measure(name="m"),
    "gaps": Measure(name="m"),
    "formula": Measure(name="m", formula="sqrt(squares / units)", bounds=(0, 1)),
    "function": Measure(name="m", function=lambda _, given: np.mean(given**3) ** (1 / 3), bounds=(0, 1)),
}
TESTS = [None, "t", "randomisation", "bootstrap", "wilcoxon", "tukey", "randomised-tukey"]


def scores_of(shape, values):
    units = [str(unit) for unit in range(1, len(values) + 1)]
    if shape == "formula":
        counts = Counts.of({unit: {"squares": value**2} for unit, value in zip(units, values, strict=True)})
        return Scores(values={}, counts={"m": counts})
    if shape == "function":
        found, _ = computed([MEASURES[shape]], [{"m": Predictions(values, values)}])
        return Scores(values={}, functions=found, counts={FUNCTION_UNITS: Counts.of_units(units)})
    kept = [None if shape == "gaps" and value * 1e6 % 1 > 0.8 else value for value in values]
    return Scores(values={"m": dict(zip(units, kept, strict=True))})


def drawn_values(random, runs, units):
    """Unequal runs, among them copies, near-copies, and runs with a few large losses or coarse scores."""
    base, found = random.random(units), []
    for _ in range(runs):
        own = base + random.normal(random.choice([0, 0.05, 0.2]), random.choice([0.02, 0.2]), units)
        earlier = found[-1] if found else base
        few = random.random(units) < 0.15
        choices = [
            own,
            own,
            own.round(),
            earlier,
            np.where(few, own, earlier),
            np.where(few, 0, earlier + 0.03),
        ]
        found.append(np.clip(choices[random.integers(len(choices))], 0, 1))
    return found


def results_of(shape, seed, higher_is_better, folds):
    random = np.random.default_rng(seed)
    place = {"task": "t", "dataset": "d", "variant": None, "versions": {}}
    units = 10 if folds else random.choice([2, 7, 30, 120])
    entries = [
        Entry(
            run=Run(
                **place, name=f"run{n}", team=f"team{n % 4}", submission=str(n), origin="file",
                created=f"2026-01-0{n + 1}", outcome="ok", cases={}, hashes={},
            ),
            scores=scores_of(shape, values),
        )
        for n, values in enumerate(drawn_values(random, random.integers(2, 8), units))
    ]  # fmt: skip
    scoring = Scoring(
        **place, key="k", title="", variant_label="", input_hashes={}, unit=("item", "items"),
        measures=[MEASURES[shape].model_copy(update={"higher_is_better": higher_is_better})],
        default_test=folds or "sign-flip", test_to_train=1 if folds else None, reference=None,
        table=TableSettings(permutations=1000), notes=[], plots=[], context={}, size_label=None,
        hashes={"data": "", "protocol": ""},
    )  # fmt: skip
    return TrackResults(scoring=scoring, entries=entries)


def printed_rows(table, form):
    """Each run's line in the main table, with LaTeX's symbols as the other formats write them."""
    text = terminal.render(lay_out(table)) if form == "terminal" else formats.render([table], form)
    text = text.replace(r"$\uparrow$", "↑").replace(r"$\downarrow$", "↓").replace("--", "–")
    lines = {}
    for line in text.splitlines():
        if re.match(r"[| ]*\d.* team\d", line) and (name := re.search(r"run\d", line)):
            lines.setdefault(name[0], re.sub(r"[|&]", " ", line))
    return lines, " ".join(text.split())


def check_every_format(table, whole):
    records = {row["run"]: row for row in csv.DictReader(io.StringIO(formats.render([table], "csv")))}
    printed = [printed_rows(table, form) for form in ("terminal", "md", "tex")]
    for row in (row for row in whole["rows"] if row["rank"]):
        differs = row["p_adjusted"] is not None and row["p_adjusted"] < 0.05
        best, worst = row["rank_range"] or ("", "")
        record = records[row["run"]]
        assert (record["rank_best"], record["rank_worst"]) == (str(best), str(worst))
        assert record["p_adjusted"] == str(row["p_adjusted"] or "") and whole["verdict"] in record["notes"]
        for lines, text in printed:
            line = lines[row["run"]]
            assert bool(re.search("[↑↓]", line)) == differs and whole["verdict"] in text
            assert not best or line.split()[1] == (str(best) if best == worst else f"{best}–{worst}")
            if row["p_adjusted"] is not None:
                assert (float(re.findall(r"\d\.\d{3}\b", line)[-1]) < 0.05) == differs


def check_against_the_pairs(table, whole):
    rows = [row for row in whole["rows"] if row["rank"]]
    p = {
        frozenset((pair["first"], pair["second"])): pair["p_adjusted"] for pair in whole["all_pairs"]["pairs"]
    }
    ahead = set()
    for one, other in itertools.combinations(rows, 2):
        adjusted = p[frozenset((one["run"], other["run"]))]
        differs = adjusted is not None and adjusted < 0.05
        if one["groups"] and other["groups"]:
            assert bool({*one["groups"]["m"]} & {*other["groups"]["m"]}) != differs
        for row, reference in ((one, other), (other, one)):
            if reference["run"] == whole["reference"]:
                assert row["p_adjusted"] == adjusted
        if adjusted is None:
            continue
        found = head_to_head(table, one["run"], other["run"])
        assert found.comparison.p_adjusted == adjusted and bool(found.better) == differs
        if found.better is found.first and one["rank"] < other["rank"]:
            ahead.add((one["run"], other["run"]))
            low, high = found.comparison.interval or (1, 1)
            assert not low <= 0 <= high or whole["test"] == "wilcoxon" or "tukey" in whole["test"]
        elif differs:
            assert any("The test favours" in note for note in whole["notes"])
    if not rows[0]["rank_range"]:
        assert not ahead
        return
    for row in rows:
        beaten_by = sum(loser == row["run"] for _, loser in ahead)
        best = 1 + beaten_by if (rows[0]["run"], row["run"]) in ahead else 1
        assert row["rank_range"] == [best, len(rows) - sum(winner == row["run"] for winner, _ in ahead)]
        assert best <= row["rank"] <= row["rank_range"][1]
    at_the_top, tied = sum(row["rank_range"][0] == 1 for row in rows), sum(row["rank"] == 1 for row in rows)
    rivals = re.search(r"(\d+) (?:other|more) runs? cannot be told", whole["verdict"])
    if unbeaten := re.search(r"not shown to beat (\d+)", whole["verdict"]):
        assert int(unbeaten[1]) == at_the_top - 1
    else:
        assert (int(rivals[1]) if rivals else 0) == at_the_top - tied


@settings(max_examples=150)
@given(
    shape=st.sampled_from(list(MEASURES)),
    seed=st.integers(0, 10**6),
    higher_is_better=st.booleans(),
    folds=st.sampled_from([None, None, None, "corrected-t", "5x2cv"]),
    test=st.none() | st.sampled_from(TESTS),
    correction=st.sampled_from(["holm", "bonferroni", "bh", "none"]),
    per_team=st.sampled_from([None, "best", "primary"]),
)
def test_no_table_has_parts_that_disagree(shape, seed, higher_is_better, folds, test, correction, per_team):
    assume(not (shape in ("formula", "function") and test in TESTS[4:]))
    assume(not (folds and test in ("bootstrap", "tukey", "randomised-tukey")))
    results = results_of(shape, seed, higher_is_better, folds)
    options = {"test": test, "correction": correction, "per_team": per_team}
    plain = build_table(results, TableOptions(**options))
    assume(len(plain.ranked) > 1)
    reference = plain.ranked[seed % len(plain.ranked)].name
    table = build_table(results, TableOptions(**options, reference=reference, all_pairs=True))
    whole = json.loads(formats.render([table], "json"))
    assert [row.rank_range for row in plain.rows] == [row.rank_range for row in table.rows]
    check_against_the_pairs(table, whole)
    check_every_format(table, whole)
    for row in whole["rows"]:
        difference = row["comparisons"].get("m", {}).get("interval") or [0]
        assert all(0 <= end <= 1 for end in row["interval"] or ()) and max(map(abs, difference)) <= 1


@settings(max_examples=40)
@given(st.sampled_from(list(MEASURES)), st.integers(0, 10**6), st.booleans())
def test_with_the_family_of_the_reference_nothing_speaks_of_other_pairs(shape, seed, higher_is_better):
    results = results_of(shape, seed, higher_is_better, None)
    assume(any(results.entries[0].scores.values.get("m", {"": 1}).values()))
    table = build_table(results, TableOptions(reference="run0", family="reference"))
    whole = json.loads(formats.render([table], "json"))
    assert not any(row["rank_range"] or row["groups"] for row in whole["rows"])
    assert "cannot be told" not in whole["verdict"] and "every other" not in whole["verdict"]
    counted = re.findall(r"(\d+) (?:runs? )?(?:is|are) significantly", whole["verdict"])
    assert sum(map(int, counted)) == sum((row["p_adjusted"] or 1) < 0.05 for row in whole["rows"])
    check_every_format(table, whole)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": "run0", "all_pairs": True}, "Choose one or the other"),
        ({"reference": "run0", "test": "tukey"}, "Choose one or the other"),
        ({}, "needs a reference"),
    ],
)
def test_what_the_family_of_the_reference_cannot_give_is_refused(options, message):
    with pytest.raises(SharedTaskError, match=message):
        build_table(results_of("mean", 1, True, None), TableOptions(family="reference", **options))
