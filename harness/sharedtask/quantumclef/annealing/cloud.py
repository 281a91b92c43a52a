"""Types Q and H: D-Wave's solvers, through Ocean's client. A problem is held to their limits first."""

import uuid
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import dimod

from sharedtask.cache import cache_folder
from sharedtask.quantumclef.annealing.embedding import search_embedding
from sharedtask.quantumclef.annealing.request import NotRunError, Parameters, RefusedError
from sharedtask.quantumclef.annealing.solvers import Prepared, Solved

# The statuses with which the service turns down a problem or the organiser's account. Neither is charged to a
# team. Others may come after the problem has run.
REJECTED = (400, 401, 402, 403, 404, 413, 422, 429)


@cache
def connection(kind: str) -> Any:
    """Ocean's client, set up from the organiser's own Ocean configuration."""
    import homebase
    from dwave.system import DWaveCliqueSampler, LeapHybridSampler

    # Clique embeddings are otherwise cached inside the virtual environment, which may be read-only.
    homebase.user_data_dir = lambda name, author, version: str(cache_folder() / "ocean" / f"{name}-{version}")
    return DWaveCliqueSampler() if kind == "Q" else LeapHybridSampler()


def describe(kind: str) -> dict[str, Any]:
    """What the solver says of itself."""
    sampler = connection(kind)
    if kind == "H":
        return {"properties": sampler.properties}
    return {"properties": sampler.child.properties, "largest_clique": sampler.largest_clique_size}


def _check_range(what: str, value: float | None, limits: Any) -> None:
    if value is not None and limits and not limits[0] <= value <= limits[1]:
        raise RefusedError(f"{what} is {value:,g}, and the solver takes {limits[0]:,g} to {limits[1]:,g}.")


def _check_most(what: str, value: float, most: float | None) -> None:
    if most is not None and value > most:
        raise RefusedError(f"{what} is {value:,g}, and the solver takes at most {most:,g}.")


def _check_for_qpu(parameters: Parameters, properties: Mapping[str, Any]) -> None:
    times, schedule = properties.get("annealing_time_range"), parameters.anneal_schedule
    _check_range("num_reads", parameters.num_reads, properties.get("num_reads_range"))
    _check_range("annealing_time", parameters.annealing_time, times)
    if schedule and parameters.annealing_time:
        raise RefusedError("Give annealing_time or anneal_schedule, and not both.")
    if schedule:
        most_points = properties.get("max_anneal_schedule_points")
        _check_most("The number of points in anneal_schedule", len(schedule), most_points)
        _check_range("The last time in anneal_schedule", schedule[-1][0], times)


def _resolved(send: Callable[[], dimod.SampleSet]) -> dimod.SampleSet:
    """The solver's samples. Raises `NotRunError` only where it is certain that the solver did not run."""
    from dwave.cloud import exceptions
    from dwave.cloud.api.exceptions import RequestError

    turned_down = (
        exceptions.SolverFailureError,
        exceptions.SolverOfflineError,
        exceptions.InvalidProblemError,
        exceptions.ProblemUploadError,
        exceptions.SolverAuthenticationError,
        exceptions.SolverNotFoundError,
    )
    try:
        try:
            samples = send()
        except (KeyError, ValueError) as error:
            raise NotRunError(f"Ocean did not send the problem: {error}") from None
        samples.resolve()
    except (*turned_down, RequestError) as error:
        if isinstance(error, turned_down) or error.error_code in REJECTED:
            raise NotRunError(f"D-Wave did not run the problem: {error}") from None
        raise
    return samples


def _embedded(bqm: dimod.BinaryQuadraticModel) -> tuple[Any, Mapping[Any, Any]]:
    """The sampler and its embedding: a clique's for a dense problem, and a search's for a sparse one."""
    from dwave.system import FixedEmbeddingComposite

    sampler, size = connection("Q"), bqm.num_variables
    fits_a_clique = size <= sampler.largest_clique_size
    if fits_a_clique and 20 * bqm.num_interactions >= size * size:
        return sampler, sampler.clique(size)
    try:
        embedding = search_embedding(bqm, sampler.target_graph, sampler.largest_clique_size)
    except RefusedError:
        if fits_a_clique:
            return sampler, sampler.clique(size)
        raise
    return FixedEmbeddingComposite(sampler.child, embedding), embedding


def quantum(bqm: dimod.BinaryQuadraticModel, parameters: Parameters) -> Prepared:
    solver = connection("Q").child.solver
    _check_for_qpu(parameters, solver.properties)
    sampler, embedding = _embedded(bqm)
    given = parameters.given("num_reads annealing_time anneal_schedule")
    expected_us = float(solver.estimate_qpu_access_time(sum(map(len, embedding.values())), **given))
    longest_us = solver.properties.get("problem_run_duration_range", [0, None])[1]
    if longest_us and expected_us > longest_us:
        raise RefusedError(
            f"The problem would take {expected_us / 1e6:.3g} s, and the solver gives one problem at most "
            f"{longest_us / 1e6:.3g} s. Ask for fewer reads or a shorter anneal."
        )
    given |= parameters.given("chain_strength")

    def sample() -> Solved:
        samples = _resolved(
            lambda: sampler.sample(bqm, **given, label=_label(parameters), return_embedding=True)
        )
        reported = samples.info["timing"]
        timing = {
            "programming": reported["qpu_programming_time"],
            "sampling": reported["qpu_sampling_time"],
            "post_processing": reported["total_post_processing_time"],
        }
        return Solved(samples, sum(timing.values()), reported["qpu_access_time"], timing)

    return Prepared(solver.name, sample, expected_us / 1e6)


def hybrid(bqm: dimod.BinaryQuadraticModel, parameters: Parameters) -> Prepared:
    sampler = connection("H")
    properties, size = sampler.properties, bqm.num_variables
    _check_most("The number of variables", size, properties.get("maximum_number_of_variables"))
    _check_most(
        "The number of biases", size + bqm.num_interactions, properties.get("maximum_number_of_biases")
    )
    seconds = max(parameters.time_limit or 0, float(sampler.min_time_limit(bqm)))
    _check_most("time_limit, in hours,", seconds / 3600, properties.get("maximum_time_limit_hrs"))

    def sample() -> Solved:
        samples = _resolved(lambda: sampler.sample(bqm, time_limit=seconds, label=_label(parameters)))
        charged = samples.info["charge_time"]
        return Solved(samples, charged, charged, {"qpu_access": samples.info["qpu_access_time"]})

    return Prepared(sampler.solver.name, sample, seconds)


def _label(parameters: Parameters) -> str:
    return str(parameters.label)[:200] or f"sharedtask {uuid.uuid4().hex[:8]}"
