"""Keep every feature."""

from sharedtask.participant import Case

case = Case()
case.answer(range(1, case.parameters["features"] + 1))
