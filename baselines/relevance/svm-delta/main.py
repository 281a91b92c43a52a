"""Oliveira and Rocha's SVMs, on the differences between a position's score and the others."""

from sharedtask.participant import Case
from sharedtask.participant.relevance import SVMPredictor

case = Case()
predictor = SVMPredictor("delta", a=20, seed=case.seed).fit(
    case.array("train-scores"), case.array("train-labels")
)
case.answer(" ".join(map(str, row)) for row in predictor.predict(case.array("test-scores")))
