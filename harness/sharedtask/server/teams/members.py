"""Teams, their members and their tokens."""

import secrets
import unicodedata

from django.conf import settings

from sharedtask.errors import SharedTaskError, quote
from sharedtask.files import sha256
from sharedtask.model.records import BASELINE_TEAM
from sharedtask.server.locks import one_writer
from sharedtask.server.models import Person, Team, Token, new_code
from sharedtask.server.refusals import RefusalError

LONGEST_TEAM_NAME = 60
MOST_TOKENS = 50


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def make_team(name: str, approved: bool) -> Team:
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(name) <= LONGEST_TEAM_NAME or not name.isprintable():
        raise SharedTaskError(f"A team's name has 1 to {LONGEST_TEAM_NAME} printable characters.")
    if folded(name) == BASELINE_TEAM:
        raise SharedTaskError(f"The name {quote(name)} is kept for the tasks' baselines. Choose another.")
    with one_writer():
        if taken := Team.objects.filter(folded=folded(name)).first():
            raise SharedTaskError(f"There is already a team {quote(taken.name)}. Choose another name.")
        return Team.objects.create(name=name, folded=folded(name), approved=approved)


def refuse_name_with_runs(name: str) -> None:
    """Whoever has a team's name owns its runs, also those that the organiser added at the terminal."""
    wanted = folded(" ".join(name.split()))
    for store in settings.SETUP.campaign.store.tracks():
        if any(folded(stored.run.team or "") == wanted for stored in store.runs()):
            raise SharedTaskError(
                f"There is already a team {quote(name)}. "
                "If it is yours, ask a member or the organiser for an invitation."
            )


def _hashed(secret: str) -> str:
    # A token is 256 random bits, so a fast hash is as safe as a slow one.
    return sha256(secret.encode())


def make_token(team: Team, label: str, made_by: Person | None = None) -> str:
    """The token itself, which is not kept."""
    secret = f"st_{secrets.token_urlsafe(32)}"
    with one_writer():
        if team.tokens.count() >= MOST_TOKENS:
            raise RefusalError(409, f"A team has at most {MOST_TOKENS} tokens. Revoke one first.")
        Token.objects.create(team=team, sha256=_hashed(secret), label=label, made_by=made_by)
    return secret


def team_of_token(secret: str) -> Team | None:
    return Team.objects.filter(tokens__sha256=_hashed(secret)).first()


def remove_member(team: Team, member: Person) -> None:
    """Their tokens go too, and so does the invitation with which they could return."""
    with one_writer():
        team.tokens.filter(made_by=member).delete()
        Person.objects.filter(pk=member.pk).update(team=None)
        Team.objects.filter(pk=team.pk).update(invitation=new_code())
