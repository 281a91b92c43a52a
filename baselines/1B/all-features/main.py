"""Keep every feature."""

from sharedtask.participant import Case

case = Case()
case.answer(range(case.parameters["features"]))
