"""Stored runs as rows: which are shown, whether each is ranked, and its flags."""

import re
from collections.abc import Hashable

from sharedtask.analysis.model import Flag, Row, View
from sharedtask.model.old_data import STORED_ZERO_WARNING
from sharedtask.model.records import ALL_ZERO, Entry, Outcome, Run, Scoring, TrackResults

NO_SANDBOX = Flag("no-sandbox", "†", "Ran without a sandbox.")
SAW_LABELS = Flag(
    "saw-labels", "§", "Its authors had access to all folds, which reveal each other's hidden labels."
)
LATE = Flag("late", "¶", "Late: sent after the official results were released.")
ACCEPTED = Flag(
    "earlier-input",
    "°",
    "Answered an earlier version of the input. The organiser accepted its answers for the present one.",
)


def program_key(run: Run, view: View) -> Hashable:
    """What a run and its repeats have in common."""
    settings = tuple(hooks.setting(run) for hooks in view.hooks)
    return (run.team or "").casefold(), run.submission.casefold(), run.hashes.get("identity"), settings


def without_dataset(name: str, dataset: str) -> str:
    """The name less the dataset's, where that is one of its words."""
    word = re.escape(dataset)
    return re.sub(rf"(?i)^{word}[_.-]|[_.-]{word}(?=$|[_.+-])", "", name, count=1)


def id_without_dataset(run: Run) -> str:
    return without_dataset(run.submission, run.dataset).casefold()


def shown_entries(results: TrackResults, view: View) -> list[Entry]:
    """A repeat goes with its run: it is not shown once that is withdrawn, replaced or damaged."""
    present = [entry for entry in results.entries if not entry.withdrawn]
    standing = {program_key(e.run, view) for e in present if e.run.role == "ranked" and not e.damage}
    withdrawn = {entry.run.name.casefold() for entry in results.entries if entry.withdrawn}

    def is_shown(entry: Entry) -> bool:
        if entry.run.role == "repeat":
            return program_key(entry.run, view) in standing
        # Of a damaged repeat, the name may be all that is known.
        return not entry.damage or re.sub(r"\+seed\d+", "", entry.run.name.casefold()) not in withdrawn

    return [entry for entry in present if is_shown(entry)]


def _is_invalid_now(entry: Entry) -> bool:
    """Its input is the same, but today's reader refuses the answer."""
    return bool(entry.scores and entry.scores.refusal and not entry.accepted)


def _outcome(entry: Entry, status: str) -> str:
    if status == "unscored":
        return status
    return Outcome.INVALID.value if _is_invalid_now(entry) else entry.outcome.value


def _status(entry: Entry, scoring: Scoring) -> str:
    if entry.outcome != Outcome.OK or _is_invalid_now(entry):
        return "failed"
    changed = any(scoring.input_hashes.get(case) != found for case, found in entry.input_hashes.items())
    if changed or (entry.scores and entry.scores.refusal):
        return "stale"
    if len(entry.run.cases) < len(scoring.input_hashes):
        return "incomplete"
    return entry.run.role if entry.scores else "unscored"


def _flags(entry: Entry, status: str, view: View) -> list[Flag]:
    run, flags = entry.run, []
    if any(case.isolation == "none" for case in run.cases.values()):
        flags.append(NO_SANDBOX)
    if run.saw_other_cases:
        flags.append(SAW_LABELS)
    flags += [flag for hooks in view.hooks for flag in hooks.flags(entry)]
    if entry.accepted and status != "stale":
        flags.append(ACCEPTED)
    if entry.late:
        flags.append(LATE)
    elif view.freeze and view.official is not None and run.created not in view.official:
        meaning = f"Unofficial: not in the freeze {view.freeze}. Such runs count in the adjusted p here."
        flags.append(Flag("unofficial", "*", meaning))
    return flags


def _without_stored_zero_warning(entry: Entry) -> Entry:
    cases = {}
    for name, case in entry.run.cases.items():
        kept = [problem for problem in case.problems if problem.message != STORED_ZERO_WARNING]
        if len(kept) < len(case.problems):
            cases[name] = case.model_copy(update={"problems": kept})
    if not cases:
        return entry
    return entry.model_copy(update={"run": entry.run.model_copy(update={"cases": entry.run.cases | cases})})


def row_of(entry: Entry, scoring: Scoring, view: View) -> Row:
    run, status = entry.run, _status(entry, scoring)
    scores = entry.scores if status == run.role else None
    names = {**(scoring.shown.renamed if scoring.shown else {}), **view.teams}
    return Row(
        name=run.name,
        team=names.get(run.team.casefold(), run.team) if run.team else None,
        status=status,
        values=scores.values if scores else {},
        entry=_without_stored_zero_warning(entry),
        outcome=_outcome(entry, status),
        size=scores.size if scores else None,
        flags=_flags(entry, status, view),
        warnings=[ALL_ZERO] if scores and scores.all_zero(scoring.measures) else [],
    )
