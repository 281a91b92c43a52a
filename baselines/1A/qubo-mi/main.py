"""A QUBO that rewards what each feature says of the label, alone and given each other feature."""

import itertools

import numpy as np

from sharedtask.participant import Case
from sharedtask.participant.features import binned, mutual_information, training_rows
from sharedtask.participant.qubo import select


def costs(features, labels, size):
    """Minus the sum, over chosen i, of I(i; y) and of the mean of I(i; y | j) over the other chosen j."""
    columns = binned(features).T.copy()
    alone = np.array([mutual_information(column, labels) for column in columns])
    pairs = np.zeros((len(columns), len(columns)))
    for i, j in itertools.combinations(range(len(columns)), 2):
        together = mutual_information(columns[i] * (columns[j].max() + 1) + columns[j], labels)
        # By the chain rule, I(i; y | j) = I(i, j; y) - I(j; y).
        pairs[i, j] = (together - alone[j]) + (together - alone[i])
    return -alone, -pairs / max(1, size - 1)


if __name__ == "__main__":
    case = Case()
    size = case.wanted(case.parameters["features"])
    case.answer(select(*costs(*training_rows(case), size), size, num_reads=100) + 1)
