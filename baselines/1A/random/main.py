"""Half of the features, drawn at random."""

import random

from sharedtask.participant import Case

case = Case()
features = range(1, case.parameters["features"] + 1)
case.answer(sorted(random.Random(case.seed).sample(features, case.wanted(len(features)))))
