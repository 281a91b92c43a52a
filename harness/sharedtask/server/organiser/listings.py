"""Teams, members and runs as rows, for the overview paper. The site and `team list` give the same."""

import json
from collections import Counter
from itertools import groupby

from sharedtask.errors import count, printable
from sharedtask.server.accounts.access import state_of
from sharedtask.server.live import kept_open, schedule
from sharedtask.server.models import Submission, Team
from sharedtask.store.runs import StoredRun

Row = dict[str, object]
MEMBER_COLUMNS = ("team", "state", "name", "email", "runs")
RUN_COLUMNS = ("team", "phase", "task", "dataset", "variant", "run", "submitted", "withdrawn", "description")


def _stored() -> list[StoredRun]:
    stores = (kept_open(store.folder) for store in schedule().rules.store.tracks())
    return [
        stored for store in stores for stored in store.runs() if stored.run.is_submission and stored.run.team
    ]


def run_counts() -> Counter[str]:
    """Of the runs that are not withdrawn, by the team's name in the store, in small letters."""
    return Counter((stored.run.team or "").casefold() for stored in _stored() if not stored.withdrawn)


def member_rows() -> list[Row]:
    runs, rows = run_counts(), list[Row]()
    for team in Team.objects.prefetch_related("members"):
        people = sorted((member.name, member.email) for member in team.members.all()) or [("", "")]
        for name, email in people:
            cells = (team.shown, state_of(team), name, email, runs[team.name.casefold()])
            rows.append(dict(zip(MEMBER_COLUMNS, cells, strict=True)))
    return rows


def run_rows() -> list[Row]:
    """With a column for each question."""
    rules, rows = schedule().rules, list[Row]()
    answers = dict(Submission.objects.exclude(answers={}).values_list("receipt", "answers"))
    keys = dict.fromkeys(
        [*(q.key for q in schedule().site.questions), *(key for each in answers.values() for key in each)]
    )
    for stored in _stored():
        run = stored.run
        about = kept_open(stored.folder.parent).descriptions.of(run.name)
        names = (rules.shown_name(run.team), run.phase, run.task, run.dataset, run.variant, run.name)
        row: Row = dict(
            zip(RUN_COLUMNS, (*names, run.created, stored.withdrawn, about.description), strict=True)
        )
        given = answers.get(run.receipt, {})
        for key in keys:
            row[f"answer {key}" if key in RUN_COLUMNS else key] = given.get(key) or about.tags.get(
                key.casefold()
            )
        rows.append(row)
    return sorted(rows, key=lambda row: (str(row["team"]).casefold(), str(row["submitted"])))


def as_table(rows: list[Row], columns: tuple[str, ...]) -> str:
    from sharedtask.render.spreadsheets import as_csv

    return as_csv(rows) if rows else ",".join(columns) + "\n"


def member_list(form: str) -> str:
    rows = member_rows()
    if form == "csv":
        return as_table(rows, MEMBER_COLUMNS)
    if form == "json":
        return json.dumps(rows, indent=1) + "\n"
    lines = []
    for team, own in groupby(rows, key=lambda row: (row["team"], row["state"], row["runs"])):
        lines.append(f"{team[0]}: {team[1]}, {count(int(str(team[2])), 'run')}")
        lines += [f"  {row['name']} <{row['email']}>" for row in own if row["email"]]
    return "".join(f"{printable(line)}\n" for line in lines or ["No team has registered."])
