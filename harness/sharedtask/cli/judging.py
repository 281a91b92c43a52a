"""The commands that lead from runs to judgments."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sharedtask.cli import opening as shared
from sharedtask.cli import options as o
from sharedtask.cli.opening import scope_of
from sharedtask.cli.printing import for_terminal
from sharedtask.errors import choose

PooledRuns = Annotated[
    str | None, Option(metavar="primary|N", help="Pool only each team's primary run, or its first N runs.")
]
Phase = Annotated[str | None, Option(metavar="NAME", help="Only the runs of this phase.")]


def pool(
    campaign: shared.Folders,
    workers: shared.LocalWorkers,
    task: o.Task,
    depth: Annotated[int | None, Option(metavar="K", help="Take each run's first K documents.")] = None,
    size: Annotated[
        int | None, Option(metavar="N", help="Take N documents for each topic, by their best rank.")
    ] = None,
    per_team: PooledRuns = None,
    unjudged: Annotated[bool, Option("--unjudged", help="Leave out what the qrels have judged.")] = False,
    seed: Annotated[int, Option(metavar="N", help="For the shuffle within each topic.")] = 0,
    form: Annotated[
        str | None, Option("--format", metavar="NAME", help="csv, excel (CSV that Excel reads), or jsonl.")
    ] = None,
    no_text: Annotated[bool, Option("--no-text", help="Write only the ids.")] = False,
    sizes: Annotated[
        bool, Option("--sizes", help="Print the sizes by topic and depth instead of the pool.")
    ] = False,
    phase: Phase = None,
    dataset: o.Dataset = None,
) -> None:
    """Print the documents to judge: the union of the runs' first documents."""
    from sharedtask.actions.judging_pool import judging_pool
    from sharedtask.render.judging_pool import FORMATS, lines, sizes_document

    chosen = choose("format", form or "csv", FORMATS)
    found = judging_pool(
        campaign,
        workers,
        scope_of(task, dataset),
        depth=depth,
        size=size,
        per_team=per_team,
        unjudged=unjudged,
        seed=seed,
        phase=phase,
        text=not (no_text or sizes),
    )
    if sizes and not form:
        print(for_terminal(sizes_document({each: found.sizes(each) for each in found.depths})), end="")
    else:
        sys.stdout.writelines(lines(found.size_rows() if sizes else found.rows(), chosen))


def judgments(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Filled-in pools, one for each assessor.")],
    pool: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="The pool as it was given out, to check ids. Repeatable."),
    ] = None,
    rule: Annotated[
        str, Option(metavar="NAME", help="Where assessors differ: majority, highest or lowest.")
    ] = "majority",
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Write the qrels here, not to stdout.")
    ] = None,
    review: Annotated[
        Path | None,
        Option(metavar="FILE", help="List every unjudged, disputed or restored pair here, as CSV."),
    ] = None,
) -> None:
    """Print qrels made from assessors' files, and report their agreement."""
    from sharedtask.actions.judgments import judgments

    judged = judgments(files, pools=pool or (), rule=rule, output=output, review=review)
    if output is None:
        print(judged.qrels(), end="")


def reusability(
    campaign: shared.Folders,
    workers: shared.LocalWorkers,
    task: o.Task,
    depth: Annotated[int, Option(metavar="K", help="The depth of the pool.")],
    measure: Annotated[str | None, Option(metavar="NAME", help="Default: the official measure.")] = None,
    per_team: PooledRuns = None,
    form: Annotated[
        str, Option("--format", metavar="NAME", help="terminal, md, csv, json or tex.")
    ] = "terminal",
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw the plot, as .svg or .pdf.")] = None,
    phase: Phase = None,
    dataset: o.Dataset = None,
) -> None:
    """Score each run without the judgments that only its team brought to the pool."""
    from sharedtask.actions.reusability import reusability
    from sharedtask.render.reuse import FORMATS, document, render

    form = choose("format", {"markdown": "md", "latex": "tex"}.get(form.lower(), form), FORMATS)
    found = reusability(
        campaign,
        workers,
        scope_of(task, dataset),
        depth=depth,
        measure=measure,
        per_team=per_team,
        phase=phase,
        plot=plot,
    )
    print(for_terminal(document(found)) if form == "terminal" else render(found, form), end="")
