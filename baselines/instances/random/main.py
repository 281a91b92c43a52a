"""Three quarters of the training rows, drawn at random."""

import random

from sharedtask.participant import Case

case = Case()
rows = range(case.parameters["rows"])
case.answer(sorted(random.Random(case.seed).sample(rows, case.wanted(len(rows), 0.75))))
