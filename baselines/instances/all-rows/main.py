"""Keep every training row."""

from sharedtask.participant import Case

case = Case()
case.answer(range(case.parameters["rows"]))
