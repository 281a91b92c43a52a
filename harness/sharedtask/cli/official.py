"""The commands that decide which runs and scores count."""

from collections import Counter
from dataclasses import replace
from typing import Annotated

from typer import Argument, Exit, Option

from sharedtask.cli import opening as shared
from sharedtask.cli import options as o
from sharedtask.cli.opening import scope_of
from sharedtask.cli.printing import print_lines
from sharedtask.errors import count, some


def withdraw(
    campaign: shared.Folders,
    scope: shared.Tables,
    name: Annotated[str, Argument(metavar="RUN")],
    undo: Annotated[bool, Option("--undo", help="Put the run back.")] = False,
) -> None:
    """Take a run out of the tables, and delete nothing."""
    from sharedtask.actions.withdraw import withdraw

    tracks = withdraw(campaign, scope, name, undo=undo)
    print_lines([f"{name} is {'back in' if undo else 'withdrawn from'} {track}." for track in tracks])


def primary(
    campaign: shared.Folders,
    scope: shared.Tables,
    name: Annotated[str, Argument(metavar="RUN")],
    undo: Annotated[bool, Option("--undo", help="Take the choice back.")] = False,
) -> None:
    """Name a team's primary run."""
    from sharedtask.actions.primary import primary

    teams, verb = primary(campaign, scope, name, undo=undo), "is not" if undo else "is"
    print_lines(
        [f"{name} {verb} the primary run of team {team} in {track}." for track, team in teams.items()]
    )


def accept(campaign: shared.Folders, scope: shared.Tables, workers: shared.Workers) -> None:
    """Accept stale runs' answers for the corrected public input."""
    from sharedtask.actions.accept import accept

    found = accept(campaign, workers, scope)
    refused = [each for each in found if each.refusal]
    changed = sorted({name for each in found for name in each.changed_inputs})
    lines = [f"{each.run} on {each.dataset} is still stale: {each.refusal}" for each in refused]
    if changed:
        lines.append(f"Changed since the runs were made: {some(changed, 20)}.")
    lines.append(f"Accepted {count(len(found) - len(refused), 'run')} for the input as it is now.")
    print_lines(lines)
    raise Exit(1 if refused else 0)


def freeze(
    campaign: shared.Folders,
    workers: shared.Workers,
    name: Annotated[str, Argument(metavar="NAME")],
    last_scores: Annotated[
        bool,
        Option("--last-scores", help="Where a spec or its data is not at hand, pin the scores last stored."),
    ] = False,
    phase: o.Phase = None,
) -> None:
    """Pin today's runs and scores as the official results."""
    from sharedtask.actions.freeze import freeze

    frozen = freeze(campaign, workers, name, last_scores=last_scores, phase=phase)
    pinned = sum(not entry.withdrawn for table in frozen.tables for entry in table.entries)
    print_lines([f"Froze {count(pinned, 'run')} in {count(len(frozen.tables), 'table')} as {frozen.name}."])


def verify(
    campaign: shared.Folders,
    workers: shared.Workers,
    task: Annotated[str | None, Argument(metavar="[TASK]", help="Default: every task in the store.")] = None,
    at: o.At = None,
    dataset: o.Dataset = None,
    variant: o.Variant = None,
) -> None:
    """Score stored answers again, and report any difference."""
    from sharedtask.actions.verify import verify
    from sharedtask.evaluation.verifying import DIFFERENT, SAME, UNCHECKED, Finding

    findings = verify(campaign, workers, scope_of(task or "all", dataset, variant), at=at)
    # Runs with the same finding share a line.
    groups: dict[Finding, list[str]] = {}
    for finding in findings:
        if finding.result != SAME:
            groups.setdefault(replace(finding, run=""), []).append(finding.run)
    counts = Counter(finding.result for finding in findings)
    results = ", ".join(f"{counts[result]:,} {result}" for result in (SAME, DIFFERENT, UNCHECKED))
    print_lines(
        [str(replace(finding, run=some(names, 10))) for finding, names in groups.items()]
        + [f"{count(len(findings), 'run')}: {results}."]
    )
    if counts[DIFFERENT]:
        raise Exit(1)
    raise Exit(2 if counts[UNCHECKED] else 0)
