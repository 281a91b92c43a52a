"""One logistic model for all positions."""

from sharedtask.participant import Case
from sharedtask.participant.relevance import PooledPredictor

case = Case()
predictor = PooledPredictor().fit(case.array("train-scores"), case.array("train-labels"))
case.answer(" ".join(map(str, row)) for row in predictor.predict(case.array("test-scores")))
