"""Oliveira and Rocha's SVMs, on the DCT of the scores from each position on."""

from sharedtask.participant import Case
from sharedtask.participant.relevance import SVMPredictor

case = Case()
predictor = SVMPredictor("sdct", b=20, seed=case.seed).fit(
    case.array("train-scores"), case.array("train-labels")
)
case.answer(" ".join(map(str, row)) for row in predictor.predict(case.array("test-scores")))
