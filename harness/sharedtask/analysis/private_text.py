"""Leaves out the text that participants chose. A program could copy hidden input into any of it."""

from collections.abc import Sequence

from sharedtask.analysis.model import AnalysisHooks
from sharedtask.model.records import Entry, Outcome


def without_text(entry: Entry, hooks: Sequence[AnalysisHooks]) -> Entry:
    cases = {}
    for name, case in entry.run.cases.items():
        # An invalid answer's message quotes it. Any other is the harness's own reason for the outcome.
        message = "" if case.outcome == Outcome.INVALID else case.message
        cases[name] = case.model_copy(update={"message": message, "file": None, "problems": []})
        for extension in hooks:
            cases[name] = extension.without_text(cases[name])
    return entry.model_copy(update={"run": entry.run.model_copy(update={"cases": cases})})


def without_program_output(entry: Entry, hooks: Sequence[AnalysisHooks]) -> Entry:
    """A run file's warnings stay: its authors saw nothing but the public input."""
    return entry if entry.run.origin == "file" else without_text(entry, hooks)


def program_messages(entry: Entry) -> int:
    """How many warnings and errors `without_program_output` leaves out."""
    return 0 if entry.run.origin == "file" else sum(len(case.problems) for case in entry.run.cases.values())
