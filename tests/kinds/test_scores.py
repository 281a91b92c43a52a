"""The kind `scores`."""

import pytest

from quick_site import QuickSite
from sharedtask import SharedTaskError
from support import by_run, messages, write
from tables_of_items import csv_text, json_lines, refusal, scored, task

IDS = [str(number) for number in range(1, 13)]
HIGH, LOW = [0.5 + number / 50 for number in range(12)], [number / 40 for number in range(12)]


def trec_eval(values):
    lines = [
        f"{name:22}\t{topic}\t{value:.4f}"
        for topic, value in zip(IDS, values, strict=True)
        for name in ("map", "P_10")
    ]
    return "\n".join([*lines, f"{'runid':22}\tall\tbm25", f"{'map':22}\tall\t0.9999"]) + "\n"


def test_tables_and_trec_evals_output_are_ranked_together_as_declared(campaign):
    spec = task("scores", ["AP"], "")
    rows = scored(
        campaign,
        spec,
        trec=trec_eval(HIGH),
        table=csv_text(topic=[*IDS[::-1], "all"], AP=[*LOW[::-1], 9]),
        bare="".join(f"{name}\t{value}\n" for name, value in zip(IDS, LOW, strict=True)),
    )
    assert [rows[run]["AP"] for run in ("trec", "table", "bare")] == pytest.approx([0.61, 0.1375, 0.1375])
    assert (rows["trec"]["rank"], rows["trec"]["rank_worst"]) == (1, 1)
    campaign.report("report")
    assert "scores were declared" in (spec.parent / "report/t.d/t-d.tex").read_text()


def test_the_samples_of_lm_evaluation_harness_are_read_by_filter(campaign):
    samples = json_lines(
        doc_id=[0, 1, 0, 1],
        doc=[{"question": "?", "id": "x"}] * 4,
        target=["1"] * 4,
        resps=[[["1"]]] * 4,
        filter=["strict", "strict", "flexible", "flexible"],
        metrics=[["exact_match"]] * 4,
        exact_match=[0.0, 1.0, 1.0, 1.0],
    )
    assert "exact_match,strict" in refusal(campaign, task("scores", ["exact_match"], ""), samples)
    row = scored(campaign, task("scores", ["exact_match,strict", "exact_match,flexible"], ""), run=samples)[
        "run"
    ]
    assert (row["exact_match,strict"], row["exact_match,flexible"]) == (0.5, 1)


def test_truth_values_count_and_lower_may_be_better(campaign):
    spec = task("scores", ["cost", "resolved"], "", 'lower_is_better = ["cost"]')
    rows = scored(
        campaign,
        spec,
        dear=json_lines(instance_id=IDS, resolved=[True] * 12, cost=HIGH),
        cheap=json_lines(instance_id=IDS, resolved=[True, False] * 6, cost=LOW),
    )
    assert (rows["cheap"]["rank"], rows["cheap"]["resolved"]) == (1, 0.5)
    with pytest.raises(SharedTaskError, match="not among these measures"):
        campaign.table(task("scores", ["cost"], "", 'lower_is_better = ["costs"]'))


def test_no_run_wins_by_leaving_out_the_hard_items(campaign):
    spec, easy = task("scores", ["score"], ""), csv_text(id=IDS[6:], score=HIGH[6:])
    scored(campaign, spec, first=easy)
    rows = scored(campaign, spec, whole=csv_text(id=IDS, score=HIGH))
    assert rows["whole"]["rank"] == 1 and rows["first"]["status"] != "ranked"
    assert "lacks 6 ids that the run whole has" in refusal(campaign, spec, easy)
    assert "score" in refusal(campaign, spec, csv_text(id=IDS, score=["", *HIGH[1:]]))


def test_a_list_of_ids_says_which_items_count(campaign):
    write("ids.txt", "\n".join(IDS[:6]))
    spec = task("scores", ["score"], 'ids = "ids.txt"')
    assert "lacks 1 id" in refusal(campaign, spec, csv_text(id=IDS[1:], score=HIGH[1:]))
    assert "left out" in messages(campaign.add(spec, write("run.csv", csv_text(id=IDS, score=HIGH))))
    assert by_run(campaign.table(spec))["run"]["score"] == pytest.approx(0.55)


@pytest.mark.parametrize(("protocol", "status"), [("", 403), ("allow_on_site = true", 202)])
def test_a_site_takes_declared_scores_only_where_the_organiser_allows_it(tmp_path, protocol, status):
    write("site/tasks/ids.txt", "\n".join(IDS))
    write("site/tasks/t.toml", task("scores", ["score"], 'ids = "ids.txt"', protocol).read_text())
    write("site/campaign.toml", '[[phases]]\nname = "main"\ntasks = ["t"]\n')
    with QuickSite(tmp_path / "site") as site:
        response = site.team().post("main", csv_text(id=IDS, score=HIGH), task="t")
        assert response.status_code == status
        said = response.text if status == 403 else site.http.get("/leaderboards/main/t/d").text
        assert ("allow_on_site" if status == 403 else "scores were declared") in said
