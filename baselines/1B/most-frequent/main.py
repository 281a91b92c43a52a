"""The half of the features that the most items have."""

import numpy as np

from sharedtask.participant import Case

case = Case()
items_with = np.bincount(case.array("icm-pairs")[:, 1], minlength=case.parameters["features"])
case.answer(np.sort(np.argsort(-items_with, kind="stable")[: case.wanted(len(items_with))]))
