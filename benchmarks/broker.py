"""A dense QUBO through the socket, the quota and the solver's process."""

import os
import threading
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import dimod
import neal
import numpy as np
from benchmarks.timing import Row, in_turn, seconds

from sharedtask.execution.sockets import serving
from sharedtask.participant.annealer import Annealer
from sharedtask.quantumclef.annealing.broker import Broker
from sharedtask.quantumclef.annealing.quota import Account, QuotaLedger


def rows() -> Iterator[Row]:
    model = dimod.BinaryQuadraticModel(np.triu(np.random.default_rng(0).normal(size=(220, 220))), "BINARY")
    broker = Broker("S", QuotaLedger(Path("ledger")), Account("a", "a", "annealing_seconds", 1e4), 0)
    with closing(broker), serving(broker.handle, threading.Event()) as address:
        os.environ["SHAREDTASK_ANNEALER"] = address
        ours, peer = in_turn(
            5,
            lambda: seconds(lambda: Annealer().sample(model, num_reads=100, seed=1)),
            lambda: seconds(lambda: neal.SimulatedAnnealingSampler().sample(model, num_reads=100, seed=1)),
        )
    yield Row("The broker: 220 dense variables, 100 reads", ours, "`neal`", peer)
