"""`try`: the participant's own code, attached to the terminal."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Exit, Option
from typer.core import TyperCommand

from sharedtask.cli import opening as shared
from sharedtask.cli import options as o
from sharedtask.cli.printing import print_lines

if TYPE_CHECKING:
    from sharedtask.actions.try_case import Tried

COMMAND = "command after the dashes"


class WithCommand(TyperCommand):
    """Keeps what follows `--` apart, which the parser would otherwise take for PROGRAM."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta[COMMAND] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])


def try_case(
    context: Context,
    campaign: shared.Folders,
    scope: shared.OneDataset,
    program: Annotated[
        Path,
        Argument(
            metavar="[PROGRAM] [-- COMMAND...]",
            help="A folder with program.toml, or a Python file. Default: this folder.",
            show_default=False,
        ),
    ] = Path(),
    case: Annotated[str | None, Option(metavar="NAME", help="Default: the task's first case.")] = None,
    annealer: Annotated[
        str | None, Option(metavar="TYPE", help="S simulated, E emulated, Q a QPU, H hybrid.")
    ] = None,
    real_input: Annotated[
        bool, Option("--real-input", help="Give an export's whole input, to make a file to submit.")
    ] = False,
    output: Annotated[Path | None, Option(metavar="DIR", help="Keep SHAREDTASK_OUTPUT here.")] = None,
    install: o.Install = False,
) -> None:
    """Try your own code on one case, outside the sandbox, and store nothing."""
    from sharedtask.actions.try_case import try_case

    tried = try_case(
        campaign,
        scope,
        program,
        command=context.meta[COMMAND],
        environment=os.environ,
        case=case,
        settings={"annealer": annealer},
        real_input=real_input,
        output=output,
        install=install,
    )
    if status := tried[0].exit_status:
        print_lines([f"The command exited with status {status}."])
    for each in tried:
        print_lines(_lines(each))
    raise Exit(0 if all(each.ok for each in tried) else 1)


def _lines(tried: "Tried") -> list[str]:
    from sharedtask.render.cells import measured

    answer = tried.answer
    lines = [problem.located(answer.name) for problem in answer.problems]
    lines.append(f"{answer.name}: {'rejected' if answer.errors else 'valid'}")
    if tried.values:
        label = "Practice score, on a split of the public input" if tried.track.practice else "Score"
        lines.append(f"{label}, for {tried.track}, case {tried.case}. It is not stored.")
        for name, value in tried.values.items():
            lines.append(f"  {name}: {measured(value, tried.track.kind.measure(name)).text}")
        lines += tried.track.scoring.notes
    return lines
