"""The commands that take run files."""

import json
from typing import TYPE_CHECKING

from typer import Exit

from sharedtask.cli import opening as shared
from sharedtask.cli import options as o
from sharedtask.cli.printing import print_lines
from sharedtask.errors import count
from sharedtask.remedies import with_remedies

if TYPE_CHECKING:
    from sharedtask.actions.validate import FilesResult


def validate(
    campaign: shared.Folders,
    scope: shared.Routed,
    workers: shared.LocalWorkers,
    paths: o.Paths,
    team: o.Team = None,
    teams: o.Teams = None,
    problems: o.Problems = None,
    strict: o.Strict = False,
    feedback: o.Feedback = None,
    as_json: o.Json = False,
) -> None:
    """Check run files, and store nothing."""
    from sharedtask.actions.validate import validate

    _finish(
        validate(
            campaign,
            workers,
            scope,
            paths,
            team=team,
            teams=teams,
            problems=problems,
            strict=strict,
            feedback=feedback,
        ),
        as_json,
    )


def add(
    campaign: shared.Folders,
    scope: shared.Routed,
    workers: shared.Workers,
    describing: shared.Described,
    paths: o.Paths,
    team: o.Team = None,
    teams: o.Teams = None,
    problems: o.Problems = None,
    strict: o.Strict = False,
    replace: o.Replace = False,
    phase: o.JoinedPhase = None,
    feedback: o.Feedback = None,
    as_json: o.Json = False,
) -> None:
    """Check, score and store run files."""
    from sharedtask.actions.add import add

    _finish(
        add(
            campaign,
            workers,
            scope,
            paths,
            team=team,
            teams=teams,
            problems=problems,
            strict=strict,
            feedback=feedback,
            replace=replace,
            phase=phase,
            describing=describing,
        ),
        as_json,
    )


def _finish(result: "FilesResult", as_json: bool) -> None:
    from sharedtask.intake.feedback import report_lines

    files = [with_remedies(file) for file in result.files]
    if as_json:
        print(json.dumps([file.as_json() for file in files], indent=1))
    elif files:
        print_lines([line for file in files for line in report_lines(file, file.route.incoming.shown)])
    if any(file.unlisted for file in files) and not as_json:
        print("To list every problem by itself, pass --feedback DIR or --json.")
    if len(files) > 1 and not as_json:
        valid = sum(file.valid for file in files)
        failed = sum(file.valid and file.outcome != "ok" for file in files)
        more = f", {failed:,} on which the scorer failed" if failed else ""
        print(
            f"{count(len(files), 'file')}: {valid - failed:,} valid, {len(files) - valid:,} rejected{more}."
        )
    result.raise_obstacles()
    raise Exit(0 if result.all_ok else 1)
