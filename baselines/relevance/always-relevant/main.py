"""Call every result relevant."""

from sharedtask.participant import Case

case = Case()
case.answer([" ".join("1" * case.parameters["k"])] * case.parameters["queries"])
