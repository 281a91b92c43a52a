"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Task = Annotated[str, Argument(metavar="TASK", help="A bundled id, an id in ./tasks, or the path of a spec.")]
TaskOrAll = Annotated[str, Argument(metavar="TASK", help="A task, or `all` to route each file by its name.")]
Paths = Annotated[list[Path], Argument(metavar="PATH...", help="Run files, folders or zips.")]
Folder = Annotated[Path, Argument(metavar="DIR")]
Runs = Annotated[Path | None, Option(metavar="DIR", help="The store. Default: SHAREDTASK_RUNS, or ./runs.")]
Data = Annotated[
    Path | None, Option(metavar="DIR", help="The data folder. Default: SHAREDTASK_DATA, or the user's.")
]
Dataset = Annotated[str | None, Option(metavar="NAME", help="One of the task's datasets.")]
Datasets = Annotated[str | None, Option(metavar="NAME", help="One of the task's datasets, or `all`.")]
Variant = Annotated[str | None, Option(metavar="VALUE", help="One of the task's variants.")]
Jobs = Annotated[
    int | None,
    Option(metavar="N", help="Cases and runs to work on side by side. Default: one for each core."),
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Do the work on this Dask cluster.")]
Annealer = Annotated[str, Option(metavar="TYPE", help="S simulated, E emulated, Q a QPU, H hybrid.")]
Repeats = Annotated[int, Option(metavar="N", help="Run with N seeds, and show the mean and the spread.")]
NoSandbox = Annotated[
    bool, Option("--no-sandbox", help="Do not isolate the program. Only for one that you trust.")
]
Install = Annotated[bool, Option("--install", help="Download the wheels that program.toml requires.")]
Replace = Annotated[bool, Option("--replace", help="Supersede a stored run of the same name, which is kept.")]
JoinedPhase = Annotated[
    str | None, Option(metavar="NAME", help="The phase that the run joins. Default: its table's strictest.")
]
Phase = Annotated[str | None, Option(metavar="NAME", help="Only this phase of campaign.toml.")]
Unreleased = Annotated[
    bool,
    Option("--unreleased", help="Show all runs on the units of the final result. It is not for publishing."),
]
ForTeam = Annotated[
    str | None, Option("--team", metavar="NAME", help="Only this team's runs, as far as it may see them.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Team = Annotated[str | None, Option(metavar="NAME", help="The team, where a file's name leaves it unclear.")]
Teams = Annotated[
    Path | None, Option(metavar="FILE", help="A CSV with the columns team and, optionally, name.")
]
Problems = Annotated[
    Path | None, Option(metavar="FILE", help="A CSV with the columns problem_id, type and time_us.")
]
Strict = Annotated[bool, Option("--strict", help="Treat warnings as errors.")]
Feedback = Annotated[Path | None, Option(metavar="DIR", help="Write one report for each team here.")]
Test = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="sign-flip, t, randomisation, bootstrap, wilcoxon, 5x2cv, corrected-t, tukey "
        "or randomised-tukey.",
    ),
]
Correction = Annotated[str | None, Option(metavar="NAME", help="holm, bonferroni, bh or none.")]
Family = Annotated[
    str | None,
    Option(metavar="all|reference", help="Test all pairs, or only those with the reference."),
]
AllPairs = Annotated[bool, Option("--all-pairs", help="Also show the p of every pair of runs, and letters.")]
ByUnit = Annotated[bool, Option("--by-unit", help="List scores by unit even where they give the truth away.")]
At = Annotated[str | None, Option(metavar="NAME", help="Use the results as they were in this freeze.")]
Anonymous = Annotated[bool, Option("--anonymous", help="Hide the names of teams and of their runs.")]
Tags = Annotated[
    list[str] | None,
    Option("--tag", metavar="KEY=VALUE", help="Tag the run, such as training=closed. Repeatable."),
]
Describe = Annotated[str | None, Option(metavar="TEXT", help="A sentence or two on how the run was made.")]
PerTeam = Annotated[
    str | None,
    Option(metavar="chosen|primary|best", help="One row for each team. `chosen` gives the leaderboard."),
]
Where = Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="Only runs with this tag. Repeatable.")]
Units = Annotated[
    Path | None, Option(metavar="FILE", help="Score only the topics or other units listed here.")
]
Overall = Annotated[
    str | None, Option(metavar="mean|rank", help="Rank over all datasets, by mean score or by mean rank.")
]
