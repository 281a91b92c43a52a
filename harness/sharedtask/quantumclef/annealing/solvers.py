"""Types S and E, which run on this machine. Each prepares a problem, and returns a way to sample it."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import dimod
import numpy as np

from sharedtask.quantumclef.annealing.chips import Chip
from sharedtask.quantumclef.annealing.embedding import search_embedding
from sharedtask.quantumclef.annealing.request import Parameters

EMULATED_SWEEPS = 200
FIRST_TRANSVERSE_FIELD = 2.0


@dataclass(frozen=True)
class Solved:
    samples: dimod.SampleSet
    time_us: float
    charged_us: float
    timing_us: dict[str, float]


@dataclass(frozen=True)
class Prepared:
    solver: str
    sample: Callable[[], Solved]
    expected_seconds: float | None = None
    """What a remote solver will charge, known before it is asked."""


def _timed(sample: Callable[[], dimod.SampleSet]) -> Solved:
    """By CPU time, which a busy machine does not stretch as it does the elapsed time."""
    started, cpu_before = time.perf_counter_ns(), time.process_time_ns()
    samples = sample()
    cpu_us = (time.process_time_ns() - cpu_before) / 1000
    timing = {
        "cpu": cpu_us,
        "elapsed": (time.perf_counter_ns() - started) / 1000,
        "sampling": samples.info["timing"]["sampling_ns"] / 1000,
    }
    return Solved(samples, time_us=cpu_us, charged_us=cpu_us, timing_us=timing)


def simulated(bqm: dimod.BinaryQuadraticModel, parameters: Parameters) -> Prepared:
    import neal

    names = "num_reads seed num_sweeps num_sweeps_per_beta beta_range beta_schedule_type randomize_order"
    given = parameters.given(f"{names} proposal_acceptance_criteria")

    def sample() -> Solved:
        return _timed(lambda: neal.SimulatedAnnealingSampler().sample(bqm, **given))

    return Prepared("neal", sample)


def emulated(bqm: dimod.BinaryQuadraticModel, parameters: Parameters, chip: Chip) -> Prepared:
    from dwave.samplers import PathIntegralAnnealingSampler
    from neal import default_beta_range

    if bqm.num_variables > chip.largest_clique:
        search_embedding(bqm, chip.graph(), chip.largest_clique)

    def sample() -> Solved:
        # Left to its defaults the sampler has no transverse field, and is plain simulated annealing.
        sweeps = parameters.num_sweeps or EMULATED_SWEEPS
        hottest, coldest = default_beta_range(bqm)
        schedule = {
            "beta_schedule_type": "custom",
            "Hp_field": np.geomspace(hottest, coldest, sweeps),
            "Hd_field": np.linspace(FIRST_TRANSVERSE_FIELD, 0, sweeps),
        }
        given = parameters.given("num_reads seed")
        return _timed(lambda: PathIntegralAnnealingSampler().sample(bqm, **schedule, **given))

    return Prepared("path-integral emulation", sample)
