"""A QUBO that weighs each feature's correlation with the label against its correlation with the others."""

import numpy as np

from sharedtask.participant import Case
from sharedtask.participant.features import training_rows
from sharedtask.participant.qubo import select


def costs(features, labels, size):
    """Each chosen feature pays half its mean |r| with the others chosen, and gains its |r| with the label."""
    with np.errstate(invalid="ignore", divide="ignore"):
        correlations = np.abs(np.corrcoef(np.column_stack([features, labels]), rowvar=False))
    # A constant feature has no correlations. It says nothing, and adds nothing to any other.
    relevance = np.nan_to_num(correlations[-1, :-1], nan=0)
    redundancy = np.nan_to_num(correlations[:-1, :-1], nan=1)
    return -relevance, redundancy / max(1, size - 1)


if __name__ == "__main__":
    case = Case()
    size = case.wanted(case.parameters["features"])
    case.answer(select(*costs(*training_rows(case), size), size, num_reads=100) + 1)
