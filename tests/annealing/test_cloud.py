"""Types Q and H, with Ocean's real client against a loopback stand-in for D-Wave's service."""

import base64
import json
import uuid
import zlib
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import dimod
import numpy as np
import pytest
from dwave.cloud.testing import mocks

from sharedtask import SharedTaskError
from support import program, quick_spec, serving, snapshot, stored_run

TOKEN = "a-token-for-the-tests"
QPU_TIMING = {
    "qpu_programming_time": 15000,
    "qpu_sampling_time": 900,
    "total_post_processing_time": 70,
    "qpu_access_time": 15900,
}
ASKS = """
import dimod, os
from sharedtask.participant.annealer import Annealer
print(os.environ, Annealer().sample(dimod.generators.ran_r(1, {}), num_reads=10))
case.answer([1])
"""


def encoded(values):
    return base64.b64encode(np.asarray(values).tobytes()).decode()


def answer(problem):
    if problem["type"] == "bqm":
        info = {"charge_time": 2_990_000, "run_time": 3_000_000, "qpu_access_time": 40_000}
        samples = dimod.SampleSet.from_samples([dict.fromkeys(range(4), 1)], "SPIN", 0, info=info)
        return {"format": "bq", "data": samples.to_serializable()}
    active = np.flatnonzero(~np.isnan(np.frombuffer(base64.b64decode(problem["data"]["lin"]))))
    qubits = np.array(QPU["properties"]["qubits"], "<i4")
    return {
        "format": "qp",
        "num_variables": QPU["properties"]["num_qubits"],
        "active_variables": encoded(qubits[active]),
        "solutions": encoded(np.packbits(np.ones(len(active), bool))),
        "energies": encoded([0.0]),
        "num_occurrences": encoded(np.int32([10])),
        "timing": QPU_TIMING,
    }


QPU = mocks.qpu_pegasus_solver_data(2, problem_timing_data=mocks.qpu_problem_timing_data())
QPU["properties"] |= {
    "extended_j_range": [-2, 1],
    "j_range": [-1, 1],
    "h_range": [-4, 4],
    "default_annealing_time": 20,
}
QPU["properties"]["parameters"] |= {"auto_scale": ""}
HYBRID = mocks.hybrid_bqm_solver_data()


@pytest.fixture
def cloud(monkeypatch, tmp_path):
    state = SimpleNamespace(status="ONLINE", drops=False, problems=[])

    class Service(BaseHTTPRequestHandler):
        def reply(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            body = zlib.decompress(body) if self.headers["Content-Encoding"] == "deflate" else body
            path, status, found = self.path.partition("?")[0], 200, {}
            solvers = [solver | {"status": state.status} for solver in (QPU, HYBRID)]
            if self.headers["X-Auth-Token"] != TOKEN:
                status, found = 401, {"error_msg": f"bad token {self.headers['X-Auth-Token']}"}
            elif path.startswith("/solvers/remote/"):
                found = next((s for s in solvers if path.endswith(s["identity"]["name"])), solvers)
            elif path.startswith("/bqm/multipart"):
                found = {"id": "upload", "status": "UPLOAD_COMPLETED", "parts": []}
            else:
                state.problems += json.loads(body)
                if state.drops:
                    return
                done = {"id": str(uuid.uuid4()), "status": "COMPLETED"}
                found = [
                    done | {"type": p["type"], "solver": p["solver"], "answer": answer(p)}
                    for p in json.loads(body)
                ]
            self.send_response(status)
            self.send_header(
                "Content-Type", self.headers.get("Accept", "").replace("*/*", "application/json")
            )
            self.end_headers()
            self.wfile.write(json.dumps(found).encode())

        do_GET = do_POST = do_PUT = reply

    with serving(Service) as address:
        monkeypatch.setenv("DWAVE_API_ENDPOINT", address)
        monkeypatch.setenv("DWAVE_API_TOKEN", TOKEN)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        yield state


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
