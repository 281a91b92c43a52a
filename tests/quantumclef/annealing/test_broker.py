"""Metering, quotas and the ledger."""

import json
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import dimod
import neal
import pytest

from sharedtask import SharedTaskError
from sharedtask.execution.sockets import serving
from sharedtask.participant import _wire
from sharedtask.participant.annealer import Annealer, AnnealerError
from sharedtask.quantumclef.annealing.broker import Broker
from sharedtask.quantumclef.annealing.quota import Account, QuotaLedger
from support import by_run, program, quick_spec, start, stored_run, table_json, wait_until

ANNEALS = """
import dimod
from sharedtask.participant.annealer import Annealer
found = Annealer().sample(dimod.generators.ran_r(1, 40, seed=1), {})
case.answer([1] + [n + 1 for n, spin in found.first.sample.items() if n and spin > 0])
"""
ENDLESS = ANNEALS.format("num_reads=100_000, num_sweeps=100_000")


@pytest.fixture
def brokered(tmp_path, monkeypatch):
    @contextmanager
    def opened(kind="S"):
        broker = Broker(
            kind, QuotaLedger(tmp_path / "quota"), Account("a", "run", "annealing_seconds", 100), 0
        )
        with serving(broker.handle, threading.Event()) as address:
            monkeypatch.setenv("SHAREDTASK_ANNEALER", address)
            yield broker
        broker.close()

    return opened


def spent():
    lines = Path("runs/t/.annealing.jsonl").read_text().splitlines()
    return sum(json.loads(line)["seconds"] for line in lines)


def test_the_broker_gives_neals_samples_and_records_the_problem(brokered):
    bqm = dimod.generators.gnp_random_bqm(12, 0.8, "BINARY", random_state=3)
    with brokered() as broker:
        found = Annealer().sample(bqm, num_reads=20, seed=5, label="trial")
    direct = neal.Neal().sample(bqm, num_reads=20, seed=5)
    assert found.first.sample == direct.first.sample
    assert found.info["beta_range"] == pytest.approx(direct.info["beta_range"])
    assert found.record.energy == pytest.approx(bqm.energies(found))
    (entry,) = broker.ledger
    assert (entry.problem_id, entry.type, entry.solver) == (found.info["problem_id"], "S", "neal")
    assert (entry.variables, entry.reads, entry.best_energy) == (12, 20, pytest.approx(direct.first.energy))
    assert entry.timing_us["sampling"] == found.info["timing"]["sampling_ns"] / 1000
    assert entry.time_us == entry.charged_us == entry.timing_us["cpu"] > 0
    assert entry.clock == "cpu" and entry.timing_us["elapsed"] >= entry.timing_us["sampling"]


def test_rounding_noise_in_a_qubo_does_not_change_the_draw(brokered):
    bqm = dimod.generators.uniform(40, "SPIN", low=-1, high=1, seed=3)
    noisy = bqm * (1 + 1e-15)
    with brokered() as broker:
        first, same, again = (
            Annealer().sample(model, num_reads=5, num_sweeps=2).record.sample.tolist()
            for model in (bqm, noisy, bqm)
        )
    assert broker.ledger[0].qubo_hash != broker.ledger[1].qubo_hash
    assert first == same != again


def test_a_qubos_hash_ignores_the_order_of_its_terms(brokered):
    with brokered() as broker:
        for terms in (
            {("a", "b"): 1, ("b", "c"): 2},
            {("c", "b"): 2, ("b", "a"): 1},
            {("a", "b"): 1, ("b", "c"): 3},
        ):
            Annealer().sample_qubo(terms)
    first, same, other = (entry.qubo_hash for entry in broker.ledger)
    assert first == same != other


def test_bad_requests_are_refused_and_the_broker_lives_on(brokered):
    with brokered():
        for garbage in (
            _wire.LENGTHS.pack(10, 2**60),
            _wire.LENGTHS.pack(4, 0) + b"\x80\x04N.",
            _wire.pack({"variables": "x"}),
        ):
            with socket.socket(socket.AF_UNIX) as line:
                line.connect(os.environ["SHAREDTASK_ANNEALER"])
                line.sendall(garbage)
                assert "error" in _wire.receive(line.makefile("rb"))[0]
        with pytest.raises(AnnealerError, match="num_reads"):
            Annealer().sample_qubo({(0, 1): 1}, num_reads=10**9)
        with pytest.raises(AnnealerError, match="not finite"):
            Annealer().sample_qubo({(0, 1): float("nan")})
        assert Annealer().sample_qubo({(0, 1): -1}, num_reads=5).first.energy == -1


def test_the_emulator_takes_a_clique_of_180_and_no_more(brokered):
    with brokered("E") as broker:
        assert len(Annealer().sample(dimod.generators.ran_r(1, 180), num_sweeps=2)) == 1
        with pytest.raises(AnnealerError, match="does not embed"):
            Annealer().sample(dimod.generators.ran_r(1, 181))
    assert broker.ledger[0].time_us == broker.ledger[0].timing_us["cpu"]


def test_the_socket_works_under_a_long_temporary_folder(brokered, tmp_path, monkeypatch):
    (deep := tmp_path / ("x" * 120)).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(deep))
    with brokered():
        assert Annealer().properties == {"type": "S"}


def test_a_quota_holds_for_two_runs_at_once_and_withdrawing_refunds_nothing(campaign):
    task, greedy = quick_spec("annealing_seconds = 1"), program("p", ENDLESS)
    with ThreadPoolExecutor() as pool:
        rows = list(pool.map(lambda name: campaign.run(task, greedy, team="A", id=name), "xy"))
    assert [row["outcome"][0] for row in rows] == ["over-budget"] * 2
    assert spent() == pytest.approx(1, abs=0.05)
    campaign.withdraw(task, "A_x")
    modest = program("q", ANNEALS.format(""))
    assert campaign.run(task, modest, team="a")["outcome"][0] == "over-budget"
    assert campaign.run(task, modest, team="B")["outcome"][0] == "ok"


def test_killing_a_run_refunds_nothing():
    with start("run", quick_spec(), program("p", ENDLESS)) as harness:
        wait_until(lambda: Path("runs/t/.annealing.jsonl").exists() and spent() > 0.3)
        harness.kill()
    assert spent() > 0.3


def test_a_program_cannot_catch_a_spent_quota_and_fall_back(campaign):
    code = (
        "try:\n"
        + "".join(f"    {line}\n" for line in ANNEALS.format("").splitlines())
        + "except Exception:\n    case.answer([1])"
    )
    assert (
        campaign.run(quick_spec("annealing_seconds = 0"), program("p", code))["outcome"][0] == "over-budget"
    )


def test_a_program_that_anneals_by_itself_has_no_type(campaign):
    own = program("p", "import neal\nneal.Neal().sample_qubo({(0, 1): 1})\ncase.answer([1])")
    row = campaign.run(quick_spec(), own, annealer="E").iloc[0]
    assert (row["type"], row["annealing_us"]) == (None, None)


def test_twins_are_paired_and_repeats_show_the_spread(campaign):
    program("baselines/qubo", ANNEALS.format("num_sweeps=5"))
    task = quick_spec(top='baselines = ["1A/all-features", "qubo"]')
    rows = by_run(campaign.baseline(task, annealer="E", repeats=2))
    assert {name: row["type"] for name, row in rows.items() if "qubo" in name} == {"qubo": "S", "qubo+E": "E"}
    table = table_json(task)
    (twin,) = table["twins"]
    assert (twin["run"], twin["twin"], twin["seeds"], twin["same_qubo"]) == ("qubo+E", "qubo", 2, True)
    times = {
        name: stored_run(name)["cases"]["all"]["ledger"][0]["time_us"]
        for name in ("qubo", "qubo+seed1", "qubo+E", "qubo+E+seed1")
    }
    assert twin["time_ratio"] == pytest.approx(
        (times["qubo+E"] + times["qubo+E+seed1"]) / (times["qubo"] + times["qubo+seed1"])
    )
    assert next(row for row in table["rows"] if row["run"] == "qubo")["repeats"]["sd"] > 0


OFFICIAL = """
import dimod, neal, dwave.samplers
from dwave.preprocessing import ScaleComposite
from dwave.system import DWaveSampler, EmbeddingComposite, LeapHybridSampler
from joblib import Parallel, delayed
from qclef import qa_access as qa

bqm = dimod.BinaryQuadraticModel({'a': -1, 'b': 1}, {}, 0, 'BINARY')
def solve(sampler, **parameters):
    found = qa.submit(sampler, type(sampler).sample, bqm, label='1A trial', **parameters)
    assert found.first.sample == {'a': 1, 'b': 0}
    return found.info['problem_id']

ids = [solve(dwave.samplers.SimulatedAnnealingSampler(), num_reads=5), solve(LeapHybridSampler())]
ids.append(solve(EmbeddingComposite(ScaleComposite(DWaveSampler())), num_reads=5, chain_strength=2))
ids += Parallel(2)(delayed(solve)(neal.SimulatedAnnealingSampler(), num_reads=5) for _ in range(2))
case.answer([1, ids])
"""


@pytest.mark.parametrize("backend", ["bubblewrap", "landlock"])
def test_a_program_for_the_official_platform_runs_and_is_overridden_with_a_warning(
    campaign, monkeypatch, backend
):
    monkeypatch.setenv("SHAREDTASK_SANDBOX", backend)
    assert campaign.run(quick_spec(), program("p", OFFICIAL))["type"][0] == "S"
    record = stored_run("local_p")["cases"]["all"]
    assert sorted(entry["problem_id"] for entry in record["ledger"]) == [f"SA-{n}" for n in range(1, 6)]
    assert "asked for annealer Q, and the organiser chose S" in str(record["problems"])


def test_qclef_exists_only_inside_the_sandbox():
    with pytest.raises(ImportError):
        import qclef  # noqa: F401


def test_asking_for_a_qpu_without_one_is_a_clear_error(campaign):
    with pytest.raises(SharedTaskError, match="needs a D-Wave QPU"):
        campaign.run(quick_spec(), program("p", ""), annealer="Q")
    assert not list(Path().rglob("run.json"))


def test_a_refused_request_puts_the_runs_type_in_doubt(campaign):
    code = (
        ANNEALS.format("") + "try: Annealer().sample_qubo({(0, 0): 1}, num_reads=0)\nexcept Exception: pass"
    )
    assert campaign.run(quick_spec(), program("p", code))["flags"][0] == "doubtful-type"


def test_repeats_differ_though_the_program_fixes_its_seed(campaign):
    campaign.run(quick_spec(), program("p", ANNEALS.format("seed=42, num_sweeps=2")), repeats=2)
    assert len({path.read_text() for path in Path("runs").rglob("answer.txt")}) == 2


def test_a_composite_still_does_its_work_over_the_metered_annealer(campaign):
    code = """
        import os, dimod, minorminer.busclique, neal
        from dwave.system import DWaveSampler, EmbeddingComposite
        from qclef import qa_access as qa
        bqm = dimod.generators.ran_r(1, 20, seed=1)
        for child in (neal.Neal(), EmbeddingComposite(DWaveSampler())):
            sampler = dimod.TruncateComposite(child, 2)
            found = qa.submit(sampler, type(sampler).sample, bqm, num_reads=9)
            assert len(found) == 2
        assert found.info['timing']['qpu_access_time'] == 0
        assert minorminer.busclique.busgraph_cache.cache_rootdir().startswith(os.getenv('TMPDIR'))
        case.answer([1])
    """
    assert campaign.run(quick_spec(), program("p", code))["outcome"][0] == "ok"
    assert [entry["reads"] for entry in stored_run("local_p")["cases"]["all"]["ledger"]] == [9, 9]


def test_a_zephyr_chip_is_told_to_programs_and_emulated(campaign, caplog):
    code = """
    import dimod
    from dwave.system import DWaveSampler
    from sharedtask.participant.annealer import Annealer, AnnealerError
    assert Annealer().largest_clique == 107 and DWaveSampler().properties["topology"]["type"] == "zephyr"
    found = Annealer().sample(dimod.generators.ran_r(1, 107), num_sweeps=2)
    assert "embedding_context" not in found.info
    try:
        Annealer().sample(dimod.generators.ran_r(1, 108))
    except AnnealerError:
        case.answer([1])
    """
    caplog.set_level("INFO")
    row = campaign.run(quick_spec('chip = "zephyr"'), program("p", code), annealer="E", team="A")
    assert row["outcome"][0] == "ok" and "Team A has 14,399." in caplog.text
