"""What the pages of a report hold, and what they keep back."""

import csv
import json
import re
from pathlib import Path

import pytest

from sharedtask import SharedTaskError
from shown import holding, rows, shown
from support import echo_spec, program, quick_spec, spec, write

ANNEALS = """
import dimod
from sharedtask.participant.annealer import Annealer
for number in range({}):
    Annealer().sample(dimod.BQM({{0: number, 1: -1}}, {{(0, 1): 2}}, 0, "BINARY"), num_reads=2)
case.answer([1, 2])
"""


def test_a_runs_page_lists_its_units_worst_first_beside_all_runs(campaign, add_runs):
    add_runs({"a": [1, 4, 2], "b": [2, 1, 5], "c": [4, 2, 1]})
    folder = campaign.report("site").parent / "t.d"
    lines = list(csv.reader((folder / "t-d-run-a.csv").read_text().splitlines()))
    assert lines[:3] == [
        ["unit", "AP", "best", "median", "worst"],
        ["1", "0.25", "1.0", "0.5", "0.25"],
        ["2", "0.5", "1.0", "0.5", "0.2"],
    ]
    assert "Topics, worst first" in (folder / "run-a.html").read_text()
    links = re.findall(r'href="([^"]+)" download', (folder / "index.html").read_text())
    assert links and all(link.startswith("t-d") and (folder / link).is_file() for link in links)


def test_scores_that_give_the_truth_away_are_listed_only_on_request(campaign):
    write("tasks/gold.csv", "id,label\nitem-one,x\nitem-two,y\n")
    task = spec("classification", ["accuracy"], 'gold = "gold.csv"')
    campaign.add(task, write("t_A_1", "x\nx\n"))
    for team in (None, "A"):
        campaign.report("site", team=team)
        assert not holding("site", "item-two") + holding("site", "worst first")
    campaign.report("site", by_unit=True)
    assert Path("site/t.d/t-d-scores-by-unit.csv") in holding("site", "item-two")


def test_a_caption_names_the_jackknife_for_a_measure_that_is_not_a_mean(campaign):
    write("tasks/gold.csv", "id,label\n" + "".join(f"{n},{'xy'[n % 2]}\n" for n in range(40)))
    task = spec("classification", ["macro-F1"], 'gold = "gold.csv"')
    campaign.add(task, [write("t_A_1", "x\ny\n" * 19 + "x\nx\n"), write("t_B_1", "x\ny\ny\ny\n" * 10)])
    assert (
        "two-sided paired sign-flip test with Holm's correction, over 40 items. "
        "The jackknife gives the values that are tested, for macro-F1 by leaving out each item."
    ) in shown("md")


def test_a_teams_report_has_its_own_runs_and_only_summaries_of_the_others(campaign, add_runs):
    add_runs({"Mine_1": [2, 2], "Mine_2": [4, 4]}, team="Mine")
    add_runs({"Zebra_1": [1, 1], "Zebra_2": [2, 2], "Zebra_3": [5, 5]}, team="Zebra")
    campaign.report("site")
    teams = write("teams.csv", "team,name\nMine,My Lab\nZebra,Zebra University")
    assert (
        "Results for My Lab" in campaign.report("site", team="mine", teams=teams, all_pairs=True).read_text()
    )
    table = json.loads(Path("site/t.d/t-d.json").read_text())
    assert [(row["run"], row["rank"]) for row in table["rows"]] == [("Mine_1", None), ("Mine_2", None)]
    assert table["all_runs"]["AP"] == {"best": 1, "median": 0.5, "worst": 0.2}
    assert not holding("site", "zebra")
    with pytest.raises(SharedTaskError, match="Choose from: Mine, Zebra"):
        campaign.report("site", team="Nobody")


def test_participation_counts_teams_and_keeps_the_times_of_each_type_apart(campaign):
    remote = "0b1c2d3e-0000-4000-8000-000000000001"
    problems = write(
        "problems.csv", f"problem_id,type,time_us\nSA-1,S,2000000\n{remote},Q,30000\nSA-2,S,500000"
    )
    files = {"SA_A_1": "SA-1", "QA_A_1": remote, "SA_B_1": "SA-2"}
    campaign.add(
        quick_spec(), [write(f"t_{name}", f"1\n2\n[{ids}]") for name, ids in files.items()], problems=problems
    )
    campaign.report("site", teams=write("teams.csv", "team\nA\nB\nC"), per_team="best")
    text = Path("site/participation.md").read_text()
    assert "3 teams registered, and 2 teams submitted runs." in text
    assert "| type Q | type S | simulated, declared time (s) | quantum, declared time (s) |" in text
    assert "| t | 2 | 3 | 3 | 1 | 2 | 2.500 | 0.030 |" in text and "| C | 0 | 0 | 0 | 0 | – | – |" in text


def test_twins_link_to_each_other_and_no_ratio_crosses_two_clocks(campaign):
    task, folder = quick_spec(), program("p", ANNEALS.format(12))
    for annealer in "SE":
        campaign.run(task, folder, annealer=annealer)
    assert (
        shown()["twins"][0]["time_ratio"] > 0
        and "Annealing time is CPU time for E and S." in shown()["notes"]
    )
    campaign.add(task, write("t_A_x", "3\n4\n5"))
    twin = shown()["twins"][0]["comparison"]
    assert twin == rows(reference="local_p")["local_p+E"]["comparisons"]["nDCG@10"]
    page = (campaign.report("site").parent / "t.d" / "run-local_p.html").read_text()
    assert re.search(r'<a href="[^"]+">local_p\+E</a>', page) and "12 of 12 problems were solved" in page

    path = Path("runs/t/d/local_p/run.json")
    first_release = json.loads(path.read_text())
    del first_release["checksum"]
    for problem in first_release["cases"]["all"]["ledger"]:
        del problem["clock"]
        problem["time_us"] = 1000
    write(path, json.dumps({**first_release, "format": 1}))
    assert (rows()["local_p"]["annealing_us"], rows()["local_p"]["annealing_clock"]) == (12_000, "elapsed")
    assert shown()["twins"][0]["time_ratio"] is None and "two different clocks" in shown("md")


def test_every_latex_float_has_its_warnings_and_explains_only_its_own_marks(campaign):
    task = spec("instance-selection", ["macro-F1"], 'embedded = "synthetic"')
    for name, kept in (("few", 20), ("many", 400)):
        campaign.add(
            task, [write(f"t_{fold}_A_{name}", "\n".join(map(str, range(kept)))) for fold in range(5)]
        )
    main, *further = shown("tex", reference="t_A_many", test="t", all_pairs=True).split(r"\begin{table}")[1:]
    assert further and all(
        "p-values are too small" in text and "all folds" in text for text in (main, *further)
    )
    assert "Worse than" in main and not any("Worse than" in text for text in further)


def test_only_harmful_characters_are_spelled_out(campaign, add_runs):
    add_runs({"a": [1], "b": [2], "c": [3]})
    teams = write("teams.csv", "team,name\na,Red\u00a0Lab\nb,می\u200cرود\u200d\nc,x\u202e\x1b[2J")
    for form in ("terminal", "md", "csv"):
        text = shown(form, teams=teams)
        assert "Red\u00a0Lab" in text and "می\u200cرود\u200d" in text and not {"\u202e", "\x1b"} & set(text)
    assert "Red~Lab" in shown("tex", teams=teams) and "U+200" not in shown("tex", teams=teams)
    assert campaign.add("t", write("x", "0 Q0 hit 1 1 r"), team="Blue\u00a0Lab")["valid"].all()


KINDS_HOOKS = """
    def table_hooks(self):
        from sharedtask.render.hooks import TableHooks
        from sharedtask.render.layout import Cell, grid_of

        class Doubling(TableHooks):
            def columns(self, table):
                return {"doubled": lambda row: Cell(str(2 * row.mean("gain")))}

            def run_sections(self, table, row):
                return [grid_of("A section of the kind", "", [{"name": Cell(row.name)}])]

        return [Doubling()]
"""


def test_a_kind_adds_columns_and_sections_through_the_hooks_that_annealing_uses(campaign):
    task, kind = echo_spec(), Path("tasks/echo.py")
    write(kind, kind.read_text() + KINDS_HOOKS)
    campaign.add(task, write("t_A_x", "21"))
    assert "| 21.0000 | 42.0 |" in shown("md")
    campaign.report("site")
    assert holding("site", "A section of the kind") == [Path("site/t.d/run-t_A_x.html")]
