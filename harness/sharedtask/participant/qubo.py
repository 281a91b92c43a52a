"""Choosing k of n things by annealing."""

from typing import Any

import dimod
import numpy as np
from numpy.typing import NDArray

from sharedtask.participant.annealer import Annealer

# The largest clique that a whole Pegasus chip holds.
MOST_VARIABLES = 180


def model(linear: NDArray[Any], pairs: NDArray[Any], size: int) -> dimod.BinaryQuadraticModel:
    """A QUBO whose minimum is the `size` things with the least cost.

    The cost is the sum of `linear[i]` over the things chosen and of `pairs[i, j]` over their pairs i < j.
    """
    # Every set of the right size pays the mean costs alike. Without them a far weaker penalty holds
    # the size, and the annealer sees more of the costs.
    above = np.triu_indices(len(linear), 1)
    own, shared = linear - np.mean(linear), np.zeros((len(linear), len(linear)))
    shared[above] = pairs[above] - np.mean(pairs[above]) if len(linear) > 1 else 0
    ordered = np.sort(shared + shared.T, axis=1)
    most_added = own + ordered[:, -size:].clip(min=0).sum(axis=1)
    most_removed = -own - ordered[:, :size].clip(max=0).sum(axis=1)
    # More than adding or removing any one thing can gain.
    penalty = 1.01 * max(most_added.max(), most_removed.max()) or 1.0
    shared[above] += 2 * penalty
    return dimod.BinaryQuadraticModel(own + penalty * (1 - 2 * size), shared, penalty * size**2, dimod.BINARY)


def select(
    linear: NDArray[Any],
    pairs: NDArray[Any],
    size: int,
    sampler: dimod.Sampler | None = None,
    **parameters: Any,
) -> NDArray[Any]:
    """The indices of `size` things of low cost, ascending. `parameters` go to the sampler.

    Above 180 things, they are dealt into groups in order of their own cost, and each group gives its
    share. That is the same for every type of annealer, so all solve the same QUBOs.
    """
    sampler = sampler or Annealer()
    groups = -(-len(linear) // MOST_VARIABLES)
    order = np.argsort(linear, kind="stable")
    chosen: list[int] = []
    for group in range(groups):
        members, share = np.sort(order[group::groups]), len(range(group, min(size, len(linear)), groups))
        if 0 < share < len(members):
            bqm = model(linear[members], pairs[np.ix_(members, members)], share)
            members = members[_best_of_size(bqm, sampler.sample(bqm, **parameters), share)]
        chosen += members[:share].tolist()
    return np.sort(chosen)


def _best_of_size(bqm: dimod.BinaryQuadraticModel, samples: dimod.SampleSet, size: int) -> NDArray[Any]:
    """The lowest sample. If the annealer missed the size, the cheapest flips mend it."""
    best = samples.first.sample
    state = np.array([best[variable] for variable in range(len(best))], dtype=np.int8)
    while excess := int(state.sum()) - size:
        flippable = np.flatnonzero(state == (excess > 0))
        trials = state ^ np.eye(len(state), dtype=np.int8)[flippable]
        state = trials[np.argmin(bqm.energies((trials, range(len(state)))))]
    return np.flatnonzero(state)
