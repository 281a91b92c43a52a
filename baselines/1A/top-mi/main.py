"""The half of the features that have the most mutual information with the label."""

import numpy as np

from sharedtask.participant import Case
from sharedtask.participant.features import binned, mutual_information, training_rows

case = Case()
features, labels = training_rows(case)
information = np.array([mutual_information(column, labels) for column in binned(features).T])
case.answer(np.sort(np.argsort(-information, kind="stable")[: case.wanted(len(information))]) + 1)
