"""The child process that solves. Only it reads the D-Wave token, and it can be killed at any time."""

import json
import os
import queue
import sys
import threading
import warnings
from contextlib import suppress
from typing import Any

import dimod
import numpy as np

from sharedtask import machine
from sharedtask.participant._wire import Message, pack, receive
from sharedtask.quantumclef.annealing import cloud, solvers
from sharedtask.quantumclef.annealing.chips import CHIPS
from sharedtask.quantumclef.annealing.request import AnnealRequest, NotRunError, RefusedError

# A message's header must hold all of a result's further facts.
MOST_INFO_BYTES = 500_000


def _listen(orders: "queue.Queue[Message]") -> None:
    try:
        while True:
            orders.put(receive(sys.stdin.buffer))
    finally:
        # The harness has gone, however it died.
        os._exit(0)


def _prepare(
    kind: str, header: dict[str, Any], body: bytes
) -> tuple[dimod.BinaryQuadraticModel, solvers.Prepared]:
    problem = AnnealRequest.read(header, body)
    bqm = dimod.BinaryQuadraticModel.from_numpy_vectors(
        problem.linear,
        (problem.rows, problem.columns, problem.quadratic),
        problem.header.offset,
        problem.header.vartype,
    )
    parameters = problem.header.parameters
    if kind == "E":
        return bqm, solvers.emulated(bqm, parameters, CHIPS[header["chip"]])
    prepare = {"S": solvers.simulated, "Q": cloud.quantum, "H": cloud.hybrid}[kind]
    return bqm, prepare(bqm, parameters)


def _describe(kind: str, order: dict[str, Any]) -> dict[str, Any]:
    """A real solver's own properties. Of an emulated chip, only the graph is known."""
    if kind in "QH":
        return cloud.describe(kind)
    chip = CHIPS[order["chip"]]
    graph = chip.graph()
    properties = {
        "topology": {"type": chip.topology, "shape": chip.shape},
        "qubits": sorted(graph.nodes),
        "couplers": sorted(graph.edges),
    }
    return {"properties": properties}


def _passed_on(info: dict[str, Any]) -> dict[str, Any]:
    """All of the solver's `info` that JSON can hold."""
    kept, room = {}, MOST_INFO_BYTES
    for name, value in info.items():
        with suppress(AttributeError, TypeError, ValueError):
            written = json.dumps(value, default=lambda array: array.tolist(), allow_nan=False)
            if len(written) <= room:
                kept[name], room = json.loads(written), room - len(written)
    return kept


def _sample(bqm: dimod.BinaryQuadraticModel, prepared: solvers.Prepared) -> Message:
    solved = prepared.sample()
    record, labels = solved.samples.record, solved.samples.variables
    samples = record.sample[:, [labels.index(variable) for variable in range(bqm.num_variables)]]
    energies = bqm.energies((samples, range(bqm.num_variables)))
    vectors = [name for name in ("chain_break_fraction",) if name in record.dtype.names]
    header = {
        "rows": len(samples),
        "reads": int(record.num_occurrences.sum()),
        "info": _passed_on(solved.samples.info),
        "vectors": vectors,
        "best_energy": float(energies.min()),
        "time_us": solved.time_us,
        "charged_us": solved.charged_us,
        "timing_us": solved.timing_us,
    }
    arrays = [(energies, "<f8"), (record.num_occurrences, "<i8"), (samples, "i1")]
    arrays += [(record[name], "<f8") for name in vectors]
    return header, b"".join(np.asarray(array, kind).tobytes() for array, kind in arrays)


def _explain(kind: str, error: Exception) -> str:
    text = str(error) if isinstance(error, RefusedError) else f"{type(error).__name__}: {error}"
    if kind in "QH":
        from dwave.cloud.config import load_config

        try:
            token = load_config().get("token")
        except Exception:
            return "Ocean's configuration cannot be read."
        text = text.replace(token, "(token)") if token else text
    return text[:500]


def main(kind: str) -> None:
    warnings.simplefilter("ignore")
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    orders: queue.Queue[Message] = queue.Queue()
    threading.Thread(target=_listen, args=(orders,), daemon=True).start()
    if kind in "SE":
        import neal  # noqa: F401 - loaded while the program is still building its model
    while True:
        order, body = orders.get()
        try:
            if order["order"] == "describe":
                reply: Message = {}, json.dumps(_describe(kind, order)).encode()
            elif order["order"] == "prepare":
                bqm, prepared = _prepare(kind, order, body)
                reply = {"solver": prepared.solver, "expected_seconds": prepared.expected_seconds}, b""
            else:
                reply = _sample(bqm, prepared)
            message = pack(*reply)
        except Exception as error:
            message = pack({"error": _explain(kind, error), "not_run": isinstance(error, NotRunError)})
        replies.write(message)
        replies.flush()


if __name__ == "__main__":
    machine.settle(os.environ)
    main(sys.argv[1])
