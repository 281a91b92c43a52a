"""A cut on the score at each position."""

from sharedtask.participant import Case
from sharedtask.participant.relevance import ThresholdPredictor

case = Case()
predictor = ThresholdPredictor().fit(case.array("train-scores"), case.array("train-labels"))
case.answer(" ".join(map(str, row)) for row in predictor.predict(case.array("test-scores")))
