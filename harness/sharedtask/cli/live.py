"""The commands of a live campaign: the organiser's `serve` and `team`, and a team's `submit` and `status`."""

import json
import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option, Typer

from sharedtask.cli import options as o
from sharedtask.cli.printing import print_lines
from sharedtask.errors import SharedTaskError, choose, printable, quote
from sharedtask.reading.problems import Problem

log = logging.getLogger(__name__)
Server = Annotated[str | None, Option(metavar="URL", help="The site's address. Default: SHAREDTASK_SERVER.")]
EXIT_CODES = {"accepted": 0, "invalid": 1, "failed": 1, "error": 2}
# The submission was turned down, and the command itself was right.
TURNED_DOWN = (403, 413, 429)
team = Typer(help="The teams of the campaign's site.", no_args_is_help=True, rich_markup_mode=None)


def _need_server() -> None:
    if os.name != "posix":
        raise SharedTaskError("The server needs Linux or macOS. On Windows, run it in WSL.")
    if not all(map(find_spec, ("django", "allauth", "ninja", "gunicorn"))):
        raise SharedTaskError(
            "The server needs Django and its add-ons. Install sharedtask with its `server` extra."
        )


def serve(
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8000,
    url: Annotated[
        str | None, Option("--url", metavar="URL", help="The public address, where a proxy stands in front.")
    ] = None,
    jobs: Annotated[
        int, Option(metavar="N", min=1, max=16, help="Workers for run files. Programs get half as many.")
    ] = 2,
    install: o.Install = False,
    scheduler: o.Scheduler = None,
    runs: o.Runs = None,
    data: o.Data = None,
) -> None:
    """Serve the campaign as a site where teams register, submit and see results."""
    _need_server()
    from sharedtask.cli.opening import campaign_at
    from sharedtask.server.processes import starting
    from sharedtask.server.setup import Setup

    campaign = campaign_at(runs, data)
    setup = Setup(
        runs=str(campaign.runs), data=str(campaign.data), host=host, scheduler=scheduler, install=install
    )
    with suppress(KeyboardInterrupt):
        starting.serve(
            setup, port=port, url=url, jobs=jobs, say=lambda line: print(printable(line), flush=True)
        )


@team.command("add")
def add_team(name: Annotated[str, Argument(metavar="NAME")]) -> None:
    """Make an approved team, and print its token."""
    _need_server()
    from sharedtask.server.processes import starting

    print(starting.add_team(name))


@team.command("list")
def list_teams(
    form: Annotated[Literal["text", "csv", "json"], Option("--format", case_sensitive=False)] = "text",
    runs: o.Runs = None,
) -> None:
    """List each team's state, members and number of runs."""
    from sharedtask.cli.opening import campaign_at
    from sharedtask.server.terminal import Desk

    print(Desk(campaign_at(runs)).members(form), end="")


@team.command("suspend")
def suspend_team(
    name: Annotated[str, Argument(metavar="NAME")],
    reason: Annotated[str, Option(metavar="TEXT", help="What the team is told.")] = "",
    undo: Annotated[bool, Option("--undo", help="Lift the suspension.")] = False,
    runs: o.Runs = None,
) -> None:
    """Stop a team from submitting, and take its runs out of every table that is not released."""
    from sharedtask.cli.opening import campaign_at
    from sharedtask.server.terminal import Desk

    print_lines([Desk(campaign_at(runs)).suspend(name, suspended=not undo, reason=reason)])


def shown_time(written: str) -> str:
    """In the reader's zone, and as the server gave it where that differs."""
    given = datetime.fromisoformat(written)
    texts = (f"{moment:%Y-%m-%d %H:%M:%S %z}" for moment in (given.astimezone(), given))
    own, *other = dict.fromkeys(texts)
    return f"{own} ({other[0]})" if other else own


def _table(found: dict[str, Any]) -> str:
    variant = f", variant {found['variant']}" if found["variant"] else ""
    return f"{found['task']} on {found['dataset']}{variant}, phase {found['phase']}"


def _scores(found: dict[str, Any]) -> list[str]:
    scores = found["scores"] or {}
    return [f"{name} {'undefined' if value is None else f'{value:.4f}'}" for name, value in scores.items()]


def _result(found: dict[str, Any]) -> list[str]:
    lines = [
        Problem(each["severity"], each["line"], each["message"]).located(each["file"])
        for each in found["problems"]
    ]
    state = "valid" if found["check"] and found["state"] == "accepted" else found["state"]
    lines.append(f"{found['run'] or found['run_id']}: {state}. {found['message']}".strip())
    for part in found.get("parts", []):
        state = "valid" if part["check"] and part["state"] == "accepted" else part["state"]
        lines.append(
            " ".join([f"  {part['dataset']}: {state}.", *_scores(part)[:1], part["message"]]).rstrip()
        )
    if found["run"] and found["scores"] is None and not (found["unscored"] or found.get("parts")):
        lines.append("Its scores are not shown yet. The task's page says when they will be.")
    return lines + _scores(found)


def _answers(written: Sequence[str], keys: Sequence[str]) -> dict[str, str]:
    if wrong := [each for each in written if "=" not in each]:
        raise SharedTaskError(f"{quote(wrong[0])} is not an answer. Write KEY=TEXT.")
    pairs = (each.partition("=") for each in written)
    return {choose("question", key.strip(), keys): text for key, _, text in pairs}


def submit(
    task: Annotated[str, Argument(metavar="TASK")],
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="One run's files, or a program's folder.")],
    run_id: Annotated[str, Option("--id", metavar="ID", help="Your name for the run. Again, it revises it.")],
    describe: Annotated[str | None, Option(metavar="TEXT", help="What the run is.")] = None,
    answer: Annotated[
        list[str] | None, Option(metavar="KEY=TEXT", help="Answers one of the organiser's questions.")
    ] = None,
    check: Annotated[bool, Option("--check", help="Only check the files, which is free.")] = False,
    as_json: o.Json = False,
    dataset: o.Dataset = None,
    variant: o.Variant = None,
    phase: Annotated[str | None, Option(metavar="NAME", help="Needed where several are open.")] = None,
    server: Server = None,
) -> None:
    """Send a run to the campaign's site, and print its problems or its scores. Needs SHAREDTASK_TOKEN."""
    from sharedtask.cli.client import RefusedError

    fields = {"task": task, "id": run_id, "description": describe}
    fields |= {"dataset": dataset, "variant": variant, "phase": phase}
    with _client(server) as client:
        if answer:
            fields |= _answers(answer, [question["key"] for question in client.get("/me")["questions"]])
        try:
            receipt = client.send(paths, fields, check)
        except RefusedError as refusal:
            log.error("%s", refusal)
            raise Exit(1 if refusal.status in TURNED_DOWN else 2) from None
        log.info(
            "Receipt %s: %s, sha256 %s", receipt["id"], shown_time(receipt["received"]), receipt["sha256"]
        )
        found = client.wait(receipt["id"])
    if as_json:
        print(json.dumps(found, indent=1))
    else:
        print_lines(_result(found))
    raise Exit(max(EXIT_CODES[each["state"]] for each in (found, *found.get("parts", []))))


def _client(server: str | None) -> Any:
    from sharedtask.cli.client import Client

    return Client(server or os.environ.get("SHAREDTASK_SERVER"), os.environ.get("SHAREDTASK_TOKEN"))


def _limit_lines(limit: dict[str, Any]) -> list[str]:
    lines = [f"{_table(limit)}: {'open' if limit['open'] else 'not open'}"]
    lines += [f"  {edge} {shown_time(limit[edge])}" for edge in ("opens", "closes") if limit[edge]]
    for key, span in (("left_today", "today"), ("left_total", "in all")):
        if limit[key] is not None:
            lines.append(f"  {limit[key]:,} left {span}")
    return lines


def _submission_lines(submissions: Sequence[dict[str, Any]]) -> list[str]:
    lines = ["Submissions, newest first:" if submissions else "There are no submissions yet."]
    for found in submissions:
        state = f"queued at place {found['place']}" if found["place"] else found["state"]
        state = next((fate for fate in ("replaced", "withdrawn", "cancelled") if found.get(fate)), state)
        facts = (found["id"], shown_time(found["received"]), found["run_id"], _table(found), state)
        lines.append("  " + "  ".join([*facts, *_scores(found)[:1]]))
    return lines


def status(as_json: o.Json = False, server: Server = None) -> None:
    """Your deadlines, submissions, limits and quotas. Needs SHAREDTASK_TOKEN."""
    from sharedtask.execution.services import services

    with _client(server) as client:
        me, submissions = client.get("/me"), client.get("/submissions")
        of_services = [service.status(client.get) for service in services().values()]
    if as_json:
        more = {key: value for fields, _ in of_services for key, value in fields.items()}
        print(json.dumps({**me, "submissions": submissions, **more}, indent=1))
        return
    lines = [f"Team {me['team']}", *(f"Notice: {' '.join(text.split())}" for text in me["notices"]), ""]
    lines += [f"Question {each['key']}: {each['text']}" for each in me.get("questions", [])]
    lines += [line for limit in me["limits"] for line in _limit_lines(limit)]
    lines += [f"{q['task']}: {q['seconds_left']:,.1f} s of {q['name']} left" for q in me["quotas"]]
    failures, checks = me["failures_left_this_hour"], me["checks_left_this_hour"]
    lines += [f"Left this hour: {failures:,} unsuccessful submissions and {checks:,} free checks.", ""]
    print_lines(
        lines
        + _submission_lines(submissions)
        + [line for _, more_lines in of_services for line in more_lines]
    )
