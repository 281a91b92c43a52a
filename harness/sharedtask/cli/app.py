"""The commands, in the order of --help. Each imports its action when it runs, so that --help is quick."""

from collections.abc import Callable
from typing import Annotated

from typer import Exit, Option, Typer

from sharedtask.cli import (
    backups,
    judging,
    live,
    official,
    programs,
    releasing,
    results,
    run_files,
    setup,
    trying,
)
from sharedtask.cli.groups import with_groups

COMMANDS: dict[str, Callable[..., None]] = {
    "list": setup.list_tasks,
    "fetch": setup.fetch,
    "export": setup.export,
    "baseline": programs.baseline,
    "run": programs.run,
    "rerun": programs.rerun,
    "try": trying.try_case,
    "validate": run_files.validate,
    "add": run_files.add,
    "pool": judging.pool,
    "judgments": judging.judgments,
    "reusability": judging.reusability,
    "table": results.table,
    "compare": results.compare,
    "report": results.report,
    "primary": official.primary,
    "withdraw": official.withdraw,
    "accept": official.accept,
    "freeze": official.freeze,
    "release": releasing.release,
    "confirm": releasing.confirm,
    "archive": releasing.archive,
    "verify": official.verify,
    "serve": live.serve,
    "submit": live.submit,
    "status": live.status,
    "backup": backups.backup,
    "restore": backups.restore,
    "init": setup.init,
    "import": setup.import_bundle,
    "schema": setup.schema,
    "doctor": setup.doctor,
}

app = Typer(
    help="A benchmark harness for shared tasks. Exit 0: done. 1: a submission was invalid or failed. "
    "2: the command, spec or set-up is wrong.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name, command in COMMANDS.items():
    app.command(name, cls=trying.WithCommand if command is trying.try_case else None)(with_groups(command))

app.add_typer(live.team, name="team")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"sharedtask {version('sharedtask')}")
        raise Exit


@app.callback()
def _root(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass
