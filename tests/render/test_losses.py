"""A run's page shows where it really lost, and says what it keeps back."""

import csv
import itertools
from pathlib import Path

import pytest
import sacrebleu
from pytest import approx

from sharedtask.analysis.model import Row
from sharedtask.render import canvas
from shown import holding, shown
from support import program, quick_spec, spec, write


def listed(campaign, run):
    folder = campaign.report("site", by_unit=True).parent / "t.d"
    return list(csv.DictReader((folder / f"t-d-run-{run}.csv").read_text().splitlines()))


def test_units_on_which_every_run_fails_are_no_loss(campaign, add_runs):
    add_runs({"a": [50, 50, 2, 1], "b": [50, 50, 1, 2], "c": [50, 50, 1, 4]})
    assert [line["unit"] for line in listed(campaign, "a")] == ["2", "0", "1", "3"]


def test_a_segment_gets_sacrebleus_sentence_bleu(campaign):
    references = ["Hello", "Good morning all", "The cat sat on the mat today", "Nothing here"]
    given = ["Hello", "Good evening all", "The cat sat on a mat", "Else"]
    write("tasks/ref.txt", "\n".join(references) + "\n")
    write("tasks/src.txt", "a\nb\nc\nd\n")
    task = spec("generation", ["BLEU"], 'source = "src.txt"\nreferences = ["ref.txt"]')
    campaign.add(task, write("a", "\n".join(given) + "\n"))
    expected = [
        sacrebleu.sentence_bleu(own, [right]).score for own, right in zip(given, references, strict=True)
    ]
    assert list(campaign.scores("t")["value"]) == approx(expected) and expected[0] == approx(100)


def test_an_item_that_is_right_has_an_f1_of_1(campaign):
    write("tasks/gold.txt", "x\ny\nz\n")
    campaign.add(spec("classification", ["macro-F1"], 'gold = "gold.txt"'), write("a", "x\nx\nz\n"))
    assert list(campaign.scores("t")["value"]) == [1, 0, 1]


def test_a_programs_page_has_the_harnesss_reason_and_counts_what_is_withheld(campaign):
    task = quick_spec()
    campaign.run(task, program("crash", "raise SystemExit(3)"))
    campaign.run(task, program("leak", "case.answer(['hidden-input'])"))
    campaign.report("site")
    assert "The program exited with status 3." in Path("site/t.d/run-local_crash.html").read_text()
    assert "Withheld: 1 message." in Path("site/t.d/run-local_leak.html").read_text()
    assert not holding("site", "hidden-input")


def test_a_split_latex_table_keeps_a_declared_time_with_its_mark(campaign):
    problems = write("problems.csv", "problem_id,type,time_us\nSA-1,S,2000000")
    task, split = quick_spec(), False
    for length in range(10, 64, 6):
        campaign.add(task, write(f"t_SA_A_{'x' * length}", "1\n2\n[SA-1]"), problems=problems)
        floats = shown("tex", measure=["nDCG@10", "AP", "RR"]).split(r"\begin{table}")
        split |= any("continued" in text for text in floats)
        assert all(r"\ddag" in text for text in floats if "2,000,000" in text)
    assert split


@pytest.mark.parametrize("legend_lines", [1, 8])
def test_the_labels_of_points_never_touch(legend_lines):
    figure, axes = canvas.new_figure("Title")
    for line in range(legend_lines):
        axes.plot([0, 1], [0, 1], label=f"line {line}")
    canvas.add_legend(figure, axes, columns=1)
    points = [(Row(f"Run_gy{n}", None, "ranked", {}), n / 20, 0.5) for n in range(canvas.MOST_POINTS)]
    canvas.label_points(axes, points)
    figure.draw_without_rendering()
    heights = sorted(axes.transAxes.transform(label.xyann)[1] * 72 / figure.dpi for label in axes.texts)
    assert (
        min(upper - lower for lower, upper in itertools.pairwise(heights))
        > 1.3 * axes.texts[0].get_fontsize()
    )
