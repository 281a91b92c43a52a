"""Fits a problem that is no small clique onto a chip."""

from typing import Any

import dimod

from sharedtask.quantumclef.annealing.request import RefusedError

EMBEDDING_SECONDS = 60
# Above this many neighbours for each variable, only a clique embedding is worth a try.
DENSE_DEGREE = 50


def search_embedding(bqm: dimod.BinaryQuadraticModel, chip: Any, largest_clique: int) -> dict[int, list[int]]:
    import minorminer

    size, edges = bqm.num_variables, bqm.num_interactions
    if size <= len(chip) and edges <= chip.number_of_edges() and 2 * edges <= DENSE_DEGREE * size:
        source = [*bqm.quadratic, *((variable, variable) for variable in bqm.variables)]
        if found := minorminer.find_embedding(source, chip.edges, timeout=EMBEDDING_SECONDS, random_seed=0):
            return dict(found)
    raise RefusedError(
        f"The problem ({size:,} variables, {edges:,} interactions) does not embed in the QPU, whose largest "
        f"clique has {largest_clique} variables. Narrow or split it."
    )
