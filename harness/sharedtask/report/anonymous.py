"""A sheet without teams' names, and without any text of theirs that could give them away."""

from collections.abc import Mapping, Sequence

from sharedtask.errors import match
from sharedtask.records import Run, Sheet


def team_numbers(runs: Sequence[Run]) -> dict[str, int]:
    """In the order of each team's first run, which says less than the alphabet would."""
    in_order = sorted((run for run in runs if run.origin != "baseline"), key=lambda run: run.created)
    teams = dict.fromkeys(run.team.casefold() for run in in_order if run.team)
    return {team: number for number, team in enumerate(teams, 1)}


def anonymised(sheet: Sheet, numbers: Mapping[str, int]) -> Sheet:
    names: dict[str, str] = {}
    submissions: dict[str, str] = {}
    entries = []
    for entry in sorted(sheet.entries, key=lambda entry: entry.run.created):
        run = entry.run
        if run.origin != "baseline":
            number = numbers.get((run.team or "").casefold())
            names[run.name] = f"{f'team{number}-' if number else ''}run{len(names) + 1}"
            cases = {
                case: record.model_copy(
                    update={
                        "message": "",
                        "file": None,
                        "problems": [],
                        "ledger": [problem.model_copy(update={"label": ""}) for problem in record.ledger],
                    }
                )
                for case, record in run.cases.items()
            }
            hidden = {
                "name": names[run.name],
                "team": f"Team {number}" if number else None,
                "submission": submissions.setdefault(run.submission.casefold(), str(len(submissions))),
                "cases": cases,
            }
            entry = entry.model_copy(update={"run": run.model_copy(update=hidden)})
        entries.append(entry)

    def renamed(name: str) -> str:
        """A name from the spec that is no run here may still hold a team's name."""
        return names.get(match(name, names) or "") or match(name, (entry.run.name for entry in entries)) or ""

    scoring = sheet.scoring
    twins = {renamed(quantum): renamed(simulated) for quantum, simulated in scoring.table.twins.items()}
    changes = {
        "reference": renamed(scoring.reference or ""),
        "table": scoring.table.model_copy(update={"twins": twins}),
    }
    return Sheet(scoring=scoring.model_copy(update=changes), entries=entries)
