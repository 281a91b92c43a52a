"""Half of the features, drawn at random."""

import random

from sharedtask.participant import Case

case = Case()
features = range(case.parameters["features"])
case.answer(sorted(random.Random(case.seed).sample(features, case.wanted(len(features)))))
