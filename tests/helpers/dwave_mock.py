"""A loopback stand-in for D-Wave's service, with a small QPU and a hybrid solver."""

import base64
import json
import uuid
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import dimod
import numpy as np
from dwave.cloud.testing import mocks

from support import serving

TOKEN = "a-token-for-the-tests"
QPU_TIMING = {
    "qpu_programming_time": 15000,
    "qpu_sampling_time": 900,
    "total_post_processing_time": 70,
    "qpu_access_time": 15900,
}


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
    "max_anneal_schedule_points": 12,
    "problem_run_duration_range": [0, 1_000_000],
}
QPU["properties"]["parameters"] |= {"auto_scale": "", "annealing_time": ""}
HYBRID = mocks.hybrid_bqm_solver_data()
HYBRID["properties"]["minimum_time_limit"] = [[1, 3.0], [1024, 3.0], [4096, 10.0]]


@contextmanager
def mock_service(monkeypatch, tmp_path):
    state = SimpleNamespace(status="ONLINE", drops=False, rejects=None, problems=[])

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
                if isinstance(state.rejects, int):
                    status, found = state.rejects, {"error_code": state.rejects, "error_msg": "Turned down"}
                elif state.rejects == "at once":
                    found = [{"error_code": 400, "error_msg": "Problem not accepted"}]
                elif state.rejects == "later":
                    found = [done | {"status": "FAILED", "error_message": "Problem too long"}]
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
