"""The commands that make results public, or change who may see them."""

import sys
from typing import Annotated

from typer import Argument, Option

from sharedtask.cli import opening as shared
from sharedtask.cli import options as o
from sharedtask.cli.printing import print_lines, print_tables
from sharedtask.errors import SharedTaskError, count

Yes = Annotated[bool, Option("--yes", help="Skip the question, but not the checks.")]


def ask(question: str, yes: bool) -> None:
    if yes:
        return
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().casefold() not in ("y", "yes"):
        raise SharedTaskError("Nothing was done. Answer y, or pass --yes.")


def release(
    campaign: shared.Folders,
    workers: shared.Workers,
    phase: Annotated[str, Argument(metavar="PHASE")],
    yes: Yes = False,
    set_aside: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Leave out this run or receipt, which has no score. Repeatable."),
    ] = None,
    by_unit: Annotated[bool, Option("--by-unit", help="Let the site also serve scores by unit.")] = False,
    correct: Annotated[
        str | None, Option(metavar="REASON", help="Publish a dated correction beside the released tables.")
    ] = None,
) -> None:
    """Close a phase, and publish its final result for good."""
    from sharedtask.actions.release import leaderboards
    from sharedtask.server.terminal import Desk

    desk, aside = Desk(campaign), set_aside or []
    if correct is None and (freeze := desk.campaign.store.freezes.release_of(phase)):
        print_lines([f"The phase {phase} is released already, as the freeze {freeze}."])
        return
    reviewed = desk.review(workers, phase, aside, correcting=correct is not None)
    reviewed.refuse_unless_ready()
    tables = leaderboards(reviewed)
    print_tables(tables)
    print_lines(["" if tables else "The phase has no runs, so nothing will be ranked.", *reviewed.cut_off])
    ask("Publish this? It cannot be undone.", yes)
    if correct is not None:
        print_lines(
            [f"The correction is published as {desk.correct(workers, reviewed.phase, correct, aside)}."]
        )
    else:
        desk.release(workers, reviewed.phase, by_unit, aside)
        print_lines([f"The phase {reviewed.phase} is released."])


def confirm(campaign: shared.Folders, yes: Yes = False) -> None:
    """Put an edit of campaign.toml in force that reveals more, or loses runs."""
    from sharedtask.phases.edits import edit_id
    from sharedtask.server.terminal import Desk

    edit, desk = edit_id(campaign), Desk(campaign, quiet=True)
    if not desk.rules.held:
        raise SharedTaskError(desk.rules.fault or "No edit of campaign.toml waits to be confirmed.")
    print_lines(desk.rules.held)
    ask("Put the edit in force?", yes)
    desk.confirm(edit)
    print_lines(["The edit is in force."])


def archive(
    campaign: shared.Folders,
    workers: shared.Workers,
    folder: o.Folder,
    by_unit: Annotated[
        bool, Option("--by-unit", help="Add the answers and the values by unit, which give the truth away.")
    ] = False,
) -> None:
    """Write the copy of the store that may be published."""
    from sharedtask.actions.archive import archive

    tables = archive(campaign, workers, folder, by_unit=by_unit)
    print_lines([f"Wrote {count(tables, 'table')} to {folder}."])
