"""The flag that gets past each of the core's refusals.

The core names no flag, since a server has none. The terminal adds these sentences, and so does the
Python API, whose keyword arguments have the flags' names.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sharedtask.intake.checking import Checked

REMEDIES = {
    "another-id": "Give another --id.",
    "choose-table": "Choose with --dataset and --variant.",
    "choose-table-or-all": "Choose with --dataset and --variant, or pass --dataset all.",
    "choose-phase": "Choose with --phase.",
    "confirm": "`sharedtask confirm` does that.",
    "correct": "`sharedtask release PHASE --correct REASON` publishes a correction beside it.",
    "runs": "Give the site's with --runs.",
    "set-aside": "`sharedtask accept` mends stale runs, and --set-aside NAME sets one aside.",
    "unreleased": "To see it yourself, pass --unreleased.",
    "dataset": "Or pass --dataset.",
    "depth": "Pass --depth K or --size N.",
    "emulate": "Or use --annealer E to emulate.",
    "every-dataset": "Pass --dataset all.",
    "fresh": "To ask the model again, pass --fresh.",
    "hardware": "To allow that, pass --hardware.",
    "install": "Pass --install to download them, as wheels, into an environment of its own.",
    "last-scores": "Or pass --last-scores to pin the scores last stored, which the table then says.",
    "no-sandbox": "If you trust it, pass --no-sandbox.",
    "one-dataset": "Choose one with --dataset.",
    "pool": "--pool FILE does that.",
    "real-input": "To make a file to submit, pass --real-input.",
    "replace": "To put this one in its place, pass --replace, which keeps the old as an earlier revision.",
    "review": "--review FILE lists them all.",
    "rerun-from": "Say which to take with --from, or with `source` in Python.",
    "team": "--team or --teams says which team it is.",
    "variant": "Or pass --variant.",
}


def with_remedy(message: str, remedy: str | None) -> str:
    return f"{message} {REMEDIES[remedy]}" if remedy in REMEDIES else message


def with_remedies(file: "Checked") -> "Checked":
    problems = [replace(each, message=with_remedy(each.message, each.remedy)) for each in file.problems]
    return replace(file, problems=problems)
