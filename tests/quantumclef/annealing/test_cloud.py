"""Types Q and H, with Ocean's real client against a loopback stand-in for D-Wave's service."""

import json
import uuid
from pathlib import Path

import pytest

from dwave_mock import TOKEN
from sharedtask import SharedTaskError
from support import program, quick_spec, snapshot, stored_run, table_json

ASKS = """
import dimod, os
from sharedtask.participant.annealer import Annealer
print(os.environ, Annealer().sample(dimod.generators.ran_r(1, {}), num_reads=10))
case.answer([1])
"""


def ledger():
    return stored_run("local_p+?")["cases"]["all"]["ledger"]


def test_qpu_time_is_the_labs_sum_and_the_quota_is_charged_the_access_time(campaign, cloud):
    row = campaign.run(quick_spec(), program("p", ASKS.format(4)), annealer="Q").iloc[0]
    assert (row["run"], row["type"], row["annealing_us"]) == ("local_p+Q", "Q", 15970)
    (entry,) = ledger()
    assert entry["timing_us"] == {"programming": 15000, "sampling": 900, "post_processing": 70}
    assert uuid.UUID(entry["problem_id"])
    booked = [json.loads(line) for line in Path("runs/t/.annealing.jsonl").read_text().splitlines()]
    assert sum(line["seconds"] for line in booked if line["quota"] == "qpu_seconds") == pytest.approx(0.0159)
    assert not any(TOKEN.encode() in content for content in snapshot("runs").values())


def test_the_services_time_is_divided_by_that_of_the_simulated_twin(campaign, cloud):
    task, folder = quick_spec(), program("p", ASKS.format(4))
    for annealer in "SQH":
        campaign.run(task, folder, annealer=annealer)
    simulated = stored_run("local_p")["cases"]["all"]["ledger"][0]["time_us"]
    ratios = {twin["type"]: twin["time_ratio"] for twin in table_json(task)["twins"]}
    assert ratios == pytest.approx({"Q": 15970 / simulated, "H": 2_990_000 / simulated})


def test_hybrid_time_is_the_charge_time_with_its_qpu_share(campaign, cloud):
    row = campaign.run(quick_spec(), program("p", ASKS.format(4)), annealer="H").iloc[0]
    assert (row["type"], row["annealing_us"], ledger()[0]["timing_us"]) == (
        "H",
        2_990_000,
        {"qpu_access": 40_000},
    )


def test_a_problem_past_the_quota_is_never_sent(campaign, cloud):
    row = campaign.run(quick_spec("qpu_seconds = 0.001"), program("p", ASKS.format(4)), annealer="Q").iloc[0]
    assert (row["outcome"], cloud.problems) == ("over-budget", [])


@pytest.mark.parametrize("fault", ["offline", "bad token"])
def test_an_unusable_solver_is_an_error_before_any_program_runs(campaign, cloud, monkeypatch, fault):
    if fault == "offline":
        cloud.status = "OFFLINE"
    else:
        monkeypatch.setenv("DWAVE_API_TOKEN", "mistyped")
    with pytest.raises(SharedTaskError, match="needs a D-Wave QPU") as error:
        campaign.run(quick_spec(), program("p", ""), annealer="Q")
    assert "mistyped" not in str(error.value)


@pytest.mark.parametrize(
    ("variables", "drops", "cause"), [(60, False, "does not embed"), (4, True, "Connection")]
)
def test_a_problem_that_fails_never_falls_back_to_simulation(campaign, cloud, variables, drops, cause):
    cloud.drops = drops
    row = campaign.run(quick_spec(), program("p", ASKS.format(variables)), annealer="Q").iloc[0]
    assert (row["outcome"], row["type"]) == ("crashed", None)
    assert [(entry["type"], entry["solved"]) for entry in ledger()] == [("Q", False)]
    assert cause in str(stored_run("local_p+Q")["cases"]["all"]["problems"])


def spent():
    booked = map(json.loads, Path("runs/t/.annealing.jsonl").read_text().splitlines())
    return sum(line["seconds"] for line in booked if line["quota"] == "qpu_seconds")


def test_a_problem_past_the_chips_limits_is_refused_before_anything_is_booked(campaign, cloud):
    code = """
    import dimod
    from sharedtask.participant.annealer import Annealer, AnnealerError
    schedule = [[n, n / 12] for n in range(13)]
    slow = {"num_reads": 9000, "annealing_time": 2000}
    for asked in ({"num_reads": 10_001}, slow, {"anneal_schedule": schedule}):
        try:
            Annealer().sample(dimod.generators.ran_r(1, 4), **asked)
        except AnnealerError:
            pass
    case.answer([1])
    """
    campaign.run(quick_spec(), program("p", code), annealer="Q")
    said = str(stored_run("local_p+Q")["cases"]["all"]["problems"])
    assert "takes 1 to 10,000" in said and "at most 1 s" in said and "at most 12" in said
    assert (cloud.problems, spent()) == ([], 0)


@pytest.mark.parametrize(
    ("rejects", "refunded"),
    [("at once", True), ("later", True), (401, True), (404, True), (429, True), (None, False)],
)
def test_only_what_the_service_did_not_run_is_refunded(campaign, cloud, rejects, refunded):
    cloud.rejects, cloud.drops = rejects, not rejects
    campaign.run(quick_spec(), program("p", ASKS.format(4)), annealer="Q")
    assert cloud.problems and (abs(spent()) < 1e-9) == refunded


def test_a_result_holds_what_the_solver_returned_and_the_sampler_its_properties(campaign, cloud):
    code = """
    import dimod
    from dwave.system import DWaveSampler, EmbeddingComposite
    chip = DWaveSampler()
    assert chip.properties["num_reads_range"] == [1, 10000] and len(chip.nodelist) == 40
    bqm = dimod.generators.ran_r(1, 4).relabel_variables(dict(enumerate("abcd")))
    found = EmbeddingComposite(chip).sample(bqm, num_reads=10, return_embedding=True)
    assert list(found.record.chain_break_fraction) == [0]
    chains = found.info["embedding_context"]["embedding"]
    assert set(chains) == set("abcd") and set(chains["a"]) <= set(chip.nodelist)
    case.answer([1])
    """
    assert campaign.run(quick_spec(), program("p", code), annealer="Q")["outcome"][0] == "ok"


def test_twins_split_at_the_real_chips_clique_size(campaign, cloud):
    code = """
    import numpy as np
    from sharedtask.participant.qubo import select
    case.answer(1 + select(np.arange(20.0), np.ones((20, 20)), 10, num_reads=10))
    """
    program("tasks/split", code)
    task = quick_spec(top='baselines = ["split"]')
    campaign.baseline(task)
    campaign.baseline(task, annealer="Q")
    campaign.baseline(task)
    (twin,) = table_json(task)["twins"]
    assert twin["same_qubo"] and len(cloud.problems) == 2
    assert len(list(Path("runs/t/d").glob("split@*"))) == 1


@pytest.mark.parametrize("as_baseline", [False, True])
def test_a_run_that_the_hybrid_quota_cannot_pay_for_stops_before_it_spends(campaign, cloud, as_baseline):
    code = """
    import dimod
    from dwave.system import LeapHybridSampler
    for _ in range(41):
        LeapHybridSampler().sample(dimod.generators.ran_r(1, 4))
    case.answer([1])
    """
    folder, task = program("tasks/p", code), quick_spec(top='baselines = ["p"]')
    rows = campaign.baseline(task, annealer="H") if as_baseline else campaign.run(task, folder, annealer="H")
    assert list(rows["outcome"])[-1] == "over-budget" and (cloud.problems, spent()) == ([], 0)
    assert "at least 123 s for the program's 41 problems" in stored_run("*p+H")["cases"]["all"]["message"]


def test_the_hybrid_sampler_gives_the_solvers_least_time(campaign, cloud):
    code = """
    import dimod
    from dwave.system import LeapHybridSampler
    sampler = LeapHybridSampler()
    case.answer(range(1, 2 + int(sampler.min_time_limit(dimod.generators.ran_r(1, 4)))))
    """
    assert campaign.run(quick_spec(), program("p", code), annealer="H")["size"][0] == 4


def test_a_rerun_reaches_the_hardware_only_when_asked(campaign, cloud):
    task = quick_spec()
    campaign.run(task, program("p", ASKS.format(4)), annealer="Q")
    campaign.run(task, program("early", "raise SystemExit(1)"), annealer="Q")
    assert list(campaign.rerun(task)["result"]) == ["refused", "refused"]
    with pytest.raises(SharedTaskError, match=r"real D-Wave time.*--hardware"):
        campaign.rerun(task, "local_p+Q")
    assert len(cloud.problems) == 1
    assert list(campaign.rerun(task, "local_p+Q", hardware=True)["result"]) == ["same"]
    assert len(cloud.problems) == 2
