"""A team's runs in the store, and what it or the organiser may change about them."""

from dataclasses import dataclass

from sharedtask.errors import SharedTaskError
from sharedtask.intake.admission import set_withdrawn
from sharedtask.intake.describing import Describing, name_primary
from sharedtask.phases.schedule import PhaseTable
from sharedtask.server.live import kept_open
from sharedtask.server.models import OwnWithdrawal, Submission, Team
from sharedtask.server.refusals import RefusalError
from sharedtask.server.submissions.questions import as_tags

STILL_WITHDRAWN = "The organiser withdrew the run of this id, so this revision is withdrawn too."


@dataclass(frozen=True)
class TeamRun:
    name: str
    revision: str
    description: str
    primary: bool
    withdrawn: bool
    may_restore: bool


def of_team(table: PhaseTable, team: Team) -> list[TeamRun]:
    store, membership = kept_open(table.store.folder), table.terms.membership
    own = [
        (stored, store.descriptions.of(stored.run.name))
        for stored in store.runs()
        if (stored.run.team or "").casefold() == team.name.casefold()
        and stored.run.is_submission
        and membership.has(stored.run)
    ]
    last_named = max((about.named_primary or "" for stored, about in own if not stored.withdrawn), default="")
    return [
        TeamRun(
            name=stored.run.name,
            revision=stored.folder.name,
            description=about.description,
            primary=bool(last_named) and about.named_primary == last_named,
            withdrawn=stored.withdrawn,
            may_restore=stored.withdrawn and _withdrawn_by_team(table, stored.run.name),
        )
        for stored, about in own
    ]


def is_withdrawn(table: PhaseTable, name: str) -> bool:
    stored = table.store.latest(name)
    return stored is not None and stored.withdrawn


def is_replaced(table: PhaseTable, name: str, revision: str | None) -> bool:
    stored = table.store.latest(name)
    return stored is not None and stored.folder.name != revision


def _withdrawn_by_team(table: PhaseTable, name: str) -> bool:
    return OwnWithdrawal.objects.filter(table=table.key, run=name).exists()


def describe(table: PhaseTable, name: str, description: str) -> None:
    Describing(description).apply(table.store, name)


def make_primary(table: PhaseTable, name: str) -> None:
    try:
        name_primary(table.store, name)
    except SharedTaskError as error:
        raise RefusalError(409, str(error)) from None


def withdraw(table: PhaseTable, name: str, by_team: bool) -> None:
    if not by_team:
        OwnWithdrawal.objects.filter(table=table.key, run=name).delete()
    elif not is_withdrawn(table, name):
        OwnWithdrawal.objects.create(table=table.key, run=name)
    set_withdrawn(table.track, table.store, name, withdrawn=True)


def restore(table: PhaseTable, name: str, by_team: bool) -> None:
    if by_team and not _withdrawn_by_team(table, name):
        raise RefusalError(403, "Your team did not withdraw this run. Ask the organiser to bring it back.")
    try:
        set_withdrawn(table.track, table.store, name, withdrawn=False)
    except SharedTaskError as error:
        raise RefusalError(409, str(error)) from None
    OwnWithdrawal.objects.filter(table=table.key, run=name).delete()


def settle_revision(table: PhaseTable, name: str, submission: Submission) -> str:
    """After a revision is stored. Gives what the team should know of it, if anything."""
    Describing(submission.description or None, as_tags(submission.answers)).apply(table.store, name)
    message = ""
    if is_withdrawn(table, name):
        try:
            restore(table, name, by_team=True)
        except RefusalError as refusal:
            message = STILL_WITHDRAWN if refusal.status == 403 else str(refusal)
    return message
