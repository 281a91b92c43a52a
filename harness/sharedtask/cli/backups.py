"""The commands that copy a whole campaign into a file, and back."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from sharedtask.cli import opening as shared
from sharedtask.cli.printing import print_lines
from sharedtask.errors import some

File = Annotated[Path, Argument(metavar="FILE")]


def backup(campaign: shared.Folders, file: File) -> None:
    """Copy the campaign, with its store and its site, into one file. The site may be running."""
    from sharedtask.server.backups.making import back_up

    made = back_up(campaign, file)
    lines = [f"Wrote {file}. It holds the truth and the teams' work, so keep it private."]
    if made.outside:
        lines.append(
            f"It lacks these files from outside the campaign's folder: {some(map(str, made.outside))}."
        )
    print_lines(lines)


def restore(file: File, folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Make a campaign's folder again from a backup."""
    from sharedtask.server.backups.restoring import restore

    label = restore(file, folder)
    lines = [f"Restored the backup of {label.made} to {folder}."]
    if label.store != "runs":
        lines.append(f"Its commands need --runs {label.store}.")
    if label.database:
        lines.append("Start its site there with `sharedtask serve`.")
    print_lines(lines)
